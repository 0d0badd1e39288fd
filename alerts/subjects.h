/* What an alert is about, and how a rule looks at it. */
#pragma once

#include "collectors/base/macros.h"
#include "collectors/fabric/topology.h"
#include "collectors/jobs/jobs.h"

enum scope { SCOPE_HOST, SCOPE_FABRIC, SCOPE_FLEET };

/* Rows of one table. Those with the same identity, such as a cable's two ends, share an alert. */
struct subject {
    const char *name; /* stored in the state file */
    enum scope scope;
    const struct table_schema *schema; /* may be NULL in the fleet's scope */
    const char *collector;             /* while it fails, a row that is absent proves nothing */
    uint64_t identity;                 /* a bit for each label */
    uint64_t details;                  /* further labels that the alert carries */
    const char *anchor;                /* a series with all these labels, after the prefix */
    const char *title;                 /* in the form of a summary */
    const char *baseline;              /* while this file is lost, an absent row proves nothing */
    const char *target;                /* what names it to `accept`, from an alert's labels */
    bool awaits_sweep;                 /* it is of the host, but the fabric collector adds rows */
};

extern const struct subject host_subject, missing_device_subject, port_subject, pcie_subject,
    pcie_hop_subject, sensor_subject, bond_subject, bond_member_subject, ipoib_subject, tcp_subject,
    collector_subject, state_file_subject, limited_member_subject, topology_file_subject,
    cabling_plan_subject, cable_subject, idle_port_subject, node_subject, subnet_subject,
    subnet_of_node_subject, fleet_subject, fleet_ipoib_subject, fleet_port_subject;

const char *scope_name(enum scope scope);

/* Whether its alerts have that label of their rows. */
bool subject_has_label(const struct subject *subject, const char *name);

/* Whether it is something that a job may use: a port, a cable, an adapter or a switch. */
bool subject_serves_jobs(const struct subject *subject);

/* One moment, as the rules see it. */
struct view {
    const struct snapshot *snapshot;
    const struct topology *topology; /* of the snapshot's fabric tables; NULL without them */
    const struct alert_policy *policy;
    struct history *history;
    uint64_t now_ms;
    uint64_t wall_ms;
    const struct jobs *jobs; /* may be NULL */
};

/* One row of it. */
struct place {
    struct view *view;
    const struct table *table;
    size_t row;
    double value; /* a condition may leave a figure here for its summary */
};

static inline uint64_t value_at(const struct place *at, unsigned column)
{
    return table_value(at->table, at->row, column);
}

static inline bool has_value(const struct place *at, unsigned column)
{
    uint64_t value;

    return table_get(at->table, at->row, column, &value);
}

static inline const char *label_at(const struct place *at, unsigned label)
{
    return table_label(at->table, at->row, label);
}

static inline bool is_zero(const struct place *at, unsigned column)
{
    return has_value(at, column) && value_at(at, column) == 0;
}

static inline bool is_below(const struct place *at, unsigned column, unsigned expected)
{
    return has_value(at, column) && value_at(at, column) < value_at(at, expected);
}

/* The first row of a table whose key starts so. */
bool view_find(struct view *view, const struct table_schema *schema, const char *const *key,
               unsigned key_count, struct place *found);

/* The same by a label that is no key, which looks at every row. An empty text is not found. */
bool view_find_label(struct view *view, const struct table_schema *schema, unsigned label,
                     const char *text, struct place *found);

/* Moves on to the next row if that has the same first label. */
bool place_next_alike(struct place *at);

/* What a row of the fabric's ends, or of its nodes, is in the topology. */
static inline const struct topology_port *port_at(const struct place *end)
{
    return end->view->topology->port_of_row[end->row];
}

static inline const struct topology_node *node_at(const struct place *node)
{
    return node->view->topology->node_of_row[node->row];
}

/* Returns false if the port, which may be NULL, has no row. */
bool place_of_port(struct view *view, const struct topology_port *port, struct place *end);

/* The row of an end's far end, if that names this end in turn. */
bool place_partner(const struct place *end, struct place *far);

/* The end that a cable is named after; any other place is itself. */
struct place place_leading(const struct place *at);

/* Appends what tells the place's alert from the rule's other alerts on such subjects. */
void place_identity(const struct place *at, const struct subject *subject, struct buf *out);

/* The end of a fabric's link that a host's port is. */
bool place_in_fabric(const struct place *port, struct place *end);

/* Whether the place is a port that is not judged, or an IPoIB interface on such a port. */
bool place_is_secondary(const struct place *at);

bool view_is_failing(struct view *view, const char *collector);

/* Whether a collector is on, and whether it has yet to end its first run. */
bool view_runs(struct view *view, const char *collector);
bool view_awaits(struct view *view, const char *collector);

/* Whether the state file with the subject's baseline could not be read. */
bool view_lacks_baseline(struct view *view, const struct subject *subject);
