/* The nodes and ports that a group of readers visits, with all that the readers have read. */
#pragma once

#include "collectors/base/clock.h"
#include "collectors/fabric/topology.h"
#include "collectors/mad/ports.h"
#include "collectors/readers/reader.h"

#include <pthread.h>

struct roster {
    const struct reader_group *group;
    struct mad_ports *mad_ports;
    const struct names *excluded; /* devices that are never opened */
    const char *file;             /* as in struct reader_config, but never NULL */
    uint64_t interval_ms;
    bool publishes_details; /* series that are too many to be on by default */

    /* Held while anything here changes. Only the thread that runs the readers may read without. */
    pthread_mutex_t lock;
    uint64_t now_ms;                 /* against which ages are judged */
    const struct topology *topology; /* only its outline, and only if the group needs it */
    uint64_t sweeps;                 /* how many whole sweeps it has followed */
    bool is_for_command;             /* so no further sweep can be waited for */
    bool awaits_change;         /* the last conclusion found what may be a change in progress */
    struct reader_node **nodes; /* by GUID */
    size_t node_count;
    struct mad_engine **engines; /* a reference to each that some node is reached through */
    size_t engine_count;
    size_t next_node; /* the last that was visited */
    void *own;        /* the group's */
};

void roster_init(struct roster *roster, const struct reader_group *group,
                 struct mad_ports *mad_ports);
void roster_fini(struct roster *roster);
void roster_configure(struct roster *roster, uint64_t interval_ms, bool publishes_details,
                      uint64_t now_ms);

/* Each lists exactly the given nodes, and keeps what was read of those that stay. They return
 * whether anything has changed that a reader may publish. The topology and the table may be NULL.
 */
bool roster_follow_fabric(struct roster *roster, const struct topology *topology, uint64_t now_ms);
bool roster_follow_host(struct roster *roster, const struct table *ports, uint64_t now_ms);

/* The position of the first node whose GUID is not below that one. */
size_t roster_position(const struct roster *roster, uint64_t guid);

/* NULL if there is none. */
struct reader_site *roster_find_port(const struct roster *roster, uint64_t guid, unsigned port);

/* The sites of a node in turn: the node itself is number 0. */
static inline struct reader_site *node_site(const struct reader_node *node, size_t index)
{
    return index ? &node->ports[index - 1] : (struct reader_site *)&node->self;
}

/* A site's own moment within a period, the same in every run, by which visits are spread. */
uint64_t site_phase_ms(const struct reader_site *site, uint64_t period_ms);

/* Has the site visited again soon, to see whether what looks wrong stays so. */
#define SECOND_LOOK_MS (20 * SECOND_MS)
void site_look_again(const struct reader_site *site);

/* Has the readers and their group publish what is known at that time. Returns whether any node can
 * be read. */
bool roster_publish(struct roster *roster, uint64_t now_ms, struct snapshot *out);

/* Has each reader that was at the site describe what it read. */
void site_describe(const struct reader_site *site, json_t *out);
