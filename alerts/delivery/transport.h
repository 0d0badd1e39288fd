/* How a body travels to a receiver: by HTTP, by SMTP or in a datagram. */
#pragma once

#include "collectors/client/client.h"

struct delivery_plan;

enum outcome {
    OUTCOME_FAILED,
    OUTCOME_TAKEN,
    OUTCOME_REFUSED, /* Sending the same again cannot help, and would hold up all that follows. */
};

/* One request. It may outlive its sink and the plan, so it points to neither. */
struct shipment {
    char *address;
    struct buf body;
    struct request request; /* Its `problem` says why the body was not taken. */
    enum outcome outcome;
};

struct transport {
    /* What may be logged and exported of an address. The caller frees it. */
    char *(*show)(const char *address);

    /* Optional. */
    void (*prepare)(struct shipment *shipment, const struct client *client,
                    const struct delivery_plan *plan);

    /* Takes a shipment and sets its outcome. It blocks, so it runs as an errand. Without it, the
     * request goes through libcurl's multi handle, and then to http_conclude(). */
    void (*perform)(void *shipment);
};

extern const struct transport http_transport;
extern const struct transport syslog_transport;

/* The first line of its body is the subject. */
extern const struct transport smtp_transport;

/* Sets the outcome from libcurl's code. */
void http_conclude(struct shipment *shipment, int code);

/* For the settings: NULL for a good value, or else what is expected. */
const char *smtp_check_url(const char *url);
const char *smtp_check_mailbox(const char *mailbox);
const char *syslog_check_address(const char *address);
