#include "collectors/runner/part.h"

#include "collectors/base/clock.h"
#include "collectors/base/mem.h"
#include "collectors/host/shared_ports.h"

#include <errno.h>

#define LONGEST_DORMANCY_MS MINUTE_MS

struct shared_context {
    struct collector_context context;
    atomic_uint references;
};

struct part {
    const struct collector *collector;
    char *name;
    struct collector_context *context;
    struct sysfs *sysfs;
    void *state;
    bool is_open;
    uint64_t declined_since_ms;
};

struct collector_context *context_new(const struct collector_config *config,
                                      struct mad_ports *mad_ports)
{
    struct shared_context *shared = mem_alloc(1, sizeof(*shared));

    collector_config_copy(&shared->context.config, config);
    shared->context.mad_ports = mad_ports;
    shared->context.shared_ports = shared_ports_new();
    shared->references = 1;
    return &shared->context;
}

static struct collector_context *context_acquire(struct collector_context *context)
{
    ((struct shared_context *)context)->references++;
    return context;
}

void context_release(struct collector_context *context)
{
    struct shared_context *shared = (struct shared_context *)context;

    if (!shared || --shared->references > 0)
        return;
    collector_config_fini(&context->config);
    shared_ports_free(context->shared_ports);
    free(shared);
}

struct part *part_new(const struct collector *collector, const char *name,
                      struct collector_context *context)
{
    struct part *part = mem_alloc(1, sizeof(*part));

    part->collector = collector;
    part->name = mem_strdup(name);
    part->context = context_acquire(context);
    part->sysfs = sysfs_new(context->config.sysfs);
    return part;
}

static void close_state(struct part *part)
{
    if (part->is_open && part->collector->close)
        part->collector->close(part->state);
    part->is_open = false;
    part->state = NULL;
}

void part_free(struct part *part)
{
    if (!part)
        return;
    close_state(part);
    sysfs_free(part->sysfs);
    context_release(part->context);
    free(part->name);
    free(part);
}

static int open_and_read(struct part *part, const struct reading *reading)
{
    if (!part->is_open)
        part->is_open = !part->collector->open || part->collector->open(reading, &part->state);

    int err = part->is_open ? part->collector->read(reading, part->state) : 0;
    if (err == -ESTALE)
        close_state(part);
    return err;
}

/* A new device's files and permissions arrive over a moment, so the wait starts short. */
static uint64_t go_dormant(struct part *part, uint64_t now_ms)
{
    if (!part->declined_since_ms)
        part->declined_since_ms = now_ms;

    /* An empty pass closes the files that open() looked at. */
    sysfs_begin_pass(part->sysfs, now_ms);
    sysfs_end_pass(part->sysfs);
    return now_ms + MIN(now_ms - part->declined_since_ms, LONGEST_DORMANCY_MS);
}

static uint64_t run_time_ns(const struct part *part)
{
    for (unsigned id = 0; id < COLLECTOR_COUNT; id++)
        if (all_collectors[id] == part->collector)
            return part->context->run_ns[id];
    return 0;
}

struct part_result part_read(struct part *part, uint64_t now_ms)
{
    struct reading reading = {part->context, part->name,     now_ms,
                              part->sysfs,   snapshot_new(), run_time_ns(part)};
    struct part_result result = {0};

    sysfs_begin_pass(part->sysfs, now_ms);
    int err = open_and_read(part, &reading);
    if (err == -ESTALE)
        err = open_and_read(part, &reading);
    result.read_errors = sysfs_end_pass(part->sysfs);
    result.failed = err != 0;

    if (part->is_open)
        part->declined_since_ms = 0;
    else
        result.dormant_until_ms = go_dormant(part, now_ms);

    snapshot_seal(reading.out);
    if (snapshot_is_empty(reading.out))
        snapshot_release(reading.out);
    else
        result.snapshot = reading.out;
    return result;
}
