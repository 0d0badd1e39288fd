#include "collectors/registry/registry.h"

#include "collectors/base/mem.h"

#include <assert.h>
#include <pthread.h>
#include <sys/queue.h>

struct registry_slot {
    TAILQ_ENTRY(registry_slot) link;
    struct registry *registry;
    unsigned source;
    const struct snapshot *snapshot;
};

enum { MAX_SOURCES = 64 };

#define FOR_EACH_SLOT(slot, registry)                                                              \
    for (unsigned source_ = 0; source_ < MAX_SOURCES; source_++)                                   \
        TAILQ_FOREACH(slot, &(registry)->slots[source_], link)

struct registry {
    pthread_mutex_t lock;
    TAILQ_HEAD(, registry_slot) slots[MAX_SOURCES];
    size_t slot_count;
    const struct snapshot *view; /* the last one handed out, while it is current */
    uint64_t view_sources;
};

struct registry *registry_new(void)
{
    struct registry *registry = mem_alloc(1, sizeof(*registry));

    pthread_mutex_init(&registry->lock, NULL);
    for (unsigned source = 0; source < MAX_SOURCES; source++)
        TAILQ_INIT(&registry->slots[source]);
    return registry;
}

void registry_free(struct registry *registry)
{
    if (!registry)
        return;
    assert(registry->slot_count == 0);
    snapshot_release(registry->view);
    pthread_mutex_destroy(&registry->lock);
    free(registry);
}

struct registry_slot *registry_slot_new(struct registry *registry, unsigned source)
{
    struct registry_slot *slot = mem_alloc(1, sizeof(*slot));

    assert(source < MAX_SOURCES);
    slot->registry = registry;
    slot->source = source;
    pthread_mutex_lock(&registry->lock);
    TAILQ_INSERT_TAIL(&registry->slots[source], slot, link);
    registry->slot_count++;
    pthread_mutex_unlock(&registry->lock);
    return slot;
}

void registry_slot_free(struct registry_slot *slot)
{
    if (!slot)
        return;

    struct registry *registry = slot->registry;
    registry_publish(slot, NULL);
    pthread_mutex_lock(&registry->lock);
    TAILQ_REMOVE(&registry->slots[slot->source], slot, link);
    registry->slot_count--;
    pthread_mutex_unlock(&registry->lock);
    free(slot);
}

void registry_publish(struct registry_slot *slot, const struct snapshot *snapshot)
{
    struct registry *registry = slot->registry;

    pthread_mutex_lock(&registry->lock);
    const struct snapshot *replaced = slot->snapshot;
    const struct snapshot *outdated_view = registry->view;
    slot->snapshot = snapshot;
    registry->view = NULL;
    pthread_mutex_unlock(&registry->lock);

    snapshot_release(replaced);
    snapshot_release(outdated_view);
}

void registry_withdraw(struct registry_slot *slot)
{
    pthread_mutex_lock(&slot->registry->lock);
    const struct snapshot *claims = slot->snapshot ? snapshot_claims(slot->snapshot) : NULL;
    pthread_mutex_unlock(&slot->registry->lock);
    registry_publish(slot, claims);
}

static const struct snapshot *merge_slots(const struct registry *registry, uint64_t sources)
{
    const struct snapshot **parts = mem_alloc(registry->slot_count, sizeof(void *));
    const struct registry_slot *slot;
    size_t count = 0;

    FOR_EACH_SLOT(slot, registry)
        if (slot->snapshot && (sources & BIT(slot->source)))
            parts[count++] = slot->snapshot;

    const struct snapshot *view = snapshot_merge(parts, count);
    free(parts);
    return view;
}

const struct snapshot *registry_acquire(struct registry *registry, uint64_t sources)
{
    pthread_mutex_lock(&registry->lock);
    if (!registry->view || registry->view_sources != sources) {
        snapshot_release(registry->view);
        registry->view = merge_slots(registry, sources);
        registry->view_sources = sources;
    }
    const struct snapshot *view = snapshot_acquire(registry->view);
    pthread_mutex_unlock(&registry->lock);
    return view;
}

const struct table *registry_acquire_table(struct registry *registry,
                                           const struct table_schema *schema,
                                           const struct registry_slot *except)
{
    struct table *merged = table_new(schema);
    const struct registry_slot *slot;

    pthread_mutex_lock(&registry->lock);
    FOR_EACH_SLOT(slot, registry) {
        const struct table *part =
            slot->snapshot && slot != except ? snapshot_table(slot->snapshot, schema) : NULL;

        if (part)
            table_add_rows(merged, part);
    }
    pthread_mutex_unlock(&registry->lock);
    table_seal(merged);
    return merged;
}
