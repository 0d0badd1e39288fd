/* A sweeper on a scripted fat tree, for the tests of the fabric collector. */
#pragma once

#include "collectors/fabric/sweep/sweeper.h"
#include "collectors/mad/pma.h"
#include "collectors/schema/fabric.h"
#include "tests/unit/scripted.h"
#include "tests/unit/unit.h"

enum { ABSENT = -1 };

struct rig {
    struct scripted *fabric;
    struct scripted_node *leaves[64];
    struct scripted_node *spines[32];
    struct scripted_node *hosts[2048]; /* the first is ours, and the second has the master */
    struct fabric_config config;
    struct cable_oracle cables;
    struct route_oracle routes;
    struct mad_ports *mad_ports;
    struct sweeper *sweeper;
    const struct topology *topology; /* of the last sweep */
    const struct snapshot *view;     /* likewise */
    uint64_t now;                    /* the true time, in seconds since 1970 */
    int64_t clock_error;             /* of the host's wall clock, in seconds */
    void (*after_sweep)(int result); /* optional */
    bool is_command;                 /* and no daemon */
    uint64_t took_ms;
    uint64_t runs;       /* whole sweeps, as the daemon counts them */
    int expected_result; /* of the next sweep only; each other sweep has to succeed */
};

extern struct rig rig;

/* A fabric of only our host, for a test that lays its own cables. */
void rig_begin(void);

/* In place of that. Each leaf has its hosts from port 1, then a link to each spine, and two free
 * ports. */
void rig_build(unsigned leaves, unsigned spines, unsigned hosts_per_leaf);

/* Makes the port behind a door one of ours. */
void rig_add_local_port(unsigned door, struct scripted_node *node);

/* Starts a sweeper with `rig.config`, in place of any before it, on the same state folder. */
void rig_restart(void);

struct sweep_order rig_order(void);

/* Saves the cabling as it is now. The caller frees the path. */
char *rig_write_topology(bool with_rates);

bool knock(void);

/* Each starts the first sweeper if need be, and zeroes the fabric's counts of MADs. The first two
 * knock at silent nodes beforehand, as the daemon does between sweeps. */
void sweep(void);
void full_sweep(void);
void sweep_changes(void);

int64_t end_value(const struct scripted_node *node, unsigned port, enum port_column column);
const char *end_label(const struct scripted_node *node, unsigned port, enum end_label label);
int64_t node_value(const struct scripted_node *node, enum node_column column);
int64_t subnet_value(enum subnet_column column);

/* Rows in which the column has this value. */
unsigned count_rows(const struct table_schema *schema, unsigned column, uint64_t value);

/* Everything is up and answers, with nothing flagged. */
void assert_all_well(void);

/* As `ibwatch accept` with a target that names every port. */
void accept_by_name(void);
