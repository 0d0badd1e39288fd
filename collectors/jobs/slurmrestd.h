/* Asks slurmrestd for Slurm's nodes and jobs. It is for one thread at a time. */
#pragma once

#include "collectors/client/client.h"
#include "collectors/jobs/answer.h"

struct jobs_config {
    char *address; /* a URL or unix:PATH; empty if the collector is off */
    char *token_file;
    struct client_config client;
    uint64_t interval_ms;
    uint64_t keep_ms;
    bool keeps_names;
};

struct slurmrestd {
    struct jobs_config config; /* its `client` is used up */
    struct client *client;
    unsigned version; /* the N of v0.0.N that last answered, or 0 */
};

/* NULL for a good address, or else what is expected. */
const char *slurmrestd_check_address(const char *address);

/* Nothing is asked yet. `*slurmrestd` is NULL if the collector is off. */
MUST_CHECK int slurmrestd_new(const struct jobs_config *config, struct slurmrestd **slurmrestd,
                              struct error *error);
void slurmrestd_free(struct slurmrestd *slurmrestd);

/* Each kind of failure has an errno of its own, as the words may differ from poll to poll. */
MUST_CHECK int slurmrestd_ask(struct slurmrestd *slurmrestd, struct answer *answer,
                              const atomic_bool *cancelled, struct error *error);
