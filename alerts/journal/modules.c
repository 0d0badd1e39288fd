/* What the phy collector's modules add to the journal: new cables, and each cable's days. */
#include "alerts/journal/look.h"
#include "alerts/phy_rows.h"
#include "collectors/base/json.h"
#include "collectors/schema/port.h"

#include <math.h>

static bool is_of_host(const struct place *module)
{
    return table_schema(module->table) == module_tables.of_host;
}

/* The row with the same key in another table. */
static bool find_beside(const struct place *module, const struct table_schema *schema,
                        struct place *found)
{
    return view_find(module->view, schema,
                     KEY(label_at(module, 0), label_at(module, 1), label_at(module, 2)),
                     schema->key_count, found);
}

/* These are never merged, as each has its own serial numbers. */
static void tell_of_module(struct look *look, const struct place *module, struct place port,
                           const char *before, bool was_stopped)
{
    const char *serial = detail_at(module, MODULE_LABEL_SERIAL);
    char *link = words_for(&port, "${link}");
    port = place_leading(&port);
    look_tell(look,
              (struct tale){EVENT_REPLACED, place_of_row(&port), NULL,
                            .details = json_pack("{so so}", "from", json_of_printable(before), "to",
                                                 json_of_printable(serial)),
                            was_stopped},
              "%s has a new cable or module: %s, serial %s, has replaced serial %s", link,
              detail_at(module, MODULE_LABEL_PART), serial, before);
    free(link);
}

/* The errors of the old cable say nothing about the new one. */
static void start_afresh(const struct place *port)
{
    struct place ends[] = {*port, *port};

    if (is_of_fabric(port->table))
        place_partner(port, &ends[1]);
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        if (history_follows(&ends[i]))
            history_repair(&ends[i], port->view->wall_ms);
}

void look_at_modules(struct look *look, const struct table *modules)
{
    for (struct place at = {look->view, modules, 0, 0}; at.row < table_row_count(modules);
         at.row++) {
        const struct event_end end = place_of_row(&at).ends[0];
        const char *serial = detail_at(&at, MODULE_LABEL_SERIAL);
        struct known *known = known_find(look->knowns, is_of_host(&at) ? KNOWN_PORT : KNOWN_END,
                                         id_of_end(&end), end.port);
        struct place port;

        if (!known || !*serial)
            continue;

        bool was_stopped = known->has_old_text;
        known->has_old_text = false;
        if (known_has_text(known, serial) ||
            !find_beside(&at, is_of_host(&at) ? &port_schema : &end_schema, &port))
            continue;

        /* The far end may have told of the same cable. */
        const struct known *far =
            known_find(look->knowns, KNOWN_END, known->other, known->other_port);
        char *before = known_swap_text(known, serial);
        if (before && !(far && known_has_text(far, serial))) {
            tell_of_module(look, &at, port, before, was_stopped);
            start_afresh(&port);
        }
        look_save_link(look, &port, known);
        free(before);
    }
}

static double figure_at(const struct place *at, unsigned column)
{
    return has_value(at, column) ? (double)(int64_t)value_at(at, column) /
                                       pow(10, table_schema(at->table)->columns[column].decimals)
                                 : NAN;
}

void look_at_cable_day(struct look *look, const struct table *modules)
{
    for (struct place at = {look->view, modules, 0, 0}; at.row < table_row_count(modules);
         at.row++) {
        struct cable_day day = {look->wall_ms / DAY_MS, "", figure_at(&at, MODULE_RECEIVE), NAN};
        struct place errors;

        /* A link that is down is dark for many reasons, and has no bit errors. */
        if (find_beside(&at,
                        is_of_host(&at) ? bit_error_tables.of_host : bit_error_tables.of_fabric,
                        &errors))
            day.raw_ratio = figure_at(&errors, PHY_RAW_RATIO);
        else if (!find_beside(&at, is_of_host(&at) ? &port_schema : &end_schema, &errors) ||
                 value_at(&errors, PORT_STATE) <= LINK_DOWN)
            continue;

        char *serial = printable_copy(detail_at(&at, MODULE_LABEL_SERIAL));
        COPY_TEXT(day.serial, serial);
        free(serial);
        if (*day.serial && !(isnan(day.receive_watts) && isnan(day.raw_ratio)))
            buf_put(&look->batch->cable_days, &day, sizeof(day));
    }
}
