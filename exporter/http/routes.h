/* What is served, apart from how. Each route only reads. */
#pragma once

#include "exporter/agent.h"
#include "exporter/http/guard.h"
#include "exporter/http/gzip.h"
#include "exporter/http/reply.h"
#include "exporter/process.h"

/* What the routes draw on. It outlasts reloads. */
struct site {
    struct agent *agent;
    struct guard *guard;
    struct gzip *gzip;
    struct process process;
    atomic_uint_fast64_t denied_requests;
};

struct route {
    const char *path;
    struct reply (*answer)(struct site *site, struct MHD_Connection *connection);
    bool open_to_all; /* probes have no credentials, and learn nothing */
};

/* NULL if there is none. */
const struct route *route_find(const char *path);

struct reply reply_stopping(void);

/* events.c */
struct reply answer_events(struct site *site, struct MHD_Connection *connection);

/* api.c */
struct reply reply_with_long_json(struct text_source *source, struct MHD_Connection *connection);
struct reply answer_alerts(struct site *site, struct MHD_Connection *connection);
struct reply answer_health(struct site *site, struct MHD_Connection *connection);
struct reply answer_search(struct site *site, struct MHD_Connection *connection);
struct reply answer_inventory(struct site *site, struct MHD_Connection *connection);
struct reply answer_links(struct site *site, struct MHD_Connection *connection);
struct reply answer_status(struct site *site, struct MHD_Connection *connection);
struct reply answer_topology(struct site *site, struct MHD_Connection *connection);
