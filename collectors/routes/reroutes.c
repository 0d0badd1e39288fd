#include "collectors/routes/reroutes.h"

#include "collectors/schema/routes.h"

/* Tables that never come to rest are told of after this time all the same. */
#define LONGEST_REROUTE_MS (10 * MINUTE_MS)

struct difference {
    uint32_t entries;
    uint32_t moved; /* from one port to another */
    struct block_set blocks;
};

/* Over the hosts that were already in place when `before` was read. */
static struct difference compare(const struct watch *watch, const struct forwarding_table *before,
                                 uint32_t served, const struct forwarding_table *after)
{
    struct difference difference = {0};

    for (uint16_t lid = 0; before && lid < watch->lid_count; lid++) {
        uint8_t one = forwarding_exit(before, lid);
        uint8_t other = forwarding_exit(after, lid);

        if (one == other || one == EXIT_UNREAD || other == EXIT_UNREAD || !watch->lids[lid].owner ||
            watch->lids[lid].owner_order > served)
            continue;
        difference.entries++;
        difference.moved += one != EXIT_NONE && other != EXIT_NONE;
        block_set_add_lid(&difference.blocks, lid);
    }
    return difference;
}

/* The other switches were read at other times, so they are read again. An entry that only goes may
 * be that of a host whose link the sweep has yet to find down. */
void reroute_notice(struct watch *watch, struct switch_memory *memory,
                    const struct forwarding_table *table, uint64_t now_ms)
{
    struct difference difference = compare(watch, memory->table, memory->served, table);

    if (!difference.entries)
        return;
    if (difference.moved)
        block_set_fill(&difference.blocks);
    block_set_join(&watch->next.blocks, &difference.blocks);
    watch->reroute_order = watch->next.number;
    if (!watch->reroute_ms)
        watch->reroute_ms = now_ms;
    if (!memory->before) {
        memory->before = forwarding_table_acquire(memory->table);
        memory->before_served = memory->served;
    }
}

void reroute_tell(struct watch *watch, const struct graph *graph, uint64_t now_ms,
                  struct snapshot *out)
{
    bool is_over = watch->served >= watch->reroute_order && !watch->has_suspects;

    if (!watch->reroute_ms || (!is_over && now_ms < watch->reroute_ms + LONGEST_REROUTE_MS))
        return;
    watch->reroute_ms = 0;
    for (size_t i = 0; i < watch->switch_count; i++) {
        struct switch_memory *memory = &watch->switches[i];
        uint32_t entries =
            compare(watch, memory->before, memory->before_served, memory->table).entries;

        if (entries)
            row_set(snapshot_add_row(out, &reroute_schema,
                                     KEY(text_of_guid(watch->subnet_id).text,
                                         text_of_guid(memory->guid).text,
                                         graph->switches[i].node->name)),
                    0, entries);
        forwarding_table_release(memory->before);
        memory->before = NULL;
    }
}
