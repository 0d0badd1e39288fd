/* Asks the ports for their P_Keys, and the SA for the broadcast groups. */
#include "collectors/partitions/enrolment.h"

#include <errno.h>

enum { KEYS_PER_BLOCK = 32 };

/* A slow SA must not hold up the ports' series. What is left is asked at the next turn. */
#define SA_PATIENCE_MS (5 * SECOND_MS)

struct visit {
    struct mad_target target;
    struct member *member;
    uint64_t port_guid;
    unsigned capacity;
    uint8_t mtu;
    struct pkeys keys;
    bool is_complete;
};

/* An adapter answers for the port that the question came in by, so the way is its own cable. */
static bool find_way(const struct topology_port *port, struct mad_path *path)
{
    *path = (struct mad_path){0};
    if (port->state != LINK_ACTIVE || port->node->has_duplicate_guid)
        return false;
    if (port->guid && port->guid == port->subnet->port_guid)
        return true;

    const struct topology_port *peer = port_partner(port);
    if (!peer || peer->peer_is_silent || !topology_route(peer->node, path) ||
        path->hops == MAD_MAX_HOPS)
        return false;
    path->ports[path->hops++] = peer->number;
    return true;
}

static void on_port_reply(struct mad_batch *batch, void *context, const struct mad_reply *reply);

static void ask_port(struct mad_batch *batch, struct visit *visit, uint16_t attribute,
                     uint32_t modifier)
{
    mad_batch_ask(batch, &visit->target,
                  QUESTION(attribute, modifier, .priority = PRIORITY_BACKGROUND), on_port_reply,
                  visit);
}

/* A cable may have been moved since the sweep. */
static bool take_identity(struct visit *visit, const uint8_t *data)
{
    struct node_info info = smp_node_info(data);

    visit->port_guid = info.port_guid;
    visit->capacity = smp_pkey_capacity(data);
    return info.guid == visit->member->node_guid && info.arrival_port == visit->member->number &&
           visit->capacity > 0 && visit->capacity <= MOST_PKEYS;
}

/* A port that has both keys of a partition is a full member. */
static void take_block(struct visit *visit, unsigned block, const uint8_t *data)
{
    size_t count = MIN(visit->capacity - block * KEYS_PER_BLOCK, KEYS_PER_BLOCK);

    for (size_t i = 0; i < count; i++) {
        uint16_t key = (uint16_t)(data[2 * i] << 8 | data[2 * i + 1]);

        pkeys_put(&visit->keys, key | pkeys_find(&visit->keys, pkey_partition(key)));
    }
    visit->is_complete = (block + 1) * KEYS_PER_BLOCK >= visit->capacity;
}

static void on_port_reply(struct mad_batch *batch, void *context, const struct mad_reply *reply)
{
    struct visit *visit = context;

    if (reply->error)
        return;
    if (reply->question.attribute == SMP_NODE_INFO) {
        if (take_identity(visit, reply->data))
            ask_port(batch, visit, SMP_PORT_INFO, visit->member->number);
    } else if (reply->question.attribute == SMP_PORT_INFO) {
        visit->mtu = (uint8_t)smp_neighbour_mtu(reply->data);
        if (smp_port_info(reply->data).state == LINK_ACTIVE)
            ask_port(batch, visit, SMP_PKEY_TABLE, 0);
    } else {
        take_block(visit, reply->question.modifier, reply->data);
        if (!visit->is_complete)
            ask_port(batch, visit, SMP_PKEY_TABLE, reply->question.modifier + 1);
    }
}

/* Returns whether the port's keys have changed. */
static bool end_visit(const struct enrolment *enrolment, struct visit *visit)
{
    struct member *member = visit->member;
    bool has_changed = member->was_read && !pkeys_equal(&member->held, &visit->keys);

    enrolment_note_attempt(enrolment, &member->freshness, visit->is_complete);
    pkeys_fini(visit->is_complete ? &member->held : &visit->keys);
    if (!visit->is_complete)
        return false;
    member->was_read = true;
    member->held = visit->keys;
    member->port_guid = visit->port_guid;
    member->mtu = visit->mtu;
    return has_changed;
}

void enrolment_read_ports(struct enrolment *enrolment, struct mad_engine *engine, uint64_t limit_ms,
                          const atomic_bool *stop)
{
    struct mad_transport *transport = mad_engine_transport(engine);
    uint64_t ends_ms = transport->now_ms(transport) + limit_ms;
    bool has_changed = false;

    for (size_t left = enrolment->member_count; left > 0 && !*stop; left--) {
        enrolment->last_visited = (enrolment->last_visited + 1) % enrolment->member_count;

        struct visit visit = {.member = &enrolment->members[enrolment->last_visited]};
        struct mad_batch batch;
        struct mad_path path;

        if (visit.member->freshness.due_ms > enrolment->now_ms ||
            !find_way(visit.member->port, &path))
            continue;
        visit.target.destination = mad_by_path(&path);
        mad_batch_init(&batch);
        batch.cancelled = stop;
        ask_port(&batch, &visit, SMP_NODE_INFO, 0);
        mad_engine_run(engine, &batch);
        has_changed |= end_visit(enrolment, &visit);
        if (transport->now_ms(transport) > ends_ms)
            break;
    }
    /* The subnet manager may be halfway through the ports, or have changed the others too. */
    if (has_changed)
        enrolment_hurry(enrolment, enrolment->now_ms + RECHECK_MS);
}

struct inquiry {
    struct mad_target target;
    struct enrolment *enrolment;
    size_t at; /* the partition that is asked for */
    uint64_t ends_ms;
    bool is_silent;
};

static void on_group_reply(struct mad_batch *batch, void *context, const struct mad_reply *reply);

/* The SA gets one question at a time, and no more after it has ignored one. */
static void ask_next_group(struct mad_batch *batch, struct inquiry *inquiry)
{
    struct enrolment *enrolment = inquiry->enrolment;

    for (; inquiry->at < enrolment->partition_count; inquiry->at++) {
        struct partition *partition = &enrolment->partitions[inquiry->at];

        if (!partition->tally.is_in_use || partition->freshness.due_ms > enrolment->now_ms)
            continue;
        if (!inquiry->is_silent) {
            const struct group_id id = sa_broadcast_id(partition->key);

            mad_batch_ask(batch, &inquiry->target, sa_group_question(&id), on_group_reply, inquiry);
            return;
        }
        enrolment_note_attempt(enrolment, &partition->freshness, false);
    }
}

static void on_group_reply(struct mad_batch *batch, void *context, const struct mad_reply *reply)
{
    struct inquiry *inquiry = context;
    struct partition *partition = &inquiry->enrolment->partitions[inquiry->at++];
    const struct group_id id = sa_broadcast_id(partition->key);
    bool has_group = !reply->error && sa_group(reply->data, &id, &partition->group);
    bool has_answer = has_group || reply->error == -ENOENT;

    if (has_answer)
        partition->has_group = has_group;
    enrolment_note_attempt(inquiry->enrolment, &partition->freshness, has_answer);
    inquiry->is_silent = reply->error == -ETIMEDOUT || reply->error == -EBUSY;
    if (reply->at_ms < inquiry->ends_ms)
        ask_next_group(batch, inquiry);
}

void enrolment_read_groups(struct enrolment *enrolment, struct mad_engine *engine,
                           const atomic_bool *stop)
{
    struct mad_transport *transport = mad_engine_transport(engine);
    struct mad_batch batch;

    if (!enrolment->master || !lid_is_unicast(enrolment->master->lid))
        return;

    struct inquiry inquiry = {
        .target.destination = mad_by_lid(CLASS_ADMINISTRATION, enrolment->master->lid),
        .enrolment = enrolment,
        .ends_ms = transport->now_ms(transport) + SA_PATIENCE_MS,
    };
    mad_batch_init(&batch);
    batch.cancelled = stop;
    ask_next_group(&batch, &inquiry);
    mad_engine_run(engine, &batch);
}
