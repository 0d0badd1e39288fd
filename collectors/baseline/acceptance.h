/* One run of `ibwatch accept`, as the host's baseline and the fabric's see it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A device of this host, or else a port of the fabric and maybe its far end. */
struct accepted_place {
    const char *device;
    uint64_t guids[2];
    unsigned ports[2]; /* 0 for the device or the node itself */
};

enum acceptance_step {
    TAKES_LINK, /* whether or not anything was wrong with the link */
    TAKES_AS_UNUSED,
    FORGETS_LINK,
    FORGETS_DEVICE,
    FORGETS_MANAGER,
    LEAVES_DECLARED_LINK,
    ACCEPTANCE_STEPS,
};

/* Zeroed, it takes everything and tells nobody. */
struct acceptance {
    bool (*names)(void *context, const struct accepted_place *place); /* NULL without targets */
    void (*tell)(void *context, enum acceptance_step step, const struct accepted_place *place);
    void *context;
    bool is_dry_run; /* nothing is stored */
    size_t count;    /* of the ports that it has come to */
};

static inline bool acceptance_takes(const struct acceptance *acceptance,
                                    struct accepted_place place)
{
    return !acceptance->names || acceptance->names(acceptance->context, &place);
}

static inline void acceptance_tell(const struct acceptance *acceptance, enum acceptance_step step,
                                   struct accepted_place place)
{
    if (acceptance->tell)
        acceptance->tell(acceptance->context, step, &place);
}
