#include "collectors/fabric/verdicts.h"

#include "collectors/base/mem.h"

static struct link_mode faster(struct link_mode one, struct link_mode other)
{
    return link_mode_rate(other) > link_mode_rate(one) ? other : one;
}

static bool has_usual_cable(const struct topology_port *port)
{
    return port->peer && port->peer == port->usual_peer;
}

/* The best that this cable has had, now or before. */
static struct link_mode attained(const struct topology_port *port)
{
    return faster(has_usual_cable(port) ? port->best : (struct link_mode){0}, port->link.active);
}

/* The best that both ports are set to allow. */
static struct link_mode enabled(const struct topology_port *port)
{
    return port->peer ? link_best_common(port->link.enabled, port->peer->link.enabled, USUAL_LANES)
                      : (struct link_mode){0};
}

/* A cable of an older generation makes a link slower. Only a fault makes it narrow, or SDR. */
static bool looks_faulty(struct link_mode mode, struct link_mode possible)
{
    return mode.lanes < possible.lanes || (mode.speed == SPEED_SDR && possible.speed > SPEED_SDR);
}

/* A link, by the kinds of device at its two ends. */
struct comparable {
    uint64_t kinds[2];
    uint64_t rate;
};

/* Sorted; made when the first link needs comparing. */
struct comparables {
    struct comparable *items;
    size_t count;
};

static uint64_t kind_of(const struct topology_port *port)
{
    const struct node_info *info = &port->node->info;

    return (uint64_t)info->type << 48 | (uint64_t)info->vendor_id << 16 | info->device_id;
}

static struct comparable comparable_of(const struct topology_port *port, uint64_t rate)
{
    uint64_t own = kind_of(port);
    uint64_t far = kind_of(port->peer);

    return (struct comparable){{MIN(own, far), MAX(own, far)}, rate};
}

static int compare_links(const void *left, const void *right)
{
    const struct comparable *one = left;
    const struct comparable *other = right;

    for (size_t i = 0; i < COUNT_OF(one->kinds); i++)
        if (one->kinds[i] != other->kinds[i])
            return one->kinds[i] > other->kinds[i] ? 1 : -1;
    return (one->rate > other->rate) - (one->rate < other->rate);
}

static void list_comparables(const struct topology *topology, struct comparables *links)
{
    links->items = mem_alloc(topology->port_count, sizeof(*links->items));
    for (size_t i = 0; i < topology->port_count; i++) {
        const struct topology_port *port = &topology->ports[i];

        if (port_partner(port) && port_leading(port) == port && link_mode_rate(attained(port)))
            links->items[links->count++] = comparable_of(port, link_mode_rate(attained(port)));
    }
    qsort(links->items, links->count, sizeof(*links->items), compare_links);
}

static size_t count_up_to(const struct comparables *links, struct comparable limit)
{
    size_t low = 0;

    for (size_t high = links->count; low < high;) {
        size_t middle = (low + high) / 2;

        if (compare_links(&links->items[middle], &limit) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Than most of the other links between the same kinds of device. */
static bool is_slower_than_most(const struct topology *topology, const struct topology_port *port,
                                struct comparables *links)
{
    if (!links->items)
        list_comparables(topology, links);

    size_t first = count_up_to(links, comparable_of(port, 0));
    size_t first_faster = count_up_to(links, comparable_of(port, link_mode_rate(attained(port))));
    size_t end = count_up_to(links, comparable_of(port, UINT64_MAX));
    return end > first_faster && end - first_faster >= first_faster - first;
}

/* The best mode that the ports and the cable all allow. Unknown unless the cable has been read. */
static struct link_mode allowed_by_cable(const struct topology_port *port,
                                         struct cable_oracle cables)
{
    const struct topology_port *ends[] = {port, port->peer};
    struct link_choices both = port->link.enabled;
    bool is_known = false;

    for (size_t i = 0; cables.speeds && port->is_linked && i < COUNT_OF(ends); i++) {
        uint16_t speeds = cables.speeds(cables.context, ends[i]->node->info.guid, ends[i]->number);

        is_known |= speeds != 0;
        both.speeds &= speeds ? speeds : UINT16_MAX;
    }
    return is_known ? link_best_common(both, port->peer->link.enabled, USUAL_LANES)
                    : (struct link_mode){0};
}

static void judge_rate(const struct topology *topology, struct topology_port *port,
                       struct comparables *links, struct cable_oracle cables)
{
    struct link_mode possible = enabled(port);
    struct link_mode best = attained(port);
    bool is_declared = has_usual_cable(port) && port->best_is_declared;

    if (has_usual_cable(port) && port->best_is_accepted) {
        port->expected = port->best;
        return;
    }
    /* A topology file may have been saved during a fault, which makes no fault normal. */
    if (is_declared)
        best = port->best;
    port->expected = link_mode_intended(best);
    if (link_mode_rate(possible) <= link_mode_rate(best))
        return;
    if (looks_faulty(best, possible) ||
        (!is_declared && is_slower_than_most(topology, port, links)))
        port->expected = link_mode_intended(possible);
    else if (!is_declared && link_mode_rate(allowed_by_cable(port, cables)) > link_mode_rate(best))
        port->expected = allowed_by_cable(port, cables);
    else if (!is_declared && port_is_up(port) && port->is_linked)
        port->unused = possible;
    /* A link that is below what it is expected at has a worse fault. */
    if (link_mode_rate(port->link.active) < link_mode_rate(port->expected))
        port->unused = (struct link_mode){0};
}

static bool is_limited(const struct topology_port *port)
{
    if (!port->is_linked || !port_is_up(port))
        return false;

    uint64_t allowed = link_mode_rate(enabled(port));
    uint64_t supported = link_mode_rate(
        link_best_common(port->link.supported, port->peer->link.supported, USUAL_LANES));
    return allowed < supported && link_mode_rate(port->expected) <= allowed;
}

/* Its usual peer is linked elsewhere, and the port itself has no other link. */
static bool is_left_over(const struct topology_port *port)
{
    return port->is_recabled && !port->is_linked && !port_is_up(port);
}

/* From a port that is left over, the usual cables and the present links lead in turn either to a
 * port that had no cable, or to a second port that is left over. Returns that second port. */
static const struct topology_port *other_left_over(const struct topology_port *port)
{
    while (port->usual_peer && port->usual_peer->is_linked) {
        port = port_partner(port->usual_peer);
        /* The ends of a link that changed during the sweep may disagree, and lead in a circle. */
        if (!port || !port->is_linked)
            return NULL;
    }
    return port->usual_peer;
}

/* Moving a cable leaves a switch's port free and loses nothing. But an adapter needs its link, and
 * two ports that are left over mean one cable fewer: the one that matters more is missed. */
static bool is_displaced(const struct topology_port *port)
{
    if (!is_left_over(port))
        return false;
    if (!port_is_on_switch(port))
        return true;

    const struct topology_port *other = other_left_over(port);
    if (!other || !port_is_on_switch(other))
        return false;
    if (port_is_on_switch(port->usual_peer) != port_is_on_switch(other->usual_peer))
        return port_is_on_switch(port->usual_peer);
    return port < other;
}

static bool is_on_lost_switch(const struct topology_port *port)
{
    return port && port->node->presence == NODE_IS_LOST;
}

/* A subnet manager cannot activate the links of a node that does not answer. */
static bool is_unconfigured(const struct topology_port *port)
{
    return port_is_up(port) && port->state < LINK_ACTIVE && port->subnet &&
           port->subnet->is_managed && port->is_linked && !port->peer_is_silent &&
           !port->peer->peer_is_silent && port->node->presence != NODE_UNSEEN &&
           port->peer->node->presence != NODE_UNSEEN;
}

static void judge_cabling(struct topology_port *port)
{
    port->is_displaced = is_displaced(port);
    /* Its place is taken, and nothing is hidden where it could be instead. */
    if (port->is_displaced && !port->state && !port_is_on_switch(port) && port->peer->subnet &&
        port->peer->subnet->is_whole) {
        port->sighting = PORT_SEEN_FROM_FAR_END;
        port->state = LINK_DOWN;
    }
    port->has_lost_switch =
        port->state == LINK_DOWN && (is_on_lost_switch(port) || is_on_lost_switch(port->peer));
    port->is_unconfigured = is_unconfigured(port);
}

static bool is_host(const struct topology_node *node)
{
    return node->info.type == NODE_ADAPTER && !node_is_aggregator(node);
}

/* Spreads from the lost switches, nearest first, along the cables that nobody can see. */
static void judge_cut_off(struct topology *topology)
{
    size_t *queue = mem_alloc(topology->node_count, sizeof(*queue));
    size_t count = 0;

    for (size_t i = 0; i < topology->node_count; i++)
        if (topology->nodes[i].presence == NODE_IS_LOST)
            queue[count++] = i;
    for (size_t next = 0; next < count; next++) {
        const struct topology_node *from = &topology->nodes[queue[next]];
        struct topology_node *lost =
            &topology->nodes[(from->cut_off_by ? from->cut_off_by : from) - topology->nodes];

        for (const struct topology_port *port = from->ports; port < from->ports + from->port_count;
             port++) {
            if (port->sighting != PORT_UNSEEN || !port->peer)
                continue;

            struct topology_node *far = &topology->nodes[port->peer->node - topology->nodes];
            if (far->presence != NODE_UNSEEN || far->cut_off_by)
                continue;
            far->cut_off_by = lost;
            lost->hosts_cut_off += is_host(far);
            if (far->info.type == NODE_SWITCH)
                queue[count++] = (size_t)(far - topology->nodes);
        }
    }
    free(queue);
}

void verdicts_reach(struct topology *topology, struct cable_oracle cables)
{
    struct comparables links = {0};

    for (size_t i = 0; i < topology->port_count; i++) {
        struct topology_port *port = &topology->ports[i];

        judge_cabling(port);
        judge_rate(topology, port, &links, cables);
        port->is_limited = is_limited(port);
    }
    free(links.items);
    judge_cut_off(topology);
}
