/* What every view of an InfiniBand link shares: states, speeds and addresses. */
#pragma once

#include "collectors/base/text.h"

#include <stdbool.h>
#include <stdint.h>

enum link_state { LINK_DOWN = 1, LINK_INIT = 2, LINK_ARMED = 3, LINK_ACTIVE = 4 };
enum { PHYSICAL_LINK_UP = 5 };

enum link_layer { LAYER_INFINIBAND, LAYER_ETHERNET };

/* As the kernel writes them, ended by NULL. */
extern const char *const link_layer_names[];

/* Slowest first. */
enum link_speed {
    SPEED_UNKNOWN,
    SPEED_SDR,
    SPEED_DDR,
    SPEED_QDR,
    SPEED_FDR10,
    SPEED_FDR,
    SPEED_EDR,
    SPEED_HDR,
    SPEED_NDR,
    SPEED_XDR,
    SPEED_COUNT,
};

/* Empty if unknown. */
const char *link_speed_name(enum link_speed speed);
enum link_speed link_speed_by_name(const char *name);

/* From the figure that the kernel and ibstat give one lane, in Mb/s. */
enum link_speed link_speed_by_nominal(uint64_t lane_mbps);

/* Bytes a second after line coding; 0 if the speed is unknown. */
uint64_t link_data_rate(enum link_speed speed, unsigned lanes);

/* Bits on the wire for each bit of data. A speed that is unknown is taken for a recent one. */
double link_coding_factor(enum link_speed speed);

/* How a link runs. Zeroed is unknown. */
struct link_mode {
    uint8_t lanes;
    uint8_t speed; /* enum link_speed */
};

static inline uint64_t link_mode_rate(struct link_mode mode)
{
    return link_data_rate((enum link_speed)mode.speed, mode.lanes);
}

/* The figure that ibstat gives the link; 0 if unknown. */
uint64_t link_mode_nominal_mbps(struct link_mode mode);

/* A mode with that figure, of four lanes if there is one. Unknown if no link has it. */
struct link_mode link_mode_by_nominal(uint64_t mbps);

/* "4X HDR"; empty if unknown. */
struct short_text link_mode_text(struct link_mode mode);

/* The reverse, in any case and with or without the space. Unknown if `text` is something else. */
struct link_mode link_mode_parse(const char *text);

/* Below XDR nobody cables a single lane on purpose: it is what a bad 4X cable falls back to. */
static inline struct link_mode link_mode_intended(struct link_mode mode)
{
    return mode.lanes == 1 && mode.speed < SPEED_XDR ? (struct link_mode){4, mode.speed} : mode;
}

static inline uint64_t bytes_per_second_of_mbps(uint64_t mbps)
{
    return mbps * (1000 * 1000 / 8);
}

/* A port has LID 0 before an SM assigns one; from 0xc000 on they are multicast or permissive. */
static inline bool lid_is_unicast(uint64_t lid)
{
    return lid > 0 && lid < 0xc000;
}
