/* What a host can tell of its cabling. */
#include "collectors/base/link.h"
#include "collectors/baseline/host.h"
#include "collectors/schema/adapter.h"
#include "collectors/schema/port.h"
#include "tests/unit/unit.h"

static struct registry *registry;
static struct registry_slot *slot;
static struct host_baseline *baseline;

/* Both adapters hang on port 7 of switches that still have the factory's description. */
static unsigned count_recabled(const char *first_switch, const char *second_switch)
{
    const char *const cables[][2] = {{"mlx5_0", first_switch}, {"mlx5_1", second_switch}};
    struct snapshot *seen = snapshot_new();
    unsigned count = 0;

    for (size_t i = 0; i < COUNT_OF(cables); i++) {
        struct row port = snapshot_add_row(seen, &port_schema, KEY(cables[i][0], "1"));

        row_set(snapshot_add_row(seen, &device_schema, KEY(cables[i][0])), DEVICE_INFO, 1);
        row_set(port, PORT_INFO, 1);
        row_set(port, PORT_STATE, LINK_ACTIVE);
        row_set_label(port, PORT_LABEL_PEER_GUID, cables[i][1]);
        row_set_label(port, PORT_LABEL_PEER_NODE, "Quantum Mellanox Technologies");
        row_set_label(port, PORT_LABEL_PEER_PORT, "7");
    }
    snapshot_seal(seen);
    registry_publish(slot, seen);
    host_baseline_update(baseline, 1800000000000, 0);

    const struct table *ports = registry_acquire_table(registry, &port_schema, NULL);
    for (size_t row = 0; row < table_row_count(ports); row++)
        count += table_value(ports, row, PORT_CABLING_CHANGED);
    table_release(ports);
    return count;
}

TEST(swapped_rails_are_no_spare_switches)
{
    registry = registry_new();
    slot = registry_slot_new(registry, COLLECTOR_PORTS);
    baseline = host_baseline_new(registry);
    host_baseline_configure(baseline, &(struct baseline_config){.folder.path = ""},
                            &(struct collector_config){.sysfs = "/nowhere", .procfs = "/nowhere"},
                            true);
    ck_assert_uint_eq(count_recabled("0xa", "0xb"), 0);
    ck_assert_uint_eq(count_recabled("0xb", "0xa"), 2);
    ck_assert_uint_eq(count_recabled("0xa", "0xc"), 0);
}
