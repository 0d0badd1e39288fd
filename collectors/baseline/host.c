#include "collectors/baseline/host.h"

#include "collectors/base/link.h"
#include "collectors/base/log.h"
#include "collectors/base/mem.h"
#include "collectors/base/parse.h"
#include "collectors/baseline/ageing.h"
#include "collectors/baseline/discontinuities.h"
#include "collectors/baseline/expected_ports.h"
#include "collectors/baseline/missing_cards.h"
#include "collectors/baseline/renames.h"
#include "collectors/host/device.h"
#include "collectors/schema/adapter.h"
#include "collectors/schema/port.h"
#include "collectors/state/store.h"
#include "collectors/targets/target.h"

#include <pthread.h>
#include <stdio.h>

enum { PEER_GUID, PEER_NODE, PEER_PORT, PEER_LABELS };

struct host_baseline {
    pthread_mutex_t lock;
    struct registry *registry;
    struct registry_slot *slot;
    struct state_store *store;
    struct baseline_config config;
    struct collector_config host;
    bool enabled;
    struct port_records records;
    struct ageing ageing;
    struct discontinuities discontinuities;
    struct bus_listing bus;

    /* During an update. */
    const struct table *ports;
    const struct table *devices;
};

struct host_baseline *host_baseline_new(struct registry *registry)
{
    struct host_baseline *baseline = mem_alloc(1, sizeof(*baseline));

    pthread_mutex_init(&baseline->lock, NULL);
    baseline->registry = registry;
    baseline->slot = registry_slot_new(registry, COLLECTOR_PORTS);
    baseline->store = state_store_new(&host_state_format, &baseline->records);
    return baseline;
}

void host_baseline_free(struct host_baseline *baseline)
{
    registry_slot_free(baseline->slot);
    state_store_free(baseline->store);
    baseline_config_fini(&baseline->config);
    collector_config_fini(&baseline->host);
    port_records_fini(&baseline->records);
    bus_listing_fini(&baseline->bus);
    discontinuities_fini(&baseline->discontinuities);
    pthread_mutex_destroy(&baseline->lock);
    free(baseline);
}

void host_baseline_configure(struct host_baseline *baseline, const struct baseline_config *config,
                             const struct collector_config *host, bool enabled)
{
    pthread_mutex_lock(&baseline->lock);
    baseline_config_fini(&baseline->config);
    collector_config_fini(&baseline->host);
    baseline_config_copy(&baseline->config, config);
    collector_config_copy(&baseline->host, host);
    bus_listing_fini(&baseline->bus);
    baseline->enabled = enabled;
    baseline->records.changed |= state_store_configure(baseline->store, &config->folder);
    if (!enabled)
        registry_publish(baseline->slot, NULL);
    pthread_mutex_unlock(&baseline->lock);
}

uint64_t expected_rate_mbps(const char *value)
{
    uint64_t mbps;

    return parse_thousandths(&value, &mbps) && !*value && mbps <= UINT32_MAX ? mbps : 0;
}

/* A port as the collectors have just published it, in the form of a record. False if unknown. */
static bool look_at(const struct host_baseline *baseline, const struct host_port *port,
                    struct port_record *now)
{
    const struct table *ports = baseline->ports;
    const char *speed = table_label(ports, port->row, PORT_LABEL_SPEED);
    size_t device;

    *now = (struct port_record){.rate = table_value(ports, port->row, PORT_RATE)};
    if (!port->state || !table_find(baseline->devices, KEY(port->device), 1, &device))
        return false;
    COPY_TEXT(now->device, port->device);
    COPY_TEXT(now->port, port->number);
    COPY_TEXT(now->role, port_role_names[port->role]);
    COPY_TEXT(now->guid, table_label(baseline->devices, device, DEVICE_LABEL_GUID));
    COPY_TEXT(now->pci_address, table_label(baseline->devices, device, DEVICE_LABEL_PCI_ADDRESS));
    if (now->rate && port->layer == LAYER_INFINIBAND)
        snprintf(now->link, sizeof(now->link), "%uX %s",
                 (unsigned)table_value(ports, port->row, PORT_LANES), speed);
    else if (now->rate)
        COPY_TEXT(now->link, speed);
    for (unsigned i = 0; port->state > LINK_DOWN && i < PEER_LABELS; i++)
        COPY_TEXT(now->peer[i], table_label(ports, port->row, PORT_LABEL_PEER_GUID + i));
    return true;
}

static bool differ(const char *one, const char *other)
{
    return strcmp(one, other) != 0;
}

static bool has_peer(const struct port_record *record, const struct port_record *now)
{
    return !differ(record->peer[PEER_GUID], now->peer[PEER_GUID]) &&
           !differ(record->peer[PEER_PORT], now->peer[PEER_PORT]);
}

/* From a host, a switch with another GUID but the same name and port looks like a spare, unless
 * another of the host's cables belongs there. */
static bool is_recabled(const struct port_records *records, const struct port_record *record,
                        const struct port_record *now)
{
    if (!*record->peer[PEER_GUID] || !*now->peer[PEER_GUID] || has_peer(record, now))
        return false;
    for (size_t i = 0; i < records->count; i++)
        if (has_peer(&records->items[i], now))
            return true;
    return differ(record->peer[PEER_PORT], now->peer[PEER_PORT]) ||
           differ(record->peer[PEER_NODE], now->peer[PEER_NODE]);
}

/* Another card starts afresh, as does one whose new link layer has been declared. So does a port
 * for which version 0.1.0 kept the kernel's rounded rate: only such a port has no lanes. */
static bool starts_afresh(const struct host_baseline *baseline, const struct host_port *port,
                          const struct port_record *record, const struct port_record *now)
{
    return differ(record->guid, now->guid) ||
           (*record->link && record_link_layer(record) != port->layer) ||
           (!*record->role && now->rate && !table_value(baseline->ports, port->row, PORT_LANES));
}

static void learn(struct host_baseline *baseline, const struct host_port *port,
                  struct port_record *record, const struct port_record *now)
{
    struct port_record before = *record;

    if (starts_afresh(baseline, port, record, now))
        *record = *now;
    memcpy(record->role, now->role, sizeof(record->role));
    record->gone_since = 0;
    memcpy(record->pci_address, now->pci_address, sizeof(record->pci_address));

    bool recabled = is_recabled(&baseline->records, record, now);
    if (!recabled && *now->peer[PEER_GUID])
        memcpy(record->peer, now->peer, sizeof(record->peer));
    if (!recabled && now->rate > record->rate) {
        record->rate = now->rate;
        memcpy(record->link, now->link, sizeof(record->link));
    }
    baseline->records.changed |=
        before.gone_since || before.rate != record->rate || differ(before.guid, record->guid) ||
        differ(before.role, record->role) || differ(before.link, record->link) ||
        differ(before.pci_address, record->pci_address) ||
        differ(before.peer[PEER_GUID], record->peer[PEER_GUID]) ||
        differ(before.peer[PEER_NODE], record->peer[PEER_NODE]);
}

/* Returns false once it has been forgotten. */
static bool age(struct host_baseline *baseline, struct port_record *record)
{
    if (!ageing_is_due(&baseline->ageing, &record->gone_since, baseline->config.forget_after_ms,
                       &baseline->records.changed))
        return true;
    log_info("baseline: %s port %s is forgotten, as it has been gone for %s", record->device,
             record->port, ageing_text(&baseline->ageing, record->gone_since).text);
    port_records_remove(&baseline->records, record);
    return false;
}

static void set_expectation(const struct host_baseline *baseline, const struct host_port *port,
                            const struct port_record *normal, struct row row)
{
    const char *declared = assignments_find(&baseline->config.expected_rates, port->device,
                                            port->number, port->is_counted);
    uint64_t mbps = declared ? expected_rate_mbps(declared) : 0;
    bool infiniband = port->layer == LAYER_INFINIBAND;
    struct link_mode mode = link_mode_parse(normal->link);
    uint64_t rate = mbps ? bytes_per_second_of_mbps(mbps) : normal->rate;

    /* Up to FDR, what ibstat prints is more than the data rate. */
    if (mbps)
        mode = (struct link_mode){4, infiniband && mbps % 4 == 0 ? link_speed_by_nominal(mbps / 4)
                                                                 : SPEED_UNKNOWN};
    else if (!normal->accepted)
        mode = link_mode_intended(mode);
    if (link_mode_rate(mode))
        rate = link_mode_rate(mode);
    if (rate)
        row_set(row, PORT_EXPECTED_RATE, rate);
    /* A declared 100 Gb/s may be 4X EDR or 2X HDR. */
    if (!mbps)
        row_set_label(row, PORT_LABEL_EXPECTED_LINK,
                      link_mode_rate(mode) ? link_mode_text(mode).text : normal->link);
}

/* Returns the port's record, or NULL if it has none. */
static struct port_record *remember(struct host_baseline *baseline, const struct host_port *port,
                                    const struct port_record *now)
{
    struct port_record *record = port_records_find(&baseline->records, now->device, now->port);

    if (!role_is_remembered(port->role))
        return NULL;
    if (port->state <= LINK_DOWN)
        return record && age(baseline, record) ? record : NULL;
    if (port->layer != port->intended_layer)
        return record;
    if (!record)
        *(record = port_records_add(&baseline->records)) = *now;
    learn(baseline, port, record, now);
    port_records_set_unused(&baseline->records, record_function(now), false);
    return record;
}

static void judge_port(struct host_baseline *baseline, const struct census *census,
                       const struct host_port *port, const struct port_record *now)
{
    const struct port_record *record = remember(baseline, port, now);
    bool is_up = port->state > LINK_DOWN;

    if (!port->is_judged || (!is_up && !record && port->layer == port->intended_layer))
        return;

    struct row row = census_row(census, port);
    if (port->layer != port->intended_layer) {
        row_set(row, PORT_WRONG_LINK_LAYER, 1);
        row_set_label(row, PORT_LABEL_EXPECTED_LINK_LAYER, link_layer_names[port->intended_layer]);
        return;
    }

    bool recabled = record && is_recabled(&baseline->records, record, now);
    set_expectation(baseline, port, record && !recabled ? record : now, row);
    row_flag(row, PORT_CABLING_CHANGED, recabled);
    for (unsigned i = 0; record && (recabled || !is_up) && i < PEER_LABELS; i++)
        row_set_label(row, (recabled ? PORT_LABEL_EXPECTED_PEER : PORT_LABEL_PEER_GUID) + i,
                      record->peer[i]);
}

static struct census take_census(struct host_baseline *baseline, struct snapshot *out)
{
    struct census census = {
        .config = &baseline->config,
        .host = &baseline->host,
        .records = &baseline->records,
        .port_table = baseline->ports,
        .devices = baseline->devices,
        .out = out,
    };

    renames_follow(&baseline->records, baseline->ports, baseline->devices, &baseline->host);
    census_take(&census);
    return census;
}

static void judge_all(struct host_baseline *baseline, uint64_t now_ms, struct snapshot *out)
{
    struct census census = take_census(baseline, out);
    struct port_record now;

    for (size_t i = 0; i < census.count; i++)
        if (look_at(baseline, &census.ports[i], &now))
            judge_port(baseline, &census, &census.ports[i], &now);
    for (size_t i = baseline->records.count; i-- > 0;) {
        struct port_record *record = &baseline->records.items[i];

        if (!record_is_missing(record, baseline->devices, &baseline->host))
            continue;
        if (record_link_layer(record) == LAYER_ETHERNET &&
            pci_is_in_lag(baseline->host.sysfs, record->pci_address))
            port_records_remove(&baseline->records, record);
        else
            age(baseline, record);
    }
    expected_ports_publish(&census, missing_cards_publish(&census, &baseline->bus, now_ms));
    census_fini(&census);
}

static void begin_update(struct host_baseline *baseline)
{
    pthread_mutex_lock(&baseline->lock);
    baseline->ports = registry_acquire_table(baseline->registry, &port_schema, baseline->slot);
    baseline->devices = registry_acquire_table(baseline->registry, &device_schema, baseline->slot);
}

static void end_update(struct host_baseline *baseline)
{
    table_release(baseline->ports);
    table_release(baseline->devices);
    pthread_mutex_unlock(&baseline->lock);
}

static void follow_clock(struct host_baseline *baseline, uint64_t wall_ms, uint64_t monotonic_ms)
{
    struct port_records *records = &baseline->records;

    ageing_tick(&baseline->ageing, wall_ms, monotonic_ms);
    for (size_t i = 0; i < records->count; i++)
        ageing_follow_step(&baseline->ageing, &records->items[i].gone_since, &records->changed);
}

void host_baseline_update(struct host_baseline *baseline, uint64_t wall_ms, uint64_t monotonic_ms)
{
    begin_update(baseline);
    if (baseline->enabled) {
        struct snapshot *out = snapshot_new();

        follow_clock(baseline, wall_ms, monotonic_ms);
        if (state_store_refresh(baseline->store))
            baseline->records.changed = true;
        judge_all(baseline, monotonic_ms, out);
        discontinuities_publish(&baseline->discontinuities, baseline->ports, wall_ms, out);
        if (baseline->records.changed && state_store_save(baseline->store))
            baseline->records.changed = false;
        state_store_describe(baseline->store, out);
        snapshot_seal(out);
        registry_publish(baseline->slot, out);
    }
    end_update(baseline);
}

struct accepting {
    struct host_baseline *baseline;
    struct acceptance *acceptance;
};

static struct accepted_place place_of(const struct port_record *record)
{
    return (struct accepted_place){record->device,
                                   .ports = {(unsigned)strtoul(record->port, NULL, 10)}};
}

/* A card that stays on the bus is remembered as unused, as the bus alone would report it again. */
static void accept_missing(struct host_baseline *baseline, const struct census *census,
                           struct acceptance *acceptance)
{
    struct port_records *records = &baseline->records;
    struct names strangers = {0};

    missing_cards_list_strangers(census, &baseline->bus, &strangers);
    for (size_t i = 0; i < strangers.count; i++) {
        const struct accepted_place place = {.device = strangers.items[i].text};

        if (acceptance_takes(acceptance, place)) {
            acceptance_tell(acceptance, TAKES_AS_UNUSED, place);
            port_records_set_unused(records, place.device, true);
            acceptance->count++;
        }
    }
    names_fini(&strangers);
    for (size_t i = records->count; i-- > 0;) {
        struct port_record *record = &records->items[i];

        if (!acceptance_takes(acceptance, place_of(record)) ||
            !record_is_missing(record, baseline->devices, &baseline->host))
            continue;
        acceptance_tell(acceptance, FORGETS_DEVICE, place_of(record));
        if (pci_adapter_at(baseline->host.sysfs, record->pci_address).lacks_rdma_device)
            port_records_set_unused(records, record->pci_address, true);
        port_records_remove(records, record);
        acceptance->count++;
    }
}

static void accept_port(struct port_records *records, const struct host_port *port,
                        struct port_record now, const struct acceptance *acceptance)
{
    struct port_record *record = port_records_find(records, now.device, now.port);
    bool was_known = record || !names_contain(&records->unused, record_function(&now));

    if (record)
        port_records_remove(records, record);
    now.accepted = true;
    if (port->state > LINK_DOWN && role_is_remembered(port->role)) {
        acceptance_tell(acceptance, TAKES_LINK, place_of(&now));
        *port_records_add(records) = now;
    } else if (port->is_judged || role_is_remembered(port->role)) {
        if (was_known && port->state <= LINK_DOWN)
            acceptance_tell(acceptance, record ? FORGETS_LINK : TAKES_AS_UNUSED, place_of(&now));
        port_records_set_unused(records, record_function(&now), true);
    }
}

static bool accept_now(void *context)
{
    const struct accepting *accepting = context;
    struct host_baseline *baseline = accepting->baseline;
    struct acceptance *acceptance = accepting->acceptance;
    struct census census = take_census(baseline, NULL);
    struct port_record now;

    accept_missing(baseline, &census, acceptance);
    for (const struct host_port *port = census.ports; port < census.ports + census.count; port++) {
        if (look_at(baseline, port, &now) && acceptance_takes(acceptance, place_of(&now))) {
            accept_port(&baseline->records, port, now, acceptance);
            acceptance->count++;
        }
    }
    census_fini(&census);
    return acceptance->count > 0;
}

int host_baseline_accept(struct host_baseline *baseline, struct acceptance *acceptance,
                         struct error *error)
{
    struct accepting accepting = {baseline, acceptance};
    int err = 0;

    begin_update(baseline);
    if (acceptance->is_dry_run)
        accept_now(&accepting);
    else
        err = state_store_change(baseline->store, accept_now, &accepting, error);
    end_update(baseline);
    return err;
}
