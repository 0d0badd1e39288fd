/* What holds of the OID tree over any tables. */

#include "collectors/base/text.h"
#include "snmp/ibwatch_mib.h"
#include "tests/unit/property.h"

#include <stdlib.h>

enum { MOST_LABELS = 8, LONGEST_NAME = 100 };

static struct snapshot *view;

static const struct table *acquire(void *context, const struct table_schema *schema)
{
    (void)context;
    return snapshot_trade_for_table(snapshot_acquire(view), schema);
}

/* Mostly from few choices, so that keys often share a beginning. A long name fits into no OID. */
static void random_label(const struct label *label, char text[LONGEST_NAME + 1])
{
    unsigned length = random_between(0, one_in(10) ? LONGEST_NAME : 3);
    uint64_t number = random_between(0, one_in(2) ? 11 : INT32_MAX);

    for (unsigned i = 0; i < length; i++)
        text[i] = (char)(one_in(2) ? 'a' : random_between(1, UINT8_MAX));
    text[length] = '\0';
    if (label->is_guid)
        text_copy(text, LONGEST_NAME, text_of_guid(number << random_between(0, 33)).text);
    else if (label->numeric)
        text_copy(text, LONGEST_NAME, text_of_number(number).text);
}

static void add_random_row(const struct table_schema *schema)
{
    char texts[MOST_LABELS][LONGEST_NAME + 1] = {0};
    const char *key[MOST_LABELS] = {0};

    /* A label that is no part of the index follows from those that are, so it stays empty. */
    for (unsigned i = 0; i < schema->key_count; i++) {
        if (!schema->labels[i].unindexed)
            random_label(&schema->labels[i], texts[i]);
        key[i] = texts[i];
    }

    struct row row = snapshot_add_row(view, schema, key);
    for (unsigned i = schema->key_count; i < schema->label_count; i++) {
        random_label(&schema->labels[i], texts[0]);
        row_set_label(row, i, texts[0]);
    }
    for (unsigned i = 0; i < schema->column_count; i++)
        if (one_in(3))
            row_set(row, i, random_between(0, INT32_MAX));
}

static int compare_oids(const void *left, const void *right)
{
    const struct mib_oid *one = left;
    const struct mib_oid *other = right;

    for (size_t i = 0; i < MIN(one->length, other->length); i++)
        if (one->parts[i] != other->parts[i])
            return one->parts[i] > other->parts[i] ? 1 : -1;
    return (int)one->length - (int)other->length;
}

PROPERTY(a_walk_visits_each_cell_once)
{
    static struct mib_oid cells[8192];
    static struct mib_value value;
    struct mib *mib = ibwatch_mib_new((struct mib_source){acquire, NULL});
    struct mib_oid oid = {0};
    size_t cell_count = 0;
    size_t count;
    const struct mib_object *objects = mib_objects(mib, &count);

    view = snapshot_new();
    for (size_t i = 0; i < count; i++)
        if (i == 0 || objects[i].schema != objects[i - 1].schema)
            for (unsigned rows = random_between(0, 12); rows > 0; rows--)
                add_random_row(objects[i].schema);
    snapshot_seal(view);

    /* With no search, and in an order that owes nothing to that of the rows. */
    for (size_t i = 0; i < count; i++) {
        const struct table *table = snapshot_table(view, objects[i].schema);

        for (size_t row = 0; row < table_row_count(table); row++)
            cell_count += mib_read_cell(&objects[i], table, row, &cells[cell_count], &value);
    }
    ck_assert_uint_gt(cell_count, 0);
    qsort(cells, cell_count, sizeof(*cells), compare_oids);

    for (size_t i = 0; i < cell_count; i++) {
        ck_assert_msg(mib_get_next(mib, &oid, &value) && compare_oids(&oid, &cells[i]) == 0,
                      "step %zu of %zu does not lead to the next cell", i, cell_count);
        ck_assert_int_eq(mib_get(mib, &oid, &value), MIB_FOUND);
    }
    ck_assert(!mib_get_next(mib, &oid, &value));
    mib_free(mib);
}
