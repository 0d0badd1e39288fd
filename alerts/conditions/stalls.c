#include "alerts/conditions/stalls.h"

#include "alerts/conditions/conditions.h"
#include "alerts/history.h"
#include "alerts/policy.h"
#include "collectors/schema/congestion.h"
#include "collectors/schema/port.h"

/* A healthy host may take half of its link, or a quarter if two ports share the slot. The port that
 * faces such a host waits three times as long as it sends. */
enum { LEAST_WAITS_FOR_EACH_SEND = 4 };

/* A host that hangs has NodeUnresponsive. */
bool end_has_slow_receiver(const struct place *end)
{
    uint64_t stalled = value_at(end, PORT_STALLED);
    uint64_t sending;

    if ((double)stalled < STALLED_SCALE / 2 || value_at(end, PORT_PEER_UNRESPONSIVE))
        return false;

    struct blame blame = blame_of_end(end->view->snapshot, end->row);
    return blame.role == BLAME_ROOT && blame.kind == ROOT_SLOW_RECEIVER &&
           table_get(blame.roots, blame.root, ROOT_SENDING, &sending) &&
           stalled >= LEAST_WAITS_FOR_EACH_SEND * sending;
}

/* An alert that fires stays while the waiting cannot be read, and while the packets that were
 * dropped would raise Congestion in its place. */
static enum truth receives_slowly(struct place *at)
{
    if (end_has_slow_receiver(at))
        return IS_TRUE;
    if (port_side_a(port_at(at)) != port_at(at) || value_at(at, PORT_STATE) == LINK_DOWN)
        return IS_FALSE;
    return !has_value(at, PORT_STALLED) || value_at(at, PORT_PEER_UNRESPONSIVE) ||
                   history_count(at, TALLY_DISCARDS) >= limit_at(at, LIMIT_DISCARDS)
               ? IS_COVERED
               : IS_FALSE;
}

const struct condition slow_receiver[] = {
    {&cable_subject,
     "${peer_node} takes packets slowly and holds up traffic on ${link}; check the adapter's PCIe "
     "link",
     receives_slowly, .promql = HAS_SLOW_RECEIVER,
     .holding = "(${prefix}state unless ${prefix}stalled_ratio\n"
                "  or ${prefix}peer_unresponsive\n"
                "  or ${count:discards} >= ${discards})\n"
                "and on (${on}) ${prefix}info{side=\"a\"}\n"
                "unless on (${on}) ${prefix}state == 1"},
    {0},
};
