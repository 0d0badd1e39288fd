#include "collectors/routes/orders.h"

/* The allowance is 200 blocks a second, of which ten minutes' worth may be spent at once. */
#define BLOCK_MS 5
#define ADVANCE_MS (10 * MINUTE_MS)

static uint64_t count_blocks(const struct watch *watch)
{
    uint64_t count = 0;
    unsigned top = 0;

    for (size_t i = 0; i < watch->switch_count; i++)
        if (watch->switches[i].last.table)
            top = MAX(top, watch->switches[i].last.table->top);
    top = MAX(top, (unsigned)watch->lid_count);
    for (unsigned block = 0; block < UNICAST_BLOCKS && block * LIDS_IN_BLOCK <= top; block++)
        count += block_set_has(&watch->next.blocks, block);
    /* Each visit asks for the table's top too. */
    return count ? (count + 1) * watch->switch_count : 0;
}

void orders_give(struct watch *watch, const struct roster *roster)
{
    /* Time for the subnet manager to finish. A command makes its own pauses. */
    const uint64_t pause_ms =
        roster->is_for_command ? 0 : MIN(SECOND_LOOK_MS, roster->interval_ms / 2);
    const uint64_t now_ms = roster->now_ms;

    /* A broken route is read again until it is mended. */
    block_set_join(&watch->next.blocks, &watch->broken_blocks);

    uint64_t blocks = count_blocks(watch);
    if (blocks && now_ms >= watch->next_order_ms && watch->paid_until_ms <= now_ms + ADVANCE_MS) {
        for (size_t i = 0; i < watch->switch_count; i++)
            table_order(watch->switches[i].site, &watch->next);
        watch->next = (struct order){.number = watch->next.number + 1};
        watch->next_order_ms = now_ms + pause_ms;
        watch->paid_until_ms =
            MAX(watch->paid_until_ms, now_ms) + MIN(blocks * BLOCK_MS, roster->interval_ms);
    }
    for (size_t i = 0; i < watch->switch_count; i++) {
        struct reader_node *node = watch->switches[i].site;

        if (table_is_behind(node))
            node->self.due_ms = MIN(node->self.due_ms, now_ms + pause_ms);
    }
}
