/* The hosts that an explanation is about, and how their traffic uses each place of the journal. */
#pragma once

#include "collectors/fabric/footprint.h"
#include "exporter/report/scan.h"

/* Of the targets that are no host's name, as each is compared with the whole fabric. */
enum { MOST_PATTERNS = 64 };

struct party {
    const struct topology *topology;
    struct hosts all;       /* of the fabric */
    struct hosts chosen;    /* an adapter without a host goes by its GUID */
    struct names unmatched; /* in lower case, without a domain, and sorted */
    struct footprint *footprint;
    bool *is_chosen; /* by node */
    bool has_local;  /* the agent's own host is one of them */
    size_t patterns;
};

/* The topology may not be NULL. */
void party_init(struct party *party, const struct topology *topology);
void party_fini(struct party *party);

void party_add_host(struct party *party, const char *name);

/* A switch stands for the hosts that are cabled to it. Fails only beyond a limit. */
MUST_CHECK int party_add_target(struct party *party, const char *target, struct error *error);

/* Must follow the last host or target, and come before the rest. */
void party_cover(struct party *party);

/* Whether the name is that of an adapter of one of the hosts, on the fabric or not. */
bool party_has_named(const struct party *party, const char *node_name);

/* Takes the two ends of a place. */
enum use party_use(const struct party *party, const struct spot *ends);

/* Whether the node is in a subnet of the hosts, or may be. */
bool party_shares_subnet(const struct party *party, uint64_t guid);

/* Likewise for the subnet that an alert's summary names. `*id` is 0 if it names none of now. */
bool party_shares_named_subnet(const struct party *party, const char *summary, uint64_t *id);

/* Whether there is exactly one. */
bool party_is_one_host(const struct party *party);

/* NULL if the fabric does not have it now. */
const struct topology_port *party_port(const struct party *party, const struct spot *end);

/* Adds "hosts", "unmatched", "routing", "adapters" and "links". */
void party_describe(const struct party *party, json_t *explanation);

const char *use_name(enum use use);
