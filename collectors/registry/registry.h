/* Where collectors publish and everything else reads. Any thread may call anything.
 *
 * A slot holds the newest snapshot of one independent piece of work, such as one collector on one
 * adapter. Slots belong to numbered sources; where two give the same cell, the lower wins. */
#pragma once

#include "collectors/registry/snapshot.h"

#define ALL_SOURCES UINT64_MAX

struct registry;
struct registry_slot;

struct registry *registry_new(void);

/* After its last slot. */
void registry_free(struct registry *registry);

struct registry_slot *registry_slot_new(struct registry *registry, unsigned source);
void registry_slot_free(struct registry_slot *slot);

/* Takes over the caller's reference to a sealed snapshot. NULL empties the slot. */
void registry_publish(struct registry_slot *slot, const struct snapshot *snapshot);

/* Takes back the slot's values, but leaves its wide counters claimed, as row_claim() does. */
void registry_withdraw(struct registry_slot *slot);

/* All that the `sources` (a bit each) have published, as one snapshot that the caller releases.
 * Asking again before the next publication costs nothing. */
const struct snapshot *registry_acquire(struct registry *registry, uint64_t sources);

/* One table of all slots but one, which the caller releases. It may have no rows. */
const struct table *registry_acquire_table(struct registry *registry,
                                           const struct table_schema *schema,
                                           const struct registry_slot *except);
