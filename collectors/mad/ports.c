#include "collectors/mad/ports.h"

#include "collectors/base/log.h"
#include "collectors/base/mem.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

struct entry {
    LIST_ENTRY(entry) link;
    char *device;
    uint64_t guid;
    unsigned references;
    pthread_mutex_t opening; /* so that an adapter that hangs holds up only its own users */
    _Atomic(struct mad_engine *) engine;
};

struct mad_ports {
    const struct mad_backend *backend;
    struct mad_shared shared;
    pthread_mutex_t lock;
    LIST_HEAD(, entry) entries;
    atomic_bool explained;
};

struct mad_ports *mad_ports_new(const struct mad_backend *backend)
{
    struct mad_ports *ports = mem_alloc(1, sizeof(*ports));

    ports->backend = backend;
    ports->shared.timeout_ms = MAD_USUAL_TIMEOUT_MS;
    pthread_mutex_init(&ports->lock, NULL);
    LIST_INIT(&ports->entries);
    return ports;
}

void mad_ports_free(struct mad_ports *ports)
{
    if (!ports)
        return;
    pthread_mutex_destroy(&ports->lock);
    free(ports);
}

void mad_ports_set_m_key(struct mad_ports *ports, uint64_t m_key)
{
    ports->shared.m_key = m_key;
}

void mad_ports_set_timeout(struct mad_ports *ports, uint64_t timeout_ms)
{
    ports->shared.timeout_ms = (unsigned)timeout_ms;
}

static bool entry_serves(const struct entry *entry, const struct mad_port_id *id)
{
    const struct mad_engine *engine = entry->engine;

    return entry->guid == id->guid && strcmp(entry->device, id->device) == 0 &&
           !(engine && mad_engine_is_broken(engine));
}

static struct entry *acquire_entry(struct mad_ports *ports, const struct mad_port_id *id)
{
    struct entry *entry;

    pthread_mutex_lock(&ports->lock);
    LIST_FOREACH(entry, &ports->entries, link)
        if (entry_serves(entry, id))
            break;
    if (!entry) {
        entry = mem_alloc(1, sizeof(*entry));
        entry->device = mem_strdup(id->device);
        entry->guid = id->guid;
        pthread_mutex_init(&entry->opening, NULL);
        LIST_INSERT_HEAD(&ports->entries, entry, link);
    }
    entry->references++;
    pthread_mutex_unlock(&ports->lock);
    return entry;
}

static void release_entry(struct mad_ports *ports, struct entry *entry)
{
    pthread_mutex_lock(&ports->lock);
    bool last = --entry->references == 0;
    if (last)
        LIST_REMOVE(entry, link);
    pthread_mutex_unlock(&ports->lock);
    if (!last)
        return;
    mad_engine_free(entry->engine);
    pthread_mutex_destroy(&entry->opening);
    free(entry->device);
    free(entry);
}

static void explain(struct mad_ports *ports, const struct mad_port_id *id, int err)
{
    if (err == -ENODEV || atomic_exchange(&ports->explained, true))
        return;
    if (err == -EOPNOTSUPP)
        log_warning(
            "the pma, sm and fabric collectors need a kernel module: run \"modprobe ib_umad\"");
    else if (err == -EACCES || err == -EPERM)
        log_warning(
            "the pma, sm and fabric collectors have no access to /dev/infiniband/umad*. To grant "
            "it, put this user in a group and add the udev rule SUBSYSTEM==\"infiniband_mad\", "
            "KERNEL==\"umad*\", GROUP=\"<group>\", MODE=\"0660\"; in a container, also pass "
            "the devices in. Whoever has that access can reconfigure the fabric");
    else if (err == -ERANGE)
        log_warning("the pma, sm and fabric collectors leave out %s and perhaps more: this "
                    "libibumad finds only the first 64 ports",
                    id->device);
    else
        log_warning("cannot open %s port %u for management datagrams: %s", id->device, id->number,
                    strerror(-err));
}

struct mad_engine *mad_ports_acquire(struct mad_ports *ports, const struct mad_port_id *id)
{
    struct entry *entry = acquire_entry(ports, id);
    struct mad_transport *transport;
    int err = 0;

    pthread_mutex_lock(&entry->opening);
    if (!entry->engine) {
        err = ports->backend->open(ports->backend, id, &transport);
        if (!err)
            entry->engine = mad_engine_new(transport, MAD_MAX_PER_SECOND, &ports->shared);
    }
    pthread_mutex_unlock(&entry->opening);
    if (!err)
        return entry->engine;
    explain(ports, id, err);
    release_entry(ports, entry);
    return NULL;
}

void mad_ports_release(struct mad_ports *ports, struct mad_engine *engine)
{
    struct entry *entry;

    if (!engine)
        return;
    pthread_mutex_lock(&ports->lock);
    LIST_FOREACH(entry, &ports->entries, link)
        if (entry->engine == engine)
            break;
    pthread_mutex_unlock(&ports->lock);
    if (entry)
        release_entry(ports, entry);
}

void mad_ports_describe(struct mad_ports *ports, struct snapshot *out)
{
    struct row row = snapshot_add_row(out, &mad_schema, NULL);

    for (unsigned column = 0; column < MAD_COLUMNS; column++)
        row_set(row, column, ports->shared.counts[column]);
}
