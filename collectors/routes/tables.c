#include "collectors/routes/tables.h"

enum { ASKS_TOP, ASKS_BLOCK, ASKS_ADAPTIVE };
enum { MOST_FAILED_VISITS = 3 }; /* after so many, a switch waits for its routine visit */

struct table_reading *table_reading_of(struct reader_node *node)
{
    return site_enter(&node->self, 0);
}

const struct forwarding_table *table_trusted(struct reader_node *node)
{
    const struct table_reading *reading = table_reading_of(node);

    return node->has_path && site_shows(&node->self, reading->whole_ms) ? reading->table : NULL;
}

void table_order(struct reader_node *node, const struct order *order)
{
    struct table_reading *reading = table_reading_of(node);

    reading->waiting.number = order->number;
    block_set_join(&reading->waiting.blocks, &order->blocks);
}

bool table_is_behind(struct reader_node *node)
{
    const struct table_reading *reading = table_reading_of(node);

    return !site_refuses(&node->self, ASKS_TOP) &&
           (reading->begun.number != reading->waiting.number ||
            (reading->failed_visits && reading->failed_visits < MOST_FAILED_VISITS));
}

static struct forwarding_table *copy_table(const struct forwarding_table *table, uint64_t guid,
                                           uint16_t top)
{
    struct forwarding_table *copy = forwarding_table_new(guid, top);

    if (table) {
        copy->is_adaptive = table->is_adaptive;
        memcpy(copy->exits, table->exits, (size_t)MIN(top, table->top) + 1);
    }
    return copy;
}

/* Takes over the draft. A table that has not changed stays the same object. */
static void replace_table(struct table_reading *reading, struct forwarding_table *draft)
{
    const struct forwarding_table *table = reading->table;

    if (table && table->top == draft->top && table->is_adaptive == draft->is_adaptive &&
        memcmp(table->exits, draft->exits, (size_t)draft->top + 1) == 0) {
        forwarding_table_release(draft);
    } else {
        forwarding_table_release(table);
        reading->table = draft;
    }
}

static bool ask(struct reader_request *request, uint16_t attribute, uint32_t modifier)
{
    request->class = CLASS_DIRECTED;
    request->question = QUESTION(attribute, modifier);
    return true;
}

/* A visit counts as failed until it ends well, and leaves its work to the next if it does not. */
static bool ask_top(struct site_visit *visit, struct reader_request *request)
{
    struct table_reading *reading = visit->state;

    forwarding_table_release(reading->draft);
    reading->draft = NULL;
    reading->next_block = 0;
    reading->failed_visits++;
    reading->reads_whole |= visit->is_routine;
    reading->begun.number = reading->waiting.number;
    block_set_join(&reading->begun.blocks, &reading->waiting.blocks);
    reading->waiting.blocks = (struct block_set){0};
    return ask(request, SMP_SWITCH_INFO, 0);
}

static void take_top(struct site_visit *visit, const uint8_t *data)
{
    struct table_reading *reading = visit->state;
    uint16_t top = smp_forwarding_top(data);

    if (top < UNICAST_LIDS)
        reading->draft = copy_table(reading->table, visit->site->node->info.guid, top);
}

/* The entries of a block, as far as they are not above the table's top. */
static size_t block_length(const struct forwarding_table *table, unsigned block)
{
    return MIN(table->top + 1U - block * LIDS_IN_BLOCK, (unsigned)LIDS_IN_BLOCK);
}

static uint8_t *block_start(struct forwarding_table *table, unsigned block)
{
    return &table->exits[(size_t)block * LIDS_IN_BLOCK];
}

static void finish(struct table_reading *reading, uint64_t now_ms)
{
    reading->has_gaps = memchr(reading->draft->exits, EXIT_UNREAD, reading->draft->top + 1U);
    if (!reading->has_gaps)
        reading->failed_visits = 0;
    if (reading->reads_whole)
        reading->whole_ms = now_ms;
    reading->reads_whole = false;
    reading->served = reading->begun.number;
    reading->begun.blocks = (struct block_set){0};
    replace_table(reading, reading->draft);
    reading->draft = NULL;
}

/* A block that is asked for and does not come is unread, whatever it held before. */
static bool ask_block(struct site_visit *visit, struct reader_request *request)
{
    struct table_reading *reading = visit->state;

    if (!reading->draft)
        return false;
    while (reading->next_block * LIDS_IN_BLOCK <= reading->draft->top) {
        unsigned block = reading->next_block++;
        uint8_t *exits = block_start(reading->draft, block);
        size_t length = block_length(reading->draft, block);

        if (reading->reads_whole || block_set_has(&reading->begun.blocks, block) ||
            memchr(exits, EXIT_UNREAD, length)) {
            memset(exits, EXIT_UNREAD, length);
            return ask(request, SMP_LINEAR_FORWARDING_TABLE, block);
        }
    }
    finish(reading, visit->now_ms);
    return false;
}

static void take_block(struct site_visit *visit, const uint8_t *data)
{
    struct table_reading *reading = visit->state;
    unsigned block = reading->next_block - 1;
    uint8_t *exits = block_start(reading->draft, block);

    for (size_t i = 0; i < block_length(reading->draft, block); i++)
        exits[i] = data[i] == EXIT_UNREAD ? EXIT_NONE : data[i];
}

static bool ask_adaptive(struct site_visit *visit, struct reader_request *request)
{
    const struct table_reading *reading = visit->state;

    return reading->table && visit->is_routine &&
           smp_may_route_adaptively(&visit->site->node->info) &&
           ask(request, SMP_ADAPTIVE_ROUTING_INFO, 0);
}

static void take_adaptive(struct site_visit *visit, const uint8_t *data)
{
    struct table_reading *reading = visit->state;
    struct forwarding_table *draft =
        copy_table(reading->table, reading->table->guid, reading->table->top);

    draft->is_adaptive = smp_routes_adaptively(data);
    replace_table(reading, draft);
}

static void fini(void *state)
{
    struct table_reading *reading = state;

    forwarding_table_release(reading->table);
    forwarding_table_release(reading->draft);
}

const struct reader table_reader = {
    .scope = READS_NODES,
    .state_size = sizeof(struct table_reading),
    .steps =
        (const struct reader_step[]){
            {ASKS_TOP, ask_top, take_top, .is_light = true},
            {ASKS_BLOCK, ask_block, take_block, .repeats = true, .is_light = true},
            {ASKS_ADAPTIVE, ask_adaptive, take_adaptive, .is_optional = true},
            {0},
        },
    .fini = fini,
};
