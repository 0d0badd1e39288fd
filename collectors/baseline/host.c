#include "collectors/baseline/host.h"

#include "collectors/base/link.h"
#include "collectors/base/log.h"
#include "collectors/base/mem.h"
#include "collectors/base/parse.h"
#include "collectors/baseline/ageing.h"
#include "collectors/baseline/discontinuities.h"
#include "collectors/baseline/expected_ports.h"
#include "collectors/baseline/renames.h"
#include "collectors/host/device.h"
#include "collectors/schema/adapter.h"
#include "collectors/schema/port.h"
#include "collectors/state/store.h"

#include <fnmatch.h>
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
    free(baseline->records.items);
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
    baseline->enabled = enabled;
    baseline->records.changed |= state_store_configure(baseline->store, &config->folder);
    if (!enabled)
        registry_publish(baseline->slot, NULL);
    pthread_mutex_unlock(&baseline->lock);
}

uint64_t expected_rate_mbps(const char *item)
{
    const char *equals = strrchr(item, '=');
    const char *cursor = equals ? equals + 1 : item;
    uint64_t mbps;

    return equals != item && parse_thousandths(&cursor, &mbps) && !*cursor && mbps <= UINT32_MAX
               ? mbps
               : 0;
}

/* A port as the collectors have just published it, in the form of a record. */
struct sighting {
    struct port_record now;
    bool up;
    bool infiniband;
    bool is_physical; /* virtual functions come and go with the work that uses them */
};

static bool look_at(const struct host_baseline *baseline, size_t row, struct sighting *seen)
{
    const struct table *ports = baseline->ports;
    struct port_record *now = &seen->now;
    const char *speed = table_label(ports, row, PORT_LABEL_SPEED);
    uint64_t state;
    size_t device;

    *seen = (struct sighting){.infiniband =
                                  is_infiniband(table_label(ports, row, PORT_LABEL_LINK_LAYER))};
    COPY_TEXT(now->device, table_label(ports, row, PORT_LABEL_DEVICE));
    COPY_TEXT(now->port, table_label(ports, row, PORT_LABEL_PORT));
    if (!table_get(ports, row, PORT_STATE, &state) ||
        !table_find(baseline->devices, KEY(now->device), 1, &device))
        return false;
    seen->up = state > LINK_DOWN;
    seen->is_physical = device_is_physical(baseline->devices, device);
    COPY_TEXT(now->guid, table_label(baseline->devices, device, DEVICE_LABEL_GUID));
    COPY_TEXT(now->pci_address, table_label(baseline->devices, device, DEVICE_LABEL_PCI_ADDRESS));
    now->rate = table_value(ports, row, PORT_RATE);
    if (now->rate && seen->infiniband)
        snprintf(now->link, sizeof(now->link), "%uX %s",
                 (unsigned)table_value(ports, row, PORT_LANES), speed);
    else if (now->rate)
        COPY_TEXT(now->link, speed);
    for (unsigned i = 0; seen->up && i < PEER_LABELS; i++)
        COPY_TEXT(now->peer[i], table_label(ports, row, PORT_LABEL_PEER_GUID + i));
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

static void learn(struct host_baseline *baseline, struct port_record *record,
                  const struct port_record *now)
{
    struct port_record before = *record;

    /* Another card, or the same in another mode, starts afresh. */
    if (differ(record->guid, now->guid) ||
        (*record->link && *now->link && !strchr(record->link, 'X') != !strchr(now->link, 'X')))
        *record = *now;
    record->gone_since = 0;
    memcpy(record->pci_address, now->pci_address, sizeof(record->pci_address));

    bool recabled = is_recabled(&baseline->records, record, now);
    if (!recabled && *now->peer[PEER_GUID])
        memcpy(record->peer, now->peer, sizeof(record->peer));
    if (!recabled && now->rate > record->rate) {
        record->rate = now->rate;
        memcpy(record->link, now->link, sizeof(record->link));
    }
    baseline->records.changed |= before.gone_since || before.rate != record->rate ||
                                 differ(before.guid, record->guid) ||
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

static uint64_t declared_mbps(const struct host_baseline *baseline, const char *device)
{
    const struct names *items = &baseline->config.expected_rates;
    uint64_t mbps = 0;

    for (size_t i = 0; !mbps && i < items->count; i++) {
        const char *item = items->items[i].text;
        const char *equals = strrchr(item, '=');
        char *pattern = equals ? mem_strndup(item, (size_t)(equals - item)) : mem_strdup("*");

        if (fnmatch(pattern, device, 0) == 0)
            mbps = expected_rate_mbps(item);
        free(pattern);
    }
    return mbps;
}

static void set_expectation(const struct host_baseline *baseline, struct row row,
                            const struct port_record *normal, bool infiniband)
{
    uint64_t mbps = declared_mbps(baseline, normal->device);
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

static void judge_port(struct host_baseline *baseline, const struct sighting *seen,
                       struct snapshot *out)
{
    const struct port_record *now = &seen->now;
    struct port_record *record =
        seen->is_physical ? port_records_find(&baseline->records, now->device, now->port) : NULL;

    if (!record && seen->up && seen->is_physical)
        *(record = port_records_add(&baseline->records)) = *now;
    if (record && seen->up)
        learn(baseline, record, now);
    if (!seen->up && (!record || !age(baseline, record)))
        return;

    struct row row = snapshot_add_row(out, &port_schema, KEY(now->device, now->port));
    bool recabled = record && is_recabled(&baseline->records, record, now);
    set_expectation(baseline, row, record && !recabled ? record : now, seen->infiniband);
    row_flag(row, PORT_CABLING_CHANGED, recabled);
    for (unsigned i = 0; record && (recabled || !seen->up) && i < PEER_LABELS; i++)
        row_set_label(row, (recabled ? PORT_LABEL_EXPECTED_PEER : PORT_LABEL_PEER_GUID) + i,
                      record->peer[i]);
}

/* One that is merely slow to answer is still in sysfs. */
static bool is_missing(const struct host_baseline *baseline, const struct port_record *record)
{
    size_t row;

    return !table_find(baseline->devices, KEY(record->device), 1, &row) &&
           !record_card_exists(record, &baseline->host);
}

static void judge_all(struct host_baseline *baseline, struct snapshot *out)
{
    struct sighting seen;

    renames_follow(&baseline->records, baseline->ports, baseline->devices, &baseline->host);
    for (size_t row = 0; row < table_row_count(baseline->ports); row++)
        if (look_at(baseline, row, &seen))
            judge_port(baseline, &seen, out);
    for (size_t i = baseline->records.count; i-- > 0;) {
        struct port_record *record = &baseline->records.items[i];

        if (is_missing(baseline, record) && age(baseline, record) &&
            device_is_watched(&baseline->host, record_last_name(record).text))
            row_set(snapshot_add_row(out, &missing_device_schema,
                                     KEY(record->device, record->guid, record->pci_address)),
                    0, 1);
    }
    expected_ports_publish(&(struct port_census){&baseline->config, &baseline->host,
                                                 &baseline->records, baseline->ports,
                                                 baseline->devices, out});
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
        judge_all(baseline, out);
        discontinuities_publish(&baseline->discontinuities, baseline->ports, wall_ms, out);
        if (baseline->records.changed && state_store_save(baseline->store))
            baseline->records.changed = false;
        state_store_describe(baseline->store, out);
        snapshot_seal(out);
        registry_publish(baseline->slot, out);
    }
    end_update(baseline);
}

struct acceptance {
    struct host_baseline *baseline;
    struct host_scope scope;
    size_t *ports;
};

static bool is_in_scope(struct host_scope scope, const struct port_record *record)
{
    return !(scope.device && differ(scope.device, record->device)) &&
           !(scope.port && differ(scope.port, record->port));
}

static bool accept_now(void *context)
{
    const struct acceptance *acceptance = context;
    struct host_baseline *baseline = acceptance->baseline;
    struct port_records *records = &baseline->records;
    struct sighting seen;

    renames_follow(records, baseline->ports, baseline->devices, &baseline->host);
    for (size_t i = records->count; i-- > 0;) {
        if (is_in_scope(acceptance->scope, &records->items[i]) &&
            is_missing(baseline, &records->items[i])) {
            port_records_remove(records, &records->items[i]);
            ++*acceptance->ports;
        }
    }
    for (size_t row = 0; row < table_row_count(baseline->ports); row++) {
        if (!look_at(baseline, row, &seen) || !is_in_scope(acceptance->scope, &seen.now))
            continue;

        struct port_record *record = port_records_find(records, seen.now.device, seen.now.port);
        if (record)
            port_records_remove(records, record);
        seen.now.accepted = true;
        if (seen.up && seen.is_physical)
            *port_records_add(records) = seen.now;
        ++*acceptance->ports;
    }
    return *acceptance->ports > 0;
}

int host_baseline_accept(struct host_baseline *baseline, struct host_scope scope, size_t *ports,
                         struct error *error)
{
    *ports = 0;
    begin_update(baseline);

    int err = state_store_change(baseline->store, accept_now,
                                 &(struct acceptance){baseline, scope, ports}, error);
    end_update(baseline);
    return err;
}
