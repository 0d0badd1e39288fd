#include "collectors/partitions/enrolment.h"

#include "collectors/base/mem.h"

enum { INTERVALS_TRUSTED = 3 };

#define LEAST_TRUSTED_MS (5 * SECOND_MS)

void enrolment_fini(struct enrolment *enrolment)
{
    for (size_t i = 0; i < enrolment->member_count; i++)
        pkeys_fini(&enrolment->members[i].held);
    free(enrolment->members);
    free(enrolment->partitions);
}

static bool is_counted(const struct enrolment *enrolment, const struct topology_port *port)
{
    return port->subnet == enrolment->subnet && port->node->info.type == NODE_ADAPTER &&
           !node_is_aggregator(port->node);
}

static bool comes_before(const struct member *member, const struct topology_port *port)
{
    return member->node_guid < port->node->info.guid ||
           (member->node_guid == port->node->info.guid && member->number < port->number);
}

/* The subnet manager writes a port's keys before it makes the port Active. */
static void follow_port(struct member *member, const struct topology_port *port)
{
    if (port->state != LINK_ACTIVE || port->generation != member->generation)
        member->freshness = (struct freshness){0};
    member->port = port;
    member->node_guid = port->node->info.guid;
    member->number = port->number;
    member->generation = port->generation;
    if (port->guid)
        member->port_guid = port->guid;
}

static void follow_ports(struct enrolment *enrolment)
{
    const struct topology *topology = enrolment->topology;
    struct member *members = NULL;
    size_t capacity = 0;
    size_t count = 0;
    size_t old = 0;

    for (size_t i = 0; i < topology->port_count; i++) {
        const struct topology_port *port = &topology->ports[i];

        if (!is_counted(enrolment, port))
            continue;
        while (old < enrolment->member_count && comes_before(&enrolment->members[old], port))
            pkeys_fini(&enrolment->members[old++].held);

        bool is_known = old < enrolment->member_count &&
                        enrolment->members[old].node_guid == port->node->info.guid &&
                        enrolment->members[old].number == port->number;
        members = mem_grow(members, &capacity, count + 1, sizeof(*members));
        members[count] = is_known ? enrolment->members[old++] : (struct member){0};
        follow_port(&members[count++], port);
    }
    while (old < enrolment->member_count)
        pkeys_fini(&enrolment->members[old++].held);
    free(enrolment->members);
    enrolment->members = members;
    enrolment->member_count = count;
}

/* Another master may have another file, and needs a moment to apply it. */
static void follow_master(struct enrolment *enrolment)
{
    enrolment->master = NULL;
    for (size_t i = 0; i < enrolment->topology->manager_count && !enrolment->master; i++) {
        const struct topology_manager *manager = &enrolment->topology->managers[i];

        if (manager->subnet == enrolment->subnet && manager->has_answered &&
            manager->info.state == SM_MASTER)
            enrolment->master = manager;
    }
    if (enrolment->master && enrolment->master->port_guid != enrolment->master_guid) {
        enrolment->master_guid = enrolment->master->port_guid;
        enrolment_doubt(enrolment, enrolment->now_ms, enrolment->now_ms + RECHECK_MS);
    }
}

void enrolment_follow(struct enrolment *enrolment, const struct topology *topology,
                      const struct topology_subnet *subnet)
{
    size_t count = enrolment->partition_count;

    enrolment->topology = topology;
    enrolment->subnet = subnet;
    follow_ports(enrolment);
    follow_master(enrolment);
    enrolment->partition_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!enrolment->partitions[i].tally.is_in_use)
            continue;
        enrolment->partitions[i].tally = (struct partition_tally){0};
        enrolment->partitions[enrolment->partition_count++] = enrolment->partitions[i];
    }
}

void enrolment_hurry(struct enrolment *enrolment, uint64_t due_ms)
{
    for (size_t i = 0; i < enrolment->member_count; i++)
        enrolment->members[i].freshness.due_ms =
            MIN(enrolment->members[i].freshness.due_ms, due_ms);
    for (size_t i = 0; i < enrolment->partition_count; i++)
        enrolment->partitions[i].freshness.due_ms =
            MIN(enrolment->partitions[i].freshness.due_ms, due_ms);
}

void enrolment_doubt(struct enrolment *enrolment, uint64_t now_ms, uint64_t due_ms)
{
    enrolment->judged_from_ms = now_ms;
    enrolment_hurry(enrolment, due_ms);
}

struct partition *enrolment_partition(struct enrolment *enrolment, uint16_t pkey)
{
    const struct partition fresh = {.key = pkey_partition(pkey)};
    size_t at = 0;

    for (size_t end = enrolment->partition_count; at < end;) {
        size_t middle = at + (end - at) / 2;

        if (enrolment->partitions[middle].key < fresh.key)
            at = middle + 1;
        else
            end = middle;
    }
    if (at == enrolment->partition_count || enrolment->partitions[at].key != fresh.key) {
        enrolment->partitions =
            mem_resize(enrolment->partitions, enrolment->partition_count + 1, sizeof(fresh));
        memmove(enrolment->partitions + at + 1, enrolment->partitions + at,
                (enrolment->partition_count++ - at) * sizeof(fresh));
        enrolment->partitions[at] = fresh;
    }
    enrolment->partitions[at].tally.is_in_use = true;
    return &enrolment->partitions[at];
}

bool enrolment_trusts(const struct enrolment *enrolment, const struct freshness *freshness)
{
    return freshness->read_ms &&
           freshness->read_ms + MAX(INTERVALS_TRUSTED * enrolment->interval_ms, LEAST_TRUSTED_MS) >
               enrolment->now_ms;
}

void enrolment_note_attempt(const struct enrolment *enrolment, struct freshness *freshness,
                            bool has_read)
{
    /* A little early, so that a late reading is still within the interval. */
    uint64_t usual_ms = enrolment->interval_ms / 20 * 19;

    freshness->pause_ms = has_read ? 0 : MIN(MAX(2 * freshness->pause_ms, RECHECK_MS), usual_ms);
    freshness->due_ms = enrolment->now_ms + (has_read ? usual_ms : freshness->pause_ms);
    if (has_read)
        freshness->read_ms = enrolment->now_ms;
}
