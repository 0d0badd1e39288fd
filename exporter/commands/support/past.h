/* Where a command gets its events from: an agent, a bundle, or the journal in the state folder. */
#pragma once

#include "exporter/api/events.h"
#include "exporter/command.h"

struct past {
    const struct invocation *invocation;
    struct database *database; /* NULL with --url */
};

/* Takes the command's targets, --since, --until and --kind. It needs event_request_fini(). */
MUST_CHECK int past_read_request(const struct invocation *invocation, struct event_request *request,
                                 struct error *error);

MUST_CHECK int past_open(const struct invocation *invocation, struct past *past,
                         struct error *error);
void past_close(struct past *past);

/* As /api/v1/events gives it. The caller owns the page. */
MUST_CHECK int past_get_page(const struct past *past, const struct event_request *request,
                             json_t **page, struct error *error);
