#include "collectors/host/counters.h"

#include "collectors/base/clock.h"
#include "collectors/base/text.h"
#include "collectors/schema/adapter.h"
#include "collectors/schema/port.h"

#include <limits.h>
#include <stdio.h>

static const struct counter_file {
    enum port_column column;
    const char *name;
    const char *extended_name; /* in counters_ext/, which only traffic counters have */
} counter_files[] = {
    {PORT_RECEIVE_BYTES, "port_rcv_data", "port_rcv_data_64"},
    {PORT_TRANSMIT_BYTES, "port_xmit_data", "port_xmit_data_64"},
    {PORT_RECEIVE_PACKETS, "port_rcv_packets", "port_rcv_packets_64"},
    {PORT_TRANSMIT_PACKETS, "port_xmit_packets", "port_xmit_packets_64"},
    {PORT_UNICAST_RECEIVE_PACKETS, "unicast_rcv_packets", "port_unicast_rcv_packets"},
    {PORT_UNICAST_TRANSMIT_PACKETS, "unicast_xmit_packets", "port_unicast_xmit_packets"},
    {PORT_MULTICAST_RECEIVE_PACKETS, "multicast_rcv_packets", "port_multicast_rcv_packets"},
    {PORT_MULTICAST_TRANSMIT_PACKETS, "multicast_xmit_packets", "port_multicast_xmit_packets"},
    {PORT_SYMBOL_ERRORS, "symbol_error", NULL},
    {PORT_LINK_ERROR_RECOVERIES, "link_error_recovery", NULL},
    {PORT_LINK_DOWNED, "link_downed", NULL},
    {PORT_RECEIVE_ERRORS, "port_rcv_errors", NULL},
    {PORT_RECEIVE_REMOTE_PHYSICAL_ERRORS, "port_rcv_remote_physical_errors", NULL},
    {PORT_RECEIVE_SWITCH_RELAY_ERRORS, "port_rcv_switch_relay_errors", NULL},
    {PORT_TRANSMIT_DISCARDS, "port_xmit_discards", NULL},
    {PORT_TRANSMIT_CONSTRAINT_ERRORS, "port_xmit_constraint_errors", NULL},
    {PORT_RECEIVE_CONSTRAINT_ERRORS, "port_rcv_constraint_errors", NULL},
    {PORT_LOCAL_LINK_INTEGRITY_ERRORS, "local_link_integrity_errors", NULL},
    {PORT_EXCESSIVE_BUFFER_OVERRUN_ERRORS, "excessive_buffer_overrun_errors", NULL},
    {PORT_VL15_DROPPED, "VL15_dropped", NULL},
    {PORT_TRANSMIT_WAIT, "port_xmit_wait", NULL},
    {PORT_RECEIVE_DISCARDS, "port_rcv_discards", NULL},
};

/* EFA, and other drivers without a PMA, count traffic only here, and in bytes. */
static void read_driver_traffic(const struct device_port *port, struct row row)
{
    static const struct {
        enum port_column column;
        const char *name;
    } files[] = {
        {PORT_RECEIVE_BYTES, "rx_bytes"},
        {PORT_TRANSMIT_BYTES, "tx_bytes"},
        {PORT_RECEIVE_PACKETS, "rx_pkts"},
        {PORT_TRANSMIT_PACKETS, "tx_pkts"},
    };
    struct sysfs_folder *folder = sysfs_child(port->folder, "hw_counters");
    uint64_t count;

    for (size_t i = 0; i < COUNT_OF(files); i++) {
        /* A fault of the file is reported where all of the folder is read. */
        if (sysfs_number(folder, files[i].name, SYSFS_COUNTER | SYSFS_QUIET, &count)) {
            row_set(row, files[i].column, count);
            row_claim(row, files[i].column);
        }
    }
}

/* From the folders that are given. The higher value is the later one. */
static bool read_counter(const struct counter_file *file, struct sysfs_folder *extended,
                         struct sysfs_folder *counters, uint64_t *count)
{
    uint64_t wide = 0;
    uint64_t plain = 0;
    bool found = extended && sysfs_number(extended, file->extended_name, SYSFS_COUNTER, &wide);

    found |= counters && sysfs_number(counters, file->name, SYSFS_COUNTER, &plain);
    *count = MAX(wide, plain);
    return found;
}

/* mlx5 has the function's own traffic in sysfs, and the PMA may have the whole port's. The two can
 * be equal until another function starts, so the traffic columns stand and fall together, and this
 * one's file is always read. It is the first in counter_files. */
#define TRAFFIC_WITNESS PORT_RECEIVE_BYTES
#define RECHECK_ERRORS_MS (10 * MINUTE_MS)

static void distrust(struct counter_history *history, enum port_column column)
{
    history->agreed &= ~(BIT(column) & TRAFFIC_COLUMNS ? TRAFFIC_COLUMNS : BIT(column));
}

static bool take_from_pma(const struct pma_counters *pma, struct counter_history *history,
                          enum port_column column, uint64_t *count)
{
    if (!(pma->present & BIT(column)))
        return false;
    *count = pma->values[column];
    /* A clear need not reach the file. */
    if (*count < history->counts[column])
        distrust(history, column);

    /* Two zeros prove little, and nothing if the PMA has not even counted traffic. */
    bool is_proven =
        history->counts[column] > 0 || (*count == 0 && pma->values[PORT_RECEIVE_BYTES] > 0);
    return (history->agreed & BIT(column)) && is_proven && column != TRAFFIC_WITNESS;
}

static void compare_with_pma(const struct pma_counters *pma, struct counter_history *history,
                             enum port_column column, uint64_t count)
{
    bool has_pma = pma->present & BIT(column);
    /* The file is read after the PMA, so its traffic may be ahead, until the PMA is next read. */
    bool may_be_ahead =
        (BIT(column) & TRAFFIC_COLUMNS) && (!has_pma || count > pma->values[column]);

    if (has_pma && count == pma->values[column])
        history->agreed |= BIT(column);
    else if (!may_be_ahead)
        distrust(history, column);
}

/* Counts of packets can be equal by chance, but not those of bytes. */
static void require_equal_bytes(struct counter_history *history)
{
    for (enum port_column column = PORT_RECEIVE_BYTES; column <= PORT_TRANSMIT_BYTES; column++)
        if (!(history->agreed & BIT(column)) || history->counts[column] == 0)
            distrust(history, column);
}

bool counters_read(const struct device_port *port, const struct pma_counters *pma,
                   struct counter_history *history, uint64_t now_ms, struct row row)
{
    struct sysfs_folder *counters = sysfs_child(port->folder, "counters");
    struct sysfs_folder *extended = sysfs_child(port->folder, "counters_ext");
    /* The kernel offers unicast counts only where its traffic counters have 64 bits. */
    bool wide_traffic = names_contain(sysfs_list(counters), "unicast_rcv_packets");

    if (!sysfs_exists(counters) && !sysfs_exists(extended)) {
        read_driver_traffic(port, row);
        return false;
    }
    if (now_ms >= history->recheck_ms) {
        history->agreed &= TRAFFIC_COLUMNS;
        history->recheck_ms = now_ms + RECHECK_ERRORS_MS;
    }
    for (size_t i = 0; i < COUNT_OF(counter_files); i++) {
        const struct counter_file *file = &counter_files[i];
        bool has_extended =
            file->extended_name && names_contain(sysfs_list(extended), file->extended_name);
        bool wide = file->extended_name && (wide_traffic || has_extended);
        uint64_t count;
        bool found = take_from_pma(pma, history, file->column, &count);

        if (!found) {
            /* Where both folders show the 64-bit register, both are read. */
            found = read_counter(file, has_extended ? extended : NULL,
                                 !has_extended || wide_traffic ? counters : NULL, &count);
            if (found)
                compare_with_pma(pma, history, file->column, count);
        }

        if (found && (wide || count > UINT32_MAX))
            history->ever_wide |= BIT(file->column);
        if (found) {
            history->counts[file->column] = count;
            row_set_register(row, file->column, count, wide || count > UINT32_MAX);
        } else if (history->ever_wide & BIT(file->column)) {
            row_claim(row, file->column);
        }
    }
    require_equal_bytes(history);
    return true;
}

/* Twice a file's name, for an underscore before each letter, and a hash. */
struct metric_word {
    char text[2 * NAME_MAX + 16];
};

static bool is_upper(char character)
{
    return character >= 'A' && character <= 'Z';
}

/* "ip4InDiscards" becomes "ip4_in_discards", and "Rx Pkts, total" becomes "rx_pkts". */
static void make_word(const char *file, struct metric_word *word)
{
    static const char *const reserved_endings[] = {"_total", "_created"};
    size_t length = 0;
    bool gap = false;

    for (const char *at = file; *at; at++) {
        bool upper = is_upper(*at);

        if (!upper && !(*at >= 'a' && *at <= 'z') && !(*at >= '0' && *at <= '9')) {
            gap = true;
            continue;
        }
        if (length > 0 && (gap || (upper && !is_upper(at[-1]))))
            word->text[length++] = '_';
        word->text[length++] = (char)(upper ? *at - 'A' + 'a' : *at);
        gap = false;
    }
    word->text[length] = '\0';

    const char *ending = strrchr(word->text, '_');
    for (size_t i = 0; ending && i < COUNT_OF(reserved_endings); i++)
        if (strcmp(ending, reserved_endings[i]) == 0)
            word->text[ending - word->text] = '\0';
}

static bool word_is_taken(const struct names *files, size_t own, const char *word)
{
    struct metric_word other;

    for (size_t i = 0; i < files->count; i++) {
        make_word(files->items[i].text, &other);
        if (i != own && strcmp(other.text, word) == 0)
            return true;
    }
    return false;
}

/* A file whose name had to change gets a hash of it, if it would otherwise share a series. */
static void make_distinct_word(const struct names *files, size_t own, struct metric_word *word)
{
    const char *file = files->items[own].text;

    make_word(file, word);
    if (strcmp(word->text, file) == 0 || (*word->text && !word_is_taken(files, own, word->text)))
        return;

    size_t length = strlen(word->text);
    snprintf(word->text + length, sizeof(word->text) - length, "%sx%08x", length ? "_" : "",
             text_hash(file));
}

bool hw_counters_read(const struct reading *reading, const struct device_port *port)
{
    struct sysfs_folder *owner = port ? port->folder : device_folder(reading->sysfs, reading->name);
    struct sysfs_folder *folder = sysfs_child(owner, "hw_counters");
    const struct names *files = sysfs_list(folder);

    for (size_t i = 0; i < files->count; i++) {
        struct metric_word word;
        uint64_t count;

        /* lifespan is the driver's cache time. */
        if (strcmp(files->items[i].text, "lifespan") == 0 ||
            !sysfs_number(folder, files->items[i].text, SYSFS_COUNTER, &count))
            continue;
        make_distinct_word(files, i, &word);
        row_set(snapshot_add_row(reading->out, port ? &port_hw_schema : &device_hw_schema,
                                 KEY(word.text, reading->name, port ? port->label : "")),
                0, count);
    }
    return sysfs_exists(folder);
}
