/* What a walk takes on trust in order to spare SMPs, and what ends that trust.
 *
 * An adapter's counters continue from its last reading only if it still has its LID, so they stand
 * in for a visit. A switch's state table stands in for the PortInfo of each port whose counters say
 * that its link has not retrained. Each port is still asked once in every rotation. */
#include "collectors/fabric/sweep/walk_state.h"
#include "collectors/schema/fabric.h"

enum { SWEEPS_OF_ROTATION = 16, BYTES_PER_COUNT = 4, LEAST_PACKET_BYTES = 24 };

/* A node may take its counts a little before it replies. */
#define LEEWAY_OF_RATES 1.25

#define BYTES (BIT(PORT_RECEIVE_BYTES) | BIT(PORT_TRANSMIT_BYTES))
#define ERRORS (PMA_TOTALS & ~(BIT(PORT_SYMBOL_ERRORS) - 1) & ~BIT(PORT_TRANSMIT_WAIT))

static bool is_due(const struct walk *walk, const struct end *end)
{
    return walk->options->depth != WALK_CHANGES &&
           (end_scatter(end) + walk->model->sweeps) % SWEEPS_OF_ROTATION == 0;
}

bool link_is_unchanged(const struct walk *walk, const struct end *end)
{
    return end->before.seen && end->generation <= walk->generations_before &&
           (end->state == LINK_DOWN ? !end->peer : !end->doubted);
}

static bool is_steady(const struct walk *walk, const struct end *end)
{
    return end->state == LINK_ACTIVE && end->extras_known && link_is_unchanged(walk, end);
}

static bool counts_retrainings(const struct end *end)
{
    const struct counter_masks *masks = counter_masks(end->counters);

    for (unsigned column = 0; column < PORT_PMA_COUNTERS; column++)
        if ((BIT(column) & PMA_RETRAININGS & ~masks->wide) &&
            counter_value(end->counters, column) == end_schema.columns[column].ceiling)
            return false;
    return end->before.counted;
}

/* The LIDs of adapters. */

/* A subnet manager may still be giving out LIDs when the next sweep comes. */
static void doubt_lids(struct walk *walk)
{
    walk->doubts_lids = true;
    walk->model->lids_in_doubt_until = walk->model->sweeps + 1;
}

void trust_note_address(struct walk *walk, const struct address *address,
                        const struct port_info *info)
{
    if (info->lid != address->lid || info->lmc != address->lmc || info->sm_lid != address->sm_lid)
        doubt_lids(walk);
}

/* The activity count starts afresh when a subnet manager does. It leaps when the manager asks every
 * port, as it does before it gives out LIDs. */
void trust_note_manager(struct walk *walk, const struct address *address,
                        const struct sm_info *info)
{
    const struct sm_info *last = &address->manager.info;

    if (info->state != SM_MASTER)
        return;
    walk->has_master = true;
    if (!address->before.sm_answered || last->state != SM_MASTER ||
        info->activity < last->activity || info->activity - last->activity > walk->model->end_count)
        doubt_lids(walk);
}

static bool outruns_link(const struct end *end, const struct counter_reading *reading)
{
    double most = LEEWAY_OF_RATES * (double)link_mode_rate(end->link.active);
    double per_second;

    for (unsigned column = 0; column < PORT_SYMBOL_ERRORS; column++)
        if (counter_rate(reading, BIT(column), &per_second) &&
            per_second * (BIT(column) & BYTES ? BYTES_PER_COUNT : LEAST_PACKET_BYTES) > most)
            return true;
    return false;
}

static bool have_risen(const struct counter_reading *reading, uint64_t columns)
{
    double per_second;

    return counter_rate(reading, columns, &per_second) && per_second > 0;
}

void trust_note_reading(struct walk *walk, struct end *end)
{
    const struct counter_reading *reading = end->candidate.reading;
    bool has_fallen = counter_masks(reading)->fallen & PMA_TOTALS;

    if (has_fallen || (end->state > LINK_DOWN && outruns_link(end, reading)))
        doubt_lids(walk);
    if (!reading || has_fallen || have_risen(reading, PMA_RETRAININGS))
        switch_read_link_again(walk, end);
}

/* Only wide counts of bytes tell one port from another. Errors raise alerts, so their port is
 * always asked. */
bool trust_spares_visit(const struct walk *walk, const struct end *adapter)
{
    const struct counter_reading *reading = adapter->candidate.reading;
    const struct address *address = adapter->address;

    return !is_full(walk) && !is_due(walk, adapter) && is_steady(walk, adapter) &&
           is_steady(walk, adapter->peer) && counts_retrainings(adapter->peer) &&
           address->before.walk && !address->is_duplicate && !adapter->node->before.is_duplicate &&
           (counter_masks(reading)->wide & counter_masks(adapter->counters)->present & BYTES) &&
           !have_risen(reading, ERRORS);
}

/* A reading that was kept from the last sweep was settled then. */
static bool is_lid_in_doubt(const struct walk *walk, const struct end *adapter)
{
    return walk->doubts_lids || !walk->has_master ||
           (walk->model->sweeps <= walk->model->lids_in_doubt_until &&
            adapter->candidate.reading != adapter->counters);
}

static bool awaits_trust(const struct end *end)
{
    return end->progress.awaits_trust && end->peer && !end->peer->found.tried &&
           !end->address->found.walk;
}

bool trust_queue_doubted_adapters(struct walk *walk)
{
    bool has_queued = false;
    struct end *end;

    FOR_EACH_END(end, walk->model) {
        if (!awaits_trust(end) ||
            (!is_lid_in_doubt(walk, end) && end->peer->found.seen && is_steady(walk, end->peer)))
            continue;
        end->progress.awaits_trust = false;
        walk_queue_check(walk, end->peer);
        has_queued = true;
    }
    return has_queued;
}

void trust_other_adapters(struct walk *walk)
{
    struct end *end;

    FOR_EACH_END(end, walk->model) {
        if (!awaits_trust(end))
            continue;
        end->found.seen = true;
        end->address->found.walk = walk->local->walk;
        if (!end->node->found.way_in)
            end->node->found.way_in = end->peer;
    }
}

/* The state tables of switches. */

bool trust_spares_port_info(const struct walk *walk, const struct end *end)
{
    if (is_full(walk) || !end->node->trusts_state_table ||
        end->progress.tabled_state != end->state || is_due(walk, end))
        return false;
    if (end->state == LINK_DOWN)
        return link_is_unchanged(walk, end);
    return is_steady(walk, end) &&
           (counts_retrainings(end) || !shard_owns(walk->options->shard, end));
}

void trust_judge_table(struct walk *walk, struct end *end, uint8_t state)
{
    uint8_t tabled = end->progress.tabled_state;
    /* A link that is coming up may have gone on to its next state between the two replies. */
    bool is_on_its_way = end->before.seen && tabled != end->state && state != end->state;
    struct end *other;

    if (!tabled || tabled == state || is_on_its_way || !end->node->trusts_state_table)
        return;
    end->node->trusts_state_table = false;
    FOR_EACH_PORT(other, end->node)
        switch_read_link_again(walk, other);
}
