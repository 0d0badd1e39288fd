#include "collectors/fabric/sweep/evidence.h"

/* Ports advertise 8X and 12X far more often than they are cabled so. */
enum { USUAL_LANES = 4 };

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
