/* Was it the network? What the journal says of some hosts' cables and of the routes between them:
 * /api/v1/explain, and what `ibwatch explain` shows. docs/explain.md describes the fields. */
#pragma once

#include "collectors/fabric/topology.h"
#include "exporter/api/jobs.h"
#include "exporter/explain/config.h"

enum { MOST_FINDINGS = 50, MOST_EVENTS_IN_PERIOD = 1000000 };

struct explain_request {
    struct event_request events; /* for the targets, the start and the end */
    struct job_key job;          /* zeroed with targets */
};

/* Takes one of the route's parameters. A time such as 2h counts back from `now_ms`. */
MUST_CHECK int explain_request_take(struct explain_request *request, const char *name,
                                    const char *value, uint64_t now_ms, struct error *error);

/* After the last parameter. */
MUST_CHECK int explain_request_check(const struct explain_request *request, uint64_t now_ms,
                                     struct error *error);

/* Appends the parameters that ask for the same. */
void explain_request_put(const struct explain_request *request, struct buf *out);

/* All of it is borrowed. */
struct explain_sources {
    struct explain_config config;
    struct database *journal;
    const struct topology *topology; /* NULL without a sweep */
    json_t *alerts; /* those of now, as alerts.json lists them; NULL if that cannot be read */
    uint64_t now_ms;
    uint64_t swept_ms;  /* the journal has all up to then; 0 if only the journal can say */
    bool is_unwritable; /* the journal, as far as is known */
};

/* Returns 0, -ENOENT if the request names nothing, -EINVAL if it is beyond a limit, or -EIO if the
 * journal cannot be read. The caller owns the explanation. */
MUST_CHECK int explain(const struct explain_request *request, const struct explain_sources *sources,
                       json_t **explanation, struct error *error);
