#include "collectors/base/text.h"
#include "collectors/registry/registry.h"
#include "collectors/schema/port.h"
#include "exporter/exposition.h"
#include "tests/unit/unit.h"

static const struct snapshot *one_counter(const char *device, uint64_t count, bool wide)
{
    struct snapshot *snapshot = snapshot_new();

    row_set_register(snapshot_add_row(snapshot, &port_schema, KEY(device, "1")), PORT_SYMBOL_ERRORS,
                     count, wide);
    snapshot_seal(snapshot);
    return snapshot;
}

static const char *view_of(struct registry *registry, uint64_t sources)
{
    const struct snapshot *view = registry_acquire(registry, sources);
    const char *text = render(view);

    snapshot_release(view);
    return text;
}

TEST(rows_sort_as_their_snmp_index)
{
    static const char *const sorted[][2] = {
        {"ib", "1"}, {"mlx5_2", "2"}, {"mlx5_2", "10"}, {"mlx5_10", "1"}};
    static const size_t added[] = {3, 2, 0, 1};
    struct table *table = table_new(&port_schema);

    for (size_t i = 0; i < COUNT_OF(added); i++)
        table_add_row(table, sorted[added[i]]);
    table_seal(table);
    for (size_t i = 0; i < COUNT_OF(sorted); i++) {
        ck_assert_str_eq(table_label(table, i, 0), sorted[i][0]);
        ck_assert_str_eq(table_label(table, i, 1), sorted[i][1]);
    }
    table_release(table);
}

TEST(a_reader_keeps_its_snapshot_and_sources_can_be_chosen)
{
    struct registry *registry = registry_new();
    struct registry_slot *second = registry_slot_new(registry, 1);
    struct registry_slot *first = registry_slot_new(registry, 0);

    registry_publish(second, one_counter("a", 2, false));
    registry_publish(first, one_counter("a", 1, false));

    const struct snapshot *held = registry_acquire(registry, ALL_SOURCES);
    const char *text = view_of(registry, BIT(1));
    assert_contains(text, "} 2\n");
    registry_slot_free(first);
    registry_publish(second, NULL);
    ck_assert_str_eq(view_of(registry, ALL_SOURCES), "");
    registry_slot_free(second);
    registry_free(registry);

    text = render(held);
    assert_contains(text, "} 1\n");
    assert_lacks(text, "} 2\n");
    snapshot_release(held);
}

TEST(a_withdrawn_wide_counter_leaves_a_gap)
{
    struct registry *registry = registry_new();
    struct registry_slot *narrow = registry_slot_new(registry, 0);
    struct registry_slot *wide = registry_slot_new(registry, 1);

    registry_publish(narrow, one_counter("a", 65535, false));
    registry_publish(wide, one_counter("a", 70000, true));
    for (int round = 0; round < 2; round++) {
        registry_withdraw(wide);
        ck_assert_str_eq(view_of(registry, ALL_SOURCES), "");
    }
    registry_slot_free(narrow);
    registry_slot_free(wide);
    registry_free(registry);
}

TEST(a_table_with_one_source_is_not_copied)
{
    const struct snapshot *part = one_counter("a", 1, false);
    const struct snapshot *merged = snapshot_merge(&part, 1);

    ck_assert_ptr_eq(snapshot_table(merged, &port_schema), snapshot_table(part, &port_schema));
    snapshot_release(merged);
    snapshot_release(part);
}

TEST(a_byte_count_past_64_bits_is_saturated_not_wrapped)
{
    struct table *table = table_new(&port_schema);
    uint64_t value;

    row_set_register(table_add_row(table, KEY("a", "1")), PORT_RECEIVE_BYTES, BIT(62) + 5, true);
    ck_assert(table_get(table, 0, PORT_RECEIVE_BYTES, &value) && value == UINT64_MAX);
    ck_assert_uint_eq(table_saturated(table, 0), BIT(PORT_RECEIVE_BYTES));
    table_release(table);
}

TEST(the_size_of_the_pieces_does_not_change_the_text)
{
    struct snapshot *snapshot = snapshot_new();
    struct buf pieces = {0};

    for (unsigned i = 0; i < 50; i++) {
        struct short_text port = text_of_number(i);
        struct row row = snapshot_add_row(snapshot, &port_schema, KEY("a", port.text));

        row_set(row, PORT_INFO, 1);
        row_set_register(row, PORT_LINK_DOWNED, 255, false);
        row_set(snapshot_add_row(snapshot, &port_hw_schema,
                                 KEY(i % 2 ? "odd" : "even", "a", port.text)),
                0, i);
    }
    snapshot_seal(snapshot);

    struct text_source *exposition = exposition_new(snapshot, FORMAT_TEXT);
    while (exposition->write(exposition, &pieces, pieces.length + 1))
        continue;
    ck_assert_str_eq(buf_str(&pieces), render(snapshot));
    assert_contains(pieces.data, "# TYPE infiniband_port_hw_odd_total counter\n"
                                 "infiniband_port_hw_odd_total{device=\"a\",port=\"1\"} 1\n"
                                 "infiniband_port_hw_odd_total{device=\"a\",port=\"3\"} 3\n");
    exposition->free(exposition);
    snapshot_release(snapshot);
    buf_fini(&pieces);
}
