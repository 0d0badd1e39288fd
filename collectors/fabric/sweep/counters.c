#include "collectors/fabric/sweep/counters.h"

#include "collectors/base/clock.h"
#include "collectors/base/mem.h"
#include "collectors/fabric/sweep/walk_state.h"

#include <errno.h>

/* An optional attribute that breaks a total down, and is read only when that total has moved. */
static const struct detail {
    enum pma_attribute attribute;
    uint64_t columns;
    uint64_t totals;
} details[] = {
    {PMA_RECEIVE_ERROR_DETAILS, PMA_RECEIVE_DETAILS,
     BIT(PORT_RECEIVE_ERRORS) | BIT(PORT_RECEIVE_SWITCH_RELAY_ERRORS)},
    {PMA_DISCARD_DETAILS, PMA_DISCARDS_DETAILS, BIT(PORT_TRANSMIT_DISCARDS)},
};

static mad_callback on_counters;

static void ask(struct walk *walk, struct end *end, enum pma_attribute attribute)
{
    end->counters->pending++;
    mad_batch_ask(&walk->batch, &end_home(end)->address->target,
                  PMA_QUESTION(attribute, end->number, .priority = PRIORITY_SWEEP), on_counters,
                  end);
}

/* With the totals that tell when wanted details are due, and when a cable may have been moved. */
static uint64_t needed_columns(const struct walk *walk, const struct end *end)
{
    uint64_t needed = walk->options->counters | (is_switch(end->node) ? BIT(PORT_LINK_DOWNED) : 0);

    for (const struct detail *detail = details; detail < details + COUNT_OF(details); detail++)
        if (needed & detail->columns)
            needed |= detail->totals;
    return needed;
}

static uint32_t narrow_columns(const struct address *address)
{
    return address->abilities.narrow & ~address->abilities.wide;
}

static void finish(struct walk *walk, struct end *end)
{
    struct counters *counters = end->counters;

    if (--counters->pending > 0)
        return;
    counters->sweep = counters->failed ? 0 : walk->model->sweep;
    if (!counters->failed)
        end_home(end)->address->served = walk->model->sweep;
    walk_counters_done(walk, end);
}

/* Called with one `pending` held, which it lets go. */
static void ask_totals(struct walk *walk, struct end *end)
{
    const struct address *address = end_home(end)->address;
    uint64_t needed = needed_columns(walk, end);
    bool has_fec = end->fec_mode == FEC_FIRE_CODE ||
                   (end->fec_mode == FEC_REED_SOLOMON && address->abilities.reed_solomon);

    if (needed & address->abilities.wide)
        ask(walk, end, PMA_PORT_COUNTERS_EXTENDED);
    if (needed & narrow_columns(address))
        ask(walk, end, PMA_PORT_COUNTERS);
    if (has_fec && end->state > LINK_DOWN && (needed & PMA_FEC_COUNTERS & ~address->refused))
        ask(walk, end, PMA_EXTENDED_SPEEDS_COUNTERS);
    finish(walk, end);
}

static void note_failure(struct walk *walk, struct end *end, int error)
{
    struct address *address = end_home(end)->address;

    end->counters->failed = true;
    if (error == -ETIMEDOUT)
        address->timed_out = walk->model->sweep;
    if (error == -ETIMEDOUT && address->target.silent)
        address->silent = walk->model->sweep;
}

static void on_abilities(struct mad_batch *batch, void *context, const struct mad_reply *reply)
{
    struct walk *walk = (struct walk *)batch;
    struct address *address = context;
    struct end *waiting = address->waiting;

    address->waiting = NULL;
    address->abilities = pma_abilities(reply->data);
    address->abilities_known = !reply->error || reply->error == -EOPNOTSUPP;
    while (waiting) {
        struct end *end = waiting;

        waiting = end->counters->next_waiting;
        if (address->abilities_known) {
            ask_totals(walk, end);
        } else {
            note_failure(walk, end, reply->error);
            finish(walk, end);
        }
    }
}

/* Returns the columns that have moved. */
static uint64_t store(struct counters *counters, const struct pma_counters *read)
{
    uint64_t moved = 0;

    if (read->present >= BIT(PORT_PMA_COUNTERS) && !counters->has_room_for_all) {
        counters->values = mem_resize(counters->values, PORT_ALL_PMA_COUNTERS, sizeof(uint64_t));
        counters->has_room_for_all = true;
    }
    for (uint64_t left = read->present; left; left &= left - 1) {
        unsigned i = (unsigned)__builtin_ctzll(left);
        uint64_t before = counters->present & BIT(i) ? counters->values[i] : 0;

        moved |= read->values[i] != before ? BIT(i) : 0;
        /* A retrained link starts its FEC counts afresh, with nobody clearing them. */
        counters->decreased |= read->values[i] < before && i < PORT_PMA_COUNTERS;
        counters->values[i] = read->values[i];
    }
    counters->present |= read->present;
    counters->wide = (counters->wide & ~read->present) | read->wide;
    return moved;
}

static void take_totals(struct walk *walk, struct end *end, const struct pma_counters *read)
{
    struct counters *counters = end->counters;
    bool had_link_downs = counters->present & BIT(PORT_LINK_DOWNED);
    uint64_t moved = store(counters, read);

    /* The link went down and came back between two sweeps, perhaps with another cable. */
    if (had_link_downs && (moved & BIT(PORT_LINK_DOWNED)) && end->verified != walk->model->sweep) {
        end->doubted = true;
        walk_queue_identify(walk, end);
    }
    for (const struct detail *detail = details; detail < details + COUNT_OF(details); detail++) {
        if (moved & detail->totals)
            counters->details_due |= detail->columns;
        if ((read->present & detail->totals) &&
            (counters->details_due & detail->columns & walk->options->counters &
             ~end_home(end)->address->refused))
            ask(walk, end, detail->attribute);
    }
}

static void on_totals(struct walk *walk, struct end *end, const struct mad_reply *reply)
{
    struct address *address = end_home(end)->address;
    bool extended = reply->question.attribute == PMA_PORT_COUNTERS_EXTENDED;
    struct pma_counters read;

    read.present = read.wide = 0;
    if (reply->error == -EOPNOTSUPP && extended) {
        address->abilities.wide = 0;
        ask(walk, end, PMA_PORT_COUNTERS);
    } else if (reply->error) {
        note_failure(walk, end, reply->error);
    } else if (extended) {
        pma_decode_wide(reply->data, address->abilities.wide, &read);
    } else {
        pma_decode_narrow(reply->data, narrow_columns(address), &read);
    }
    take_totals(walk, end, &read);
}

static void on_optional(struct end *end, const struct mad_reply *reply)
{
    struct address *address = end_home(end)->address;
    uint64_t columns = PMA_FEC_COUNTERS;
    struct pma_counters read = {0};

    for (const struct detail *detail = details; detail < details + COUNT_OF(details); detail++)
        if (detail->attribute == reply->question.attribute)
            columns = detail->columns;
    if (reply->error) {
        end->counters->present &= ~columns;
        /* Some agents ignore what they do not know; the totals show that this one is there. */
        if (reply->error == -EOPNOTSUPP || (reply->error == -ETIMEDOUT && !end->counters->failed))
            address->refused |= columns;
        return;
    }
    if (columns == PMA_FEC_COUNTERS)
        pma_decode_fec(reply->data, end->fec_mode, &read);
    else
        pma_decode_details(reply->data, columns, &read);
    store(end->counters, &read);
    end->counters->details_due &= ~columns;
}

static void on_counters(struct mad_batch *batch, void *context, const struct mad_reply *reply)
{
    struct walk *walk = (struct walk *)batch;
    uint16_t attribute = reply->question.attribute;

    walk_count_reply(walk);
    if (attribute == PMA_PORT_COUNTERS || attribute == PMA_PORT_COUNTERS_EXTENDED)
        on_totals(walk, context, reply);
    else
        on_optional(context, reply);
    finish(walk, context);
}

static bool can_be_read(const struct walk *walk, const struct end *end)
{
    const struct address *address = end_home(end)->address;
    const struct end *witness = end->seen == walk->model->sweep ? end : end->peer;

    /* An adapter is reached through the very link in question. */
    if (!is_switch(end->node) && (!witness || witness->state < LINK_ACTIVE))
        return false;
    return walk->has_lid && walk->options->counters && lid_is_unicast(address->lid) &&
           shard_owns(walk->options->shard, end) &&
           (address->silent != walk->model->sweep || address->target_lid != address->lid);
}

static void aim(struct address *address)
{
    bool moved = address->target_lid != address->lid;

    /* What was learnt through the old LID may be another node's. A redirection may have lapsed. */
    if (moved) {
        address->abilities_known = false;
        address->silent = 0;
        address->target.silent = false;
    }
    if (moved || address->target.silent)
        address->target.destination = mad_by_lid(CLASS_PERFORMANCE, address->lid);
    address->target_lid = address->lid;
}

bool counters_start(struct walk *walk, struct end *end)
{
    struct address *address = end_home(end)->address;

    if (!can_be_read(walk, end))
        return false;
    if (!end->counters) {
        end->counters = mem_alloc(1, sizeof(struct counters));
        end->counters->values = mem_alloc(PORT_PMA_COUNTERS, sizeof(uint64_t));
    }

    struct counters *counters = end->counters;
    bool is_repeat = counters->started == walk->model->sweep;
    if (counters->pending || end->awaits_fec_mode || (is_repeat && counters->lid == address->lid))
        return true;
    if (is_repeat)
        counters->present = 0;
    counters->started = walk->model->sweep;
    counters->walk = walk->model->walks;
    counters->lid = address->lid;
    counters->failed = counters->decreased = false;
    counters->pending = 1;
    aim(address);
    if (address->abilities_known) {
        ask_totals(walk, end);
        return true;
    }
    if (!address->waiting)
        mad_batch_ask(&walk->batch, &address->target,
                      QUESTION(PMA_CLASS_PORT_INFO, 0, .priority = PRIORITY_SWEEP), on_abilities,
                      address);
    counters->next_waiting = address->waiting;
    address->waiting = end;
    return true;
}

unsigned counters_settle(struct model *model)
{
    unsigned cleared = 0;
    struct end *end;

    FOR_EACH_END(end, model) {
        struct counters *counters = end->counters;
        const struct address *address = end_home(end)->address;

        if (!counters || counters->started != model->sweep)
            continue;
        if (address->confirmed != model->sweep || address->lid != counters->lid ||
            address->duplicate) {
            /* Only a reply that was stored can have spoilt what was there. */
            if (!counters->failed || counters->decreased)
                counters->present = 0;
            counters->sweep = 0;
        } else if (counters->decreased && counters->settled + 1 == model->sweep) {
            /* After a gap, a reboot is the likelier cause. */
            counters->outside_clears++;
            cleared++;
        }
        if (counters->decreased)
            counters->fell_wall_ms = clock_wall_ms();
        if (counters->sweep == model->sweep)
            counters->settled = model->sweep;
    }
    return cleared;
}

static uint64_t nearly_full(const struct counters *counters)
{
    uint64_t columns = 0;

    for (unsigned i = 0; i < PORT_PMA_COUNTERS; i++) {
        uint64_t ceiling = end_schema.columns[i].ceiling;

        if ((counters->present & ~counters->wide & BIT(i)) &&
            counters->values[i] >= ceiling - ceiling / 4)
            columns |= BIT(i);
    }
    return columns;
}

static void on_reset(struct mad_batch *batch, void *context, const struct mad_reply *reply)
{
    (void)batch;
    *(unsigned *)context += !reply->error;
}

unsigned counters_reset_nearly_full(struct model *model, struct mad_engine *engine, uint32_t walk)
{
    struct mad_batch batch;
    unsigned done = 0;
    struct end *end;

    mad_batch_init(&batch);
    FOR_EACH_END(end, model) {
        struct counters *counters = end->counters;

        if (!counters || counters->sweep != model->sweep || counters->walk != walk)
            continue;

        uint64_t columns = nearly_full(counters);
        struct mad_question clear =
            PMA_QUESTION(PMA_PORT_COUNTERS, end->number, .priority = PRIORITY_BACKGROUND,
                         .clear = pma_selection(columns));
        if (!clear.clear)
            continue;
        mad_batch_ask(&batch, &end_home(end)->address->target, clear, on_reset, &done);
        /* Whether or not it works, the next reading is then no sign of an outside clear. */
        counters->present &= ~columns;
    }
    mad_engine_run(engine, &batch);
    return done;
}
