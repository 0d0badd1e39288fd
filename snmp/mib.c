#include "snmp/mib.h"

#include "collectors/base/mem.h"
#include "collectors/base/parse.h"
#include "collectors/base/text.h"

enum { LONGEST_TEXT = 255 };

struct mib {
    struct mib_source source;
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

void mib_object_oid(const struct mib_object *object, struct mib_oid *oid)
{
    oid->length = 0;
    oid->parts[oid->length++] = MIB_OBJECTS;
    oid->parts[oid->length++] = object->schema->snmp_table;
    if (object->schema->key_count > 0)
        oid->parts[oid->length++] = MIB_ENTRY;
    oid->parts[oid->length++] = object->number;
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

    mib_object_oid(object, &own);
    return compare_oids(&own, oid, own.length);
}

static int compare_objects(const void *left, const void *right)
{
    struct mib_oid oid;

    mib_object_oid(right, &oid);
    return compare_object(left, &oid);
}

struct mib *mib_new(struct mib_source source)
{
    struct mib *mib = mem_alloc(1, sizeof(*mib));

    mib->source = source;
    return mib;
}

void mib_add_table(struct mib *mib, const struct table_schema *schema)
{
    for (unsigned i = 0; i < schema->label_count; i++)
        add_object(mib, (struct mib_object){schema, schema->labels[i].snmp_column,
                                            form_of_label(&schema->labels[i]), true, i});
    for (unsigned i = 0; i < schema->column_count; i++)
        if (!(schema->unused_columns & BIT(i)))
            add_object(mib, (struct mib_object){schema, schema->columns[i].snmp_column,
                                                form_of_column(&schema->columns[i]), false, i});
    if (mib->count > 0)
        qsort(mib->objects, mib->count, sizeof(struct mib_object), compare_objects);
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

static bool append_label(struct mib_oid *oid, const struct label *label, const char *text)
{
    uint64_t number = 0;
    bool fits = true;

    if (label->numeric || label->is_guid)
        fits = parse_u64(text, &number);
    if (label->numeric)
        return append(oid, number) && fits;
    if (label->is_guid) {
        for (int shift = 56; shift >= 0; shift -= 8)
            fits &= append(oid, number >> shift & UINT8_MAX);
        return fits;
    }
    fits = append(oid, strlen(text));
    while (*text)
        fits &= append(oid, (unsigned char)*text++);
    return fits;
}

/* False if the index had to be cut short. Such a row keeps its place in the order but is not
 * served. */
static bool cell_oid(const struct mib_object *object, const struct table *table, size_t row,
                     struct mib_oid *oid)
{
    const struct table_schema *schema = object->schema;
    bool fits = true;

    mib_object_oid(object, oid);
    for (unsigned i = 0; i < schema->key_count; i++)
        if (!schema->labels[i].unindexed)
            fits &= append_label(oid, &schema->labels[i], table_label(table, row, i));
    return schema->key_count > 0 ? fits : append(oid, 0);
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

static uint64_t within_type(uint64_t number, enum mib_type type)
{
    switch (type) {
    case MIB_GAUGE32:
        return MIN(number, UINT32_MAX);
    case MIB_COUNTER32:
        return number & UINT32_MAX;
    case MIB_INTEGER:
        return (uint64_t)MIN(MAX((int64_t)number, INT32_MIN), INT32_MAX);
    default:
        return number;
    }
}

static bool read_value(const struct mib_object *object, const struct table *table, size_t row,
                       struct mib_value *value)
{
    const struct form *form = object->form;

    value->type = form->type;
    if (object->is_label) {
        const char *text = table_label(table, row, object->position);

        if (form->type != MIB_TEXT)
            return parse_u64(text, &value->number);
        set_text(value, text);
        return *text != '\0';
    }

    bool is_present = table_get(table, row, object->position, &value->number);
    value->number = is_present ? within_type(value->number / MAX(form->divisor, 1), form->type) : 0;
    return is_present || form->zero_if_absent;
}

bool mib_read_cell(const struct mib_object *object, const struct table *table, size_t row,
                   struct mib_oid *oid, struct mib_value *value)
{
    return read_value(object, table, row, value) && cell_oid(object, table, row, oid);
}

enum mib_result mib_get(const struct mib *mib, const struct mib_oid *oid, struct mib_value *value)
{
    const struct mib_object *object = search_objects(mib, oid);
    struct mib_oid cell;

    if (object == mib->objects + mib->count || compare_object(object, oid) != 0)
        return MIB_NO_OBJECT;

    const struct table *table = mib->source.acquire(mib->source.context, object->schema);
    size_t row = search_rows(object, table, oid);
    bool found = row < table_row_count(table) && mib_read_cell(object, table, row, &cell, value) &&
                 compare_oids(&cell, oid, MIB_MAX_OID) == 0;
    table_release(table);
    return found ? MIB_FOUND : MIB_NO_INSTANCE;
}

static bool next_in_column(const struct mib_object *object, const struct table *table,
                           struct mib_oid *oid, struct mib_value *value)
{
    struct mib_oid cell;

    if (table_row_count(table) == 0 || !(object->is_label || object->form->zero_if_absent ||
                                         table_may_have(table, object->position)))
        return false;
    for (size_t row = search_rows(object, table, oid); row < table_row_count(table); row++) {
        if (mib_read_cell(object, table, row, &cell, value) &&
            compare_oids(&cell, oid, MIB_MAX_OID) > 0) {
            *oid = cell;
            return true;
        }
    }
    return false;
}

bool mib_get_next(const struct mib *mib, struct mib_oid *oid, struct mib_value *value)
{
    const struct mib_object *end = mib->objects + mib->count;
    bool found = false;

    for (const struct mib_object *object = search_objects(mib, oid); !found && object < end;) {
        const struct table_schema *schema = object->schema;
        const struct table *table = mib->source.acquire(mib->source.context, schema);

        for (; !found && object < end && object->schema == schema; object++)
            found = next_in_column(object, table, oid, value);
        table_release(table);
    }
    return found;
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
