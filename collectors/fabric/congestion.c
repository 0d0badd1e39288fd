/* Each port that could hold others up spreads its name upstream, through the stalled ports that may
 * feed it. A port that gets one name is that root's victim, and a port that gets two is in doubt.
 * So no port changes more than twice, however many roots there are. */
#include "collectors/fabric/congestion.h"

#include "collectors/base/mem.h"
#include "collectors/fabric/stalls.h"
#include "collectors/fabric/turns.h"
#include "collectors/schema/congestion.h"
#include "collectors/schema/port.h"

#include <math.h>

/* Shares of a link's capacity. */
#define LEAST_FULL 0.8
#define LEAST_SUSPECT (LEAST_STALLED_RATIO / 2)
#define LEAST_MOVING 0.01
#define MOST_FROZEN 0.0001 /* packets that time out let a trickle through a deadlock */

/* A cause is the index of a port, or one of these. */
#define NO_CAUSE UINT32_MAX
#define IN_DOUBT (UINT32_MAX - 1)

enum load { LOAD_CALM, LOAD_UNKNOWN, LOAD_FULL, LOAD_STALLED };

struct sender {
    uint32_t cause;
    uint32_t victims;
    uint8_t load;
    bool is_moving;
    bool is_frozen;
    bool is_visited;
};

struct search {
    const struct topology *topology;
    struct turns *turns;
    struct sender *senders; /* by port */
    uint32_t *stack;        /* with room for each port twice */
};

static bool is_stalled(const struct topology_port *port)
{
    double stalled;

    return port->is_published && port->state >= LINK_ACTIVE &&
           port_least_stalled_ratio(port, &stalled) && stalled >= LEAST_STALLED_RATIO;
}

static enum load load_of(const struct topology_port *port)
{
    double sending;
    double stalled;

    if (port->sighting != PORT_UNSEEN && port->state < LINK_ACTIVE)
        return LOAD_CALM;
    if (is_stalled(port))
        return LOAD_STALLED;
    if (!port->is_published || !port_sending_ratio(port, &sending))
        return LOAD_UNKNOWN;
    /* Whatever its tick is, a port does not wait while it sends. */
    if (!port_stalled_ratio(port, &stalled))
        stalled = port_has_not_waited(port) ? 0 : 1 - sending;
    if (sending >= LEAST_FULL && stalled < LEAST_STALLED_RATIO)
        return LOAD_FULL;
    return stalled < LEAST_SUSPECT ? LOAD_CALM : LOAD_UNKNOWN;
}

static struct sender sender_of(const struct topology_port *port)
{
    struct sender sender = {.cause = NO_CAUSE, .load = load_of(port)};
    double sending;

    if (port_is_on_switch(port) && port_sending_ratio(port, &sending)) {
        sender.is_moving = sending >= LEAST_MOVING;
        sender.is_frozen = sending < MOST_FROZEN;
    }
    return sender;
}

static const struct topology_node *far_node(const struct topology_port *port)
{
    return port->is_linked && port_partner(port) ? port->peer->node : NULL;
}

static struct sender *sender_at(const struct search *search, const struct topology_port *port)
{
    return &search->senders[port - search->topology->ports];
}

/* A port that moves gives each of its feeders a turn, so it cannot bring a feeder to a halt. */
static bool may_hold_up(const struct search *search, const struct topology_port *port,
                        const struct topology_port *feeder)
{
    const struct sender *ahead = sender_at(search, port);
    const struct sender *behind = sender_at(search, feeder);

    return behind->load == LOAD_STALLED && ahead->load != LOAD_CALM &&
           !(behind->is_frozen && ahead->is_moving) && port_is_on_switch(port) &&
           far_node(feeder) == port->node && turn_is_possible(search->turns, feeder, port);
}

/* Offers the port's feeders to `take`, and likewise the feeders of those for which it says true. */
static void go_upstream(struct search *search, uint32_t start,
                        bool (*take)(struct sender *feeder, const struct sender *ahead))
{
    const struct topology_port *ports = search->topology->ports;
    size_t count = 0;

    for (search->stack[count++] = start; count;) {
        const struct topology_port *port = &ports[search->stack[--count]];

        for (size_t i = 0; i < port->node->port_count; i++) {
            const struct topology_port *feeder = port->node->ports[i].peer;

            if (feeder && may_hold_up(search, port, feeder) &&
                take(sender_at(search, feeder), sender_at(search, port)))
                search->stack[count++] = (uint32_t)(feeder - ports);
        }
    }
}

static bool take_cause(struct sender *feeder, const struct sender *ahead)
{
    if (feeder->cause == ahead->cause || feeder->cause == IN_DOUBT)
        return false;
    feeder->cause = feeder->cause == NO_CAUSE ? ahead->cause : IN_DOUBT;
    return true;
}

static void spread(struct search *search, uint32_t start, bool is_root)
{
    search->senders[start].cause = is_root ? start : IN_DOUBT;
    go_upstream(search, start, take_cause);
}

static bool leads_on(const struct search *search, const struct topology_port *port)
{
    const struct topology_node *far = far_node(port);

    for (size_t i = 0; far && i < far->port_count; i++)
        if (may_hold_up(search, &far->ports[i], port))
            return true;
    return false;
}

/* A router or an aggregation node may itself be waiting for something that cannot be seen. */
static bool faces_host(const struct topology_port *port)
{
    const struct topology_node *far = far_node(port);

    return far && far->info.type == NODE_ADAPTER && !node_is_aggregator(far);
}

static void spread_from_ends_of_trails(struct search *search)
{
    for (uint32_t i = 0; i < search->topology->port_count; i++) {
        const struct topology_port *port = &search->topology->ports[i];
        enum load load = search->senders[i].load;

        if (load == LOAD_CALM || !port_is_on_switch(port))
            continue;
        if (load != LOAD_STALLED)
            spread(search, i, load == LOAD_FULL);
        else if (!leads_on(search, port))
            spread(search, i, faces_host(port));
    }
}

static bool visit(struct sender *feeder, const struct sender *ahead)
{
    (void)ahead;
    if (feeder->is_visited || feeder->cause != NO_CAUSE)
        return false;
    return feeder->is_visited = true;
}

/* A stalled switch port that still has no cause leads only into cycles. Of the ports from which a
 * visit upstream had to start anew, the last is on a cycle that leads nowhere else. So is each
 * earlier start that the later cycles do not account for. */
static void spread_from_cycles(struct search *search)
{
    uint32_t *starts = mem_alloc(search->topology->port_count, sizeof(*starts));
    size_t count = 0;

    for (uint32_t i = 0; i < search->topology->port_count; i++) {
        if (search->senders[i].load == LOAD_STALLED &&
            port_is_on_switch(&search->topology->ports[i]) && visit(&search->senders[i], NULL)) {
            starts[count++] = i;
            go_upstream(search, i, visit);
        }
    }
    while (count--)
        if (search->senders[starts[count]].cause == NO_CAUSE)
            spread(search, starts[count], search->senders[starts[count]].is_frozen);
    free(starts);
}

static struct row add_row(const struct table_schema *schema, const struct topology_port *port,
                          struct snapshot *out)
{
    return snapshot_add_row(out, schema,
                            KEY(text_of_guid(port->node->info.guid).text, port->node->name,
                                text_of_number(port->number).text));
}

static void add_victim(const struct topology_port *port, const struct topology_port *root,
                       struct snapshot *out)
{
    struct row row = add_row(&victim_schema, port, out);

    row_set(row, VICTIM_INFO, 1);
    row_set_label(row, VICTIM_LABEL_ROOT, text_of_guid(root->node->info.guid).text);
    row_set_label(row, VICTIM_LABEL_ROOT + 1, root->node->name);
    row_set_label(row, VICTIM_LABEL_ROOT + 2, text_of_number(root->number).text);
}

static void add_root(const struct topology_port *port, const struct sender *sender,
                     struct snapshot *out)
{
    struct row row = add_row(&root_schema, port, out);
    enum root_kind kind = sender->load == LOAD_FULL ? ROOT_FULL_LINK
                          : faces_host(port)        ? ROOT_SLOW_RECEIVER
                                                    : ROOT_DEADLOCK;
    double sending;

    row_set(row, ROOT_INFO, 1);
    row_set_label(row, ROOT_LABEL_KIND, root_kind_names[kind]);
    row_set(row, ROOT_VICTIMS, sender->victims);
    if (port_sending_ratio(port, &sending))
        row_set(row, ROOT_SENDING, (uint64_t)llround(sending * STALLED_SCALE));
}

static void add_rows(const struct search *search, struct snapshot *out)
{
    const struct topology_port *ports = search->topology->ports;
    struct sender *senders = search->senders;

    for (uint32_t i = 0; i < search->topology->port_count; i++) {
        if (senders[i].cause < IN_DOUBT && senders[i].cause != i) {
            senders[senders[i].cause].victims++;
            add_victim(&ports[i], &ports[senders[i].cause], out);
        }
    }
    /* A full link that holds nobody up is only well used. */
    for (uint32_t i = 0; i < search->topology->port_count; i++)
        if (senders[i].cause == i && (senders[i].victims || senders[i].load == LOAD_STALLED))
            add_root(&ports[i], &senders[i], out);
}

static bool has_stalls(const struct topology *topology)
{
    for (size_t i = 0; i < topology->port_count; i++)
        if (is_stalled(&topology->ports[i]))
            return true;
    return false;
}

void congestion_publish(const struct topology *topology, struct snapshot *out)
{
    if (!has_stalls(topology))
        return;

    struct search search = {topology, turns_new(topology),
                            mem_alloc(topology->port_count, sizeof(*search.senders)),
                            mem_alloc(2 * topology->port_count, sizeof(*search.stack))};
    for (size_t i = 0; i < topology->port_count; i++)
        search.senders[i] = sender_of(&topology->ports[i]);
    spread_from_ends_of_trails(&search);
    spread_from_cycles(&search);
    add_rows(&search, out);
    turns_free(search.turns);
    free(search.senders);
    free(search.stack);
}
