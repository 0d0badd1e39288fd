#include "collectors/base/link.h"
#include "alerts/conditions/conditions.h"
#include "alerts/conditions/stalls.h"
#include "alerts/history.h"
#include "alerts/phy_rows.h"
#include "alerts/policy.h"
#include "collectors/base/clock.h"
#include "collectors/schema/adapter.h"
#include "collectors/schema/port.h"

#define ON_CABLE(...)                                                                              \
    {                                                                                              \
        &cable_subject, __VA_ARGS__                                                                \
    }
#define ON_PORT(column, ...)                                                                       \
    {                                                                                              \
        &port_subject, __VA_ARGS__, DEFERS_ON(column)                                              \
    }

/* Without a state, nobody has seen the link. */
static enum truth unless_unseen(const struct place *at, bool holds)
{
    return has_value(at, PORT_STATE) ? truth_of(holds) : IS_UNKNOWN;
}

enum truth unless_far_end_unknown(const struct place *at)
{
    bool is_unknown = is_of_fabric(at->table) && port_is_up(port_at(at)) &&
                      !port_at(at)->is_linked && !port_at(at)->peer_is_duplicate;

    return is_unknown ? IS_UNKNOWN : unless_unseen(at, false);
}

/* In Init without the verdict, the subnet has no master or the far end does not answer. */
static enum truth cable_is_unconfigured(struct place *at)
{
    uint64_t state = value_at(at, PORT_STATE);

    if (state == LINK_INIT || state == LINK_ARMED)
        return value_at(at, PORT_UNCONFIGURED) ? IS_TRUE : IS_COVERED;
    return unless_unseen(at, false);
}

static enum truth port_is_unconfigured(struct place *at)
{
    uint64_t state = value_at(at, PORT_STATE);
    bool waits = (state == LINK_INIT || state == LINK_ARMED) &&
                 strcmp(label_at(at, PORT_LABEL_LINK_LAYER), "InfiniBand") == 0;

    return unless_unseen(at, (waits || port_is_down_with_link(at->table, at->row)) &&
                                 !value_at(at, PORT_WRONG_LINK_LAYER));
}

static enum truth virtual_port_is_unconfigured(struct place *at)
{
    struct place device;

    return view_find(at->view, &device_schema, KEY(label_at(at, PORT_LABEL_DEVICE)), 1, &device) &&
                   strcmp(label_at(&device, DEVICE_LABEL_FUNCTION), FUNCTION_VIRTUAL) == 0
               ? port_is_unconfigured(at)
               : IS_FALSE;
}

static enum truth bridge_is_unconfigured(struct place *at)
{
    if (value_at(at, HOST_NVSWITCH_PORTS_INACTIVE))
        return IS_TRUE;
    return view_is_failing(at->view, host_subject.collector) ? IS_UNKNOWN : IS_FALSE;
}

#define UNCONFIGURED "${link} is LinkUp but does not become Active: no subnet manager activates it"
#define PORT_IS_UNCONFIGURED                                                                       \
    "(${prefix}state == 2 or ${prefix}state == 3 or " PORT_IS_DOWN_WITH_LINK ")\n"                 \
    "and on (${on}) ${prefix}info{link_layer=\"InfiniBand\"}\n"                                    \
    "unless ${prefix}wrong_link_layer"

const struct condition port_unconfigured[] = {
    ON_CABLE(UNCONFIGURED, cable_is_unconfigured, .promql = "${prefix}unconfigured"),
    {&port_subject, "${link} is a virtual function that is LinkUp but does not become Active",
     virtual_port_is_unconfigured, .reason = "virtual",
     .promql = PORT_IS_UNCONFIGURED
     "\n"
     "and on (job, instance, device) infiniband_device_info{function=\"virtual\"}",
     .advice = "On the machine that has the physical function, give this function a node GUID and "
               "a port GUID, and set its link policy to follow. The subnet manager needs "
               "virtualization turned on."},
    ON_PORT(PORT_STATE, UNCONFIGURED, port_is_unconfigured, .yields = true,
            .promql = PORT_IS_UNCONFIGURED),
    {&host_subject,
     "the NVSwitch bridge of ${host} does not become Active: NVIDIA's NVSwitch fabric manager has "
     "not set it up",
     bridge_is_unconfigured, .reason = "nvswitch", .promql = "${prefix}nvswitch_ports_inactive",
     .advice = "Start the service nvidia-fabricmanager, and read its log. The cluster's subnet "
               "manager has no part in this."},
    {0},
};

static bool is_at_its_limit(const struct topology_port *port)
{
    struct link_mode most = link_best_common(port->link.enabled, port->link.enabled, USUAL_LANES);

    return link_mode_rate(most) && link_mode_rate(most) <= link_mode_rate(port->link.active);
}

/* Whether a link is too slow depends on both of its ends, unless one end can do no more. */
static enum truth unless_could_be_faster(const struct place *at)
{
    if (!is_of_fabric(at->table))
        return IS_FALSE;

    enum truth truth = unless_far_end_unknown(at);
    const struct topology_port *port = port_at(at);
    if (truth == IS_UNKNOWN &&
        (is_at_its_limit(port) || (port->peer && is_at_its_limit(port->peer))))
        return IS_FALSE;
    return truth;
}

static enum truth is_degraded(struct place *at)
{
    if (!has_value(at, PORT_RATE))
        return value_at(at, PORT_STATE) == LINK_DOWN ? IS_FALSE : IS_UNKNOWN;
    if (value_at(at, PORT_RATE) < value_at(at, PORT_EXPECTED_RATE))
        return is_of_fabric(at->table) || !port_is_slow_member(at) ? IS_TRUE : IS_COVERED;
    /* The expected rate may rest on the speeds that the cable allows. */
    if (value_at(at, PORT_UNDERUSED) && phy_has_doubt(at, DOUBT_MODULE))
        return IS_UNKNOWN;
    return unless_could_be_faster(at);
}

#define DEGRADED "${link} runs at ${rate}, expected ${expected_rate}", is_degraded
#define IS_DEGRADED "${prefix}rate_bytes_per_second < ${prefix}expected_rate_bytes_per_second"

/* Only the host knows of expect.rate. A bond's slow member has an alert that names it. */
const struct condition link_degraded[] = {
    ON_CABLE(DEGRADED, .promql = IS_DEGRADED),
    {&port_subject, DEGRADED, .deferral = DEFERS_IF_TRUE,
     .promql = IS_DEGRADED
     "\n"
     "unless on (${on}) (${prefix}info and on (job, instance, netdev) label_replace(\n"
     "  " MEMBER_IS_SLOW ",\n"
     "  \"netdev\", \"$1\", \"member\", \"(.*)\"))"},
    {0},
};

static enum truth is_underused(struct place *at)
{
    return value_at(at, PORT_UNDERUSED) ? IS_TRUE : unless_could_be_faster(at);
}

const struct condition link_underused[] = {
    ON_CABLE("${link} runs at ${rate}, though both ports could run at ${info:possible_link}",
             is_underused, .promql = "${prefix}underused"),
    {0},
};

/* A link that is down adds nothing to a count, but one that cannot be read might have. */
static enum truth count_reaches(struct place *at, enum tally tally, uint64_t least)
{
    at->value = (double)history_count(at, tally);
    if (at->value >= (double)least)
        return IS_TRUE;
    return value_at(at, PORT_STATE) == LINK_DOWN || history_can_count(at, tally) ? IS_FALSE
                                                                                 : IS_UNKNOWN;
}

static enum truth spends_budget(struct place *at, double ratio, uint64_t least)
{
    enum truth enough = count_reaches(at, TALLY_SYMBOL_ERRORS, least);

    if (enough != IS_TRUE)
        return enough;
    if (!has_value(at, PORT_RATE))
        return IS_UNKNOWN;

    const char *speed = label_at(at, is_of_fabric(at->table) ? END_LABEL_SPEED : PORT_LABEL_SPEED);
    double bits = (double)value_at(at, PORT_RATE) * 8 *
                  link_coding_factor(link_speed_by_name(speed)) *
                  (double)limit_at(at, LIMIT_SYMBOL_WINDOW) / SECOND_MS;
    return truth_of(at->value / bits > ratio);
}

static enum truth has_far_too_many_symbol_errors(struct place *at)
{
    return spends_budget(at, at->view->policy->critical_ratio, 1);
}

static enum truth has_too_many_symbol_errors(struct place *at)
{
    return spends_budget(at, at->view->policy->warning_ratio, limit_at(at, LIMIT_SYMBOL_MINIMUM));
}

#define SYMBOLS "${link} had ${value} symbol errors in the last ${symbol-window}"
#define FAR_TOO_MANY_SYMBOLS                                                                       \
    SYMBOLS, has_far_too_many_symbol_errors,                                                       \
        .severity = SEVERITY_CRITICAL,                                                             \
        .promql = "${count:symbol_errors}\n"                                                       \
                  "and ibwatch:${prefix}bit_errors:ratio > ${symbol-critical-ratio}"
#define TOO_MANY_SYMBOLS                                                                           \
    SYMBOLS, has_too_many_symbol_errors,                                                           \
        .yields = true,                                                                            \
        .promql = "${count:symbol_errors} >= ${symbol-minimum}\n"                                  \
                  "and ibwatch:${prefix}bit_errors:ratio > ${symbol-warning-ratio}"

const struct condition symbol_errors[] = {
    ON_CABLE(FAR_TOO_MANY_SYMBOLS),
    ON_CABLE(TOO_MANY_SYMBOLS),
    ON_PORT(PORT_SYMBOL_ERRORS, FAR_TOO_MANY_SYMBOLS),
    ON_PORT(PORT_SYMBOL_ERRORS, TOO_MANY_SYMBOLS),
    {0},
};

static enum truth damages_packets(struct place *at)
{
    return count_reaches(at, TALLY_BAD_PACKETS, limit_at(at, LIMIT_BAD_PACKETS));
}

static enum truth has_faults(struct place *at)
{
    return count_reaches(at, TALLY_LINK_FAULTS, limit_at(at, LIMIT_LINK_FAULTS));
}

#define BAD_PACKETS                                                                                \
    "${link} had ${value} receive or uncorrectable FEC errors in the last ${error-window}",        \
        damages_packets, .reason = "packets", .promql = "${count:bad_packets} >= ${bad-packets}"
#define FAULTS                                                                                     \
    "${link} had recoveries, integrity errors or overruns: ${value} in the last ${error-window}",  \
        has_faults, .reason = "link", .yields = true,                                              \
                    .promql = "${count:link_faults} >= ${link-faults}"

const struct condition link_errors[] = {
    ON_CABLE(BAD_PACKETS),
    ON_CABLE(FAULTS),
    ON_PORT(PORT_RECEIVE_ERRORS, BAD_PACKETS),
    ON_PORT(PORT_LINK_ERROR_RECOVERIES, FAULTS),
    {0},
};

/* link_downed has what fell between two readings; the state serves where that counter is stuck. */
static enum truth is_flapping(struct place *at)
{
    uint64_t stable_ms = limit_at(at, LIMIT_STABLE_PERIOD);

    if (!history_count_within(at, TALLY_DOWNS, stable_ms) &&
        !history_count_within(at, TALLY_SEEN_DOWN, stable_ms))
        return unless_unseen(at, false);

    uint64_t counted = history_count(at, TALLY_DOWNS);
    uint64_t seen = history_count(at, TALLY_SEEN_DOWN);
    return MAX(counted, seen) >= limit_at(at, LIMIT_FLAPS) ? IS_TRUE : IS_UNKNOWN;
}

#define NOT_YET_STABLE                                                                             \
    "sum_over_time(ibwatch:${prefix}downs:increase1m[${stable-period}])\n"                         \
    "or sum_over_time(ibwatch:${prefix}seen_down:increase1m[${stable-period}])"
#define FLAPPING                                                                                   \
    "${link} is flapping: it went down ${flaps} or more times within ${flap-window}", is_flapping, \
        .promql = "(${count:downs} >= ${flaps}\nor ${count:seen_down} >= ${flaps})\n"              \
                  "and (" NOT_YET_STABLE ")",                                                      \
        .holding = NOT_YET_STABLE

const struct condition link_flapping[] = {
    ON_CABLE(FLAPPING), ON_PORT(PORT_LINK_DOWNED, FLAPPING), {0}};

static enum truth has_dropped(struct place *at)
{
    return truth_of(history_count(at, TALLY_DROPS));
}

#define DROPPED                                                                                    \
    "${link} went down briefly in the last ${stable-period}", has_dropped,                         \
        .promql = "${count:drops}"

const struct condition link_dropped[] = {
    ON_CABLE(DROPPED), ON_PORT(PORT_LINK_DOWNED, DROPPED), {0}};

static enum truth drops_packets(struct place *at)
{
    return count_reaches(at, TALLY_DISCARDS, limit_at(at, LIMIT_DISCARDS));
}

static enum truth cable_drops_packets(struct place *at)
{
    enum truth truth = drops_packets(at);

    return truth == IS_TRUE && end_has_slow_receiver(at) ? IS_COVERED : truth;
}

#define CONGESTED "${link} dropped ${value} packets in the last ${error-window}"
#define DROPS_PACKETS "${count:discards} >= ${discards}"

const struct condition congestion[] = {
    ON_CABLE(CONGESTED, cable_drops_packets,
             .promql = DROPS_PACKETS "\nunless on (${on}) (" HAS_SLOW_RECEIVER ")",
             .holding = DROPS_PACKETS),
    ON_PORT(PORT_TRANSMIT_DISCARDS, CONGESTED, drops_packets, .promql = DROPS_PACKETS),
    {0},
};

const unsigned error_counters[] = {
    PORT_EXCESSIVE_BUFFER_OVERRUN_ERRORS,
    PORT_FEC_UNCORRECTABLE_BLOCKS,
    PORT_LINK_DOWNED,
    PORT_LINK_ERROR_RECOVERIES,
    PORT_LOCAL_LINK_INTEGRITY_ERRORS,
    PORT_RECEIVE_ERRORS,
    PORT_SYMBOL_ERRORS,
    PORT_TRANSMIT_DISCARDS,
    PORT_ALL_PMA_COUNTERS,
};

/* On a link that is down there is nothing to be blind to, and an adapter cannot be cleared. */
static enum truth is_saturated(struct place *at)
{
    uint64_t saturated = table_saturated(at->table, at->row);
    bool has_counters = false;

    if (value_at(at, PORT_STATE) == LINK_DOWN)
        return IS_FALSE;
    for (const unsigned *column = error_counters; *column != PORT_ALL_PMA_COUNTERS; column++) {
        if (saturated & BIT(*column))
            return IS_TRUE;
        has_counters = has_counters || has_value(at, *column);
    }
    return has_counters ? IS_FALSE : IS_UNKNOWN;
}

#define SATURATED                                                                                  \
    "${link} cannot count new errors, as counters are full: ${saturated}", is_saturated,           \
        .promql = "max without (counter) (${prefix}counter_saturated{${error_counters}})\n"        \
                  "unless ${prefix}state == 1"

const struct condition counter_saturated[] = {
    ON_CABLE(SATURATED), ON_PORT(PORT_SYMBOL_ERRORS, SATURATED), {0}};

/* The port that a cable has left is flagged too, but the alert is where it is now. */
static enum truth is_recabled(struct place *at)
{
    if (!value_at(at, PORT_CABLING_CHANGED))
        return unless_far_end_unknown(at);
    return unless_unseen(at, value_at(at, PORT_STATE) > LINK_DOWN);
}

#define RECABLED                                                                                   \
    "the cabling has changed at ${cabling_change}", is_recabled,                                   \
        .promql = "${prefix}cabling_changed and ${prefix}state > 1"

const struct condition cabling_changed[] = {ON_CABLE(RECABLED), ON_PORT(PORT_STATE, RECABLED), {0}};
