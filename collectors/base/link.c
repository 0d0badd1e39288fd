#include "collectors/base/link.h"

#include "collectors/base/parse.h"

#include <strings.h>

const char *const link_layer_names[] = {
    [LAYER_INFINIBAND] = "InfiniBand", [LAYER_ETHERNET] = "Ethernet", NULL};

static const struct {
    const char *name;
    uint64_t nominal_mbps;
    uint64_t data_bps; /* 8b/10b up to QDR, 64b/66b up to EDR */
} lanes_by_speed[SPEED_COUNT] = {
    [SPEED_UNKNOWN] = {"", 0, 0},
    [SPEED_SDR] = {"SDR", 2500, 2000000000},
    [SPEED_DDR] = {"DDR", 5000, 4000000000},
    [SPEED_QDR] = {"QDR", 10000, 8000000000},
    [SPEED_FDR10] = {"FDR10", 10000, 10000000000},
    [SPEED_FDR] = {"FDR", 14000, 14062500000 * 64 / 66},
    [SPEED_EDR] = {"EDR", 25000, 25000000000},
    [SPEED_HDR] = {"HDR", 50000, 50000000000},
    [SPEED_NDR] = {"NDR", 100000, 100000000000},
    [SPEED_XDR] = {"XDR", 200000, 200000000000},
};

const char *link_speed_name(enum link_speed speed)
{
    return lanes_by_speed[speed].name;
}

enum link_speed link_speed_by_name(const char *name)
{
    for (enum link_speed speed = SPEED_SDR; speed < SPEED_COUNT; speed++)
        if (strcasecmp(name, lanes_by_speed[speed].name) == 0)
            return speed;
    return SPEED_UNKNOWN;
}

enum link_speed link_speed_by_nominal(uint64_t lane_mbps)
{
    for (enum link_speed speed = SPEED_SDR; speed < SPEED_COUNT; speed++)
        if (lane_mbps == lanes_by_speed[speed].nominal_mbps)
            return speed;
    return SPEED_UNKNOWN;
}

uint64_t link_data_rate(enum link_speed speed, unsigned lanes)
{
    return lanes_by_speed[speed].data_bps * lanes / 8;
}

double link_coding_factor(enum link_speed speed)
{
    if (speed == SPEED_UNKNOWN || speed >= SPEED_HDR)
        return 17.0 / 16; /* 256b/257b within Reed-Solomon (544, 514) */
    return speed <= SPEED_QDR ? 10.0 / 8 : 66.0 / 64;
}

uint64_t link_mode_nominal_mbps(struct link_mode mode)
{
    return lanes_by_speed[mode.speed].nominal_mbps * mode.lanes;
}

struct link_mode link_mode_by_nominal(uint64_t mbps)
{
    static const uint8_t widths[] = {4, 2, 1, 8, 12};

    for (size_t i = 0; i < COUNT_OF(widths); i++)
        if (mbps % widths[i] == 0 && link_speed_by_nominal(mbps / widths[i]))
            return (struct link_mode){widths[i], link_speed_by_nominal(mbps / widths[i])};
    return (struct link_mode){0};
}

struct short_text link_mode_text(struct link_mode mode)
{
    if (link_mode_rate(mode) == 0)
        return (struct short_text){""};

    struct short_text result = text_of_number(mode.lanes);
    const char *name = link_speed_name((enum link_speed)mode.speed);
    memcpy(stpcpy(strchr(result.text, '\0'), "X "), name, strlen(name) + 1);
    return result;
}

struct link_mode link_mode_parse(const char *text)
{
    uint64_t lanes;

    if (!parse_digits(&text, 10, &lanes) || lanes == 0 || lanes > 12 ||
        (*text != 'x' && *text != 'X'))
        return (struct link_mode){0};

    enum link_speed speed = link_speed_by_name(text + 1 + (text[1] == ' '));
    return (struct link_mode){speed ? (uint8_t)lanes : 0, speed};
}
