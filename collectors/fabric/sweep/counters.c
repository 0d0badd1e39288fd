#include "collectors/fabric/sweep/counters.h"

#include "collectors/base/clock.h"
#include "collectors/base/mem.h"
#include "collectors/fabric/sweep/walk_state.h"

#include <errno.h>

/* An attribute with `totals` breaks those down, and is read only when one of them has moved. */
static const struct optional {
    enum pma_attribute attribute;
    uint64_t columns;
    uint64_t totals;
} optionals[] = {
    [OPTIONAL_RECEIVE_DETAILS] = {PMA_RECEIVE_ERROR_DETAILS, PMA_RECEIVE_DETAILS,
                                  BIT(PORT_RECEIVE_ERRORS) | BIT(PORT_RECEIVE_SWITCH_RELAY_ERRORS)},
    [OPTIONAL_DISCARD_DETAILS] = {PMA_DISCARD_DETAILS, PMA_DISCARDS_DETAILS,
                                  BIT(PORT_TRANSMIT_DISCARDS)},
    [OPTIONAL_FEC_COUNTERS] = {PMA_EXTENDED_SPEEDS_COUNTERS, PMA_FEC_COUNTERS, 0},
};

struct partial_reading {
    struct pma_counters counters;
    uint64_t at_ms;
};

static mad_callback on_counters;

static void ask(struct walk *walk, struct end *end, enum pma_attribute attribute, bool is_optional)
{
    end->progress.pending_counters++;
    mad_batch_ask(&walk->batch, &end_home(end)->address->pma.target,
                  PMA_QUESTION(attribute, end->number, .priority = PRIORITY_SWEEP,
                               .is_optional = is_optional),
                  on_counters, end);
}

static void ask_optional(struct walk *walk, struct end *end, enum optional_attribute id)
{
    if ((walk->options->counters & optionals[id].columns) &&
        optional_may_ask(&end_home(end)->address->optionals, id))
        ask(walk, end, optionals[id].attribute, true);
}

/* With the totals that tell when wanted details are due, and when a link may have changed. */
static uint64_t needed_columns(const struct walk *walk, const struct end *end)
{
    uint64_t needed = walk->options->counters | (is_switch(end->node) ? PMA_RETRAININGS : 0);

    for (size_t id = 0; id < COUNT_OF(optionals); id++)
        if (needed & optionals[id].columns)
            needed |= optionals[id].totals;
    return needed;
}

static uint32_t narrow_columns(const struct performance_agent *pma)
{
    return pma->abilities.narrow & ~pma->abilities.wide;
}

static uint64_t full_columns(const struct pma_counters *read)
{
    uint64_t full = 0;

    for (uint64_t left = read->present & ~read->wide; left; left &= left - 1) {
        unsigned i = (unsigned)__builtin_ctzll(left);

        full |= read->values[i] == end_schema.columns[i].ceiling ? BIT(i) : 0;
    }
    return full;
}

/* Lets go of one of the port's pending requests. */
static void finish(struct walk *walk, struct end *end)
{
    struct partial_reading *sample = end->progress.sample;

    if (--end->progress.pending_counters > 0)
        return;
    if (sample && !end->progress.counters_failed) {
        const struct pma_counters *read = &sample->counters;

        end->candidate.reading = counter_reading_next(
            end->counters, &(struct counter_sample){sample->at_ms, read->present, read->wide,
                                                    full_columns(read), read->values});
        end_home(end)->address->found.pma_served = true;
        end_home(end)->address->pma.serves_limited_member = walk->local->is_limited_member;
    }
    free(sample);
    end->progress.sample = NULL;
    trust_note_reading(walk, end);
    walk_counters_done(walk, end);
}

/* Called with one request pending, which it lets go. */
static void ask_totals(struct walk *walk, struct end *end)
{
    const struct performance_agent *pma = &end_home(end)->address->pma;
    uint64_t needed = needed_columns(walk, end);
    bool has_fec = end->fec_mode == FEC_FIRE_CODE ||
                   (end->fec_mode == FEC_REED_SOLOMON && pma->abilities.reed_solomon);

    if (needed & pma->abilities.wide)
        ask(walk, end, PMA_PORT_COUNTERS_EXTENDED, false);
    if (needed & narrow_columns(pma))
        ask(walk, end, PMA_PORT_COUNTERS, false);
    if (has_fec && end->state > LINK_DOWN)
        ask_optional(walk, end, OPTIONAL_FEC_COUNTERS);
    finish(walk, end);
}

static void note_failure(struct end *end, int error)
{
    struct address *address = end_home(end)->address;

    end->progress.counters_failed = true;
    address->found.pma_timed_out |= error == -ETIMEDOUT;
    address->found.pma_given_up |= error == -ETIMEDOUT && address->pma.target.silent;
}

static void charge_wait(struct walk *walk, const struct mad_reply *reply)
{
    walk->counters_allowance_ms -= reply->error == -ETIMEDOUT ? reply->waited_ms : 0;
    walk->batch.is_hurried = walk->counters_allowance_ms <= 0;
}

static void on_abilities(struct mad_batch *batch, void *context, const struct mad_reply *reply)
{
    struct walk *walk = (struct walk *)batch;
    struct address *address = context;
    struct end *waiting = address->progress.waiting;

    charge_wait(walk, reply);
    address->progress.waiting = NULL;
    address->pma.abilities = pma_abilities(reply->data);
    address->pma.abilities_known = !reply->error || reply->error == -EOPNOTSUPP;
    while (waiting) {
        struct end *end = waiting;

        waiting = end->progress.next_waiting;
        if (address->pma.abilities_known) {
            ask_totals(walk, end);
        } else {
            note_failure(end, reply->error);
            finish(walk, end);
        }
    }
}

/* Whether any of the `columns` that were read is not what it was; at first, not 0. */
static bool have_moved(const struct end *end, uint64_t columns)
{
    const struct pma_counters *read = &end->progress.sample->counters;

    for (uint64_t left = columns & read->present; left; left &= left - 1) {
        unsigned i = (unsigned)__builtin_ctzll(left);

        if (read->values[i] != counter_value(end->counters, i))
            return true;
    }
    return false;
}

/* Details whose totals have not moved still hold. Details that could not be read are still due. */
static void follow_details(struct walk *walk, struct end *end, enum optional_attribute id)
{
    const struct optional *details = &optionals[id];
    struct pma_counters *read = &end->progress.sample->counters;
    bool has_moved = have_moved(end, details->totals);
    uint64_t kept = has_moved ? 0 : counter_masks(end->counters)->present & details->columns;
    bool has_counts = false;

    for (uint64_t left = kept; left; left &= left - 1)
        read->values[__builtin_ctzll(left)] =
            counter_value(end->counters, (unsigned)__builtin_ctzll(left));
    read->present |= kept;
    for (uint64_t left = details->totals & read->present; left; left &= left - 1)
        has_counts |= read->values[__builtin_ctzll(left)] > 0;
    if (has_moved || (has_counts && !kept))
        ask_optional(walk, end, id);
}

static void follow_totals(struct walk *walk, struct end *end, uint64_t columns)
{
    /* The link went down and came back between two sweeps, perhaps with another cable. */
    if (have_moved(end, columns & counter_masks(end->counters)->known & BIT(PORT_LINK_DOWNED))) {
        link_renew(walk, end);
        end->doubted |= !end->found.verified;
        if (!end->found.verified)
            walk_queue_identify(walk, end);
    }
    for (enum optional_attribute id = 0; id < COUNT_OF(optionals); id++)
        if (columns & optionals[id].totals)
            follow_details(walk, end, id);
}

static void on_totals(struct walk *walk, struct end *end, const struct mad_reply *reply)
{
    struct performance_agent *pma = &end_home(end)->address->pma;
    bool extended = reply->question.attribute == PMA_PORT_COUNTERS_EXTENDED;
    uint32_t columns = extended ? pma->abilities.wide : narrow_columns(pma);

    if (reply->error == -EOPNOTSUPP && extended) {
        pma->abilities.wide = 0;
        ask(walk, end, PMA_PORT_COUNTERS, false);
    } else if (reply->error) {
        note_failure(end, reply->error);
    } else {
        (extended ? pma_decode_wide : pma_decode_narrow)(reply->data, columns,
                                                         &end->progress.sample->counters);
        follow_totals(walk, end, columns);
    }
}

static void on_optional(struct end *end, enum optional_attribute id, const struct mad_reply *reply)
{
    /* A PMA that gave no totals says nothing by ignoring this too. */
    if (!end->progress.counters_failed)
        optional_note_reply(&end_home(end)->address->optionals, id, reply->error);
    if (!reply->error && id == OPTIONAL_FEC_COUNTERS)
        pma_decode_fec(reply->data, end->fec_mode, &end->progress.sample->counters);
    else if (!reply->error)
        pma_decode_details(reply->data, optionals[id].columns, &end->progress.sample->counters);
}

static void on_counters(struct mad_batch *batch, void *context, const struct mad_reply *reply)
{
    struct walk *walk = (struct walk *)batch;
    struct end *end = context;

    walk_count_reply(walk);
    charge_wait(walk, reply);
    /* The first reply has the traffic, so its time is the port's. */
    if (!end->progress.sample) {
        end->progress.sample = mem_alloc(1, sizeof(struct partial_reading));
        end->progress.sample->at_ms = reply->at_ms;
    }
    if (!reply->question.is_optional)
        on_totals(walk, end, reply);
    for (enum optional_attribute id = 0; id < COUNT_OF(optionals); id++)
        if (optionals[id].attribute == reply->question.attribute)
            on_optional(end, id, reply);
    finish(walk, end);
}

static bool can_be_read(const struct walk *walk, const struct end *end)
{
    const struct address *address = end_home(end)->address;
    const struct end *witness = end->found.seen ? end : end->peer;

    /* An adapter is reached through the very link in question. */
    if (!is_switch(end->node) && (!witness || witness->state < LINK_ACTIVE))
        return false;
    return walk->has_lid && walk->options->counters && lid_is_unicast(address->lid) &&
           shard_owns(walk->options->shard, end) &&
           (!address->found.pma_given_up || address->pma.lid != address->lid);
}

static void aim(const struct walk *walk, struct address *address)
{
    struct performance_agent *pma = &address->pma;
    bool moved = pma->lid != address->lid;

    if (address->found.pma_asked && !moved)
        return;
    /* What was learnt through the old LID may be another node's. A redirection may have lapsed. */
    if (moved) {
        pma->abilities_known = pma->target.silent = false;
        pma->misses = 0;
        address->found.pma_timed_out = address->found.pma_given_up = false;
    }
    if (moved || pma->target.silent)
        pma->target.destination = mad_by_lid(CLASS_PERFORMANCE, address->lid);
    pma->lid = address->lid;
    pma->target.is_untried = true;
    pma->target.is_waited_for_briefly = waits_briefly(pma->misses, address->lid);
    /* Most PMAs will ignore a limited member, and each attempt counts as a violation. */
    if (walk->local->is_limited_member && !pma->abilities_known)
        pma->target.silent = pma->target.is_waited_for_briefly = true;
    pma->serves_limited_member &= !walk->local->tries_all_pmas;
    address->found.pma_asked = true;
}

/* Between sweeps, what the last pass found of an unchanged link's counters still stands. */
static bool keep_reading(struct walk *walk, struct end *end)
{
    struct address *address = end_home(end)->address;

    if (walk->options->depth != WALK_CHANGES || walk->local->tries_all_pmas ||
        !link_is_unchanged(walk, end) || address->pma.lid != address->lid ||
        !(end->before.counted || address->pma.misses))
        return false;
    address->found.pma_served |= address->before.pma_served;
    address->found.pma_timed_out |= address->before.pma_timed_out;
    end->candidate.reading = end->before.counted ? counter_reading_acquire(end->counters) : NULL;
    walk_counters_done(walk, end);
    return true;
}

bool counters_start(struct walk *walk, struct end *end)
{
    struct address *address = end_home(end)->address;

    if (!can_be_read(walk, end))
        return false;
    if (walk->local->is_limited_member && !walk->local->tries_all_pmas && address->pma.misses &&
        !address->pma.serves_limited_member) {
        address->found.pma_left_alone = true;
        return false;
    }
    if (end->progress.pending_counters || end->progress.awaits_fec_mode ||
        (end->candidate.walk && end->candidate.lid == address->lid))
        return true;
    counter_reading_release(end->candidate.reading);
    end->candidate.reading = NULL;
    end->candidate.walk = walk->local->walk;
    end->candidate.lid = address->lid;
    if (keep_reading(walk, end))
        return true;
    end->progress.counters_failed = false;
    end->progress.pending_counters = 1;
    aim(walk, address);
    if (address->pma.abilities_known) {
        ask_totals(walk, end);
        return true;
    }
    if (!address->progress.waiting)
        mad_batch_ask(&walk->batch, &address->pma.target,
                      QUESTION(PMA_CLASS_PORT_INFO, 0, .priority = PRIORITY_SWEEP), on_abilities,
                      address);
    end->progress.next_waiting = address->progress.waiting;
    address->progress.waiting = end;
    return true;
}

/* Returns whether another program has cleared the port. */
static bool take_candidate(struct end *end)
{
    const struct address *address = end_home(end)->address;
    const struct counter_reading *reading = end->candidate.reading;
    bool is_new = reading != end->counters;

    end->candidate.reading = NULL;
    if (!address->found.walk || address->lid != end->candidate.lid || address->is_duplicate) {
        counter_reading_release(reading);
        return false;
    }
    counter_reading_release(end->counters);
    end->counters = reading;
    end->found.counted = true;

    /* A retrained link starts its FEC counts afresh, with nobody clearing them. */
    if (!is_new || !(counter_masks(reading)->fallen & PMA_TOTALS))
        return false;
    end->fell_wall_ms = clock_wall_ms();
    /* After a gap, a reboot is the likelier cause. */
    end->outside_clears += end->before.counted;
    return end->before.counted;
}

unsigned counters_settle(struct model *model)
{
    unsigned cleared = 0;
    struct end *end;

    FOR_EACH_END(end, model) {
        if (end->candidate.reading)
            cleared += take_candidate(end);
        if (!end->address || !end->address->found.pma_asked)
            continue;
        if (pma_is_silent(end->address))
            count_miss(&end->address->pma.misses);
        else if (end->address->found.pma_served)
            end->address->pma.misses = 0;
    }
    return cleared;
}

static uint64_t nearly_full(const struct counter_reading *reading)
{
    const struct counter_masks *masks = counter_masks(reading);
    uint64_t columns = 0;

    for (uint64_t left = masks->present & ~masks->wide & PMA_TOTALS; left; left &= left - 1) {
        unsigned i = (unsigned)__builtin_ctzll(left);
        uint64_t ceiling = end_schema.columns[i].ceiling;

        columns |= counter_value(reading, i) >= ceiling - ceiling / 4 ? BIT(i) : 0;
    }
    return columns;
}

struct resets {
    struct mad_batch batch; /* first, so that a callback finds the rest */
    unsigned done;
};

static void on_reset(struct mad_batch *batch, void *context, const struct mad_reply *reply)
{
    struct end *end = context;
    const struct counter_reading *before = end->counters;

    end->counters = counter_reading_after_clear(before, nearly_full(before), !reply->error);
    counter_reading_release(before);
    ((struct resets *)batch)->done += !reply->error;
}

unsigned counters_reset_nearly_full(struct model *model, const struct walk_origin *origin)
{
    struct resets resets = {0};
    struct end *end;

    mad_batch_init(&resets.batch);
    FOR_EACH_END(end, model) {
        bool is_ours = end->found.counted && end->candidate.walk == origin->walk;
        uint32_t selection = is_ours ? pma_selection(nearly_full(end->counters)) : 0;

        if (selection)
            mad_batch_ask(&resets.batch, &end_home(end)->address->pma.target,
                          PMA_QUESTION(PMA_PORT_COUNTERS, end->number,
                                       .priority = PRIORITY_BACKGROUND, .clear = selection),
                          on_reset, end);
    }
    mad_engine_run(origin->engine, &resets.batch);
    return resets.done;
}
