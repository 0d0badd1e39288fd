#include "collectors/fabric/origins.h"

#include "collectors/base/clock.h"
#include "collectors/base/mem.h"
#include "collectors/host/device.h"

static bool is_chosen(const struct fabric_plan *plan, const char *device, unsigned port)
{
    char *name = mem_format("%s:%u", device, port);
    bool chosen = plan->ports.count == 0 || names_match(&plan->ports, device) ||
                  names_match(&plan->ports, name);

    free(name);
    return chosen;
}

static void insert(struct origins *origins, struct origin origin)
{
    size_t at = origins->count++;

    origins->items = mem_grow(origins->items, &origins->capacity, origins->count, sizeof(origin));
    for (; at > 0 && origins->items[at - 1].self.port.state < origin.self.port.state; at--)
        origins->items[at] = origins->items[at - 1];
    origins->items[at] = origin;
}

static void try_port(struct origins *origins, struct mad_ports *pool, const struct mad_port_id *id)
{
    struct origin origin = {.port = id->number,
                            .engine = id->guid ? mad_ports_acquire(pool, id) : NULL};

    if (!origin.engine)
        return;

    struct mad_transport *transport = mad_engine_transport(origin.engine);
    if (!transport->can_send_smps || walk_look_at_origin(origin.engine, &origin.self)) {
        mad_ports_release(pool, origin.engine);
        return;
    }
    transport->local(transport); /* which looks up the P_Key for a new LID */
    origin.device = mem_strdup(id->device);
    insert(origins, origin);
}

void origins_update(struct origins *origins, const struct fabric_plan *plan, struct mad_ports *pool)
{
    struct sysfs *sysfs = sysfs_new(plan->host.sysfs);
    struct origins found = {0};
    struct names devices = {0};

    sysfs_begin_pass(sysfs, clock_now_ms());
    devices_list(&plan->host, &devices);
    for (size_t i = 0; i < devices.count; i++) {
        const char *device = devices.items[i].text;
        struct device_port port;

        for (size_t cursor = 0; device_next_port(device_folder(sysfs, device), &cursor, &port);)
            if (is_chosen(plan, device, port.number) && is_infiniband(port_link_layer(&port).text))
                try_port(&found, pool,
                         &(struct mad_port_id){device, port.number, port_guid(&port),
                                               &plan->host.exclude});
    }
    names_fini(&devices);
    sysfs_free(sysfs);
    origins_close(origins, pool);
    *origins = found;
}

void origins_close(struct origins *origins, struct mad_ports *pool)
{
    for (size_t i = 0; i < origins->count; i++) {
        mad_ports_release(pool, origins->items[i].engine);
        free(origins->items[i].device);
    }
    free(origins->items);
    *origins = (struct origins){0};
}
