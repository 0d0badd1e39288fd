/* The scripted fabric's cables, routing and clock. */
#include "tests/unit/scripted.h"

#include "collectors/base/link.h"
#include "collectors/base/mem.h"
#include "collectors/base/text.h"

#include <errno.h>

enum { METHOD_GET = 0x01 };

/* The end of a request's time in flight. */
struct scripted_event {
    uint64_t at_ms;
    int result; /* of receive(); -EAGAIN passes unseen */
    bool is_repeat;
    struct scripted_node *node;
    uint8_t mad[MAD_SIZE];
};

static struct scripted_arrival follow_path(const struct scripted_door *door, const uint8_t *mad)
{
    struct scripted_arrival at = {door->node, 1};

    for (unsigned hop = 1; hop <= mad[7]; hop++) {
        uint8_t out = mad[128 + hop];
        bool may_leave = hop == 1 ? out == 1 : at.node->type == NODE_SWITCH;

        if (!may_leave || out > at.node->port_count || !at.node->ports[out].peer ||
            at.node->ports[out].mute)
            return (struct scripted_arrival){0};
        at = (struct scripted_arrival){at.node->ports[out].peer, at.node->ports[out].peer_port};
    }
    return at;
}

static struct scripted_arrival find_lid(const struct scripted *fabric, uint16_t lid)
{
    for (struct scripted_node *node = fabric->nodes; node; node = node->next)
        for (unsigned port = 0; port <= (node->type == NODE_SWITCH ? 0U : node->port_count); port++)
            if (lid && node->ports[port].lid == lid &&
                (port == 0 || node->ports[port].state == LINK_ACTIVE))
                return (struct scripted_arrival){node, (uint8_t)port};
    return (struct scripted_arrival){0};
}

static void add_event(struct scripted *fabric, const struct scripted_event *event)
{
    fabric->events =
        mem_grow(fabric->events, &fabric->event_capacity, fabric->event_count + 1, sizeof(*event));
    fabric->events[fabric->event_count++] = *event;
}

static void count_in_flight(struct scripted *fabric, const struct scripted_event *event, int change)
{
    if (event->is_repeat)
        return;
    if (event->mad[1] != CLASS_PERFORMANCE)
        fabric->smps_in_flight += (unsigned)change;
    fabric->most_smps_in_flight = MAX(fabric->most_smps_in_flight, fabric->smps_in_flight);
    fabric->most_in_flight = MAX(fabric->most_in_flight, (unsigned)fabric->event_count);
    if (event->node && event->mad[1] != CLASS_PERFORMANCE) {
        event->node->smps_in_flight += (unsigned)change;
        fabric->most_smps_at_a_node = MAX(fabric->most_smps_at_a_node, event->node->smps_in_flight);
    }
    if (event->node) {
        event->node->in_flight += (unsigned)change;
        event->node->most_in_flight = MAX(event->node->most_in_flight, event->node->in_flight);
    }
}

static bool take_one(unsigned *count)
{
    return *count > 0 && (*count)--;
}

/* Turns the request in `event` into its reply, if this attempt gets one. */
static bool make_attempt(struct scripted *fabric, struct scripted_arrival at,
                         const struct mad_address *to, struct scripted_event *event)
{
    fabric->sent++;
    fabric->by_attribute[event->mad[1] != CLASS_PERFORMANCE][event->mad[17]]++;
    fabric->sent_beyond_host += at.node != fabric->host;
    fabric->sets += event->mad[3] != METHOD_GET;
    if (!at.node)
        return false;
    at.node->asked++;
    if (event->mad[1] == CLASS_PERFORMANCE && at.node != fabric->host &&
        at.node->is_limited_member && fabric->host->is_limited_member) {
        fabric->violations++;
        return false;
    }
    return !at.node->silent && !take_one(&at.node->lose_next) &&
           scripted_answer(fabric, at, to, event->mad);
}

static int send_mad(struct mad_transport *self, const struct mad_address *to,
                    const uint8_t mad[MAD_SIZE], unsigned attempt_ms, unsigned attempts)
{
    struct scripted *fabric = ((struct scripted_door *)self)->fabric;
    struct scripted_arrival at = mad[1] == CLASS_DIRECTED
                                     ? follow_path((struct scripted_door *)self, mad)
                                     : find_lid(fabric, to->lid);
    bool is_simulator = fabric->losses == LOSSES_REPORTED_AT_ONCE;
    struct scripted_event event = {
        .at_ms = fabric->now_ms + (is_simulator ? 0 : (uint64_t)attempt_ms * attempts),
        .result = fabric->losses == LOSSES_UNREPORTED ? -EAGAIN : -ETIMEDOUT,
        .node = at.node,
    };

    if (fabric->unplugged)
        return -EIO;
    if (fabric->before_request)
        fabric->before_request(at.node, mad);
    memcpy(event.mad, mad, MAD_SIZE);
    for (uint64_t attempt = 0; attempt < (is_simulator ? 1 : attempts); attempt++) {
        if (!make_attempt(fabric, at, to, &event))
            continue;

        uint64_t at_ms =
            fabric->now_ms + attempt * attempt_ms + fabric->latency_ms + at.node->extra_latency_ms;
        if (at_ms < event.at_ms || fabric->losses != LOSSES_REPORTED) {
            event.at_ms = at_ms;
            event.result = take_one(&at.node->truncate_next) ? 100 : MAD_SIZE;
        }
        break;
    }
    put_bits(event.mad, 64, 32, 0xabcd1234); /* the kernel's half of the transaction ID */
    add_event(fabric, &event);
    count_in_flight(fabric, &event, 1);
    event.is_repeat = true;
    event.at_ms++; /* never before the first, which ends the time in flight */
    if (fabric->repeats_replies)
        add_event(fabric, &event);
    return 0;
}

static int receive_mad(struct mad_transport *self, uint8_t mad[MAD_SIZE], unsigned timeout_ms)
{
    struct scripted *fabric = ((struct scripted_door *)self)->fabric;
    size_t first = 0;

    if (fabric->unplugged)
        return -EIO;
    for (size_t i = 1; i < fabric->event_count; i++)
        if (fabric->events[i].at_ms < fabric->events[first].at_ms)
            first = i;
    if (fabric->event_count == 0 || fabric->events[first].at_ms > fabric->now_ms + timeout_ms) {
        fabric->now_ms += timeout_ms;
        return -EAGAIN;
    }

    struct scripted_event event = fabric->events[first];
    fabric->events[first] = fabric->events[--fabric->event_count];
    fabric->now_ms = MAX(fabric->now_ms, event.at_ms);
    count_in_flight(fabric, &event, -1);
    memset(mad, 0xee, MAD_SIZE);
    memcpy(mad, event.mad, event.result > 0 ? (size_t)event.result : MAD_HEADER_SIZE);
    return event.result;
}

static uint64_t tell_time(struct mad_transport *self)
{
    return ((struct scripted_door *)self)->fabric->now_ms;
}

static struct mad_local describe_host(struct mad_transport *self)
{
    const struct scripted_node *node = ((struct scripted_door *)self)->node;

    return (struct mad_local){node->ports[1].lid, node->ports[1].state == LINK_ACTIVE,
                              node->is_limited_member};
}

static void close_nothing(struct mad_transport *self)
{
    (void)self;
}

static int open_port(const struct mad_backend *self, const struct mad_port_id *id,
                     struct mad_transport **transport)
{
    struct scripted *fabric =
        (struct scripted *)((char *)self - offsetof(struct scripted, backend));

    struct scripted_door *door = &fabric->doors[id->guid != fabric->host->guid + 1];

    if (!door->node || id->guid != door->node->guid + 1 || fabric->unplugged)
        return -ENODEV;
    if (fabric->open_error)
        return fabric->open_error;
    fabric->opened++;
    *transport = &door->transport;
    return 0;
}

struct scripted *scripted_new(void)
{
    struct scripted *fabric = mem_alloc(1, sizeof(*fabric));

    for (size_t i = 0; i < COUNT_OF(fabric->doors); i++)
        fabric->doors[i] = (struct scripted_door){
            {send_mad, receive_mad, tell_time, describe_host, close_nothing, true, false},
            fabric,
            NULL};
    fabric->backend.open = open_port;
    fabric->now_ms = 1000;
    fabric->next_lid = 1;
    fabric->host = fabric->doors[0].node = scripted_add(fabric, NODE_ADAPTER, 1, "host");
    return fabric;
}

void scripted_free(struct scripted *fabric)
{
    for (struct scripted_node *node = fabric->nodes, *next; node; node = next) {
        next = node->next;
        free(node->ports);
        free(node);
    }
    free(fabric->events);
    free(fabric);
}

struct scripted_node *scripted_add(struct scripted *fabric, enum node_type type, uint8_t ports,
                                   const char *description)
{
    struct scripted_node *node = mem_alloc(1, sizeof(*node));

    *node = (struct scripted_node){
        .next = fabric->nodes,
        .guid = (uint64_t)fabric->next_lid << 8,
        .type = type,
        .port_count = ports,
        .ports = mem_alloc(ports + 1U, sizeof(struct scripted_port)),
        .pma_capabilities = CAN_EXTEND | CAN_TRANSMIT_WAIT,
    };
    COPY_TEXT(node->description, description);
    for (unsigned port = 0; port <= ports; port++) {
        node->ports[port].link = (struct scripted_link)LINK_4X_HDR;
        node->ports[port].state = port == 0 ? LINK_ACTIVE : LINK_DOWN;
        if ((type == NODE_SWITCH) == (port == 0))
            node->ports[port].lid = fabric->next_lid++;
    }
    fabric->nodes = node;
    return node;
}

static void set_peer(struct scripted_port *port, struct scripted_node *peer, uint8_t peer_port)
{
    port->peer = peer;
    port->peer_port = peer_port;
    port->state = peer ? LINK_ACTIVE : LINK_DOWN;
}

void scripted_link(struct scripted_node *one, uint8_t port, struct scripted_node *other,
                   uint8_t other_port)
{
    set_peer(&one->ports[port], other, other_port);
    set_peer(&other->ports[other_port], one, port);
}

void scripted_unlink(struct scripted_node *node, uint8_t port)
{
    struct scripted_port *own = &node->ports[port];

    if (own->peer)
        set_peer(&own->peer->ports[own->peer_port], NULL, 0);
    set_peer(own, NULL, 0);
}

void scripted_set_master(struct scripted *fabric, struct scripted_node *node, uint8_t port)
{
    node->ports[port].has_sm = true;
    node->ports[port].sm = (struct sm_info){node->guid + port, .priority = 7, .state = 3};
    for (struct scripted_node *other = fabric->nodes; other; other = other->next)
        for (unsigned i = 0; i <= other->port_count; i++)
            other->ports[i].sm_lid = node->ports[port].lid;
}

void scripted_unlink_all(struct scripted_node *node)
{
    for (uint8_t port = 1; port <= node->port_count; port++)
        scripted_unlink(node, port);
}
