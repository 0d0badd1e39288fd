/* What a reader is: a slow reading of each node or each port, by management datagrams.
 *
 * The readers of one collector form a group. Once in each interval, and at once when a link has
 * changed, a site gets a visit, in which each reader of the group takes its steps in turn. A node
 * has at most one question to answer at any time. */
#pragma once

#include "collectors/mad/engine.h"
#include "collectors/mad/smp.h"
#include "collectors/registry/snapshot.h"
#include "collectors/state/folder.h"

#include <jansson.h>

struct roster;

/* A port's link, as the last sweep or the last reading of the host found it. */
struct site_link {
    uint64_t peer_guid;  /* 0 if it is not known */
    uint32_t generation; /* another after the link has retrained or been recabled */
    uint8_t peer_port;
    bool is_known; /* it is or was up */
    bool is_up;
    bool is_down;     /* a link that was not seen is neither up nor down */
    bool is_accepted; /* as it is, by the operator */
    bool leads;       /* its cable is named after this end */
    struct link_mode active;
    struct link_mode expected;
    struct link_mode unused; /* what both ports could do, if the link has never been that fast */
};

/* A node, or one of its ports. */
struct reader_site {
    struct reader_node *node;
    uint8_t port;   /* 0 for the node itself */
    bool is_wanted; /* it is in this shard */
    bool has_had_visit;
    bool is_done;       /* in this round */
    bool has_retrained; /* since its first visit */
    struct site_link link;
    uint32_t lost, refused; /* a bit for each kind of question */
    uint32_t entered;       /* a bit for each reader of the group that has a state here */
    uint64_t changed_ms;    /* what was read before this time no longer holds */
    uint64_t due_ms;
    uint64_t routine_ms; /* when the visit of the interval is due; another may come before it */
    uint8_t *states;     /* of those readers in turn, in one block, as a fabric has many sites */
};

struct reader_node {
    const struct roster *roster;
    struct node_info info; /* a host's own port has its port GUID here, and no vendor */
    char *name;            /* of a node of the fabric, or of the host's device */
    bool is_of_host;

    struct mad_engine *engine; /* NULL while there is no way to it */
    uint16_t lid;              /* 0 while it has none that works */
    bool has_path;
    struct mad_path path;

    struct reader_site self;
    struct reader_site
        *ports; /* by number; a switch has them all, whether or not they were ever linked */
    size_t port_count;

    /* The round's. */
    struct site_visit *visit;         /* under way, or NULL */
    uint32_t answered, lost, refused; /* a bit for each kind of question */
    uint64_t forgives_at_ms;          /* when its refusals are forgotten */
    uint64_t rest_ms;                 /* not 0 while its last question is unanswered */
    uint64_t rests_until_ms;
};

enum { REQUEST_PAYLOAD = 16, VISIT_SCRATCH = 400 };

struct reader_request {
    enum mad_class class;
    struct mad_question question;
    uint8_t payload[REQUEST_PAYLOAD]; /* zeros, for `question` to point to */
};

struct site_visit {
    struct reader_site *site;
    const struct reader_step *step;
    void *state;     /* the reader's for this site; it starts as zeros */
    unsigned turn;   /* of a step that repeats, from 0 */
    uint64_t now_ms; /* monotonic */
    bool is_routine; /* it is the visit of the interval, or a command's */
    unsigned reader;
    unsigned busy_steps;
    uint8_t scratch[VISIT_SCRATCH]; /* for what takes several replies */
};

struct reader_step {
    unsigned kind; /* below 32; refusals are remembered by it */

    /* Fills in the request, or returns false to go on to the next step. */
    bool (*ask)(struct site_visit *visit, struct reader_request *request);

    /* Gets only a reply that the group's `open_reply` has accepted. */
    void (*take)(struct site_visit *visit, const uint8_t *data);

    bool repeats;  /* until `ask` returns false */
    bool is_light; /* the answer is no work for the node, so a lost question is sent again */

    /* A node may ignore the question. The wait is brief, and a time-out makes no node rest. */
    bool is_optional;
};

struct reader {
    enum reader_scope { READS_NODES, READS_PORTS } scope;
    size_t state_size;
    bool (*wants)(const struct reader_site *site); /* NULL if it wants every site of its scope */
    const struct reader_step *steps;               /* ended by one without `ask` */

    /* Each is optional, and is called only for a site that has a state. */
    void (*publish)(const struct reader_site *site, const void *state, struct snapshot *out);
    void (*describe)(const struct reader_site *site, const void *state, json_t *out);
    void (*fini)(void *state);
};

struct reader_group {
    const char *name; /* of the collector */
    const struct reader *const *readers;
    size_t reader_count;
    bool needs_topology; /* it runs only with the fabric collector */

    /* Its sites are the switches of the whole fabric, without their ports, and only the first shard
     * has them. It concludes after each sweep. */
    bool reads_all_switches;

    /* The data of a reply, or NULL if the reply is not about what was asked. */
    const uint8_t *(*open_reply)(const struct mad_reply *reply);

    /* These may keep something of their own in `roster->own`. */
    void (*configure)(struct roster *roster, const struct state_folder *state);
    void (*close)(struct roster *roster);
    void (*turn_off)(struct roster *roster); /* optional */

    /* Publishes what takes more than one site to tell. Returns whether any node can be read. */
    bool (*conclude)(struct roster *roster, struct snapshot *out);
};

/* NULL if the reader has not asked there, or the site is NULL. */
void *site_state(const struct reader_site *site, const struct reader *reader);

/* The same by the reader's place in its group. */
void *site_state_at(const struct reader_site *site, size_t index);

/* Gives that reader a state of zeros if it has none, which moves the site's other states. */
void *site_enter(struct reader_site *site, size_t index);

/* Whether something was read at that time, and the site has not changed since. */
static inline bool site_still_has(const struct reader_site *site, uint64_t read_ms)
{
    return read_ms && read_ms >= site->changed_ms;
}

/* The same, and the reading is young enough to be shown. */
bool site_shows(const struct reader_site *site, uint64_t read_ms);

/* In seconds. */
double reading_age(uint64_t read_ms);

/* The far end of a port's cable, or NULL. */
const struct reader_site *site_peer(const struct reader_site *site);

/* Of a cable's two ends, one stands for it. */
static inline bool site_stands_for_cable(const struct reader_site *site)
{
    return site->is_wanted && (site->link.leads || !site_peer(site));
}

/* Whether the site's node, or the port itself, has refused that kind of question. */
static inline bool site_refuses(const struct reader_site *site, unsigned kind)
{
    return (site->refused | site->node->refused) & BIT(kind);
}

static inline bool site_is_on_switch(const struct reader_site *site)
{
    return site->node->info.type == NODE_SWITCH;
}

/* The key starts with the site: device and port on the host, and GUID, node and port in the
 * fabric. `rest` has the key's further labels, and may be NULL if there are none. */
struct row site_add_row(const struct reader_site *site, const struct table_pair *tables,
                        const char *const *rest, struct snapshot *out);

/* Sets a label that is not part of the key, counting from the first such label. */
void row_set_detail(struct row row, unsigned detail, const char *text);
