#include "collectors/schema/adapter.h"
#include "collectors/schema/agent.h"
#include "collectors/schema/port.h"
#include "snmp/ibwatch_mib.h"
#include "tests/unit/unit.h"

#define OID(...)                                                                                   \
    {                                                                                              \
        sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t),                                      \
        {                                                                                          \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }
#define PORTS 1, 4, 1
#define ENDS 1, 17, 1
#define GUID(high, low) 0, 0, 0, 0, 0, 0, high, low

static struct mib *mib;
static struct snapshot *view;
static struct mib_value value;

static const struct table *acquire(void *context, const struct table_schema *schema)
{
    (void)context;
    return snapshot_trade_for_table(snapshot_acquire(view), schema);
}

/* b/1, b/10 and aa/2, of which only b/10 has a rate; and a name too long for any OID. */
static void set_up(void)
{
    static const char *const keys[][2] = {{"aa", "2"}, {"b", "10"}, {"b", "1"}};
    char long_name[200] = {0};

    mib = ibwatch_mib_new((struct mib_source){acquire, NULL});
    view = snapshot_new();
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        struct row row = snapshot_add_row(view, &port_schema, keys[i]);

        row_set(row, PORT_STATE, 4);
        row_set(row, PORT_RECEIVE_BYTES, UINT64_MAX - i);
        if (i == 1) {
            row_set(row, PORT_RATE, 100000000000);
            row_set_label(row, PORT_LABEL_PEER_NODE, "bad\x1b\xff");
        }
    }
    row_set(snapshot_add_row(view, &port_schema, KEY(memset(long_name, 'x', 199), "1")), PORT_STATE,
            4);
    row_set_label(snapshot_add_row(view, &build_schema, NULL), BUILD_LABEL_VERSION, "1");
    row_set(snapshot_add_row(view, &temperature_schema, KEY("b", "s")), TEMPERATURE_NOW,
            (uint64_t)-5000);
    row_set(snapshot_add_row(view, &end_schema, KEY("0x00000000000001ff", "z", "10")), PORT_STATE,
            1);
    row_set(snapshot_add_row(view, &end_schema, KEY("0x0000000000000200", "a", "2")), PORT_STATE,
            4);
    snapshot_seal(view);
}

static const struct {
    struct mib_oid from;
    struct mib_oid next; /* empty at the end */
} steps[] = {
    {{0}, OID(1, 1, 1, 0)},
    {OID(0, 99), OID(1, 1, 1, 0)},
    {OID(1, 1, 1), OID(1, 1, 1, 0)},
    {OID(1, 1, 1, 0), OID(PORTS, 1, 1, 'b', 1)},
    {OID(PORTS, 5), OID(PORTS, 5, 1, 'b', 1)},
    {OID(PORTS, 5, 1), OID(PORTS, 5, 1, 'b', 1)},
    {OID(PORTS, 5, 1, 'b', 1), OID(PORTS, 5, 1, 'b', 10)},
    {OID(PORTS, 5, 1, 'b', 1, 0, 0), OID(PORTS, 5, 1, 'b', 10)},
    {OID(PORTS, 5, 1, 'b', 2), OID(PORTS, 5, 1, 'b', 10)},
    {OID(PORTS, 5, 1, 4000000000U), OID(PORTS, 5, 2, 'a', 'a', 2)},
    {OID(PORTS, 5, 2, 'a', 'a', 2), OID(PORTS, 8, 1, 'b', 10)},
    {OID(PORTS, 16), OID(PORTS, 18, 1, 'b', 1)},
    {OID(PORTS, 99), OID(1, 7, 1, 1, 1, 'b', 1, 's')},
    {OID(ENDS, 5, 0, 0), OID(ENDS, 5, GUID(1, 255), 10)},
    {OID(ENDS, 5, GUID(1, 255), 10), OID(ENDS, 5, GUID(2, 0), 2)},
    {OID(ENDS, 5, GUID(1, 256)), OID(ENDS, 5, GUID(2, 0), 2)},
    {OID(ENDS, 5, 300), OID(ENDS, 12, GUID(1, 255), 10)},
    {OID(ENDS, 63, GUID(2, 0), 2), {0}},
    {OID(2), {0}},
};

TEST_EACH(any_oid_has_the_right_successor, steps)
{
    struct mib_oid oid = steps[_i].from;

    set_up();
    ck_assert_int_eq(mib_get_next(mib, &oid, &value), steps[_i].next.length > 0);
    if (steps[_i].next.length > 0) {
        ck_assert_uint_eq(oid.length, steps[_i].next.length);
        ck_assert_mem_eq(oid.parts, steps[_i].next.parts, oid.length * sizeof(uint32_t));
    }
}

TEST(a_walk_meets_each_cell_once_and_get_finds_them_all)
{
    struct mib_oid oid = {0};
    unsigned cells = 0;

    set_up();
    for (; mib_get_next(mib, &oid, &value); cells++)
        ck_assert_int_eq(mib_get(mib, &oid, &value), MIB_FOUND);
    ck_assert_uint_eq(cells, 1 + (3 * 9 + 2) + 3 + 2 * 8);
}

TEST(values_have_their_types_and_units)
{
    set_up();
    ck_assert_int_eq(mib_get(mib, &(struct mib_oid)OID(PORTS, 8, 1, 'b', 10), &value), MIB_FOUND);
    ck_assert(value.type == MIB_GAUGE32 && value.number == 800000);
    ck_assert_int_eq(mib_get(mib, &(struct mib_oid)OID(PORTS, 20, 2, 'a', 'a', 2), &value),
                     MIB_FOUND);
    ck_assert(value.type == MIB_COUNTER64 && value.number == UINT64_MAX);
    ck_assert_int_eq(mib_get(mib, &(struct mib_oid)OID(PORTS, 14, 1, 'b', 10), &value), MIB_FOUND);
    ck_assert_str_eq(buf_str(&value.text), "bad\\x1b\\xff");
    ck_assert_int_eq(mib_get(mib, &(struct mib_oid)OID(1, 7, 1, 3, 1, 'b', 1, 's'), &value),
                     MIB_FOUND);
    ck_assert(value.type == MIB_INTEGER && (int64_t)value.number == -5000);

    ck_assert_int_eq(mib_get(mib, &(struct mib_oid)OID(PORTS, 8, 1, 'b', 1), &value),
                     MIB_NO_INSTANCE);
    ck_assert_int_eq(mib_get(mib, &(struct mib_oid)OID(PORTS, 8), &value), MIB_NO_INSTANCE);
    ck_assert_int_eq(mib_get(mib, &(struct mib_oid)OID(PORTS, 999, 1, 'b', 1), &value),
                     MIB_NO_OBJECT);
}

TEST(no_two_objects_share_an_oid)
{
    size_t count;

    set_up();

    const struct mib_object *objects = mib_objects(mib, &count);
    for (size_t i = 1; i < count; i++)
        ck_assert(objects[i - 1].schema->snmp_table != objects[i].schema->snmp_table ||
                  objects[i - 1].number < objects[i].number);
}
