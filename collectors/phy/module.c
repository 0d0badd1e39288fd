#include "collectors/phy/module.h"

#include "collectors/base/mem.h"
#include "collectors/readers/roster.h"

#include <math.h>

#define NO_LIGHT_WATTS 1.5e-7 /* the least that a module can report is a tenth of a microwatt */

const char *const module_type_names[] = {[TYPE_UNKNOWN] = "",
                                         [TYPE_ACTIVE_CABLE] = "active_cable",
                                         [TYPE_TRANSCEIVER] = "transceiver",
                                         [TYPE_PASSIVE_COPPER] = "passive_copper",
                                         NULL};

static const char *const quantity_names[QUANTITIES] = {"temperature_celsius", "voltage_volts",
                                                       "receive_power_watts",
                                                       "transmit_power_watts", "bias_amperes"};

bool module_is_known(const struct reader_site *site)
{
    const struct module *module = site_state(site, &module_reader);

    return module && site_still_has(site, module->read_ms);
}

struct module *module_in(const struct reader_site *site)
{
    struct module *module = site_state(site, &module_reader);

    return module_is_known(site) && module->is_plugged ? module : NULL;
}

bool is_same_module(const struct module_identity *one, const struct module_identity *other)
{
    return strcmp(one->serial, other->serial) == 0 && strcmp(one->part, other->part) == 0;
}

uint16_t cmis_decimeters(uint8_t length)
{
    static const uint16_t factors[] = {1, 10, 100, 1000};

    return (uint16_t)((length & 0x3f) * factors[length >> 6]);
}

static bool ask_lanes(struct site_visit *visit, struct reader_request *request)
{
    const struct module *module = visit->state;

    return visit->site->link.is_up && !site_still_has(visit->site, module->lanes_read_ms) &&
           local_port_register_ask(visit, request);
}

static void take_lanes(struct site_visit *visit, const uint8_t *data)
{
    struct module *module = visit->state;
    uint64_t width = register_get(data, PMLP_WIDTH);

    if (width == 0 || width > MODULE_LANES_MOST)
        return;
    module->lanes_read_ms = visit->now_ms;
    module->lane_count = (uint8_t)MIN(width, PORT_LANES_MOST);
    for (unsigned i = 0; i < module->lane_count; i++)
        module->lanes[i] = (uint8_t)register_item(data, PMLP_MODULE_LANE, i);
}

/* A lane that the link does not use is dark, and a module's other lanes may be another port's. */
static void choose_lanes(const struct reader_site *site, bool is_cmis, struct module *module)
{
    unsigned active = site->link.is_up ? site->link.active.lanes : PORT_LANES_MOST;

    if (!module->lanes_read_ms) {
        bool starts_at_0 = !site_is_on_switch(site) || (!is_cmis && active >= PORT_LANES_MOST);

        module->lane_count = starts_at_0 ? PORT_LANES_MOST : 0;
        for (unsigned i = 0; i < PORT_LANES_MOST; i++)
            module->lanes[i] = (uint8_t)i;
    }
    module->lane_count = (uint8_t)MIN(module->lane_count, active);
}

static float in_units(const struct module_sample *sample, enum quantity quantity, uint16_t raw)
{
    if (quantity == TEMPERATURE)
        return (float)(int16_t)raw / 256;
    if (quantity == VOLTAGE)
        return (float)(raw * 1e-4);
    if (quantity == BIAS)
        return (float)ldexp(raw * 2e-6, sample->bias_shift);
    if (sample->power_unit == POWER_IN_DBM)
        return abs((int16_t)raw) <= 50 ? (float)(pow(10, (int16_t)raw / 10.0) / 1000) : NAN;
    return (float)(raw * (sample->power_unit == POWER_IN_MICROWATTS ? 1e-6 : 1e-7));
}

/* A module reads 0 for what it does not measure. Light and current can be 0 as well, but not on
 * every lane of a link that is up. */
static bool is_measured(const struct reader_site *site, enum quantity quantity,
                        const struct monitor *monitor)
{
    for (size_t i = 0; i < PORT_LANES_MOST; i++)
        if (fabsf(monitor->values[i]) > NO_LIGHT_WATTS)
            return true;
    return quantity >= RECEIVE_POWER && !site->link.is_up && !isnan(monitor->high);
}

#define ABSENT                                                                                     \
    {                                                                                              \
        .high = NAN, .low = NAN, .values = { NAN, NAN, NAN, NAN }                                  \
    }

/* Half of a fabric's ends are passive copper, and share these. */
static const struct monitor no_monitors[QUANTITIES] = {ABSENT, ABSENT, ABSENT, ABSENT, ABSENT};

static void fini(void *state)
{
    struct module *module = state;

    if (module->monitors != no_monitors)
        free((void *)module->monitors);
    module->monitors = no_monitors;
}

static struct monitor monitor_of(const struct reader_site *site, const struct module *module,
                                 const struct module_sample *sample, enum quantity quantity)
{
    const struct monitor absent = no_monitors[quantity];
    struct monitor monitor = absent;
    float high = in_units(sample, quantity, sample->limits[quantity][0]);
    float low = in_units(sample, quantity, sample->limits[quantity][1]);

    if (!(sample->monitored & BIT(quantity)))
        return absent;
    if (low < high) {
        monitor.high = high;
        monitor.low = low;
    }
    if (quantity < RECEIVE_POWER)
        monitor.values[0] = in_units(sample, quantity, sample->values[quantity][0]);
    for (size_t i = 0; quantity >= RECEIVE_POWER && i < module->lane_count; i++)
        if (module->lanes[i] < MODULE_LANES_MOST)
            monitor.values[i] =
                in_units(sample, quantity, sample->values[quantity][module->lanes[i]]);
    return is_measured(site, quantity, &monitor) ? monitor : absent;
}

static uint8_t quantities_of(const struct module *module)
{
    uint8_t quantities = 0;

    for (enum quantity quantity = 0; quantity < QUANTITIES; quantity++)
        quantities |= isnan(module->monitors[quantity].values[0]) ? 0 : BIT(quantity);
    return quantities;
}

static void take_sample(struct site_visit *visit, const struct module_sample *sample)
{
    struct module *module = visit->state;
    struct reader_site *site = visit->site;

    /* What the other readers have was read of another cable. */
    if (module_is_known(site) && !is_same_module(&module->identity, &sample->identity))
        site->changed_ms = visit->now_ms;
    if (!is_same_module(&module->identity, &sample->identity))
        module->measured = 0;
    module->read_ms = visit->now_ms;
    module->identity = sample->identity;
    module->is_plugged = sample->is_plugged;
    module->is_new = true;
    module->is_ethernet_only = sample->is_ethernet_only;
    module->is_coarse = sample->power_unit == POWER_IN_DBM;
    module->speeds = sample->speeds;
    choose_lanes(site, sample->is_cmis, module);
    fini(module);
    if (!sample->is_plugged || sample->identity.type == TYPE_PASSIVE_COPPER)
        return;

    struct monitor *monitors = mem_alloc(QUANTITIES, sizeof(*monitors));
    for (enum quantity quantity = 0; quantity < QUANTITIES; quantity++)
        monitors[quantity] = monitor_of(site, module, sample, quantity);
    module->monitors = monitors;
    module->measured |= quantities_of(module);
}

bool module_lacks_figure(const struct module *module)
{
    return module->measured & ~quantities_of(module);
}

static void take_pddr(struct site_visit *visit, const uint8_t *data)
{
    struct module_sample sample;

    if (module_sample_of_pddr(data, &sample))
        take_sample(visit, &sample);
}

static void take_eeprom(struct site_visit *visit, const uint8_t *data)
{
    struct module_sample sample;

    if (eeprom_take(visit, data, &sample))
        take_sample(visit, &sample);
}

void module_identity_publish(const struct module_identity *identity, struct row row)
{
    row_set(row, MODULE_INFO, 1);
    row_set_detail(row, MODULE_LABEL_VENDOR, identity->vendor);
    row_set_detail(row, MODULE_LABEL_PART, identity->part);
    row_set_detail(row, MODULE_LABEL_SERIAL, identity->serial);
    row_set_detail(row, MODULE_LABEL_REVISION, identity->revision);
    row_set_detail(row, MODULE_LABEL_TYPE, module_type_names[identity->type]);
    if (identity->decimeters)
        row_set(row, MODULE_LENGTH, identity->decimeters);
}

/* The weakest lane, and then the two limits. */
static void publish_light(const struct monitor *monitor, struct row row, unsigned column)
{
    float weakest = NAN;

    for (size_t i = 0; i < PORT_LANES_MOST; i++)
        weakest = fminf(weakest, monitor->values[i]);
    row_set_real(row, column, weakest);
    row_set_real(row, column + 1, monitor->low);
    row_set_real(row, column + 2, monitor->high);
}

static bool has_lane(const struct module *module, size_t lane)
{
    for (enum quantity quantity = RECEIVE_POWER; quantity < QUANTITIES; quantity++)
        if (!isnan(module->monitors[quantity].values[lane]))
            return true;
    return false;
}

static void publish(const struct reader_site *site, const void *state, struct snapshot *out)
{
    const struct module *module = state;
    const struct monitor *monitors = module->monitors;

    if (!module->is_plugged || !site_shows(site, module->read_ms))
        return;

    struct row row = site_add_row(site, &module_tables, NULL, out);
    module_identity_publish(&module->identity, row);
    row_set_real(row, MODULE_TEMPERATURE, monitors[TEMPERATURE].values[0]);
    row_set_real(row, MODULE_TEMPERATURE_MAX, monitors[TEMPERATURE].high);
    row_set_real(row, MODULE_VOLTAGE, monitors[VOLTAGE].values[0]);
    publish_light(&monitors[RECEIVE_POWER], row, MODULE_RECEIVE);
    publish_light(&monitors[TRANSMIT_POWER], row, MODULE_TRANSMIT);
    for (size_t i = 0; site->node->roster->publishes_details && i < PORT_LANES_MOST; i++) {
        if (!has_lane(module, i))
            continue;
        row = site_add_row(site, &lane_tables, KEY(text_of_number(module->lanes[i]).text), out);
        row_set_real(row, LANE_RECEIVE, monitors[RECEIVE_POWER].values[i]);
        row_set_real(row, LANE_TRANSMIT, monitors[TRANSMIT_POWER].values[i]);
        row_set_real(row, LANE_BIAS, monitors[BIAS].values[i]);
    }
}

void module_identity_describe(const struct module_identity *identity, json_t *out)
{
    json_set_text(out, "vendor", identity->vendor);
    json_set_text(out, "part", identity->part);
    json_set_text(out, "serial", identity->serial);
    json_set_text(out, "revision", identity->revision);
    json_set_text(out, "type", module_type_names[identity->type]);
    if (identity->decimeters)
        json_set_real(out, "length_meters", identity->decimeters / 10.0);
}

static void describe(const struct reader_site *site, const void *state, json_t *end)
{
    const struct module *module = state;

    if (!site_shows(site, module->read_ms))
        return;
    json_object_set_new(end, "plugged", json_boolean(module->is_plugged));
    if (!module->is_plugged)
        return;

    json_t *out = json_member(end, "module");
    module_identity_describe(&module->identity, out);
    json_set_real(out, "age_seconds", reading_age(module->read_ms));
    for (enum quantity quantity = 0; quantity < QUANTITIES; quantity++) {
        const struct monitor *monitor = &module->monitors[quantity];

        if (quantity < RECEIVE_POWER)
            json_set_real(out, quantity_names[quantity], monitor->values[0]);
        if (!isnan(monitor->high))
            json_object_set_new(json_member(out, "limits"), quantity_names[quantity],
                                json_pack("{sf sf}", "min", monitor->low, "max", monitor->high));
    }
    for (size_t i = 0; i < PORT_LANES_MOST; i++) {
        if (!has_lane(module, i))
            continue;

        json_t *lane = json_add_item(out, "lanes");
        json_set_count(lane, "lane", module->lanes[i]);
        for (enum quantity quantity = RECEIVE_POWER; quantity < QUANTITIES; quantity++)
            json_set_real(lane, quantity_names[quantity], module->monitors[quantity].values[i]);
    }
}

static bool wants(const struct reader_site *site)
{
    return site_has_registers(site) || site_needs_cable_info(site);
}

const struct reader module_reader = {
    .scope = READS_PORTS,
    .state_size = sizeof(struct module),
    .wants = wants,
    .steps =
        (const struct reader_step[]){
            {QUERY_PMLP, ask_lanes, .take = take_lanes},
            {QUERY_PDDR_MODULE, port_register_ask, .take = take_pddr},
            {QUERY_CABLE_INFO, eeprom_ask, take_eeprom, .repeats = true},
            {0},
        },
    .publish = publish,
    .describe = describe,
    .fini = fini,
};
