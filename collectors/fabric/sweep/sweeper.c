#include "collectors/fabric/sweep/sweeper.h"

#include "collectors/base/clock.h"
#include "collectors/base/log.h"
#include "collectors/base/mem.h"
#include "collectors/fabric/baseline/baseline.h"
#include "collectors/fabric/baseline/planned.h"
#include "collectors/fabric/baseline/state_file.h"
#include "collectors/fabric/sweep/counters.h"
#include "collectors/fabric/sweep/evidence.h"
#include "collectors/fabric/sweep/knock.h"
#include "collectors/fabric/sweep/origins.h"
#include "collectors/fabric/sweep/poll.h"
#include "collectors/fabric/sweep/subnets.h"
#include "collectors/fabric/sweep/survey.h"
#include "collectors/schema/agent.h"
#include "collectors/schema/fabric.h"
#include "collectors/state/store.h"

struct sweeper {
    struct fabric_plan *plan;
    struct mad_ports *mad_ports;
    struct model *model;
    struct state_store *store;
    struct origins origins;
    bool plan_is_new;
    bool is_trial;        /* the topology file is not the stored baseline's, so nothing is stored */
    bool file_is_foreign; /* the topology file describes another fabric */
    size_t unmatched_cables; /* of a cabling plan */
    uint64_t names_digest;   /* when those were counted */
    int result;
    uint64_t sweep;   /* the number of the last whole one, for its topologies */
    bool has_knocked; /* since then */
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
    sweeper->file_is_foreign = false;
    sweeper->unmatched_cables = 0;
    sweeper->names_digest = 0;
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

static bool knows_cable(const struct model *model)
{
    const struct end *end;

    FOR_EACH_END(end, model)
        if (end->cable)
            return true;
    return false;
}

/* A topology file is taken in once, and what is learned or accepted afterwards builds on it. It
 * replaces a baseline only when a sweep has shown that the file describes this fabric. */
static void declare_if_fit(struct sweeper *sweeper, const struct model *declared,
                           enum declaration_fit fit)
{
    const struct fabric_plan *plan = sweeper->plan;
    struct model *model = sweeper->model;

    if (fit == FIT_NONE && !sweeper->file_is_foreign)
        log_warning("fabric.topology: %s describes another fabric, so the file is not used",
                    plan->topology_path);
    if (fit != FIT_UNTOLD)
        sweeper->file_is_foreign = fit == FIT_NONE;
    if (declared->declared_from != model->declared_from &&
        (fit == FIT_SOME || (fit == FIT_UNTOLD && declared->node_count && !knows_cable(model)))) {
        sweeper->is_trial = plan->keeps_declaration && state_store_has_file(sweeper->store);
        baseline_declare(model, declared);
    }
}

static void apply_declaration(struct sweeper *sweeper)
{
    struct fabric_plan *plan = sweeper->plan;
    struct topology_file *file = &plan->topology;
    struct model *model = sweeper->model;

    if (!state_store_has_looked(sweeper->store))
        return;
    if (sweeper->plan_is_new && !file->declared && !file->cabling && model->declared_from &&
        !plan->keeps_declaration)
        baseline_undeclare(model);
    sweeper->plan_is_new = false;
    if (file->declared) {
        enum declaration_fit fit = baseline_fit(model, file->declared);

        declare_if_fit(sweeper, file->declared, fit);
        if (fit == FIT_SOME)
            topology_file_fini(file);
    } else if (file->cabling && file->cabling->hash != model->declared_from) {
        struct plan_match match = plan_match(file->cabling, model, plan->names);

        declare_if_fit(sweeper, match.declared, plan_match_fit(&match, model));
        model_free(match.declared);
    }
}

/* A plan names nodes that may come only later, so it is matched again when the nodes change. This
 * follows the learning, after which a spare no longer shares its name with the old node. */
static void follow_cabling_plan(struct sweeper *sweeper)
{
    const struct fabric_plan *plan = sweeper->plan;
    const struct cabling_plan *cabling = plan->topology.cabling;
    struct model *model = sweeper->model;

    if (!cabling)
        return;
    if (cabling->hash != model->declared_from) {
        sweeper->unmatched_cables = sweeper->file_is_foreign ? 0 : cabling->cable_count;
        sweeper->names_digest = 0;
        return;
    }

    uint64_t digest = plan_names_digest(model, plan->names);
    if (digest == sweeper->names_digest && !model->baseline_changed)
        return;

    struct plan_match match = plan_match(cabling, model, plan->names);
    baseline_declare_more(model, match.declared);
    if (match.unmatched && match.unmatched != sweeper->unmatched_cables)
        log_warning(
            "fabric.topology: %zu of the cables in %s cannot be watched yet; the first is on %s",
            match.unmatched, plan->topology_path, match.first_unmatched.text);
    sweeper->file_is_foreign = false;
    sweeper->unmatched_cables = match.unmatched;
    sweeper->names_digest = digest;
    model_free(match.declared);
}

/* NULL if the model does not have the port. */
static const struct end *end_of(const struct model *model, const struct origin *origin)
{
    const struct node *node = model_find(model, origin->self.node.guid);
    unsigned port = origin->self.node.arrival_port;

    return node && port < node->end_slots ? node->ends[port] : NULL;
}

static bool is_covered(const struct end *end)
{
    return end && (end->found.seen || (end->peer && end->peer->found.seen));
}

/* One pass. Returns whether a full pass has to follow. */
static bool walk_all(struct sweeper *sweeper, const struct walk_options *options)
{
    struct model *model = sweeper->model;
    bool is_full = options->depth >= WALK_FULL;
    bool surprised = false;
    uint16_t walks = 0;

    model_begin_pass(model, is_full);
    for (size_t i = 0; i < sweeper->origins.count; i++) {
        struct origin *origin = &sweeper->origins.items[i];
        struct subnet *subnet;

        origin->self.walk = is_covered(end_of(model, origin)) ? 0 : ++walks;
        if (!origin->self.walk)
            continue;
        surprised |= walk_subnet(model, &origin->self, options, &subnet) == WALK_SURPRISED;
        origin->self.tries_all_pmas = false;
        if (!subnet || subnet->found.collected)
            continue;
        subnet->found.collected = true;
        subnet->found.from_limited_member = origin->self.is_limited_member;
        subnet->prefix = origin->self.port.prefix;
        subnet->port = origin->port;
        subnet->port_guid = origin->port_guid;
        COPY_TEXT(subnet->device, origin->device);
    }
    mark_duplicate_lids(model, is_full || options->shard.count == 1);
    sweeper->outside_clears += counters_settle(model);
    sweeper->full_walks += is_full;
    return surprised && options->depth != WALK_WARY;
}

static int result_of(const struct sweeper *sweeper)
{
    const struct model *model = sweeper->model;
    bool has_collected = false;
    bool has_unasked = false;
    bool knows_switch = false;
    const struct end *end;

    if (sweeper->origins.count == 0)
        return -ENODEV;
    for (const struct subnet *subnet = model->subnets; subnet; subnet = subnet->next)
        has_collected |= subnet->found.collected;
    FOR_EACH_END(end, model) {
        has_unasked |= end->found.unasked;
        knows_switch |= is_switch(end->node);
    }
    /* Two hosts back to back have nothing more to see than the link that is down. */
    if (!has_collected && (knows_switch || !knows_cable(model)))
        return -ENETDOWN;
    return has_unasked ? -ETIME : 0;
}

/* Only a full pass visits other shards' adapters, where a master may have started. */
static bool seeks_master_beyond_shard(const struct sweeper *sweeper)
{
    for (const struct subnet *subnet = sweeper->model->subnets; subnet; subnet = subnet->next)
        if (subnet->found.collected && !subnet->found.is_managed)
            return sweeper->plan->shard.count > 1;
    return false;
}

/* No walk asks a silent adapter, so a caller that does not knock between sweeps pays for it here.
 */
static void begin_whole_sweep(struct sweeper *sweeper, const atomic_bool *cancelled)
{
    if (!sweeper->has_knocked)
        sweeper_knock(sweeper, cancelled);
    sweeper->has_knocked = false;
    sweeper->sweep = topology_next_sweep();
    sweeper->model->sweeps++;
}

int sweeper_sweep(struct sweeper *sweeper, const struct sweep_order *order)
{
    const struct fabric_plan *plan = sweeper->plan;
    struct model *model = sweeper->model;
    struct walk_options options = {
        .depth = seeks_master_beyond_shard(sweeper) ? WALK_FULL : order->depth,
        .is_only_sweep = order->is_only_sweep,
        .counters = plan->counters,
        .skips_managers = plan->skips_managers,
        .shard = plan->shard,
        .cancelled = order->cancelled,
        .progress = order->progress,
        .progress_context = order->progress_context,
    };

    if (order->depth != WALK_CHANGES)
        begin_whole_sweep(sweeper, order->cancelled);
    baseline_set_time(model, order->wall_ms, order->monotonic_ms);
    if (state_store_refresh(sweeper->store))
        model->baseline_changed = true;
    origins_update(&sweeper->origins, plan, sweeper->mad_ports);
    while (walk_all(sweeper, &options))
        options.depth = WALK_WARY;
    if (order->cancelled && *order->cancelled)
        return -ECANCELED;

    apply_declaration(sweeper);
    mark_whole_subnets(model);
    baseline_learn(model, plan->names, plan->baseline.forget_after_ms);
    follow_cabling_plan(sweeper);
    model_tidy(model);
    follow_managers(model);
    sweeper->ended_wall_ms = clock_wall_ms();
    return sweeper->result = result_of(sweeper);
}

bool sweeper_knock(struct sweeper *sweeper, const atomic_bool *cancelled)
{
    bool has_answer = false;

    sweeper->has_knocked = true;
    for (size_t i = 0; i < sweeper->origins.count; i++) {
        const struct walk_origin *origin = &sweeper->origins.items[i].self;

        has_answer |= origin->walk && knock_at_silent_nodes(sweeper->model, origin, cancelled);
    }
    return has_answer;
}

bool sweeper_poll(struct sweeper *sweeper, const atomic_bool *cancelled)
{
    for (size_t i = 0; i < sweeper->origins.count; i++) {
        const struct walk_origin *origin = &sweeper->origins.items[i].self;

        if (origin->walk && poll_finds_change(sweeper->model, origin, cancelled))
            return true;
    }
    return false;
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

const struct topology *sweeper_topology(const struct sweeper *sweeper)
{
    return survey_model(sweeper->model, sweeper->plan, sweeper->sweep);
}

/* If so, the alert on this host's own cable is the only alert needed. */
static bool is_cut_off_by_own_cable(const struct sweeper *sweeper)
{
    for (size_t i = 0; sweeper->result == -ENETDOWN && i < sweeper->origins.count; i++) {
        const struct end *end = end_of(sweeper->model, &sweeper->origins.items[i]);

        if (end && end->cable && end->found.seen && end->state == LINK_DOWN)
            return true;
    }
    return false;
}

static void describe_membership(const struct model *model, const struct origin *origin,
                                struct snapshot *out)
{
    uint64_t ignoring = 0;
    const struct end *end;

    if (!origin->self.is_limited_member || !origin->self.walk ||
        origin->self.port.state < LINK_ACTIVE)
        return;
    FOR_EACH_END(end, model)
        ignoring += end->address && end->address->found.walk == origin->self.walk &&
                    end_is_out_of_reach(end);
    row_set(snapshot_add_row(out, &limited_member_schema,
                             KEY(origin->device, text_of_number(origin->port).text)),
            0, ignoring);
}

static size_t count_trusted_tables(const struct model *model)
{
    size_t count = 0;

    for (size_t i = 0; i < model->node_count; i++)
        count += model->nodes[i]->found.entered && model->nodes[i]->trusts_state_table;
    return count;
}

const struct snapshot *sweeper_describe(const struct sweeper *sweeper,
                                        const struct topology *topology, struct snapshot *own)
{
    const struct names *devices = &sweeper->origins.devices;
    struct row row = snapshot_add_row(own, &sweep_schema, NULL);

    row_set(row, SWEEP_TIME, sweeper->ended_wall_ms);
    row_set(row, SWEEP_FULL_WALKS, sweeper->full_walks);
    row_set(row, SWEEP_OUTSIDE_CLEARS, sweeper->outside_clears);
    row_set(row, SWEEP_RESETS, sweeper->resets);
    row_set(row, SWEEP_UNASKED, topology->unasked);
    row_set(row, SWEEP_STATE_TABLES, count_trusted_tables(sweeper->model));
    row_flag(row, SWEEP_OWN_CABLE_DOWN, is_cut_off_by_own_cable(sweeper));
    for (size_t i = 0; sweeper->result && sweeper->result != -ETIME && i < devices->count; i++)
        row_set(
            snapshot_add_row(own, &failing_part_schema, KEY(FABRIC_NAME, devices->items[i].text)),
            PART_FAILING, 1);
    for (size_t i = 0; i < sweeper->origins.count; i++)
        describe_membership(sweeper->model, &sweeper->origins.items[i], own);
    if (sweeper->file_is_foreign)
        row_set(snapshot_add_row(own, &topology_file_schema, KEY(sweeper->plan->topology_path)), 0,
                1);
    if (sweeper->unmatched_cables)
        row_set(snapshot_add_row(own, &cabling_plan_schema, KEY(sweeper->plan->topology_path)), 0,
                sweeper->unmatched_cables);
    state_store_describe(sweeper->store, own);
    snapshot_seal(own);

    const struct snapshot *parts[] = {topology->tables, own};
    const struct snapshot *all = snapshot_merge(parts, COUNT_OF(parts));
    snapshot_release(own);
    return all;
}

void sweeper_reset_counters(struct sweeper *sweeper)
{
    for (size_t i = 0; sweeper->plan->reset_saturated && i < sweeper->origins.count; i++)
        if (sweeper->origins.items[i].self.walk)
            sweeper->resets +=
                counters_reset_nearly_full(sweeper->model, &sweeper->origins.items[i].self);
}

struct accepting {
    struct sweeper *sweeper;
    struct acceptance *acceptance;
};

static bool accept_now(void *context)
{
    const struct accepting *accepting = context;
    const struct fabric_plan *plan = accepting->sweeper->plan;
    struct model *model = accepting->sweeper->model;

    baseline_learn(model, plan->names, plan->baseline.forget_after_ms);
    baseline_accept(model, accepting->acceptance);
    model_tidy(model);
    return accepting->acceptance->count > 0;
}

int sweeper_accept(struct sweeper *sweeper, struct acceptance *acceptance, struct error *error)
{
    struct accepting accepting = {sweeper, acceptance};

    if (!acceptance->is_dry_run)
        return state_store_change(sweeper->store, accept_now, &accepting, error);
    accept_now(&accepting);
    return 0;
}
