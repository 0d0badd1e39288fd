#include "collectors/fabric/baseline/baseline.h"

#include "collectors/base/log.h"
#include "collectors/base/mem.h"
#include "collectors/baseline/ageing.h"
#include "collectors/fabric/sweep/evidence.h"

struct cable *baseline_add_cable(struct end *one, struct end *other, struct cable pattern)
{
    struct cable *cable = mem_alloc(1, sizeof(*cable));

    end_forget_cable(one);
    end_forget_cable(other);
    *cable = pattern;
    cable->ends[0] = one;
    cable->ends[1] = other;
    one->cable = other->cable = cable;
    return cable;
}

static bool has_left(const struct model *model, const struct end *end)
{
    const struct end *other;

    if (!is_switch(end->node))
        return !end->peer || !end_is_up(model, end);
    FOR_EACH_PORT(other, end->node)
        if (other->peer && end_is_up(model, other))
            return false;
    return true;
}

/* Whether what is plugged in is a spare: a node that first appeared after the old one had gone. */
static bool leads_to_replacement(const struct model *model, const struct end *end)
{
    const struct cable *cable = end->cable;
    const struct end *old = cable_other_end(end);
    const struct node *found = end->peer->node;

    return cable && !end->peer->cable && old->node != found && has_left(model, old) &&
           found->first_seen >= (cable->gone_since ? cable->gone_since : model->now);
}

static void replace_far_end(struct end *end)
{
    const struct node *old = cable_other_end(end)->node;
    const struct cable *cable = end->cable;

    log_info("fabric: %s port %u now leads to %s (%s), which replaces %s (%s)",
             end->node->description.text, end->number, end->peer->node->description.text,
             text_of_guid(end->peer->node->info.guid).text, old->description.text,
             text_of_guid(old->info.guid).text);
    baseline_add_cable(end, end->peer,
                       (struct cable){
                           .best = cable->pinned ? cable->best : (struct link_mode){0},
                           .declared = cable->declared,
                           .pinned = cable->pinned,
                       });
}

static void learn_link(struct model *model, struct end *end)
{
    struct link_mode active = end_witness(model, end)->link.active;
    bool is_spare = leads_to_replacement(model, end);
    bool is_new = !end->cable && !end->peer->cable;

    if (is_spare)
        replace_far_end(end);
    if (is_new)
        baseline_add_cable(end, end->peer, (struct cable){0});

    struct cable *cable = end->cable;
    if (!cable || cable_other_end(end) != end->peer)
        return;

    bool is_faster = !cable->pinned && link_mode_rate(active) > link_mode_rate(cable->best);
    model->baseline_changed |= is_spare || is_new || is_faster || cable->gone_since;
    if (is_faster)
        cable->best = active;
    cable->gone_since = 0;
}

/* Returns whether it is time to forget. */
static bool age(struct model *model, uint64_t *gone_since, uint64_t forget_after_ms)
{
    return ageing_is_due(&(struct ageing){.now = model->now}, gone_since, forget_after_ms,
                         &model->baseline_changed);
}

static void age_cable(struct model *model, struct end *end, uint64_t forget_after_ms)
{
    /* A far end that is merely silent is still there. */
    if (end_is_up(model, end) && !end_is_recabled(model, end))
        return;
    if (age(model, &end->cable->gone_since, forget_after_ms) && !end->cable->declared) {
        end_forget_cable(end);
        model->baseline_changed = true;
    }
}

static bool runs_sm(const struct model *model, const struct address *address)
{
    return address->confirmed == model->sweep && (address->capabilities & PORT_IS_SM);
}

static bool stands_by(const struct model *model, const struct address *address)
{
    return address->sm_answered == model->sweep && address->sm.state == SM_STANDBY;
}

static void learn_manager(struct model *model, struct address *address, uint64_t forget_after_ms)
{
    bool stood_by = (address->sm_known && address->sm_stood_by) || stands_by(model, address);

    model->baseline_changed |= address->sm_stood_by != stood_by;
    address->sm_stood_by = stood_by;
    if (runs_sm(model, address)) {
        model->baseline_changed |= !address->sm_known || address->sm_gone_since;
        address->sm_known = true;
        address->sm_gone_since = 0;
    } else if (address->sm_known && age(model, &address->sm_gone_since, forget_after_ms)) {
        address->sm_known = false;
        model->baseline_changed = true;
    }
}

/* A link that is neither seen nor in the baseline has no series to keep. */
static void drop_the_unseen(struct model *model)
{
    struct end *end;

    FOR_EACH_END(end, model) {
        if (!end->subnet && end->cable)
            end->subnet = cable_other_end(end)->subnet;
        if (end->seen != model->sweep)
            end->duplicate_of = NULL;
        if (!end_witness(model, end) && (!end->cable || end->peer != cable_other_end(end))) {
            end_unlink(end);
            end->state = 0;
        }
    }
}

void baseline_learn(struct model *model, uint64_t forget_after_ms)
{
    struct end *end;

    FOR_EACH_END(end, model)
        if (end->peer && end_is_up(model, end))
            learn_link(model, end);
    FOR_EACH_END(end, model) {
        if (end->cable && end->cable->ends[0] == end)
            age_cable(model, end, forget_after_ms);
        if (end->address)
            learn_manager(model, end->address, forget_after_ms);
    }
    drop_the_unseen(model);
}

static bool is_in_scope(const struct end *end, struct fabric_scope scope)
{
    if (scope.port && end->number != scope.port)
        return false;
    return !scope.guid || end->node->info.guid == scope.guid ||
           (end->address && end->address->port_guid == scope.guid);
}

static void accept_end(struct model *model, struct end *end, bool named)
{
    const struct end *witness = end_witness(model, end);
    bool declared = end->peer && cable_other_end(end) == end->peer && end->cable->declared;

    if (end->peer && end_is_up(model, end))
        baseline_add_cable(
            end, end->peer,
            (struct cable){.best = witness->link.active, .declared = declared, .accepted = true});
    else if (witness ? witness->state <= LINK_DOWN
                     : named || !end->subnet || end->subnet->walked_whole)
        end_forget_cable(end);
}

size_t baseline_accept(struct model *model, struct fabric_scope scope)
{
    size_t count = 0;
    struct end *end;

    FOR_EACH_END(end, model)
        count += is_in_scope(end, scope) && end_is_cabled(end);
    FOR_EACH_END(end, model) {
        if (!is_in_scope(end, scope))
            continue;
        accept_end(model, end, scope.guid != 0);
        if (end->claimed == model->sweep && end->subnet)
            end->home_subnet = end->subnet;
        if (end->address && (scope.guid || !end->subnet || end->subnet->walked_whole)) {
            end->address->sm_known = runs_sm(model, end->address);
            end->address->sm_stood_by = stands_by(model, end->address);
        }
    }
    drop_the_unseen(model);
    model->baseline_changed = true;
    return count;
}

/* The same port in our model; NULL if it cannot be, as the GUID is another kind of node's. */
static struct end *counterpart(struct model *model, const struct end *theirs)
{
    const struct node *their_node = theirs->node;
    struct node *node = model_node(model, their_node->info.guid, their_node->info.type);

    if (!node || node->info.type != their_node->info.type)
        return NULL;
    node->first_seen = their_node->first_seen;
    if (!node->described) {
        node->description = their_node->description;
        node->info.port_count = their_node->info.port_count;
    }

    struct end *end = model_end(model, node, theirs->number);
    if (theirs->home_subnet)
        end->home_subnet = model_subnet(model, theirs->home_subnet->id);
    if (!end->subnet)
        end->subnet = end->home_subnet;
    return end;
}

void baseline_adopt(struct model *model, const struct model *other)
{
    const struct end *theirs;
    struct end *end;

    FOR_EACH_END(end, model) {
        end_forget_cable(end);
        end->node->first_seen = model->now;
        if (end->address)
            end->address->sm_known = false;
    }
    FOR_EACH_END(theirs, other) {
        if (theirs->cable && theirs->cable->ends[0] == theirs) {
            struct end *one = counterpart(model, theirs);
            struct end *far = counterpart(model, theirs->cable->ends[1]);

            if (one && far)
                baseline_add_cable(one, far, *theirs->cable);
        }
        if (theirs->address && theirs->address->sm_known && (end = counterpart(model, theirs))) {
            end->address->sm_known = true;
            end->address->sm_stood_by = theirs->address->sm_stood_by;
            end->address->sm_gone_since = theirs->address->sm_gone_since;
        }
    }
    model->declared_from = other->declared_from;
}

void baseline_undeclare(struct model *model)
{
    const struct end *end;

    FOR_EACH_END(end, model)
        if (end->cable)
            end->cable->declared = end->cable->pinned = false;
    model->declared_from = 0;
    model->baseline_changed = true;
}
