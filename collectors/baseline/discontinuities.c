#include "collectors/baseline/discontinuities.h"

#include "collectors/base/mem.h"
#include "collectors/base/text.h"
#include "collectors/counters/reading.h"
#include "collectors/schema/port.h"

/* A port that has gone is kept, as it may come back; only past this many is it given up. */
enum { MOST_ABSENT_PORTS = 1024 };

struct watched_port {
    char device[256];
    char port[16];
    const struct counter_reading *reading;
    uint64_t seen_wall_ms;
    uint64_t fell_wall_ms;
};

static struct watched_port *find_or_add(struct discontinuities *watch, const char *device,
                                        const char *port, size_t limit)
{
    size_t oldest = 0;

    for (size_t i = 0; i < watch->count; i++) {
        if (strcmp(watch->ports[i].device, device) == 0 && strcmp(watch->ports[i].port, port) == 0)
            return &watch->ports[i];
        if (watch->ports[i].seen_wall_ms < watch->ports[oldest].seen_wall_ms)
            oldest = i;
    }
    watch->ports =
        mem_grow(watch->ports, &watch->capacity, watch->count + 1, sizeof(*watch->ports));

    if (watch->count >= limit)
        counter_reading_release(watch->ports[oldest].reading);

    struct watched_port *added = &watch->ports[watch->count < limit ? watch->count++ : oldest];
    *added = (struct watched_port){0};
    COPY_TEXT(added->device, device);
    COPY_TEXT(added->port, port);
    return added;
}

void discontinuities_publish(struct discontinuities *watch, const struct table *ports,
                             uint64_t wall_ms, struct snapshot *out)
{
    size_t rows = table_row_count(ports);

    for (size_t row = 0; row < rows; row++) {
        const char *const key[] = {table_label(ports, row, PORT_LABEL_DEVICE),
                                   table_label(ports, row, PORT_LABEL_PORT)};
        struct watched_port *port = find_or_add(watch, key[0], key[1], rows + MOST_ABSENT_PORTS);
        const struct counter_reading *last = port->reading;

        port->seen_wall_ms = wall_ms;
        port->reading = counter_reading_of_row(last, ports, row, 0);
        counter_reading_release(last);
        if (counter_masks(port->reading)->fallen & (BIT(PORT_PMA_COUNTERS) - 1))
            port->fell_wall_ms = wall_ms;
        if (port->fell_wall_ms && table_present(ports, row))
            row_set(snapshot_add_row(out, &port_schema, key), PORT_DISCONTINUITY,
                    port->fell_wall_ms);
    }
}

void discontinuities_fini(struct discontinuities *watch)
{
    for (size_t i = 0; i < watch->count; i++)
        counter_reading_release(watch->ports[i].reading);
    free(watch->ports);
}
