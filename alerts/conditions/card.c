#include "alerts/conditions/conditions.h"
#include "alerts/policy.h"
#include "collectors/host/pci.h"
#include "collectors/schema/adapter.h"
#include "collectors/schema/port.h"

#include <strings.h>

static bool hop_is_slow(const struct place *hop)
{
    return is_below(hop, PCIE_LANES, PCIE_EXPECTED_LANES) ||
           is_below(hop, PCIE_SPEED, PCIE_EXPECTED_SPEED);
}

bool follows_function_0(const struct place *at, unsigned address_label,
                        bool (*holds)(const struct place *other))
{
    const char *address = label_at(at, address_label);

    for (struct place other = {at->view, at->table, 0, 0}; other.row < table_row_count(at->table);
         other.row++) {
        const char *other_address = label_at(&other, address_label);

        if (pci_same_slot(address, other_address) && strcmp(address, other_address) != 0 &&
            strcmp(other_address + strcspn(other_address, "."), ".0") == 0 && holds(&other))
            return true;
    }
    return false;
}

static bool is_first_hop(const struct place *hop)
{
    return strcmp(label_at(hop, HOP_LABEL_HOP), "0") == 0;
}

/* The functions of one card share its links, so function 0 speaks for them if it is watched. */
static bool is_further_function(const struct place *at)
{
    struct place card;

    return view_find(at->view, &pcie_hop_schema, KEY(label_at(at, HOP_LABEL_DEVICE), "0"), 2,
                     &card) &&
           follows_function_0(&card, HOP_LABEL_ADDRESS, is_first_hop);
}

static enum truth is_slow(struct place *at)
{
    if (!has_value(at, PCIE_LANES) && !has_value(at, PCIE_SPEED))
        return IS_UNKNOWN;
    return truth_of(hop_is_slow(at) && !is_further_function(at));
}

#define HOP_IS_SLOW                                                                                \
    "infiniband_pcie_hop_lanes < infiniband_pcie_hop_expected_lanes\n"                             \
    "  or infiniband_pcie_hop_speed_transfers_per_second\n"                                        \
    "  < infiniband_pcie_hop_expected_speed_transfers_per_second"

const struct condition pcie_degraded[] = {
    {&pcie_hop_subject,
     "${host} ${device} has PCIe x${number:lanes} at ${giga:speed_transfers_per_second} GT/s on "
     "${pci_address}, "
     "expected x${number:expected_lanes} at ${giga:expected_speed_transfers_per_second} GT/s",
     is_slow,
     .promql = "(" HOP_IS_SLOW ")\n"
               "unless on (job, instance, device) (\n"
               "  label_replace(${prefix}lanes{hop=\"0\", pci_address!~\".*[.]0\"},\n"
               "    \"pci_address\", \"$1.0\", \"pci_address\", \"(.*)[.].\")\n"
               "  and on (job, instance, pci_address) ${prefix}lanes{hop=\"0\"})"},
    {0},
};

/* A card has one alert: a device is left out if the card's first device has the fault too. */
static enum truth once_for_card(struct place *at, enum truth (*judge)(struct place *at))
{
    const struct table_schema *schema = table_schema(at->table);
    enum truth truth = judge(at);
    struct place device;
    struct place first;

    if (truth != IS_TRUE || !view_find(at->view, &device_schema, KEY(label_at(at, 0)), 1, &device))
        return truth;

    const char *const *key =
        KEY(label_at(&device, DEVICE_LABEL_FIRST_DEVICE), label_at(at, schema->key_count - 1));
    return truth_of(!view_find(at->view, schema, key, schema->key_count, &first) ||
                    judge(&first) != IS_TRUE);
}

#define ONCE_FOR_CARD(fault, labels)                                                               \
    "(" fault ")\n"                                                                                \
    "unless on (${on}) (\n"                                                                        \
    "  (" fault ")\n"                                                                              \
    "  * on (job, instance, device) group_left (first_device)\n"                                   \
    "  topk by (job, instance, device) (1, infiniband_device_info{first_device!=\"\"})\n"          \
    "  and on (job, instance, first_device" labels ") label_replace(\n"                            \
    "  " fault ",\n"                                                                               \
    "  \"first_device\", \"$1\", \"device\", \"(.*)\"))"

/* No slot makes a card faster than it is, or than its port. */
static enum truth would_gain_by_moving(struct place *at)
{
    uint64_t worthwhile = value_at(at, PCIE_SLOT_BANDWIDTH) * 11 / 10;
    uint64_t fastest = 0;
    struct place port;

    if (!worthwhile)
        return IS_UNKNOWN;
    for (bool more = view_find(at->view, &port_schema, KEY(label_at(at, 0)), 1, &port); more;
         more = place_next_alike(&port))
        if (!value_at(&port, PORT_SECONDARY))
            fastest = MAX(fastest, value_at(&port, PORT_RATE));
    at->value = (double)fastest * 8 / 1e9;
    return truth_of(MIN(fastest, value_at(at, PCIE_MAX_BANDWIDTH)) >= worthwhile);
}

/* A Socket Direct card that has lost its second link has an alert for that. */
static enum truth is_bottleneck(struct place *at)
{
    const struct table *missing = snapshot_table(at->view->snapshot, &missing_device_schema);
    enum truth truth = once_for_card(at, would_gain_by_moving);

    return truth == IS_TRUE && missing && table_may_have(missing, DEVICE_AUXILIARY) ? IS_COVERED
                                                                                    : truth;
}

#define WOULD_GAIN_BY_MOVING                                                                       \
    "(max by (${on}) (infiniband_port_rate_bytes_per_second unless infiniband_port_secondary)\n"   \
    "  >= on (${on}) group_right () 1.1 * ${prefix}slot_bandwidth_bytes_per_second) * 8 / 1e9\n"   \
    "  and ${prefix}max_bandwidth_bytes_per_second >= 1.1 * "                                      \
    "${prefix}slot_bandwidth_bytes_per_second"

const struct condition pcie_bottleneck[] = {
    {&pcie_subject,
     "${host} ${device} has a ${value} Gb/s port behind PCIe that carries "
     "${gbps:slot_bandwidth_bytes_per_second} Gb/s",
     is_bottleneck,
     .promql = ONCE_FOR_CARD(WOULD_GAIN_BY_MOVING,
                             "") "\nunless on (job, instance) infiniband_device_auxiliary"},
    {0},
};

/* A chip shuts down at its critical limit. A module's is only the top of its normal range. */
static enum truth is_near_limit(struct place *at)
{
    bool is_module = strncasecmp(label_at(at, 1), "module", strlen("module")) == 0;
    double margin = is_module ? 0 : (double)limit_at(at, LIMIT_TEMPERATURE_MARGIN) * 1000;
    int64_t now = (int64_t)value_at(at, TEMPERATURE_NOW);

    if (!has_value(at, TEMPERATURE_NOW))
        return IS_UNKNOWN;
    at->value = (double)now / 1000;
    return truth_of(
        (has_value(at, TEMPERATURE_MAX) && now >= (int64_t)value_at(at, TEMPERATURE_MAX)) ||
        (has_value(at, TEMPERATURE_CRITICAL) &&
         (double)now + margin >= (double)(int64_t)value_at(at, TEMPERATURE_CRITICAL)));
}

static enum truth is_hot(struct place *at)
{
    return once_for_card(at, is_near_limit);
}

#define IS_NEAR_LIMIT                                                                              \
    "${prefix}celsius >= ${prefix}max_celsius\n"                                                   \
    "  or ${prefix}celsius >= ${prefix}critical_celsius\n"                                         \
    "  or ${prefix}celsius{sensor!~\"(?i)module.*\"}\n"                                            \
    "  >= ${prefix}critical_celsius - ${temperature-margin}"

const struct condition adapter_hot[] = {
    {&sensor_subject, "${host} ${device} is at ${value} C on sensor ${sensor}, near its limit",
     is_hot, .promql = ONCE_FOR_CARD(IS_NEAR_LIMIT, ", sensor")},
    {0},
};
