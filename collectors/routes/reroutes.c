#include "collectors/routes/reroutes.h"

#include "collectors/schema/routes.h"

/* Tables that never come to rest are told of after this time all the same. */
#define LONGEST_REROUTE_MS (10 * MINUTE_MS)

struct difference {
    uint32_t entries;
    uint32_t moved; /* from one port to another */
    struct block_set blocks;
};

/* Over the hosts that were already in place when `before` was read. The entries of a host that is
 * out of sight count only if they have moved. */
static struct difference compare(const struct watch *watch, struct dated_table before,
                                 const struct forwarding_table *after)
{
    struct difference difference = {0};

    for (uint16_t lid = 0; before.table && before.table != after && lid < watch->lid_count; lid++) {
        const struct lid_memory *memory = &watch->lids[lid];
        uint8_t one = forwarding_exit(before.table, lid);
        uint8_t other = forwarding_exit(after, lid);
        bool has_moved = one != EXIT_NONE && other != EXIT_NONE;

        if (one == other || !memory->owner || memory->owner_order > before.served ||
            !(memory->is_present || has_moved))
            continue;
        difference.entries++;
        difference.moved += has_moved;
        block_set_add_lid(&difference.blocks, lid);
    }
    return difference;
}

/* The other switches were read at other times, so they are read again. An entry that only goes may
 * be that of a host whose link the sweep has yet to find down. */
void reroute_notice(struct watch *watch, struct switch_memory *memory, uint64_t now_ms)
{
    struct difference difference = compare(watch, memory->whole, memory->last.table);

    if (difference.moved)
        block_set_fill(&difference.blocks);
    if (difference.entries) {
        block_set_join(&watch->next.blocks, &difference.blocks);
        watch->reroute_order = watch->next.number;
        if (!watch->reroute_ms)
            watch->reroute_ms = now_ms;
        if (!memory->before.table)
            dated_table_set(&memory->before, memory->whole);
    }
    dated_table_set(&memory->whole, memory->last);
}

static bool is_over(const struct watch *watch)
{
    for (size_t i = 0; i < watch->switch_count; i++)
        if (watch->switches[i].is_trusted && watch->switches[i].whole.served < watch->reroute_order)
            return false;
    return !watch->has_suspects;
}

void reroute_tell(struct watch *watch, const struct graph *graph, uint64_t now_ms,
                  struct snapshot *out)
{
    if (!watch->reroute_ms || (!is_over(watch) && now_ms < watch->reroute_ms + LONGEST_REROUTE_MS))
        return;
    watch->reroute_ms = 0;
    for (size_t i = 0; i < watch->switch_count; i++) {
        struct switch_memory *memory = &watch->switches[i];
        uint32_t entries = compare(watch, memory->before, memory->whole.table).entries;

        if (entries)
            row_set(snapshot_add_row(out, &reroute_schema,
                                     KEY(text_of_guid(watch->subnet_id).text,
                                         text_of_guid(memory->guid).text,
                                         graph->switches[i].node->name)),
                    0, entries);
        dated_table_set(&memory->before, (struct dated_table){0});
    }
}
