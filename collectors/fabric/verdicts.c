#include "collectors/fabric/verdicts.h"

#include "collectors/base/mem.h"

/* Ports advertise 8X and 12X far more often than they are cabled so. */
enum { USUAL_LANES = 4, LID_COUNT = 0x10000 };

const struct end *end_witness(const struct model *model, const struct end *end)
{
    const struct end *far = end->peer ? end->peer : cable_other_end(end);

    if (end->seen == model->sweep)
        return end;
    if (!far || far->seen != model->sweep || far->duplicate_of)
        return NULL;
    /* The old far end speaks for this port only while nothing else is plugged into it. */
    return far->peer == end || !far->peer ? far : NULL;
}

bool end_is_up(const struct model *model, const struct end *end)
{
    const struct end *witness = end_witness(model, end);

    return witness && witness->state > LINK_DOWN;
}

static bool is_plugged_elsewhere(const struct model *model, const struct end *end)
{
    return end && end->peer && end->peer != cable_other_end(end) && end_is_up(model, end);
}

bool end_is_recabled(const struct model *model, const struct end *end)
{
    if (is_plugged_elsewhere(model, end))
        return end->cable || end->peer->cable;
    return is_plugged_elsewhere(model, cable_other_end(end));
}

static bool switch_is_silent(const struct model *model, const struct node *node)
{
    if (node->ends[0]->seen == model->sweep)
        return agent_is_unresponsive(model, node->ends[0]->address);
    return node->silent == model->sweep;
}

bool end_has_silent_peer(const struct model *model, const struct end *end)
{
    if (end->seen != model->sweep || end->state <= LINK_DOWN)
        return false;
    if (end->peer && is_switch(end->peer->node))
        return switch_is_silent(model, end->peer->node);
    return end->peer_silent;
}

static struct link_mode faster(struct link_mode one, struct link_mode other)
{
    return link_mode_rate(other) > link_mode_rate(one) ? other : one;
}

struct link_mode end_expected_mode(const struct model *model, const struct end *end)
{
    const struct end *far = end_far(end);
    const struct cable *cable = far && far == cable_other_end(end) ? end->cable : NULL;
    const struct end *witness = end_witness(model, end);
    struct link_mode best = cable ? cable->best : (struct link_mode){0};

    if (cable && (cable->pinned || cable->accepted))
        return best;
    if (witness && witness->state > LINK_DOWN)
        best = faster(best, witness->link.active);
    if (far)
        best = faster(best, link_best_common(end->link.enabled, far->link.enabled, USUAL_LANES));
    return link_mode_intended(best);
}

bool end_is_limited(const struct model *model, const struct end *end)
{
    const struct end *far = end->peer;

    if (!far || !end_is_up(model, end))
        return false;

    uint64_t supported =
        link_mode_rate(link_best_common(end->link.supported, far->link.supported, USUAL_LANES));
    uint64_t enabled =
        link_mode_rate(link_best_common(end->link.enabled, far->link.enabled, USUAL_LANES));
    return enabled < supported && link_mode_rate(end_expected_mode(model, end)) <= enabled;
}

enum presence node_presence(const struct model *model, const struct node *node)
{
    bool up = node->visited == model->sweep;
    bool silent = false;
    bool seen_down = false;
    const struct end *end;

    FOR_EACH_PORT(end, node) {
        const struct end *witness = end->number ? end_witness(model, end) : NULL;
        const struct end *far = end_far(end);

        if (witness && witness->state > LINK_DOWN) {
            up = true;
            silent |= far && !end->duplicate_of && end_has_silent_peer(model, far);
        } else if (witness && is_switch(witness->node)) {
            /* If only our own port says down, it is our cable that has gone, not the switch. */
            seen_down = true;
        }
    }
    if (!up)
        return seen_down && is_switch(node) ? NODE_IS_LOST : NODE_UNSEEN;
    if (!is_switch(node))
        return silent ? NODE_SILENT : NODE_ANSWERS;
    if (node->ends[0]->seen == model->sweep)
        return switch_is_silent(model, node) ? NODE_SILENT : NODE_ANSWERS;
    return silent || switch_is_silent(model, node) ? NODE_SILENT : NODE_UNSEEN;
}

static void claim_lids(struct address **owners, struct address *address)
{
    unsigned end = MIN(address->lid + (1U << address->lmc), LID_COUNT);

    for (unsigned lid = address->lid; lid < end; lid++) {
        if (owners[lid] && owners[lid]->walk == address->walk)
            owners[lid]->duplicate = address->duplicate = true;
        owners[lid] = address;
    }
}

void mark_duplicate_lids(struct model *model, bool full)
{
    struct address **owners = mem_alloc(LID_COUNT, sizeof(void *));
    const struct end *end;

    FOR_EACH_END(end, model)
        if (end->address && full)
            end->address->duplicate = false;
    for (const struct subnet *subnet = model->subnets; subnet; subnet = subnet->next) {
        if (subnet != model->subnets)
            memset(owners, 0, LID_COUNT * sizeof(void *));
        FOR_EACH_END(end, model)
            if (end->subnet == subnet && end->address && end->address->confirmed == model->sweep &&
                lid_is_unicast(end->address->lid))
                claim_lids(owners, end->address);
    }
    free(owners);
}

void mark_whole_subnets(struct model *model)
{
    for (struct subnet *subnet = model->subnets; subnet; subnet = subnet->next)
        subnet->walked_whole = subnet->collected == model->sweep;
    for (size_t i = 0; i < model->node_count; i++) {
        const struct node *node = model->nodes[i];
        const struct end *end;

        if (!is_switch(node) || node->ends[0]->seen == model->sweep)
            continue;
        FOR_EACH_PORT(end, node)
            if (end->subnet && end_is_up(model, end))
                end->subnet->walked_whole = false;
    }
}

static bool is_master(const struct model *model, const struct address *address)
{
    return address && address->sm_answered == model->sweep && address->sm.state == SM_MASTER;
}

void mark_managed_subnets(struct model *model)
{
    const struct end *end;

    for (struct subnet *subnet = model->subnets; subnet; subnet = subnet->next)
        subnet->is_managed = false;
    FOR_EACH_END(end, model)
        if (end->subnet && !end->subnet->is_managed)
            end->subnet->is_managed =
                is_master(model, end->address) ||
                (end->number && end->seen == model->sweep && end->state == LINK_ACTIVE);
}

void follow_masters(struct model *model)
{
    for (struct subnet *subnet = model->subnets; subnet; subnet = subnet->next) {
        uint64_t master = 0;
        const struct end *end;

        /* Beside a second master, the first has not been replaced. */
        FOR_EACH_END(end, model) {
            const struct address *address = end->address;

            if (end->subnet == subnet && is_master(model, address) &&
                (!master || address->port_guid == subnet->master_guid))
                master = address->port_guid;
        }
        if (!master)
            continue;
        subnet->master_changes += subnet->master_guid && subnet->master_guid != master;
        subnet->master_guid = master;
    }
}
