#include "exporter/verify/condition.h"

#include "collectors/base/mem.h"
#include "collectors/base/moment.h"
#include "collectors/schema/port.h"

/* Discards and remote errors are left out, as their cause is elsewhere in the fabric. So are
 * the FEC counters, which ibqueryerrors cannot clear. */
static const struct {
    const char *noun;
    const char *plural;
    enum port_column column;
} counters[] = {
    {"symbol error", "symbol errors", PORT_SYMBOL_ERRORS},
    {"receive error", "receive errors", PORT_RECEIVE_ERRORS},
    {"link recovery", "link recoveries", PORT_LINK_ERROR_RECOVERIES},
    {"link integrity error", "link integrity errors", PORT_LOCAL_LINK_INTEGRITY_ERRORS},
    {"buffer overrun", "buffer overruns", PORT_EXCESSIVE_BUFFER_OVERRUN_ERRORS},
    {"flap", "flaps", PORT_LINK_DOWNED},
};

uint64_t condition_counters(void)
{
    uint64_t mask = 0;

    for (size_t i = 0; i < COUNT_OF(counters); i++)
        mask |= BIT(counters[i].column);
    return mask;
}

static double gbps_of(struct link_mode mode)
{
    return (double)link_mode_nominal_mbps(mode) / 1000;
}

static bool make_remark(struct remark *remark, enum problem problem, const char *expected,
                        const char *found)
{
    *remark = (struct remark){problem, mem_strdup(expected), mem_strdup(found)};
    return true;
}

bool condition_of_rate(const struct topology_port *port, struct link_mode planned,
                       struct remark *remark)
{
    struct link_mode active = port->link.active;
    struct link_mode expected = planned.lanes ? planned : port->expected;

    if (!link_mode_rate(active))
        return make_remark(remark, PROBLEM_UNCHECKED, "a known rate", "the rate could not be read");
    if (link_mode_rate(active) < link_mode_rate(expected)) {
        *remark = (struct remark){
            PROBLEM_SLOW, mem_format("%g Gb/s", gbps_of(expected)),
            mem_format("%g Gb/s (%s)", gbps_of(active), link_mode_text(active).text)};
        return true;
    }
    if (!planned.lanes && (port->best_is_accepted || port->best_is_declared))
        return make_remark(remark, PROBLEM_UNCHECKED, "a rate in the plan",
                           "only a rate that was accepted or declared to the agent");
    return false;
}

/* Appends "3 flaps here", if there is anything. Returns whether every counter was read. */
static bool put_counts(const struct table *ends, const struct topology_port *port,
                       const char *where, struct buf *out)
{
    size_t start = out->length;
    bool is_read = true;

    if (!port->is_published || !port->counters_are_current)
        return false;
    for (size_t i = 0; i < COUNT_OF(counters); i++) {
        uint64_t value = 0;

        is_read &= table_get(ends, port->row, counters[i].column, &value);
        if (!value)
            continue;
        if (out->length)
            buf_put_str(out, out->length > start ? ", " : "; ");
        buf_printf(out, "%s %s", text_of_count(value).text,
                   value == 1 ? counters[i].noun : counters[i].plural);
    }
    buf_put_str(out, out->length > start ? where : "");
    return is_read;
}

bool condition_of_counters(const struct topology *topology, const struct topology_port *port,
                           struct remark *remark)
{
    const struct table *ends = snapshot_table(topology->tables, &end_schema);
    struct buf counts = {0};
    bool is_read = put_counts(ends, port, " here", &counts);

    is_read &= put_counts(ends, port->peer, " at the far end", &counts);
    if (counts.length) {
        *remark = (struct remark){PROBLEM_ERRORS, mem_strdup("no errors"), buf_str(&counts)};
        return true;
    }
    buf_fini(&counts);
    if (port->state != LINK_ACTIVE || port->peer->state != LINK_ACTIVE)
        return make_remark(remark, PROBLEM_UNCHECKED, "an Active link",
                           "no subnet manager has activated the link");
    return !is_read &&
           make_remark(remark, PROBLEM_UNCHECKED, "no errors", "the counters could not be read");
}
