#include "snmp/mib.h"

#include "collectors/base/mem.h"
#include "collectors/base/parse.h"
#include "collectors/base/text.h"
#include "collectors/schema/schema.h"

enum { LONGEST_TEXT = 255 };

struct mib {
    struct mib_object *objects;
    size_t count;
    size_t capacity;
};

static void add_object(struct mib *mib, struct mib_object object)
{
    if (object.number == 0)
        return;
    mib->objects = mem_grow(mib->objects, &mib->capacity, mib->count + 1, sizeof(object));
    mib->objects[mib->count++] = object;
}

static void add_table(struct mib *mib, const struct table_schema *schema)
{
    for (unsigned i = 0; i < schema->label_count; i++) {
        const struct label *label = &schema->labels[i];
        enum mib_type type = label->numeric ? MIB_GAUGE32 : MIB_TEXT;

        add_object(mib, (struct mib_object){schema, label->snmp_column, type, true, i});
    }
    for (unsigned i = 0; i < schema->column_count; i++) {
        const struct column *column = &schema->columns[i];
        enum mib_type type = column->kind == METRIC_COUNTER ? MIB_COUNTER64 : MIB_GAUGE32;

        add_object(mib, (struct mib_object){schema, column->snmp_column, type, false, i});
    }
}

static void object_oid(const struct mib_object *object, struct mib_oid *oid)
{
    const uint32_t parts[] = {MIB_OBJECTS, object->schema->snmp_table, MIB_ENTRY, object->number};

    oid->length = COUNT_OF(parts);
    memcpy(oid->parts, parts, sizeof(parts));
}

/* Compares the first `limit` parts at most. */
static int compare_oids(const struct mib_oid *left, const struct mib_oid *right, size_t limit)
{
    size_t left_length = MIN(left->length, limit);
    size_t right_length = MIN(right->length, limit);

    for (size_t i = 0; i < left_length && i < right_length; i++)
        if (left->parts[i] != right->parts[i])
            return left->parts[i] < right->parts[i] ? -1 : 1;
    return (left_length > right_length) - (left_length < right_length);
}

/* 0 if `oid` is the object or lies below it. */
static int compare_object(const struct mib_object *object, const struct mib_oid *oid)
{
    struct mib_oid own;

    object_oid(object, &own);
    return compare_oids(&own, oid, own.length);
}

static int compare_objects(const void *left, const void *right)
{
    struct mib_oid oid;

    object_oid(right, &oid);
    return compare_object(left, &oid);
}

struct mib *mib_new(void)
{
    struct mib *mib = mem_alloc(1, sizeof(*mib));

    for (const struct table_schema *const *schema = all_schemas; *schema; schema++)
        if ((*schema)->snmp_table)
            add_table(mib, *schema);
    if (mib->count > 0)
        qsort(mib->objects, mib->count, sizeof(struct mib_object), compare_objects);
    return mib;
}

void mib_free(struct mib *mib)
{
    if (mib)
        free(mib->objects);
    free(mib);
}

const struct mib_object *mib_objects(const struct mib *mib, size_t *count)
{
    *count = mib->count;
    return mib->objects;
}

static bool append(struct mib_oid *oid, uint64_t part)
{
    if (oid->length == MIB_MAX_OID)
        return false;
    oid->parts[oid->length++] = (uint32_t)part;
    return true;
}

/* False if the index had to be cut short. Such a row keeps its place in the order but is not
 * served. */
static bool cell_oid(const struct mib_object *object, const struct table *table, size_t row,
                     struct mib_oid *oid)
{
    bool fits = true;

    object_oid(object, oid);
    for (unsigned i = 0; i < object->schema->key_count; i++) {
        const char *text = table_label(table, row, i);
        uint64_t number;

        if (object->schema->labels[i].numeric) {
            fits &= append(oid, parse_u64(text, &number) ? number : 0);
            continue;
        }
        fits &= append(oid, strlen(text));
        while (*text)
            fits &= append(oid, (unsigned char)*text++);
    }
    return fits;
}

/* The first row whose cell is at `oid` or after it. */
static size_t search_rows(const struct mib_object *object, const struct table *table,
                          const struct mib_oid *oid)
{
    size_t low = 0;
    size_t high = table_row_count(table);

    while (low < high) {
        size_t middle = low + (high - low) / 2;
        struct mib_oid cell;

        cell_oid(object, table, middle, &cell);
        if (compare_oids(&cell, oid, MIB_MAX_OID) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The first object that `oid` lies below or before. */
static const struct mib_object *search_objects(const struct mib *mib, const struct mib_oid *oid)
{
    size_t low = 0;
    size_t high = mib->count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (compare_object(&mib->objects[middle], oid) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return mib->objects + low;
}

static void set_text(struct mib_value *value, const char *text)
{
    struct buf *out = &value->text;

    out->length = 0;
    text_put_printable(out, text);
    if (out->length <= LONGEST_TEXT)
        return;
    /* Cut between characters. */
    for (out->length = LONGEST_TEXT; (out->data[out->length] & 0xc0) == 0x80;)
        out->length--;
}

static bool read_cell(const struct mib_object *object, const struct table *table, size_t row,
                      struct mib_value *value)
{
    value->type = object->type;
    if (object->is_label) {
        const char *text = table_label(table, row, object->position);

        if (object->type == MIB_GAUGE32)
            return parse_u64(text, &value->number);
        set_text(value, text);
        return *text != '\0';
    }
    if (!table_get(table, row, object->position, &value->number))
        return false;
    if (object->type == MIB_GAUGE32) {
        uint32_t divisor = MAX(object->schema->columns[object->position].snmp_divisor, 1);

        value->number = MIN(value->number / divisor, UINT32_MAX);
    }
    return true;
}

enum mib_result mib_get(const struct mib *mib, const struct snapshot *view,
                        const struct mib_oid *oid, struct mib_value *value)
{
    const struct mib_object *object = search_objects(mib, oid);
    struct mib_oid cell;

    if (object == mib->objects + mib->count || compare_object(object, oid) != 0)
        return MIB_NO_OBJECT;

    const struct table *table = snapshot_table(view, object->schema);
    if (!table)
        return MIB_NO_INSTANCE;

    size_t row = search_rows(object, table, oid);
    bool found = row < table_row_count(table) && cell_oid(object, table, row, &cell) &&
                 compare_oids(&cell, oid, MIB_MAX_OID) == 0 && read_cell(object, table, row, value);
    return found ? MIB_FOUND : MIB_NO_INSTANCE;
}

bool mib_get_next(const struct mib *mib, const struct snapshot *view, struct mib_oid *oid,
                  struct mib_value *value)
{
    const struct mib_object *end = mib->objects + mib->count;

    for (const struct mib_object *object = search_objects(mib, oid); object < end; object++) {
        const struct table *table = snapshot_table(view, object->schema);
        struct mib_oid cell;

        if (!table)
            continue;
        for (size_t row = search_rows(object, table, oid); row < table_row_count(table); row++) {
            if (read_cell(object, table, row, value) && cell_oid(object, table, row, &cell) &&
                compare_oids(&cell, oid, MIB_MAX_OID) > 0) {
                *oid = cell;
                return true;
            }
        }
    }
    return false;
}

bool mib_parse_root(const char *text, struct mib_oid *root)
{
    uint64_t part;

    root->length = 0;
    text += *text == '.';
    do {
        if (root->length == MIB_MAX_ROOT || !parse_digits(&text, 10, &part) || part > UINT32_MAX)
            return false;
        root->parts[root->length++] = (uint32_t)part;
    } while (*text++ == '.');
    /* The encoding packs the first two numbers into one. */
    return text[-1] == '\0' && root->length >= 2 && root->parts[0] <= 2 &&
           (root->parts[0] == 2 || root->parts[1] < 40);
}
