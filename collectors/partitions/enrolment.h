/* The enrolment of a subnet: what has been read of its adapter ports and its broadcast groups.
 *
 * An enrolment has every port, whatever the shard, so that all shards agree on whether a fault is
 * one port's or a crowd's. It belongs to the collector's thread. */
#pragma once

#include "collectors/base/clock.h"
#include "collectors/fabric/topology.h"
#include "collectors/mad/engine.h"
#include "collectors/mad/sa.h"
#include "collectors/partitions/pkeys.h"

/* What looks wrong is read again this soon, which is within the alerts' hold. */
#define RECHECK_MS MINUTE_MS

/* When something was read, and is to be read next. */
struct freshness {
    uint64_t read_ms; /* 0 if it was never read, or may have changed since */
    uint64_t due_ms;
    uint64_t pause_ms; /* after the last attempt, if that failed */
};

struct member {
    const struct topology_port *port;
    uint64_t node_guid;
    uint8_t number;
    uint32_t generation;
    struct freshness freshness;

    /* As last read, which may be long ago. */
    bool was_read;
    uint64_t port_guid;
    struct pkeys held;
    uint8_t mtu; /* a code */
};

/* Of the ports whose readings are current. It is counted anew for each publication. */
struct partition_tally {
    bool is_in_use; /* some port holds the key or should, if only by an old reading */
    unsigned members, full_members;
    unsigned faults[PKEY_FAULTS];
    const struct member *examples[PKEY_FAULTS];

    /* Of the broadcast group. */
    unsigned excluded, once_excluded;
    const struct member *first_excluded;
    uint64_t lowest_mbps;
    uint8_t lowest_mtu;
};

struct partition {
    uint16_t key;
    struct freshness freshness; /* of the SA's answer */
    bool has_group;
    struct broadcast_group group;
    struct partition_tally tally;
};

struct enrolment {
    uint64_t subnet_id;
    const struct topology *topology;
    const struct topology_subnet *subnet;
    const struct topology_manager *master; /* NULL if there is none */
    uint64_t master_guid;                  /* of the last that there was */
    uint64_t now_ms;
    uint64_t interval_ms;
    uint64_t judged_from_ms; /* an earlier reading was made under another file or master */

    struct member *members; /* in the topology's order */
    size_t member_count;
    size_t last_visited;          /* turns go round the members, so that none is starved */
    struct partition *partitions; /* by key */
    size_t partition_count;
};

void enrolment_fini(struct enrolment *enrolment);

/* Lists the subnet's adapter ports, keeps what still holds of them, and zeroes the tallies. The
 * topology must stay until the enrolment has been published. */
void enrolment_follow(struct enrolment *enrolment, const struct topology *topology,
                      const struct topology_subnet *subnet);

/* Has every port and group read by that time. */
void enrolment_hurry(struct enrolment *enrolment, uint64_t due_ms);

/* The same, and no port's keys are judged until they have been read again. */
void enrolment_doubt(struct enrolment *enrolment, uint64_t now_ms, uint64_t due_ms);

/* Adds the partition if it is new, which moves the others, and marks it as in use. */
struct partition *enrolment_partition(struct enrolment *enrolment, uint16_t pkey);

bool enrolment_trusts(const struct enrolment *enrolment, const struct freshness *freshness);

/* Sets the next time after an attempt. The pause doubles with each failure in a row. */
void enrolment_note_attempt(const struct enrolment *enrolment, struct freshness *freshness,
                            bool has_read);

static inline void freshness_recheck(struct freshness *freshness)
{
    if (!freshness->pause_ms)
        freshness->due_ms = MIN(freshness->due_ms, freshness->read_ms + RECHECK_MS);
}

/* Whether so many faulty ports, among those concerned, get one alert together. */
static inline bool is_crowd(unsigned faulty, unsigned concerned)
{
    return faulty > 8 || (faulty > 2 && 2 * faulty > concerned);
}

/* Each reads what is due, one question at a time. No further port is begun after `limit_ms`. Groups
 * are asked for the partitions that are in use. */
void enrolment_read_ports(struct enrolment *enrolment, struct mad_engine *engine, uint64_t limit_ms,
                          const atomic_bool *stop);
void enrolment_read_groups(struct enrolment *enrolment, struct mad_engine *engine,
                           const atomic_bool *stop);
