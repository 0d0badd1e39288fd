/* A scripted fabric behind the MAD transport. It gives the replies that ibsim cannot, runs on a
 * clock of its own, and packs its fields by the specification's bit offsets, not with libibmad. */
#pragma once

#include "collectors/mad/engine.h"
#include "collectors/mad/smp.h"
#include "collectors/schema/port.h"

enum { SCRIPTED_LIDS = 512, SCRIPTED_PKEYS = 32 };

enum {
    CAN_EXTEND = 0x0200,
    CAN_EXTEND_WITHOUT_CASTS = 0x0400,
    CAN_TRANSMIT_WAIT = 0x1000,
    CAN_REED_SOLOMON = 0x4000,
    CAN_QP1_DROPPED = 0x8000,
    CAN_WIDE_ERRORS = 0x20000,
    REDIRECTED_QUEUE_PAIR = 77,
};

/* The raw fields of PortInfo: active, supported and enabled. */
struct scripted_link {
    uint8_t width[3];
    uint8_t speed[3];
    uint8_t extended[3];
    uint8_t second[3];
    uint8_t fdr10[3];
};

#define LINK_4X_HDR                                                                                \
    {                                                                                              \
        {2, 3, 3}, {1, 7, 7}, {4, 7, 7}, {0},                                                      \
        {                                                                                          \
            0                                                                                      \
        }                                                                                          \
    }

enum scripted_table { TABLE_NONE, TABLE_TRUE, TABLE_SWAPPED, TABLE_BLIND_TO_DROPS };

struct scripted_port {
    struct scripted_link link;
    uint8_t fec_mode;
    uint8_t lmc;
    struct scripted_node *peer;
    uint8_t peer_port;
    uint8_t state;
    uint16_t lid; /* of a switch: port 0's */
    uint16_t sm_lid;
    uint16_t pkeys[SCRIPTED_PKEYS];
    uint64_t counters[PORT_ALL_PMA_COUNTERS]; /* the narrow registers stop at their ceilings */
    bool mute;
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
    bool has_extended_info;
    enum scripted_table state_table;
    uint16_t device_id;
    uint32_t vendor_id;
    uint64_t m_key;   /* SMPs with another are dropped */
    int arrival_port; /* if not 0, what it claims in NodeInfo */

    /* A switch's forwarding table, if `top` is not 0. MADs arrive whatever it holds. */
    uint16_t top;
    uint8_t exits[SCRIPTED_LIDS];
    bool is_adaptive;

    bool silent;
    bool pma_silent;
    bool is_limited_member; /* two that are ignore each other's queries for counters */
    bool redirects;
    bool redirects_for_ever;
    unsigned lose_next;
    unsigned busy_next;
    unsigned truncate_next;
    unsigned extra_latency_ms;
    uint16_t refused_attribute;
    uint16_t ignored_attribute;
    uint8_t ignored_port; /* if not 0, the attribute is ignored for this port only */

    unsigned asked;
    unsigned in_flight;
    unsigned most_in_flight;
    unsigned smps_in_flight;
};

/* How the transport treats a request that gets no reply in time. */
enum scripted_losses {
    LOSSES_REPORTED,         /* as the kernel mostly does, which drops a late reply */
    LOSSES_UNREPORTED,       /* and a late reply still arrives */
    LOSSES_REPORTED_AT_ONCE, /* as ibsim does, without sending it again */
    LOSSES_KINDS,
};

/* A local port: port 1 of an adapter. */
struct scripted_door {
    struct mad_transport transport;
    struct scripted *fabric;
    struct scripted_node *node;
};

struct scripted {
    struct scripted_door doors[2];
    struct mad_backend backend;
    struct scripted_node *nodes;
    struct scripted_node *host; /* behind the first door */
    uint16_t next_lid;

    uint64_t now_ms;
    unsigned latency_ms;
    enum scripted_losses losses;
    bool repeats_replies;
    bool unplugged;
    int open_error;

    /* Optional: called with each request as it sets out, so that a test can act mid-sweep. */
    void (*before_request)(const struct scripted_node *to, const uint8_t *mad);

    unsigned opened;
    unsigned sent;
    unsigned sent_beyond_host;
    unsigned sm_queries;
    unsigned sa_queries;
    unsigned by_attribute[2][0x100]; /* performance, then SMPs; by the low byte */
    unsigned sets;
    unsigned violations; /* of the partition */
    unsigned smps_in_flight;
    unsigned most_smps_in_flight;
    unsigned most_smps_at_a_node;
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
void scripted_unlink_all(struct scripted_node *node);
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
