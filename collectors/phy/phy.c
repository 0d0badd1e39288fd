#include "collectors/phy/phy.h"

#include "collectors/phy/findings.h"
#include "collectors/phy/readers.h"

/* Each may use what an earlier reader has read in the same visit. */
static const struct reader *const readers[] = {
    &identity_reader, &port_map_reader, &temperature_reader, &fan_reader,       &supply_reader,
    &panel_reader,    &module_reader,   &link_status_reader, &bit_error_reader, &histogram_reader,
};

static void configure(struct roster *roster, const struct state_folder *state)
{
    if (!roster->own) {
        struct cable_memory *memory = cable_memory_new(&roster->lock);

        pthread_mutex_lock(&roster->lock);
        roster->own = memory;
        pthread_mutex_unlock(&roster->lock);
    }
    cable_memory_configure(roster->own, state);
}

static void close_memory(struct roster *roster)
{
    cable_memory_free(roster->own);
}

static bool conclude(struct roster *roster, struct snapshot *out)
{
    bool is_available = false;

    cable_memory_refresh(roster->own);
    for (size_t i = 0; i < roster->node_count; i++) {
        const struct reader_node *node = roster->nodes[i];

        is_available |= node_support(node) == SUPPORT_FOUND;
        pthread_mutex_lock(&roster->lock);
        for (size_t j = 0; j < node->port_count; j++)
            if (site_stands_for_cable(&node->ports[j]))
                findings_publish(roster->own, &node->ports[j], out);
        pthread_mutex_unlock(&roster->lock);
    }
    cable_memory_save(roster->own, roster->now_ms, roster->interval_ms, out);
    return is_available;
}

const struct reader_group phy_group = {
    .name = PHY_NAME,
    .readers = readers,
    .reader_count = COUNT_OF(readers),
    .open_reply = register_open_reply,
    .configure = configure,
    .close = close_memory,
    .conclude = conclude,
};

void phy_describe(const struct reader_site *site, json_t *out)
{
    site_describe(site, out);
    for (enum link_speed speed = SPEED_SDR; speed < SPEED_COUNT; speed++)
        if (cable_speeds(site) & BIT(speed))
            json_array_append_new(json_list(out, "cable_speeds"),
                                  json_string(link_speed_name(speed)));
    if (site->port && site->node->roster->own)
        cable_memory_describe(site->node->roster->own, site, out);
}

uint16_t phy_cable_speeds(struct roster *roster, uint64_t guid, unsigned port)
{
    pthread_mutex_lock(&roster->lock);
    uint16_t speeds = cable_speeds(roster_find_port(roster, guid, port));
    pthread_mutex_unlock(&roster->lock);
    return speeds;
}
