/* What is remembered of each port's cable, in cables.json: which module it is, and the light and
 * the raw error ratio that are normal for it. */
#pragma once

#include "collectors/phy/module.h"
#include "collectors/state/format.h"

#include <pthread.h>

/* The mean of the first readings. It is then left alone, so that a slow decline still shows. */
struct normals {
    float light[2][PORT_LANES_MOST]; /* received and sent; 0 if not known */
    float raw_ratio;
    uint8_t light_readings;
    uint8_t ratio_readings;
    uint8_t speed;       /* at which the ratio was learned */
    uint32_t far_module; /* a hash of the serial number at the far end, or 0 */
};

/* A ratio below this is so good that a hundredfold rise from it means nothing. */
static inline double normal_raw_ratio(const struct normals *normals)
{
    return normals->raw_ratio > 1e-10 ? normals->raw_ratio : 1e-10;
}

struct remembered_port {
    uint64_t guid;
    uint8_t port;
    uint16_t seen_day; /* since 1970 */
    struct module_identity identity;
    struct normals normals;

    /* Not stored. */
    enum suspicion { NOT_SUSPECT, AWAITS_SECOND_LOOK, LOOKED_AGAIN } suspicion;
};

struct cable_memory;

/* The lock, which may be NULL, is taken while the file's contents replace the memory. */
struct cable_memory *cable_memory_new(pthread_mutex_t *lock);
void cable_memory_free(struct cable_memory *memory);
void cable_memory_configure(struct cable_memory *memory, const struct state_folder *folder);

/* Both may wait for the disk. A change is stored at most once in `pause_ms`. */
void cable_memory_refresh(struct cable_memory *memory);
void cable_memory_save(struct cable_memory *memory, uint64_t now_ms, uint64_t pause_ms,
                       struct snapshot *out);

/* Takes in the port's new readings. NULL if the port has never been seen with a module. */
struct remembered_port *cable_memory_learn(struct cable_memory *memory,
                                           const struct reader_site *site);

void cable_memory_describe(const struct cable_memory *memory, const struct reader_site *site,
                           json_t *out);

/* Makes the present readings the normal ones, for the ports that `selects` is true for. */
struct port_selector {
    bool (*selects)(void *context, uint64_t guid, unsigned port);
    void *context;
};

MUST_CHECK int cable_memory_accept(const struct state_folder *folder, struct port_selector selector,
                                   struct error *error);

extern const struct state_format cable_state_format;
