/* What a switch's port is called on the front panel: PLLP, or else the rule of the model. */
#include "collectors/phy/readers.h"

struct panel {
    uint64_t read_ms;
    uint16_t cage;
    uint8_t port;  /* in the cage, from 1; 0 if the cage has one */
    uint8_t split; /* from 1; 0 if the port is not split */
};

static bool ask(struct site_visit *visit, struct reader_request *request)
{
    const struct panel *panel = visit->state;

    return !site_still_has(&visit->site->node->self, panel->read_ms) &&
           local_port_register_ask(visit, request);
}

static void take(struct site_visit *visit, const uint8_t *data)
{
    *(struct panel *)visit->state = (struct panel){
        visit->now_ms,
        (uint16_t)register_get(data, PLLP_CAGE),
        (uint8_t)register_get(data, PLLP_PORT),
        (uint8_t)register_get(data, PLLP_SPLIT),
    };
}

static struct panel panel_by_model(const struct reader_site *site)
{
    static const struct {
        uint16_t device_id;
        unsigned cages;
        unsigned ports_in_cage;
    } models[] = {{0xd2f0, 40, 1} /* Quantum */, {0xd2f2, 32, 2} /* Quantum-2 */};

    for (size_t i = 0; i < COUNT_OF(models); i++) {
        unsigned in_cage = models[i].ports_in_cage;
        unsigned splits = site->node->port_count >= 2 * (size_t)models[i].cages * in_cage ? 2 : 1;
        unsigned index = site->port - 1U;

        if (models[i].device_id == node_device_id(site->node) &&
            index < models[i].cages * in_cage * splits)
            return (struct panel){.cage = (uint16_t)(index / splits / in_cage + 1),
                                  .port = (uint8_t)(in_cage > 1 ? index / splits % in_cage + 1 : 0),
                                  .split = (uint8_t)(splits > 1 ? index % splits + 1 : 0)};
    }
    return (struct panel){0};
}

static void describe(const struct reader_site *site, const void *state, json_t *out)
{
    struct panel panel = *(const struct panel *)state;
    struct buf label = {0};

    if (!panel.cage)
        panel = panel_by_model(site);
    if (!panel.cage || (panel.cage == site->port && !panel.port && !panel.split))
        return;
    buf_printf(&label, "%u", panel.cage);
    if (panel.port)
        buf_printf(&label, "/%u", panel.port);
    if (panel.split)
        buf_printf(&label, "/%u", panel.split);
    json_set_text(out, "label", buf_str(&label));
    buf_fini(&label);
}

const struct reader panel_reader = {
    .scope = READS_PORTS,
    .state_size = sizeof(struct panel),
    .wants = site_is_switch_with_registers,
    .steps = (const struct reader_step[]){{QUERY_PLLP, ask, .take = take}, {0}},
    .describe = describe,
};
