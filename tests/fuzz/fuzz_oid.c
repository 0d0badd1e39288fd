/* OID look-up. The first line is an OID below the root, and each other line names a device. */
#include "collectors/base/text.h"
#include "collectors/schema/adapter.h"
#include "collectors/schema/port.h"
#include "snmp/draft_mib.h"
#include "snmp/ibwatch_mib.h"
#include "tests/fuzz/rig/promises.h"
#include "tests/fuzz/rig/target.h"

enum { MOST_DEVICES = 6, STEPS = 3 };

static const struct table *acquire(void *view, const struct table_schema *schema)
{
    return snapshot_trade_for_table(snapshot_acquire(*(struct snapshot **)view), schema);
}

/* Tables with each kind of index: none, text and number, two texts, and GUID and number. */
static void add_device(struct snapshot *view, const char *name)
{
    uint32_t hash = text_hash(name);
    struct short_text port = text_of_number(strlen(name));
    struct row row = snapshot_add_row(view, &port_schema, KEY(name, port.text));

    row_set(row, PORT_IF_INDEX, hash);
    row_set(row, PORT_SYMBOL_ERRORS, (uint64_t)hash << 16);
    row_set_label(row, PORT_LABEL_PEER_NODE, name);
    row_set(snapshot_add_row(view, &temperature_schema, KEY("hca", name)), TEMPERATURE_NOW,
            (uint64_t)hash << hash % 64);
    row_set(snapshot_add_row(view, &end_schema, KEY(text_of_guid(hash % 4).text, name, port.text)),
            PORT_STATE, 4);
}

static int compare(const struct mib_oid *left, const struct mib_oid *right)
{
    for (size_t i = 0; i < left->length && i < right->length; i++)
        if (left->parts[i] != right->parts[i])
            return left->parts[i] < right->parts[i] ? -1 : 1;
    return (int)left->length - (int)right->length;
}

/* The slow way: looks at every cell. The length is 0 if none comes after `oid`. */
static struct mib_oid successor(const struct mib *mib, const struct snapshot *view,
                                const struct mib_oid *oid, struct mib_value *value)
{
    struct mib_oid best = {0};
    struct mib_oid cell;
    size_t count;

    for (const struct mib_object *object = mib_objects(mib, &count); count--; object++) {
        const struct table *table = snapshot_table(view, object->schema);

        for (size_t row = 0; row < table_row_count(table); row++)
            if (mib_read_cell(object, table, row, &cell, value) && compare(&cell, oid) > 0 &&
                (best.length == 0 || compare(&cell, &best) < 0))
                best = cell;
    }
    return best;
}

/* Returns where the first step led, with a length of 0 for nowhere. */
static struct mib_oid walk(const struct mib *mib, struct mib_oid oid, struct mib_value *value)
{
    struct mib_oid first = {0};

    mib_get(mib, &oid, value);
    for (unsigned step = 0; step < STEPS; step++) {
        struct mib_oid before = oid;

        if (!mib_get_next(mib, &oid, value))
            break;
        REQUIRE(compare(&oid, &before) > 0 && mib_get(mib, &oid, value) == MIB_FOUND);
        if (value->type == MIB_TEXT) {
            REQUIRE(value->text.length <= 255);
            require_clean_text(buf_str(&value->text), value->text.length);
        }
        first = step == 0 ? oid : first;
    }
    return first;
}

void fuzz(char *input, size_t length)
{
    static struct snapshot *view;
    static struct mib_source source = {acquire, &view};
    static struct mib *own;
    static struct mib *draft;
    char *text = take_piece(&input, "\n");
    struct mib_value value = {0};
    struct mib_oid oid;

    (void)length;
    own = own ? own : ibwatch_mib_new(source);
    draft = draft ? draft : draft_mib_new(&source);
    view = snapshot_new();
    row_set(snapshot_add_row(view, &host_schema, NULL), 0, 1);
    for (unsigned count = 0; input && count < MOST_DEVICES; count++)
        add_device(view, take_piece(&input, "\n"));
    snapshot_seal(view);

    REQUIRE(!mib_parse_root(text, &oid) || (oid.length >= 2 && oid.length <= MIB_MAX_ROOT));
    for (oid.length = 0; *text && oid.length < MIB_MAX_OID; text += *text == '.')
        oid.parts[oid.length++] = take_number(&text);

    struct mib_oid expected = successor(own, view, &oid, &value);
    struct mib_oid found = walk(own, oid, &value);
    REQUIRE(compare(&found, &expected) == 0);
    walk(draft, oid, &value);
    buf_fini(&value.text);
    snapshot_release(view);
}
