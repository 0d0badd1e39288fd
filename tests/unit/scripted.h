/* A scripted fabric behind the MAD transport. It gives the replies that ibsim cannot, runs on a
 * clock of its own, and packs its fields by the specification's bit offsets, not with libibmad. */
#pragma once

#include "collectors/mad/engine.h"
#include "collectors/mad/smp.h"
#include "collectors/schema/port.h"

enum {
    CAN_EXTEND = 0x0200,
    CAN_EXTEND_WITHOUT_CASTS = 0x0400,
    CAN_TRANSMIT_WAIT = 0x1000,
    CAN_QP1_DROPPED = 0x8000,
    CAN_WIDE_ERRORS = 0x20000,
    REDIRECTED_QUEUE_PAIR = 77,
};

struct scripted_port {
    struct scripted_node *peer;
    uint8_t peer_port;
    uint8_t state;
    uint16_t lid; /* of a switch: port 0's */
    uint16_t sm_lid;
    uint64_t counters[PORT_PMA_COUNTERS]; /* the narrow registers stop at their ceilings */
    bool has_sm;
    bool sm_hangs;
    struct sm_info sm;
};

struct scripted_node {
    struct scripted_node *next;
    uint64_t guid;
    enum node_type type;
    char description[65];
    uint8_t port_count;
    struct scripted_port *ports;
    uint32_t pma_capabilities;

    bool silent;
    bool pma_silent;
    bool redirects;
    bool redirects_for_ever;
    unsigned lose_next;
    unsigned busy_next;
    unsigned truncate_next;
    unsigned extra_latency_ms;
    uint16_t refused_attribute;

    unsigned asked;
    unsigned in_flight;
    unsigned most_in_flight;
};

struct scripted {
    struct mad_transport transport;
    struct mad_backend backend;
    struct scripted_node *nodes;
    struct scripted_node *host; /* we are at its port 1 */
    uint16_t next_lid;

    uint64_t now_ms;
    unsigned latency_ms;
    bool kernel_reports_timeouts;
    bool repeats_replies;
    bool unplugged;
    int open_error;

    unsigned opened;
    unsigned sent;
    unsigned sent_beyond_host;
    unsigned sm_queries;
    unsigned sets;
    unsigned smps_in_flight;
    unsigned most_smps_in_flight;
    unsigned most_in_flight;

    struct scripted_event *events;
    size_t event_count;
    size_t event_capacity;
};

/* With one adapter, the host. */
struct scripted *scripted_new(void);
void scripted_free(struct scripted *fabric);

struct scripted_node *scripted_add(struct scripted *fabric, enum node_type type, uint8_t ports,
                                   const char *description);
void scripted_link(struct scripted_node *one, uint8_t port, struct scripted_node *other,
                   uint8_t other_port);
void scripted_unlink(struct scripted_node *node, uint8_t port);

/* Starts a master subnet manager there, and tells every port. */
void scripted_set_master(struct scripted *fabric, struct scripted_node *node, uint8_t port);

/* Where a MAD ends up, for scripted_agent.c. */
struct scripted_arrival {
    struct scripted_node *node;
    uint8_t port;
};

/* Turns a request into its reply. False if there is to be none. */
bool scripted_answer(struct scripted *fabric, struct scripted_arrival at,
                     const struct mad_address *to, uint8_t mad[MAD_SIZE]);

uint64_t get_bits(const uint8_t *data, unsigned offset, unsigned width);
void put_bits(uint8_t *data, unsigned offset, unsigned width, uint64_t value);
