#include "collectors/fabric/sweep/origins.h"

#include "collectors/base/clock.h"
#include "collectors/base/log.h"
#include "collectors/base/mem.h"
#include "collectors/host/role.h"
#include "collectors/targets/target.h"

/* A wildcard may also stand for the colon, so that "*1" is each first port. */
static bool is_chosen(const struct fabric_plan *plan, const char *device, const char *port)
{
    char *whole = mem_format("%s:%s", device, port);
    bool chosen = plan->ports.count == 0 || targets_match(&plan->ports, whole);

    for (size_t i = 0; !chosen && i < plan->ports.count; i++) {
        struct target target = target_parse(plan->ports.items[i].text, SIZE_MAX);

        chosen = target_matches(&target, device, port);
        target_fini(&target);
    }
    free(whole);
    return chosen;
}

/* An Active port can read counters, and a full member can read everybody's. */
static unsigned merit_of(const struct origin *origin)
{
    return 2U * origin->self.port.state + !origin->self.is_limited_member;
}

static void insert(struct origins *origins, struct origin origin)
{
    size_t at = origins->count++;

    origins->items = mem_grow(origins->items, &origins->capacity, origins->count, sizeof(origin));
    for (; at > 0 && merit_of(&origins->items[at - 1]) < merit_of(&origin); at--)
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
    struct mad_transport *transport = mad_engine_transport(origin->self.engine);
    struct trial *trial = carry_trial(found, before, guid);
    bool can_wait =
        !trial->has_answered && before->count > 0 && before->items[0].self.port.state > LINK_DOWN;
    uint64_t now_ms = transport->now_ms(transport);

    if (can_wait && !backoff_allows(&trial->backoff, now_ms))
        return false;

    bool answered = walk_look_at_origin(&origin->self) == 0;
    trial->has_answered |= answered;
    backoff_note(&trial->backoff, can_wait && !answered, now_ms);
    if (!answered)
        return false;
    /* This also looks up the P_Key for a new LID. */
    origin->self.is_limited_member = transport->local(transport).is_limited_member;
    origin->self.tries_all_pmas = now_ms >= trial->try_all_pmas_at_ms;
    if (origin->self.tries_all_pmas)
        trial->try_all_pmas_at_ms = now_ms + HOUR_MS;
    return true;
}

static void try_port(struct origins *found, const struct origins *before,
                     struct mad_ports *mad_ports, const struct mad_port_id *id)
{
    struct mad_engine *engine = id->guid ? mad_ports_acquire(mad_ports, id) : NULL;
    struct origin origin = {.port = id->number, .port_guid = id->guid, .self.engine = engine};

    names_add(&found->devices, id->device, 0);
    if (!engine)
        return;

    const struct mad_transport *transport = mad_engine_transport(engine);
    if (!transport->can_send_smps || !answers(found, before, id->guid, &origin)) {
        mad_ports_release(mad_ports, engine);
        return;
    }
    if (transport->has_planes && !found->has_explained_planes)
        log_warning("collector fabric: %s has several planes, and only the first is swept",
                    id->device);
    found->has_explained_planes |= transport->has_planes;
    origin.device = mem_strdup(id->device);
    insert(found, origin);
}

/* Tries each chosen InfiniBand port that has one of the roles. */
static void try_ports(struct origins *found, const struct origins *before,
                      const struct fabric_plan *plan, struct mad_ports *mad_ports, uint64_t roles)
{
    struct sysfs *sysfs = sysfs_new(plan->host.sysfs);
    struct names devices = {0};

    sysfs_begin_pass(sysfs, clock_now_ms());
    devices_list(&plan->host, &devices);
    for (size_t i = 0; i < devices.count; i++) {
        const char *device = devices.items[i].text;
        struct device_traits traits = {0};
        struct device_port port;

        for (size_t cursor = 0; device_next_port(device_folder(sysfs, device), &cursor, &port);) {
            if (!is_chosen(plan, device, port.label) || !is_infiniband(port_link_layer(&port).text))
                continue;
            device_traits_update(&traits, &plan->host, device, 0);
            if (roles & BIT(port_role_find(&plan->host, device,
                                           &(struct port_evidence){&traits, &port, true, NULL})))
                try_port(found, before, mad_ports,
                         &(struct mad_port_id){device, port.number, port_guid(&port),
                                               &plan->host.exclude});
        }
    }
    names_fini(&devices);
    sysfs_free(sysfs);
}

void origins_update(struct origins *origins, const struct fabric_plan *plan,
                    struct mad_ports *mad_ports)
{
    struct origins found = {.has_explained_planes = origins->has_explained_planes};

    try_ports(&found, origins, plan, mad_ports, BIT(ROLE_CABLE));
    /* Without a cable, take what fabric.ports names, or else a virtual function, as in a pod. */
    if (found.devices.count == 0)
        try_ports(&found, origins, plan, mad_ports,
                  plan->ports.count ? UINT64_MAX : BIT(ROLE_VIRTUAL_FUNCTION));
    origins_close(origins, mad_ports);
    *origins = found;
}

void origins_try_all_again(struct origins *origins)
{
    for (size_t i = 0; i < origins->trial_count; i++) {
        origins->trials[i].backoff = (struct backoff){0};
        origins->trials[i].try_all_pmas_at_ms = 0;
    }
}

void origins_close(struct origins *origins, struct mad_ports *mad_ports)
{
    for (size_t i = 0; i < origins->count; i++) {
        mad_ports_release(mad_ports, origins->items[i].self.engine);
        free(origins->items[i].device);
    }
    free(origins->items);
    free(origins->trials);
    names_fini(&origins->devices);
    *origins = (struct origins){0};
}
