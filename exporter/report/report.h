/* A period's health: one model, and its three forms. docs/report.md describes the model. */
#pragma once

#include "alerts/journal/database.h"
#include "collectors/base/buf.h"

#include <jansson.h>

struct report_request {
    const char *folder; /* of the journal and alerts.json */
    uint64_t now_ms;
    uint64_t since_ms; /* 0 for a week before the end */
    uint64_t until_ms; /* 0 for the present */
    uint64_t retention_ms;
    uint64_t alive_ms; /* up to when the agent has watched; 0 for what the journal says */
};

/* Returns as database_result(). The caller owns the model. */
MUST_CHECK int report_gather(struct database *database, const struct report_request *request,
                             json_t **model, struct error *error);

void report_put_html(json_t *model, struct buf *out);
void report_put_markdown(json_t *model, struct buf *out);
