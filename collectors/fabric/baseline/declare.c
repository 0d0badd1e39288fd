/* A baseline from a file: the state file, or the operator's topology file. */
#include "collectors/base/mem.h"
#include "collectors/fabric/baseline/baseline.h"

/* The same port in our model; NULL if it cannot be, as the GUID is another kind of node's. */
static struct end *counterpart(struct model *model, const struct end *theirs)
{
    const struct node *their_node = theirs->node;
    struct node *node = model_node(model, their_node->info.guid, their_node->info.type);

    if (!node || node->info.type != their_node->info.type)
        return NULL;
    node->first_seen = their_node->first_seen;
    if (their_node->predecessor && !node->predecessor) {
        node->predecessor = mem_alloc(1, sizeof(*node->predecessor));
        *node->predecessor = *their_node->predecessor;
    }
    if (!node->is_described) {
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
        end->node->first_seen = model->clock.now;
        free(end->node->predecessor);
        end->node->predecessor = NULL;
        if (end->address)
            end->address->manager.known = false;
    }
    FOR_EACH_END(theirs, other) {
        if (theirs->cable && theirs->cable->ends[0] == theirs) {
            struct end *one = counterpart(model, theirs);
            struct end *far = counterpart(model, theirs->cable->ends[1]);

            if (one && far)
                baseline_add_cable(one, far, *theirs->cable);
        }
        if (theirs->address && theirs->address->manager.known &&
            (end = counterpart(model, theirs))) {
            end->address->manager.known = true;
            end->address->manager.stood_by = theirs->address->manager.stood_by;
            end->address->manager.gone_since = theirs->address->manager.gone_since;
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

static struct end *find_end(const struct model *model, const struct end *like)
{
    const struct node *node = model_find(model, like->node->info.guid);

    return node && like->number < node->end_slots ? node->ends[like->number] : NULL;
}

static bool is_listed_cable(const struct model *declared, const struct end *end)
{
    const struct end *theirs = find_end(declared, end);

    return theirs && theirs->cable &&
           cable_other_end(theirs) == find_end(declared, cable_other_end(end));
}

/* ibnetdiscover sees one subnet, so a file speaks only for those whose switches it lists. */
static void forget_unlisted_cables(struct model *model, const struct model *declared)
{
    struct end *end;

    for (struct subnet *subnet = model->subnets; subnet; subnet = subnet->next)
        subnet->progress.is_declared = false;
    FOR_EACH_END(end, model)
        if (end->subnet && is_switch(end->node) && model_find(declared, end->node->info.guid))
            end->subnet->progress.is_declared = true;
    FOR_EACH_END(end, model) {
        if (end->subnet && !end->subnet->progress.is_declared)
            continue;
        end->node->first_seen = model->clock.now;
        if (end->cable && !is_listed_cable(declared, end))
            end_forget_cable(end);
    }
}

static void declare_cable(struct model *model, const struct cable *theirs)
{
    struct end *one = counterpart(model, theirs->ends[0]);
    struct end *far = counterpart(model, theirs->ends[1]);
    struct cable cable = *theirs;

    if (!one || !far)
        return;
    /* The file may have been saved after the link fell, which only accepting makes normal. */
    if (cable_other_end(one) == far &&
        link_mode_rate(one->cable->best) >= link_mode_rate(cable.best)) {
        cable.best = one->cable->best;
        cable.accepted = one->cable->accepted;
    }
    baseline_add_cable(one, far, cable);
}

void baseline_declare(struct model *model, const struct model *declared)
{
    const struct end *theirs;

    baseline_undeclare(model);
    forget_unlisted_cables(model, declared);
    FOR_EACH_END(theirs, declared)
        if (theirs->cable && theirs->cable->ends[0] == theirs)
            declare_cable(model, theirs->cable);
    model->declared_from = declared->declared_from;
}

static bool has_accepted_cable(const struct end *end)
{
    return end && end->cable && end->cable->accepted;
}

static bool is_lacking(const struct model *model, const struct cable *theirs)
{
    const struct end *one = find_end(model, theirs->ends[0]);
    const struct end *far = find_end(model, theirs->ends[1]);

    if (one && far && cable_other_end(one) == far)
        return !one->cable->declared;
    return !has_accepted_cable(one) && !has_accepted_cable(far);
}

void baseline_declare_more(struct model *model, const struct model *declared)
{
    const struct end *theirs;

    FOR_EACH_END(theirs, declared) {
        if (!theirs->cable || theirs->cable->ends[0] != theirs || !is_lacking(model, theirs->cable))
            continue;
        declare_cable(model, theirs->cable);
        model->baseline_changed = true;
    }
    baseline_drop_the_unseen(model);
}

/* An adapter may have another port in another fabric, so it has to be listed with this one. */
static bool is_listed(const struct model *declared, const struct node *node)
{
    const struct end *end;

    FOR_EACH_PORT(end, node)
        if (end->found.seen && find_end(declared, end))
            return true;
    return false;
}

static bool was_seen(const struct node *node)
{
    const struct end *end;

    FOR_EACH_PORT(end, node)
        if (end->found.seen)
            return true;
    return false;
}

struct overlap {
    size_t seen;
    size_t listed;
    size_t both;
};

/* Of the smaller side, since a fabric may have grown or be mostly off. A few nodes in common prove
 * nothing, as they may have been moved. */
static bool is_half_or_more(struct overlap count)
{
    return count.both > 0 && 2 * count.both >= MIN(count.seen, count.listed);
}

/* This host may be in the file of a fabric that it has left, so it counts only back to back. */
enum declaration_fit baseline_fit(const struct model *model, const struct model *declared)
{
    struct overlap switches = {0};
    struct overlap all = {.listed = declared->node_count};
    bool lists_this_host = false;

    for (size_t i = 0; i < declared->node_count; i++)
        switches.listed += is_switch(declared->nodes[i]);
    for (size_t i = 0; i < model->node_count; i++) {
        const struct node *node = model->nodes[i];

        if (node->found.is_local && !is_switch(node)) {
            lists_this_host |= is_listed(declared, node);
        } else if (was_seen(node)) {
            all.seen++;
            all.both += is_listed(declared, node);
            switches.seen += is_switch(node);
            switches.both += is_switch(node) && is_listed(declared, node);
        }
    }
    if (all.seen == 0)
        return FIT_UNTOLD;
    return is_half_or_more(switches) || is_half_or_more(all) || (lists_this_host && !switches.seen)
               ? FIT_SOME
               : FIT_NONE;
}
