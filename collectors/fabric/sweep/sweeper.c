#include "collectors/fabric/sweep/sweeper.h"

#include "collectors/base/clock.h"
#include "collectors/base/mem.h"
#include "collectors/fabric/baseline/state_file.h"
#include "collectors/fabric/publish.h"
#include "collectors/fabric/sweep/counters.h"
#include "collectors/fabric/sweep/evidence.h"
#include "collectors/fabric/sweep/origins.h"
#include "collectors/fabric/sweep/subnets.h"
#include "collectors/schema/fabric.h"
#include "collectors/state/store.h"

struct sweeper {
    struct fabric_plan *plan;
    struct mad_ports *mad_ports;
    struct model *model;
    struct state_store *store;
    struct origins origins;
    bool plan_is_new;
    bool is_trial; /* of another topology file than the stored baseline's, so nothing is stored */
    uint64_t ended_wall_ms;
    uint64_t full_walks;
    uint64_t outside_clears;
    uint64_t resets;
};

struct sweeper *sweeper_new(struct fabric_plan *plan, struct mad_ports *mad_ports)
{
    struct sweeper *sweeper = mem_alloc(1, sizeof(*sweeper));

    sweeper->mad_ports = mad_ports;
    sweeper->model = model_new();
    sweeper->store = state_store_new(&fabric_state_format, sweeper->model);
    sweeper_replan(sweeper, plan);
    return sweeper;
}

void sweeper_replan(struct sweeper *sweeper, struct fabric_plan *plan)
{
    fabric_plan_free(sweeper->plan);
    sweeper->plan = plan;
    sweeper->plan_is_new = true;
    origins_try_all_again(&sweeper->origins);
    sweeper->model->baseline_changed |=
        state_store_configure(sweeper->store, &plan->baseline.folder);
}

void sweeper_free(struct sweeper *sweeper)
{
    if (!sweeper)
        return;
    origins_close(&sweeper->origins, sweeper->mad_ports);
    state_store_free(sweeper->store);
    model_free(sweeper->model);
    fabric_plan_free(sweeper->plan);
    free(sweeper);
}

/* A topology file is taken in once. What is learned or accepted afterwards builds on it. */
static void apply_declaration(struct sweeper *sweeper)
{
    struct fabric_plan *plan = sweeper->plan;
    struct model *model = sweeper->model;

    if (plan->declared && plan->declared->declared_from != model->declared_from) {
        sweeper->is_trial = plan->keeps_declaration && state_store_has_file(sweeper->store);
        baseline_adopt(model, plan->declared);
        model->baseline_changed = true;
    } else if (!plan->declared && model->declared_from && !plan->keeps_declaration) {
        baseline_undeclare(model);
    }
    model_free(plan->declared);
    plan->declared = NULL;
    sweeper->plan_is_new = false;
}

static bool is_covered(const struct model *model, const struct origin *origin)
{
    const struct node *node = model_find(model, origin->self.node.guid);
    unsigned port = origin->self.node.arrival_port;
    const struct end *end = node && port < node->end_slots ? node->ends[port] : NULL;

    return end && (end->seen == model->sweep || (end->peer && end->peer->seen == model->sweep));
}

/* Returns whether a full walk has to follow. */
static bool walk_all(struct sweeper *sweeper, const struct walk_options *options)
{
    struct model *model = sweeper->model;
    bool surprised = false;
    const struct end *end;

    model->sweep++;
    for (size_t i = 0; i < sweeper->origins.count; i++) {
        struct origin *origin = &sweeper->origins.items[i];
        struct subnet *subnet;

        origin->walk = 0;
        if (is_covered(model, origin))
            continue;
        surprised |=
            walk_subnet(model, origin->engine, &origin->self, options, &subnet) == WALK_SURPRISED;
        origin->walk = model->walks;
        if (!subnet || subnet->collected == model->sweep)
            continue;
        subnet->collected = model->sweep;
        subnet->prefix = origin->self.port.prefix;
        subnet->port = origin->port;
        COPY_TEXT(subnet->device, origin->device);
    }
    model->silent_peers = 0;
    FOR_EACH_END(end, model)
        model->silent_peers += end->peer_silent && end->seen == model->sweep;
    mark_duplicate_lids(model, options->full || options->shard.count == 1);
    sweeper->outside_clears += counters_settle(model);
    sweeper->full_walks += options->full;
    return surprised && !options->trusts_no_lid;
}

/* Two hosts back to back have nothing more to see than the link that is down. */
static bool is_cut_off(const struct model *model)
{
    bool knows_cable = false;
    bool knows_switch = false;
    const struct end *end;

    for (const struct subnet *subnet = model->subnets; subnet; subnet = subnet->next)
        if (subnet->collected == model->sweep)
            return false;
    FOR_EACH_END(end, model) {
        knows_cable |= end->cable != NULL;
        knows_switch |= is_switch(end->node);
    }
    return knows_switch || !knows_cable;
}

int sweeper_sweep(struct sweeper *sweeper, const struct sweep_order *order)
{
    const struct fabric_plan *plan = sweeper->plan;
    struct model *model = sweeper->model;
    struct walk_options options = {
        .full = order->full,
        .counters = plan->counters,
        .shard = plan->shard,
        .cancelled = order->cancelled,
        .progress = order->progress,
        .progress_context = order->progress_context,
    };

    model->now = order->now;
    if (state_store_refresh(sweeper->store))
        model->baseline_changed = true;
    if (sweeper->plan_is_new)
        apply_declaration(sweeper);
    origins_update(&sweeper->origins, plan, sweeper->mad_ports);
    while (walk_all(sweeper, &options))
        options.full = options.trusts_no_lid = true;
    if (order->cancelled && *order->cancelled)
        return -ECANCELED;

    mark_whole_subnets(model);
    mark_managed_subnets(model);
    baseline_learn(model, plan->baseline.forget_after_ms);
    model_tidy(model);
    follow_masters(model);
    sweeper->ended_wall_ms = clock_wall_ms();
    if (sweeper->origins.count == 0)
        return -ENODEV;
    return is_cut_off(model) ? -ENETDOWN : 0;
}

void sweeper_save(struct sweeper *sweeper)
{
    struct model *model = sweeper->model;

    if (!model->baseline_changed || sweeper->is_trial ||
        (model->node_count == 0 && !state_store_has_file(sweeper->store)))
        return;
    if (state_store_save(sweeper->store))
        model->baseline_changed = false;
    /* Another process may have been quicker, and its baseline has then been loaded. */
    model_tidy(model);
}

void sweeper_describe(const struct sweeper *sweeper, struct snapshot *out)
{
    const struct fabric_plan *plan = sweeper->plan;
    struct row row = snapshot_add_row(out, &sweep_schema, NULL);

    row_set(row, SWEEP_TIME, sweeper->ended_wall_ms);
    row_set(row, SWEEP_FULL_WALKS, sweeper->full_walks);
    row_set(row, SWEEP_OUTSIDE_CLEARS, sweeper->outside_clears);
    row_set(row, SWEEP_RESETS, sweeper->resets);
    state_store_describe(sweeper->store, out);
    publish_fabric(
        &(struct publication){sweeper->model, plan->names, plan->shard, plan->counters, out});
}

void sweeper_reset_counters(struct sweeper *sweeper)
{
    for (size_t i = 0; sweeper->plan->reset_saturated && i < sweeper->origins.count; i++) {
        const struct origin *origin = &sweeper->origins.items[i];

        if (origin->walk)
            sweeper->resets +=
                counters_reset_nearly_full(sweeper->model, origin->engine, origin->walk);
    }
}

struct acceptance {
    struct sweeper *sweeper;
    struct fabric_scope scope;
    size_t *ends;
};

static bool accept_now(void *context)
{
    const struct acceptance *acceptance = context;
    struct model *model = acceptance->sweeper->model;

    baseline_learn(model, acceptance->sweeper->plan->baseline.forget_after_ms);
    *acceptance->ends = baseline_accept(model, acceptance->scope);
    model_tidy(model);
    return *acceptance->ends > 0;
}

int sweeper_accept(struct sweeper *sweeper, struct fabric_scope scope, size_t *ends,
                   struct error *error)
{
    *ends = 0;
    return state_store_change(sweeper->store, accept_now,
                              &(struct acceptance){sweeper, scope, ends}, error);
}
