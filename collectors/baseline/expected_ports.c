#include "collectors/baseline/expected_ports.h"

#include "collectors/base/link.h"
#include "collectors/base/mem.h"
#include "collectors/base/parse.h"
#include "collectors/baseline/renames.h"
#include "collectors/host/device.h"
#include "collectors/schema/adapter.h"
#include "collectors/schema/port.h"

#include <fnmatch.h>

enum { MOST_PORTS = 65536 };

struct tally {
    uint64_t accounted; /* up, or reported under their own name */
    uint64_t idle;      /* down, with nothing to say that they should not be */
    bool incomplete;
};

static bool is_count(const char *item)
{
    return !item[strspn(item, "-+.0123456789")];
}

bool expected_ports_item_is_valid(const char *item)
{
    const char *colon = strchr(item, ':');
    uint64_t number;

    if (is_count(item))
        return parse_u64(item, &number) && number <= MOST_PORTS;
    return !colon || (colon > item && parse_u64(colon + 1, &number) && number < UINT8_MAX);
}

static bool names_device(const char *item, const char *device)
{
    char *pattern = mem_strndup(item, strcspn(item, ":"));
    bool matches = !is_count(item) && fnmatch(pattern, device, 0) == 0;

    free(pattern);
    return matches;
}

static bool names_port(const char *item, const char *device, const char *port)
{
    const char *colon = strchr(item, ':');
    uint64_t wanted;
    uint64_t number;

    return names_device(item, device) && (!colon || (parse_u64(colon + 1, &wanted) &&
                                                     parse_u64(port, &number) && wanted == number));
}

static bool is_expected(const struct port_census *census, size_t row)
{
    const struct names *items = &census->config->expected_ports;
    const char *device = table_label(census->ports, row, PORT_LABEL_DEVICE);
    const char *port = table_label(census->ports, row, PORT_LABEL_PORT);

    for (size_t i = 0; i < items->count; i++)
        if (names_port(items->items[i].text, device, port))
            return true;
    return port_records_find(census->records, device, port) != NULL;
}

static void mark(const struct port_census *census, size_t row, enum port_column column)
{
    row_set(snapshot_add_row(census->out, &port_schema,
                             KEY(table_label(census->ports, row, PORT_LABEL_DEVICE),
                                 table_label(census->ports, row, PORT_LABEL_PORT))),
            column, 1);
}

/* Where only virtual functions are watched, as in a pod, they are the ports. */
static bool is_secondary(const struct port_census *census, size_t row)
{
    const struct table *devices = census->devices;
    size_t own;

    if (!table_find(devices, KEY(table_label(census->ports, row, PORT_LABEL_DEVICE)), 1, &own) ||
        device_is_physical(devices, own) || is_expected(census, row))
        return false;
    for (size_t other = 0; other < table_row_count(devices); other++)
        if (device_function_is(devices, other, FUNCTION_PHYSICAL))
            return true;
    return false;
}

static bool is_idle(const struct port_census *census, size_t row)
{
    return table_value(census->ports, row, PORT_STATE) <= LINK_DOWN && !is_expected(census, row) &&
           !is_secondary(census, row);
}

static void count_ports(const struct port_census *census, struct tally *tally)
{
    for (size_t row = 0; row < table_row_count(census->ports); row++) {
        if (is_secondary(census, row)) {
            mark(census, row, PORT_SECONDARY);
            continue;
        }
        tally->incomplete |= !table_value(census->ports, row, PORT_STATE);
        if (is_expected(census, row))
            mark(census, row, PORT_EXPECTED_UP);
        *(is_idle(census, row) ? &tally->idle : &tally->accounted) += 1;
    }
}

/* Whether a port or a record speaks for the item, or a device that is slow to answer may. */
static bool is_covered(const struct port_census *census, const struct names *present,
                       const char *item)
{
    size_t row;

    for (size_t i = 0; i < census->records->count; i++) {
        const char *device = census->records->items[i].device;

        if (names_device(item, device) && !names_contain(present, device))
            return true;
    }
    for (size_t i = 0; i < present->count; i++)
        if (names_device(item, present->items[i].text) &&
            !table_find(census->devices, KEY(present->items[i].text), 1, &row))
            return true;
    for (row = 0; row < table_row_count(census->ports); row++)
        if (names_port(item, table_label(census->ports, row, PORT_LABEL_DEVICE),
                       table_label(census->ports, row, PORT_LABEL_PORT)))
            return true;
    return false;
}

/* The device's name, unless only the port is lacking. The caller frees it. */
static char *name_of_missing(const struct names *present, const char *item)
{
    for (size_t i = 0; i < present->count; i++)
        if (names_device(item, present->items[i].text))
            return mem_strdup(item);
    return mem_strndup(item, strcspn(item, ":"));
}

/* A named device that was never seen has no record to report it. */
static void count_missing(const struct port_census *census, const struct names *present,
                          struct tally *tally)
{
    const struct names *items = &census->config->expected_ports;

    for (size_t i = 0; i < census->records->count; i++) {
        const struct port_record *record = &census->records->items[i];

        tally->accounted += device_is_watched(census->host, record_last_name(record).text) &&
                            !record_card_exists(record, census->host);
    }
    for (size_t i = 0; i < items->count; i++) {
        const char *item = items->items[i].text;

        if (is_count(item) || is_covered(census, present, item))
            continue;

        char *device = name_of_missing(present, item);
        row_set(snapshot_add_row(census->out, &missing_device_schema, KEY(device, "", "")), 0, 1);
        tally->accounted++;
        free(device);
    }
}

static void list_present(const struct port_census *census, struct names *present,
                         struct tally *tally)
{
    struct names listed = {0};
    size_t row;

    devices_list(census->host, &listed);
    for (size_t i = 0; i < listed.count; i++) {
        const char *device = listed.items[i].text;
        bool was_read = table_find(census->devices, KEY(device), 1, &row);

        if (was_read || device_exists(census->host, device)) {
            names_add(present, device, 0);
            tally->incomplete |= !was_read;
        }
    }
    names_fini(&listed);
}

/* Whoever expects a rate or an IPoIB setting expects at least one port. */
static uint64_t wanted_count(const struct port_census *census)
{
    const struct names *items = &census->config->expected_ports;
    uint64_t count = census->config->expected_rates.count || census->host->expected_ipoib_mtu ||
                     census->host->expected_ipoib_mode != IPOIB_MODE_ANY;

    for (size_t i = 0; i < items->count; i++) {
        uint64_t number;

        if (is_count(items->items[i].text) && parse_u64(items->items[i].text, &number))
            count = number;
    }
    return count;
}

static void publish_shortfall(const struct port_census *census, uint64_t wanted,
                              const struct tally *tally)
{
    struct row host = snapshot_add_row(census->out, &host_schema, NULL);
    uint64_t shortfall = wanted - MIN(wanted, tally->accounted);
    /* Only if every idle port is needed can it be told which ones are meant. */
    bool needs_all = tally->idle <= shortfall;

    row_set(host, HOST_EXPECTED_PORTS, wanted);
    if (tally->incomplete)
        return;
    row_set(host, HOST_EXPECTED_PORTS_DOWN, needs_all ? 0 : shortfall);
    row_set(host, HOST_EXPECTED_PORTS_MISSING, needs_all ? shortfall - tally->idle : 0);
    for (size_t row = 0; needs_all && row < table_row_count(census->ports); row++)
        if (is_idle(census, row))
            mark(census, row, PORT_EXPECTED_UP);
}

void expected_ports_publish(const struct port_census *census)
{
    uint64_t wanted = wanted_count(census);
    struct names present = {0};
    struct tally tally = {0};

    count_ports(census, &tally);
    if (!wanted && census->config->expected_ports.count == 0)
        return;
    list_present(census, &present, &tally);
    count_missing(census, &present, &tally);
    if (wanted)
        publish_shortfall(census, wanted, &tally);
    names_fini(&present);
}
