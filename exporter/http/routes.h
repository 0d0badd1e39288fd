/* What is served, apart from how. Each route only reads. */
#pragma once

#include "exporter/agent.h"
#include "exporter/api/inventory.h"
#include "exporter/explain/explain.h"
#include "exporter/http/guard.h"
#include "exporter/http/gzip.h"
#include "exporter/http/reply.h"
#include "exporter/process.h"

/* What the routes draw on. It outlasts reloads. */
struct site {
    struct agent *agent; /* NULL if a bundle is served */
    struct bundle *bundle;
    struct guard *guard;
    struct gzip *gzip;
    struct gate *traces, *inquiries;
    pthread_mutex_t explain_lock;
    struct explain_config explain; /* under that lock */
    struct process process;
    atomic_uint_fast64_t denied_requests;
};

struct http_route {
    const char *path;
    struct reply (*answer)(struct site *site, struct MHD_Connection *connection);
    bool open_to_all;   /* probes have no credentials, and learn nothing */
    bool serves_bundle; /* it needs no agent */
};

/* NULL if there is none. */
const struct http_route *http_route_find(const char *path);

struct reply reply_stopping(void);
struct reply refuse_at_gate(const char *text);

/* site.c: each works on the agent or on the bundle. The caller owns or releases each result. */
uint64_t site_enabled(struct site *site);
bool site_refresh(struct site *site); /* false if the agent is stopping */
const struct snapshot *site_collect(struct site *site, uint64_t sources, struct snapshot *own);
const struct topology *site_topology(struct site *site);
json_t *site_alerts(struct site *site);
json_t *site_health(struct site *site);
json_t *site_links(struct site *site, const struct link_query *query);
struct text_source *site_inventory(struct site *site, struct inventory_query query);
uint64_t site_now_ms(struct site *site);
struct explain_config site_explain_config(struct site *site);
MUST_CHECK int site_borrow_journal(struct site *site, struct database **database,
                                   struct error *error);
void site_give_journal_back(struct site *site, struct database *database);

/* events.c */
struct reply answer_events(struct site *site, struct MHD_Connection *connection);

/* explain.c */
struct reply answer_explain(struct site *site, struct MHD_Connection *connection);
struct reply answer_job_list(struct site *site, struct MHD_Connection *connection);

/* trace.c */
struct reply answer_trace(struct site *site, struct MHD_Connection *connection);

/* api.c */
struct reply refuse_without_fabric(void);
struct reply reply_with_long_json(struct text_source *source, struct MHD_Connection *connection);
struct reply answer_alerts(struct site *site, struct MHD_Connection *connection);
struct reply answer_bundle(struct site *site, struct MHD_Connection *connection);
struct reply answer_silences(struct site *site, struct MHD_Connection *connection);
struct reply answer_health(struct site *site, struct MHD_Connection *connection);
struct reply answer_search(struct site *site, struct MHD_Connection *connection);
struct reply answer_inventory(struct site *site, struct MHD_Connection *connection);
struct reply answer_links(struct site *site, struct MHD_Connection *connection);
struct reply answer_status(struct site *site, struct MHD_Connection *connection);
struct reply answer_topology(struct site *site, struct MHD_Connection *connection);
