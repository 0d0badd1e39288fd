#include "collectors/fabric/sweep/origins.h"

#include "collectors/base/clock.h"
#include "collectors/base/log.h"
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

static struct trial *carry_trial(struct origins *found, const struct origins *before, uint64_t guid)
{
    found->trials = mem_resize(found->trials, found->trial_count + 1, sizeof(struct trial));

    struct trial *trial = &found->trials[found->trial_count++];
    *trial = (struct trial){.guid = guid};
    for (size_t i = 0; i < before->trial_count; i++)
        if (before->trials[i].guid == guid)
            *trial = before->trials[i];
    return trial;
}

/* Under M_Key protection each query counts as a violation. So a port that has never answered is
 * left alone for a while, unless no other has a link. */
static bool answers(struct origins *found, const struct origins *before, uint64_t guid,
                    struct origin *origin)
{
    struct mad_transport *transport = mad_engine_transport(origin->engine);
    struct trial *trial = carry_trial(found, before, guid);
    bool can_wait =
        !trial->has_answered && before->count > 0 && before->items[0].self.port.state > LINK_DOWN;
    uint64_t now_ms = transport->now_ms(transport);

    if (can_wait && !backoff_allows(&trial->backoff, now_ms))
        return false;

    bool answered = walk_look_at_origin(origin->engine, &origin->self) == 0;
    trial->has_answered |= answered;
    backoff_note(&trial->backoff, can_wait && !answered, now_ms);
    return answered;
}

static void explain_blind_spots(struct origins *origins, struct mad_transport *transport,
                                const char *device)
{
    /* This also looks up the P_Key for a new LID. */
    bool is_limited = transport->local(transport).is_limited_member;

    if (is_limited && !origins->has_explained_membership)
        log_warning("collector fabric: %s is a limited member of the default partition. Adapters "
                    "that are too will not give their counters, and look unresponsive: make this "
                    "host a full member",
                    device);
    if (transport->has_planes && !origins->has_explained_planes)
        log_warning("collector fabric: %s has several planes, and only the first is swept", device);
    origins->has_explained_membership |= is_limited;
    origins->has_explained_planes |= transport->has_planes;
}

static void try_port(struct origins *found, const struct origins *before,
                     struct mad_ports *mad_ports, const struct mad_port_id *id)
{
    struct origin origin = {.port = id->number,
                            .engine = id->guid ? mad_ports_acquire(mad_ports, id) : NULL};

    if (!origin.engine)
        return;

    struct mad_transport *transport = mad_engine_transport(origin.engine);
    if (!transport->can_send_smps || !answers(found, before, id->guid, &origin)) {
        mad_ports_release(mad_ports, origin.engine);
        return;
    }
    explain_blind_spots(found, transport, id->device);
    origin.device = mem_strdup(id->device);
    insert(found, origin);
}

void origins_update(struct origins *origins, const struct fabric_plan *plan,
                    struct mad_ports *mad_ports)
{
    struct sysfs *sysfs = sysfs_new(plan->host.sysfs);
    struct origins found = {.has_explained_planes = origins->has_explained_planes,
                            .has_explained_membership = origins->has_explained_membership};
    struct names devices = {0};

    sysfs_begin_pass(sysfs, clock_now_ms());
    devices_list(&plan->host, &devices);
    for (size_t i = 0; i < devices.count; i++) {
        const char *device = devices.items[i].text;
        struct device_port port;

        for (size_t cursor = 0; device_next_port(device_folder(sysfs, device), &cursor, &port);)
            if (is_chosen(plan, device, port.number) && is_infiniband(port_link_layer(&port).text))
                try_port(&found, origins, mad_ports,
                         &(struct mad_port_id){device, port.number, port_guid(&port),
                                               &plan->host.exclude});
    }
    names_fini(&devices);
    sysfs_free(sysfs);
    origins_close(origins, mad_ports);
    *origins = found;
}

void origins_try_all_again(struct origins *origins)
{
    for (size_t i = 0; i < origins->trial_count; i++)
        origins->trials[i].backoff = (struct backoff){0};
}

void origins_close(struct origins *origins, struct mad_ports *mad_ports)
{
    for (size_t i = 0; i < origins->count; i++) {
        mad_ports_release(mad_ports, origins->items[i].engine);
        free(origins->items[i].device);
    }
    free(origins->items);
    free(origins->trials);
    *origins = (struct origins){0};
}
