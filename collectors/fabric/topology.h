/* The fabric as one sweep found it, beside what is normal. Nothing else of the fabric collector can
 * be seen from outside.
 *
 * One thread fills a topology in and seals it. From then on it never changes, and any thread that
 * holds a reference may read it. It has the whole fabric, whatever the shard. */
#pragma once

#include "collectors/counters/table.h"
#include "collectors/fabric/shard.h"
#include "collectors/mad/packet.h"
#include "collectors/mad/smp.h"
#include "collectors/registry/snapshot.h"
#include "collectors/targets/target.h"

#include <stdatomic.h>

/* How the state of a port's link is known. Unseen is not down. */
enum sighting { PORT_UNSEEN, PORT_SEEN_FROM_FAR_END, PORT_SEEN };

enum presence {
    NODE_UNSEEN, /* it has no link up that could be seen, or was not asked */
    NODE_ANSWERS,
    NODE_OUT_OF_REACH, /* it answers by directed route, but nothing gets to it by LID */
    NODE_SILENT,
    NODE_IS_LOST, /* a switch: no cable is up, and more are down than lead to silent switches */
};

/* A port that is or was linked. */
struct topology_port {
    const struct topology_node *node;
    const struct topology_subnet *subnet;   /* NULL if it is not known */
    const struct topology_port *peer;       /* as it is, else as it was; NULL if it never said */
    const struct topology_port *usual_peer; /* in the baseline; NULL if it has no cable there */
    uint64_t guid;                          /* 0 on a switch, or if it is not known */
    uint32_t generation; /* another after the link has retrained or been recabled */
    uint32_t row;        /* in the table of ends, if `is_published` */
    uint16_t lid;        /* its own or its switch's; 0 while it has none that works */
    uint16_t last_lid;   /* the last that it had since ibwatch started, or 0 */
    uint8_t lmc;
    uint8_t number;
    bool is_published; /* it has series: it is in this shard */

    uint8_t sighting;
    uint8_t state; /* 0 if unseen */
    uint8_t physical_state;
    struct port_link link;  /* `active` only while the link is up; the rest as last seen */
    struct link_mode best;  /* of the usual cable: the best it has had, or what was declared */
    bool best_is_declared;  /* by the topology file */
    bool best_is_accepted;  /* by the operator */
    bool is_linked;         /* `peer` is the far end now, and not only in the baseline */
    bool peer_is_silent;    /* the link is up, but the far end does not answer */
    bool peer_is_duplicate; /* the far end claims to be `peer`, which is also elsewhere */
    bool is_recabled;       /* the port, or its usual peer, is linked elsewhere */

    /* NULL if the counters could not be read. An adapter that is down keeps its last reading. */
    const struct counter_reading *counters;
    bool counters_are_current;
    uint32_t outside_clears;
    uint64_t fell_wall_ms; /* when a counter was last seen to fall; 0 if never */

    /* Verdicts. */
    struct link_mode expected;
    struct link_mode unused; /* what both ports could do, if the link has never been that fast */
    bool is_limited;         /* by configuration, and always was */
    bool is_displaced;       /* its usual peer has another cable, and its own has not just moved */
    bool is_unconfigured;
    bool has_lost_switch; /* the link is down, and the switch at one end is lost */
};

struct topology_node {
    struct node_info info;
    struct node_description description;
    char *name;             /* from the name map, the node that it replaces, or its description */
    uint64_t replaced_guid; /* of the node whose cables it took over since ibwatch started, or 0 */
    const struct topology_subnet *subnet;
    struct topology_port *ports; /* by number */
    size_t port_count;
    const struct topology_port *way_in; /* through which the sweep reached it; NULL if it did not */
    const struct topology_node *cut_off_by; /* the lost switch that hides it, or NULL */
    uint32_t hosts_cut_off;                 /* by this switch */
    enum presence presence;
    uint32_t row; /* in the table of nodes, if `is_published` */
    bool is_published;
    bool name_is_inherited; /* from the node that it replaces */
    bool is_local;          /* a sweep started from it */
    bool has_duplicate_guid;
    bool has_duplicate_lid;
    enum { PORT_ZERO_UNKNOWN, PORT_ZERO_BASE, PORT_ZERO_ENHANCED } port_zero;
};

/* A subnet manager that runs, or is known to have run. */
struct topology_manager {
    const struct topology_subnet *subnet;
    const struct topology_node *node;
    uint8_t port;
    uint64_t port_guid;
    uint16_t lid;
    bool was_looked_for;
    bool has_answered;
    bool has_stood_by; /* at any time */
    struct sm_info info;
};

struct topology_subnet {
    uint64_t id;
    uint64_t prefix;
    char name[65];   /* from fabric.subnet-names, or empty */
    char device[64]; /* the local port that it was swept from */
    unsigned port;
    uint64_t port_guid;
    bool is_collected;
    bool is_whole;         /* nothing of it is hidden by a silent switch, or was left unasked */
    bool may_hide_manager; /* so a count of 0 managers proves nothing */
    bool is_managed;       /* it has a master, or may have */
    uint64_t master_changes;
};

struct topology {
    atomic_uint references;

    /* Another for each whole sweep, and never 0. A change that is found between two sweeps makes a
     * new topology with the same number, since nearly all of it is no new evidence. */
    uint64_t sweep;

    size_t unasked;    /* ports that could not be read, or whose far ends were not asked */
    uint64_t counters; /* the columns that are published */
    struct shard shard;
    bool has_subnets; /* in its tables: only the first shard has */

    struct topology_node *nodes; /* by GUID */
    size_t node_count;
    struct topology_port *ports; /* by node and number */
    size_t port_count;
    struct topology_subnet *subnets;
    size_t subnet_count;
    struct topology_manager *managers;
    size_t manager_count;

    const struct routes *routes; /* as last read when the sweep ended; NULL if there are none */

    /* Made by topology_seal(). */
    const struct snapshot *tables;
    const struct topology_port **port_of_row;
    const struct topology_node **node_of_row;
    const struct topology_node **by_name;

    atomic_uint outline_references; /* all who hold the whole count as one */
};

uint64_t topology_next_sweep(void);

/* With room for so many of each, and the number of a sweep of its own. */
struct topology *topology_new(size_t nodes, size_t ports, size_t subnets, size_t managers);

/* Takes over `tables`, which has a row for each node and port that is published. */
const struct topology *topology_seal(struct topology *topology, const struct snapshot *tables);

/* Both take NULL. */
const struct topology *topology_acquire(const struct topology *topology);
void topology_release(const struct topology *topology);

/* For a holder that may outlast the next sweep. It must not touch `tables` or a port's `counters`:
 * they are most of the memory, and go with the last ordinary reference. Both take NULL. */
const struct topology *topology_acquire_outline(const struct topology *topology);
void topology_release_outline(const struct topology *topology);

/* Whether every far end that was due to be asked was asked. */
static inline bool topology_is_complete(const struct topology *topology)
{
    return topology->unasked == 0;
}

/* Each takes a NULL topology, and returns NULL if there is no such thing. */
const struct topology_node *topology_find_node(const struct topology *topology, uint64_t guid);
const struct topology_port *topology_find_port(const struct topology *topology, uint64_t port_guid);

/* The node may be NULL too. */
const struct topology_port *node_port(const struct topology_node *node, unsigned number);

/* One of the nodes of that name. `*is_shared` says whether there are more. */
const struct topology_node *topology_find_name(const struct topology *topology, const char *name,
                                               bool *is_shared);

/* The directed route by which the sweep reached a node, from its subnet's local port. False if the
 * sweep did not reach it. */
bool topology_route(const struct topology_node *node, struct mad_path *path);

/* The table of ends with their readings. The caller ends it with counter_table_fini(). */
struct counter_table topology_counters(const struct topology *topology);

/* "switch", "adapter" or "router". */
const char *node_kind(enum node_type type);

/* Of the two ends of a cable, one leads and stands for it: a switch's, and else the lower. */
bool node_port_leads(const struct node_info *node, unsigned port, const struct node_info *other,
                     unsigned other_port);

/* The chip in a switch that does collective operations shows as an adapter, but has no cable. */
static inline bool node_is_aggregator(const struct topology_node *node)
{
    return node->info.type == NODE_ADAPTER && strstr(node->description.text, "Aggregation Node");
}

static inline bool port_is_up(const struct topology_port *port)
{
    return port->state > LINK_DOWN;
}

static inline bool port_is_on_switch(const struct topology_port *port)
{
    return port->node->info.type == NODE_SWITCH;
}

/* The peer, if that has this port for its peer in turn. */
static inline const struct topology_port *port_partner(const struct topology_port *port)
{
    return port->peer && port->peer->peer == port ? port->peer : NULL;
}

/* Whichever of the port and its peer leads. */
const struct topology_port *port_leading(const struct topology_port *port);

/* The end that the port's cable is named after. A port without a partner stands for itself. */
const struct topology_port *port_side_a(const struct topology_port *port);

/* "GUID:PORT". */
struct port_text {
    char text[2 * sizeof(struct short_text)];
};

struct port_text port_text(uint64_t guid, unsigned number);

/* The name of the subnet with that `subnet` label; empty if it has none. */
const char *topology_subnet_name(const struct topology *topology, const char *id);
