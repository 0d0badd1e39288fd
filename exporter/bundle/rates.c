/* How fast each port's counters rose between its last two readings. */
#include "collectors/base/clock.h"
#include "collectors/schema/port.h"
#include "exporter/bundle/records.h"

#include <math.h>

/* Rates come back as two readings this far apart, which keeps six decimals. */
#define SPAN_SECONDS 1000000

/* NULL if no rate is known. */
json_t *json_of_rates(const struct counter_reading *reading)
{
    json_t *rates = NULL;
    double rate;

    for (unsigned i = 0; i < port_schema.column_count; i++) {
        if (!counter_rate(reading, BIT(i), &rate))
            continue;
        rates = rates ? rates : json_object();
        json_object_set_new(rates, port_schema.columns[i].name,
                            json_real(rate * MAX(port_schema.columns[i].scale, 1)));
    }
    return rates;
}

const struct counter_reading *member_rates(struct loading *loading, json_t *object)
{
    static const uint64_t zeros[MAX_COLUMNS];
    json_t *rates = member_of_type(loading, object, "per_second", JSON_OBJECT);
    uint64_t rises[MAX_COLUMNS];
    uint64_t present = 0;

    for (unsigned i = 0; i < port_schema.column_count; i++) {
        const struct column *column = &port_schema.columns[i];
        json_t *rate = json_object_get(rates, column->name);
        double rise = json_number_value(rate) / MAX(column->scale, 1) * SPAN_SECONDS;

        require_member(loading, "per_second", !rate || (json_is_number(rate) && rise >= 0));
        rises[i] = (uint64_t)llround(fmin(fabs(rise), 0x1p62));
        present |= rate ? BIT(i) : 0;
    }
    if (!present)
        return NULL;

    struct counter_sample sample = {.present = present, .wide = present, .values = zeros};
    const struct counter_reading *first = counter_reading_next(NULL, &sample);
    sample.at_ms = SPAN_SECONDS * SECOND_MS;
    sample.values = rises;

    const struct counter_reading *second = counter_reading_next(first, &sample);
    counter_reading_release(first);
    return second;
}

void put_host_rates(const struct counter_table *ports, struct buf *out)
{
    for (size_t row = 0; row < table_row_count(ports->table); row++)
        put_record("host_rates",
                   json_pack("{so ss so*}", "device",
                             json_of_printable(table_label(ports->table, row, PORT_LABEL_DEVICE)),
                             "port", table_label(ports->table, row, PORT_LABEL_PORT), "per_second",
                             json_of_rates(ports->readings[row])),
                   out);
}

void take_host_rates(struct loading *loading, json_t *body)
{
    json_array_append(loading->host_rates, body);
}

void finish_host_rates(struct loading *loading)
{
    struct counter_table *ports = &loading->bundle->host_ports;
    json_t *body;
    size_t row;
    size_t i;

    *ports = counter_table_new(snapshot_table(loading->tables, &port_schema));
    json_array_foreach(loading->host_rates, i, body) {
        const char *const *key =
            KEY(member_text(loading, body, "device"), member_text(loading, body, "port"));

        if (table_find(ports->table, key, 2, &row) && !ports->readings[row])
            ports->readings[row] = member_rates(loading, body);
    }
}
