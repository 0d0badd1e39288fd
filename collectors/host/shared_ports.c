#include "collectors/host/shared_ports.h"

#include "collectors/base/backoff.h"
#include "collectors/base/mem.h"
#include "collectors/base/thread.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/queue.h>
#include <sys/vfs.h>
#include <unistd.h>

struct shared_port {
    SLIST_ENTRY(shared_port) link;
    char *device;
    unsigned number;

    pthread_mutex_t lock; /* of this port alone, as it is held in the driver */
    bool has_status;
    struct port_status status;
    uint64_t asked_ns;
    uint32_t device_index; /* while it has a status */
    struct backoff search;

    pthread_cond_t posted;
    struct pma_counters counters;
    uint64_t counted_ns; /* the run that they are from */
};

struct shared_ports {
    pthread_mutex_t lock;
    SLIST_HEAD(, shared_port) all;
};

struct shared_ports *shared_ports_new(void)
{
    struct shared_ports *ports = mem_alloc(1, sizeof(*ports));

    pthread_mutex_init(&ports->lock, NULL);
    return ports;
}

void shared_ports_free(struct shared_ports *ports)
{
    for (struct shared_port *port; (port = SLIST_FIRST(&ports->all));) {
        SLIST_REMOVE_HEAD(&ports->all, link);
        pthread_cond_destroy(&port->posted);
        pthread_mutex_destroy(&port->lock);
        free(port->device);
        free(port);
    }
    pthread_mutex_destroy(&ports->lock);
    free(ports);
}

static struct shared_port *lock_port(const struct reading *reading, unsigned number)
{
    struct shared_ports *ports = reading->context->shared_ports;
    struct shared_port *port;

    pthread_mutex_lock(&ports->lock);
    SLIST_FOREACH(port, &ports->all, link)
    if (port->number == number && strcmp(port->device, reading->name) == 0)
        break;
    if (!port) {
        port = mem_alloc(1, sizeof(*port));
        port->device = mem_strdup(reading->name);
        port->number = number;
        pthread_mutex_init(&port->lock, NULL);
        thread_cond_init(&port->posted);
        SLIST_INSERT_HEAD(&ports->all, port, link);
    }
    pthread_mutex_unlock(&ports->lock);
    pthread_mutex_lock(&port->lock);
    return port;
}

/* Through open(), as ibsim redirects no other call. */
static bool is_kernels_own(const struct reading *reading)
{
    char *path =
        mem_format("%s/class/infiniband/%s", reading->context->config.sysfs, reading->name);
    int fd = open(path, O_PATH | O_CLOEXEC);
    struct statfs system;
    bool is_sysfs = fd >= 0 && fstatfs(fd, &system) == 0 && system.f_type == SYSFS_MAGIC;

    if (fd >= 0)
        close(fd);
    free(path);
    return is_sysfs;
}

static bool ask_kernel(const struct reading *reading, struct shared_port *port)
{
    if (!port->has_status) {
        if (!backoff_allows(&port->search, reading->now_ms))
            return false;

        bool found =
            is_kernels_own(reading) && netlink_find_device(port->device, &port->device_index);
        backoff_note(&port->search, !found, reading->now_ms);
        if (!found)
            return false;
    }
    return netlink_port_status(port->device, port->device_index, port->number, &port->status);
}

bool shared_port_status(const struct reading *reading, unsigned number, struct port_status *status)
{
    struct shared_port *port = lock_port(reading, number);

    if (port->asked_ns <= reading->run_ns) {
        port->asked_ns = clock_now_ns();
        port->has_status = ask_kernel(reading, port);
    }

    bool has_status = port->has_status;
    *status = port->status;
    pthread_mutex_unlock(&port->lock);
    return has_status;
}

void shared_port_post_counters(const struct reading *reading, unsigned number,
                               const struct pma_counters *counters)
{
    struct shared_port *port = lock_port(reading, number);

    port->counters = *counters;
    port->counted_ns = reading->run_ns;
    pthread_cond_broadcast(&port->posted);
    pthread_mutex_unlock(&port->lock);
}

struct pma_counters shared_port_counters(const struct reading *reading, unsigned number)
{
    const struct collector_context *context = reading->context;
    struct shared_port *port = lock_port(reading, number);
    struct pma_counters counters = {0};

    if (port->has_status && context->run_ns[COLLECTOR_PMA] >= reading->run_ns) {
        uint64_t deadline_ns = reading->run_ns + context->patience_ns;

        while (port->counters.present && port->counted_ns < reading->run_ns &&
               clock_now_ns() < deadline_ns)
            thread_cond_wait_until(&port->posted, &port->lock, deadline_ns);
        if (port->counted_ns < reading->run_ns)
            port->counters.present = 0;
        counters = port->counters;
    }
    pthread_mutex_unlock(&port->lock);
    return counters;
}
