/* The local ports that a fabric can be swept from. */
#pragma once

#include "collectors/base/backoff.h"
#include "collectors/fabric/plan.h"
#include "collectors/fabric/sweep/walk.h"
#include "collectors/mad/ports.h"

struct origin {
    char *device;
    unsigned port;
    struct mad_engine *engine;
    struct walk_origin self;
    uint32_t walk; /* the number of its walk in this sweep; 0 if another port's covered it */
};

struct origins {
    struct origin *items;
    size_t count;
    size_t capacity;

    /* Every port that was tried in the last update. */
    struct trial {
        uint64_t guid;
        bool has_answered; /* ever */
        struct backoff backoff;
    } * trials;
    size_t trial_count;
    bool has_explained_planes;
    bool has_explained_membership;
};

/* Finds the InfiniBand ports that the plan allows and that answer, active ones first. Those that
 * stay are kept open throughout. */
void origins_update(struct origins *origins, const struct fabric_plan *plan,
                    struct mad_ports *mad_ports);

/* After the settings have changed, as the M_Key may be another. */
void origins_try_all_again(struct origins *origins);
void origins_close(struct origins *origins, struct mad_ports *mad_ports);
