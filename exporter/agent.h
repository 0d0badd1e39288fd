/* The collectors and their registry, set up from the settings: what every command starts from. */
#pragma once

#include "collectors/baseline/host.h"
#include "collectors/fabric/service.h"
#include "collectors/jobs/service.h"
#include "exporter/api/links.h"
#include "exporter/config/settings.h"

struct agent {
    struct registry *registry;
    struct mad_ports *mad_ports;
    struct runner *runner;
    struct host_baseline *host_baseline;
    struct fabric_service *fabric;
    struct reader_service *readers[READER_GROUPS];
    struct jobs_service *jobs;
    struct host_rates *host_rates;
    struct alert_service *alerts; /* only a daemon has it */
    atomic_bool host_is_judged;   /* the baseline has seen a whole reading */
    bool is_in_use;               /* by a thread that could not be stopped */
};

enum state_use { STATE_WRITTEN, STATE_READ, STATE_UNUSED };
enum fabric_choice { FABRIC_AS_SET, FABRIC_ON, FABRIC_OFF };

/* What a command wants of the agent, whatever the settings say. */
struct agent_purpose {
    bool is_daemon;    /* Only a daemon keeps and delivers alerts. */
    bool reads_afresh; /* No reading of the host is used twice, despite host.max-age. */
    bool needs_phy;
    enum state_use state;
    enum fabric_choice fabric;
    struct fabric_use fabric_use;
};

/* The files that the collectors' settings name, read before anything is changed. */
struct agent_inputs {
    struct agent_purpose purpose;
    struct fabric_plan *plan;      /* NULL if the fabric collector is off */
    struct alert_plan *alerts;     /* NULL unless it is for a daemon */
    struct slurmrestd *slurmrestd; /* NULL if the jobs collector is off */
    uint64_t m_key;
};

MUST_CHECK int agent_inputs_load(struct agent_inputs *inputs, const struct settings *settings,
                                 struct agent_purpose purpose, struct error *error);
void agent_inputs_fini(struct agent_inputs *inputs);

/* Both take over the inputs. The host's collectors start afresh only if `host_changed`.
 * agent_init() returns 0 or -errno, and needs agent_fini() either way. */
MUST_CHECK int agent_init(struct agent *agent, const struct settings *settings,
                          struct agent_inputs inputs);
void agent_configure(struct agent *agent, const struct settings *settings,
                     struct agent_inputs inputs, bool host_changed);

void agent_fini(struct agent *agent);

/* Reads the `sources` if their data is too old, and returns it with the rows of `own`, which it
 * takes over and completes with the agent's figures. The caller releases the result. NULL if the
 * runner has been interrupted. */
const struct snapshot *agent_collect(struct agent *agent, uint64_t sources, struct snapshot *own);

/* The newest table of a schema, without reading anything; NULL if there is none. The caller
 * releases it. */
const struct table *agent_acquire_table(struct agent *agent, const struct table_schema *schema);

/* A bit for each enabled source. */
uint64_t agent_enabled(struct agent *agent);
const char *agent_source_name(unsigned source);
bool agent_is_ready(struct agent *agent);

/* A printable string, which the caller owns. */
json_t *agent_host_name(void);

/* The newest data, without reading anything. It needs alert_input_release(). */
struct alert_input agent_alert_input(struct agent *agent);

/* Adds "unknown" and the cause to a list of alerts if an empty one would prove nothing. */
void agent_note_blindness(struct agent *agent, json_t *report);

/* From the newest data, as /api/v1/links gives them. Takes over the report of alerts. */
json_t *agent_links(struct agent *agent, json_t *report, const struct link_query *query);
