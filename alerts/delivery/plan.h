/* The settings of delivery, with the files that they name read and checked. */
#pragma once

#include "alerts/delivery/formats.h"
#include "collectors/base/names.h"
#include "collectors/client/client.h"

enum { MOST_RECEIVERS = 16 }; /* of one kind */

struct delivery_config {
    struct names addresses[SINK_KINDS];  /* Slack's is a secret, and so comes from a file */
    char *credentials_files[SINK_KINDS]; /* NULL for a kind that has no such setting */
    char *slack_url_file;
    struct names mail_to;
    char *mail_from;
    struct client_config client;
    uint64_t resend_interval_ms;
    uint64_t group_wait_ms;
    uint64_t queue_limit;
    bool sends_info;
};

struct delivery_plan {
    struct names addresses[SINK_KINDS];
    struct client *clients[SINK_KINDS];
    struct names mail_to;
    char *mail_from;
    uint64_t resend_interval_ms;
    uint64_t group_wait_ms;
    size_t queue_limit;
    bool sends_info;
};

MUST_CHECK int delivery_plan_load(const struct delivery_config *config, struct delivery_plan **plan,
                                  struct error *error);
void delivery_plan_free(struct delivery_plan *plan);
