#include "collectors/host/local_ports.h"

#include "collectors/base/clock.h"
#include "collectors/base/mem.h"

#define RETRY_MS (10 * MINUTE_MS)

static struct mad_engine *open_port(const struct reading *reading, const struct device_port *port,
                                    bool need_smps)
{
    struct collector_context *context = reading->context;
    struct mad_port_id id = {reading->name, port->number, port_guid(port),
                             &context->config.exclude};
    struct mad_engine *engine = id.guid ? mad_ports_acquire(context->mad_ports, &id) : NULL;

    if (engine && need_smps && !mad_engine_transport(engine)->can_send_smps) {
        mad_ports_release(context->mad_ports, engine);
        return NULL;
    }
    return engine;
}

struct local_ports *local_ports_open(const struct reading *reading, bool need_smps,
                                     size_t state_size)
{
    struct sysfs_folder *device = device_folder(reading->sysfs, reading->name);
    struct local_ports *ports = mem_alloc(1, sizeof(*ports));
    struct device_port port;

    ports->mad_ports = reading->context->mad_ports;
    ports->retry_at_ms = UINT64_MAX;
    for (size_t cursor = 0; device_next_port(device, &cursor, &port);) {
        if (!is_infiniband(port_link_layer(&port).text))
            continue;

        struct mad_engine *engine = open_port(reading, &port, need_smps);
        if (!engine) {
            ports->retry_at_ms = reading->now_ms + RETRY_MS;
            continue;
        }
        ports->items = mem_resize(ports->items, ports->count + 1, sizeof(struct local_port));
        ports->items[ports->count++] = (struct local_port){port.number, text_of_number(port.number),
                                                           engine, mem_alloc(1, state_size)};
    }
    if (ports->count > 0)
        return ports;
    free(ports);
    return NULL;
}

void local_ports_close(void *state)
{
    struct local_ports *ports = state;

    for (size_t i = 0; i < ports->count; i++) {
        mad_ports_release(ports->mad_ports, ports->items[i].engine);
        free(ports->items[i].state);
    }
    free(ports->items);
    free(ports);
}

bool local_ports_are_stale(const struct local_ports *ports, uint64_t now_ms)
{
    for (size_t i = 0; i < ports->count; i++)
        if (mad_engine_is_broken(ports->items[i].engine))
            return true;
    return now_ms >= ports->retry_at_ms;
}
