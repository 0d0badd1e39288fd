#include "alerts/conditions/conditions.h"
#include "alerts/phy_rows.h"
#include "alerts/policy.h"
#include "collectors/schema/adapter.h"
#include "collectors/schema/fabric.h"
#include "collectors/schema/port.h"

#include <strings.h>

#define FOUND(finding) "${prefix}phy_finding{finding=\"" finding "\"}"

/* A collector that reads the fabric sees both ends of a host's cable, so its alert is better. */
#define UNLESS_READ_IN_FABRIC                                                                      \
    "\nunless on (${on}) (${prefix}info{port_guid!=\"\"} and on (port_guid) (\n"                   \
    "  infiniband_fabric_port_info and on (job, instance, guid, port)\n"                           \
    "  infiniband_fabric_port_module_info))"
#define FOUND_ON_HOST(finding)                                                                     \
    "max without (finding, quantity, unit, bound) (" FOUND(finding) ")" UNLESS_READ_IN_FABRIC

static enum truth has_finding(struct place *at, const char *finding, enum doubt_column doubt)
{
    struct place found;

    if (place_phy_row(at, &finding_tables, finding, &found))
        return IS_TRUE;
    return phy_has_doubt(at, doubt) ? IS_UNKNOWN : IS_FALSE;
}

/* Light and errors are judged only on a link that is up. */
static enum truth has_finding_while_up(struct place *at, const char *finding,
                                       enum doubt_column doubt)
{
    if (value_at(at, PORT_STATE) > LINK_DOWN)
        return has_finding(at, finding, doubt);
    if (!view_runs(at->view, PHY_NAME))
        return IS_FALSE;
    return has_value(at, PORT_STATE) ? IS_COVERED : IS_UNKNOWN;
}

static enum truth has_failing_module(struct place *at)
{
    return has_finding_while_up(at, FINDING_MODULE, DOUBT_MODULE);
}

static enum truth has_lossy_fibre(struct place *at)
{
    return has_finding_while_up(at, FINDING_FIBRE, DOUBT_MODULE);
}

static enum truth gets_wrong_light(struct place *at)
{
    return has_finding_while_up(at, FINDING_LIGHT, DOUBT_MODULE);
}

#define FAILING_MODULE                                                                             \
    "${link} has a failing module: ${finding:" FINDING_MODULE "}", has_failing_module,             \
        .reason = "module",                                                                        \
        .advice = "Replace the module in the port that the summary names, or the whole cable if "  \
                  "its modules are fixed to it."
#define WRONG_LIGHT                                                                                \
    "${link} has a light level that is out of bounds: ${finding:" FINDING_LIGHT "}",               \
        gets_wrong_light, .reason = "light"

const struct condition optics_failing[] = {
    {&cable_subject, FAILING_MODULE, .promql = FOUND(FINDING_MODULE)},
    {&cable_subject,
     "${link} loses light in its fibre, although the far end sends well: ${finding:" FINDING_FIBRE
     "}",
     has_lossy_fibre, .reason = "fibre", .promql = FOUND(FINDING_FIBRE),
     .advice = "Clean the fibre's connectors at both ends, and look for a tight bend. If that does "
               "not help, or the fibre is fixed to its modules, replace the cable."},
    {&cable_subject, WRONG_LIGHT, .promql = FOUND(FINDING_LIGHT)},
    {&port_subject, FAILING_MODULE, .promql = FOUND_ON_HOST(FINDING_MODULE)},
    {&port_subject, WRONG_LIGHT, .promql = FOUND_ON_HOST(FINDING_LIGHT)},
    {0},
};

static enum truth is_marginal(struct place *at)
{
    return has_finding_while_up(at, FINDING_MARGIN, DOUBT_MARGIN);
}

#define MARGINAL "${link} is losing its FEC margin: ${finding:" FINDING_MARGIN "}", is_marginal

const struct condition link_marginal[] = {
    {&cable_subject, MARGINAL, .promql = FOUND(FINDING_MARGIN)},
    {&port_subject, MARGINAL, .promql = FOUND_ON_HOST(FINDING_MARGIN)},
    {0},
};

/* If a known link is down, the alert on that has the cable as its cause. */
static enum truth has_ethernet_cable(struct place *at)
{
    return is_of_fabric(at->table) || port_is_missed(at)
               ? has_finding_while_up(at, FINDING_ETHERNET, DOUBT_MODULE)
               : has_finding(at, FINDING_ETHERNET, DOUBT_MODULE);
}

static enum truth has_slow_cable(struct place *at)
{
    return has_finding_while_up(at, FINDING_SLOW, DOUBT_MODULE);
}

static enum truth is_unlinked_by_ethernet_cable(struct place *at)
{
    return truth_of(strcmp(label_at(at, END_LABEL_PORT + 1 + FINDING_LABEL_FINDING),
                           FINDING_ETHERNET_UNLINKED) == 0);
}

#define ETHERNET_CABLE                                                                             \
    "${link} has a cable that is not made for InfiniBand", has_ethernet_cable, .reason = "ethernet"
#define SLOW_CABLE                                                                                 \
    "${link} runs at ${rate}, expected ${expected_rate}, because its cable allows no more",        \
        has_slow_cable,                                                                            \
        .reason = "speed",                                                                         \
        .advice = "Fit a cable that is made for the expected speed. If the rate is intended, run " \
                  "ibwatch accept ${target}."

const struct condition cable_unsuitable[] = {
    {&cable_subject, ETHERNET_CABLE,
     .promql = FOUND(FINDING_ETHERNET) " and on (${on}) ${prefix}state > 1"},
    {&cable_subject, SLOW_CABLE, .promql = FOUND(FINDING_SLOW)},
    {&idle_port_subject, "${link} gets no link, because its cable is not made for InfiniBand",
     is_unlinked_by_ethernet_cable, .reason = "unlinked",
     .promql = "${prefix}finding{finding=\"" FINDING_ETHERNET_UNLINKED "\"}"},
    {&port_subject, ETHERNET_CABLE,
     .promql = FOUND_ON_HOST(FINDING_ETHERNET) "\nunless on (${on}) (" PORT_IS_MISSED ")"},
    {&port_subject, SLOW_CABLE, .promql = FOUND_ON_HOST(FINDING_SLOW)},
    {0},
};

/* Whether any of a switch's sensors, fans or supplies is faulty. Each has its reading first. */
static enum truth any_part(struct place *node, const struct table_pair *parts,
                           bool (*is_faulty)(const struct place *part, double *worst))
{
    bool has_fault = false;
    bool has_doubt = false;
    struct place part;

    if (node_at(node)->info.type != NODE_SWITCH)
        return IS_FALSE;
    if (!place_phy_row(node, parts, NULL, &part))
        return view_runs(node->view, PHY_NAME) ? IS_UNKNOWN : IS_FALSE;
    node->value = 0;
    do {
        has_fault |= is_faulty(&part, &node->value);
        has_doubt |= !has_value(&part, 0);
    } while (place_next_alike(&part));
    return has_doubt && !has_fault ? IS_UNKNOWN : truth_of(has_fault);
}

static bool is_near_limit(const struct place *sensor, double *hottest)
{
    bool is_chip = strcmp(label_at(sensor, NODE_LABEL_NODE + 1), CHIP_SENSOR) == 0;
    double margin = is_chip ? (double)limit_at(sensor, LIMIT_TEMPERATURE_MARGIN) : 0;
    double celsius = (double)(int64_t)value_at(sensor, SENSOR_TEMPERATURE) / 1000;
    bool is_near = has_value(sensor, SENSOR_LIMIT) &&
                   celsius + margin >= (double)(int64_t)value_at(sensor, SENSOR_LIMIT) / 1000;

    if (is_near)
        *hottest = MAX(*hottest, celsius);
    return is_near;
}

static enum truth switch_is_hot(struct place *node)
{
    return any_part(node, &sensor_tables, is_near_limit);
}

#define SWITCH_IS_HOT                                                                              \
    "(infiniband_fabric_node_temperature_celsius >= "                                              \
    "infiniband_fabric_node_temperature_max_celsius\n"                                             \
    "  or infiniband_fabric_node_temperature_celsius{sensor=\"" CHIP_SENSOR "\"}\n"                \
    "  >= infiniband_fabric_node_temperature_max_celsius - ${temperature-margin})\n"               \
    "and on (job, guid) infiniband_fabric_node_info{kind=\"switch\"}"

const struct condition switch_hot[] = {
    {&node_subject, "switch ${name} is at ${value} C, near its limit", switch_is_hot,
     .promql = SWITCH_IS_HOT},
    {0},
};

/* Both tables have their `up` column first. */
static bool is_down(const struct place *part,
                    double *worst) // NOLINT(readability-non-const-parameter)
{
    (void)worst;
    return is_zero(part, 0);
}

static enum truth has_failed_fan(struct place *node)
{
    return any_part(node, &fan_tables, is_down);
}

static enum truth has_failed_supply(struct place *node)
{
    return any_part(node, &supply_tables, is_down);
}

const struct condition fan_failed[] = {
    {&node_subject, "switch ${name} has a fan that is stopped or too slow: fan ${list:failed_fans}",
     has_failed_fan, .promql = "${prefix}fan_up == 0"},
    {0},
};

const struct condition power_supply_failed[] = {
    {&node_subject, "switch ${name} gets no power from supply ${list:failed_supplies}",
     has_failed_supply, .promql = "${prefix}power_supply_up == 0"},
    {0},
};

/* A switch that is hot has one alert, and not one for each of its modules. */
static enum truth has_hot_module_in_fabric(struct place *at)
{
    const struct topology_node *node = port_at(at)->node;
    enum truth truth = has_finding(at, FINDING_HEAT, DOUBT_MODULE);
    struct place of_node = {at->view, snapshot_table(at->view->snapshot, &node_schema), node->row,
                            0};

    return truth == IS_TRUE && node->is_published && switch_is_hot(&of_node) == IS_TRUE ? IS_COVERED
                                                                                        : truth;
}

/* Where the kernel shows the module's sensor, AdapterHot watches it. */
static enum truth has_hot_module_on_host(struct place *at)
{
    struct place sensor;

    for (bool more = view_find(at->view, &temperature_schema, KEY(label_at(at, 0)), 1, &sensor);
         more; more = place_next_alike(&sensor))
        if (strncasecmp(label_at(&sensor, 1), "module", strlen("module")) == 0)
            return IS_FALSE;
    return has_finding(at, FINDING_HEAT, DOUBT_MODULE);
}

#define HOT_MODULE "${link} has a hot module: ${finding:" FINDING_HEAT "}"

const struct condition module_hot[] = {
    {&cable_subject, HOT_MODULE, has_hot_module_in_fabric,
     .promql = FOUND(FINDING_HEAT) "\nunless on (job, guid) (" SWITCH_IS_HOT ")"},
    {&port_subject, HOT_MODULE, has_hot_module_on_host,
     .promql =
         FOUND_ON_HOST(FINDING_HEAT) "\nunless on (job, instance, device) "
                                     "infiniband_temperature_celsius{sensor=~\"(?i)module.*\"}"},
    {0},
};
