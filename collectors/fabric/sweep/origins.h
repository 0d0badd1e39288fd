/* The local ports that a fabric can be swept from. */
#pragma once

#include "collectors/base/backoff.h"
#include "collectors/fabric/plan.h"
#include "collectors/fabric/sweep/walk.h"
#include "collectors/mad/ports.h"

struct origin {
    char *device;
    unsigned port;
    uint64_t port_guid; /* as sysfs gives it */
    struct walk_origin self;
};

struct origins {
    struct origin *items;
    size_t count;
    size_t capacity;

    struct names devices; /* of all ports that the plan allows, whether or not they answer */

    /* Every port that was tried in the last update. */
    struct trial {
        uint64_t guid;
        bool has_answered; /* ever */
        struct backoff backoff;
        uint64_t try_all_pmas_at_ms; /* as a limited member */
    } * trials;
    size_t trial_count;
    bool has_explained_planes;
};

/* Finds the InfiniBand ports that the plan allows and that answer, the best first. Those that
 * stay are kept open throughout. */
void origins_update(struct origins *origins, const struct fabric_plan *plan,
                    struct mad_ports *mad_ports);

/* After the settings have changed, as the M_Key or a partition may be another. */
void origins_try_all_again(struct origins *origins);
void origins_close(struct origins *origins, struct mad_ports *mad_ports);
