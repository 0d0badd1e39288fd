#include "collectors/fabric/sweep/evidence.h"

const struct end *end_witness(const struct end *end)
{
    if (end->found.seen)
        return end;

    const struct end *far = end->peer ? end->peer : cable_other_end(end);
    if (!far || !far->found.seen || far->duplicate_of)
        return NULL;
    /* The old far end speaks for this port only while nothing else is plugged into it. */
    return far->peer == end || !far->peer ? far : NULL;
}

bool end_is_up(const struct end *end)
{
    const struct end *witness = end_witness(end);

    return witness && witness->state > LINK_DOWN;
}

bool end_is_linked(const struct end *end)
{
    return end->peer && end_is_up(end);
}

static bool is_plugged_elsewhere(const struct end *end)
{
    return end && end->peer != cable_other_end(end) && end_is_linked(end);
}

bool end_is_recabled(const struct end *end)
{
    if (is_plugged_elsewhere(end))
        return end->cable || end->peer->cable;
    return is_plugged_elsewhere(cable_other_end(end));
}

static bool queries_should_arrive(const struct end *home)
{
    return home->subnet && delivers_queries(&home->subnet->found);
}

static bool withholds_counters(const struct end *end)
{
    return pma_is_silent(end_home(end)->address) && queries_should_arrive(end_home(end));
}

bool end_is_out_of_reach(const struct end *end)
{
    const struct address *address = end_home(end)->address;

    return address->found.walk && (pma_is_silent(address) || address->found.pma_left_alone) &&
           !queries_should_arrive(end_home(end));
}

static bool switch_is_silent(const struct node *node)
{
    return node->ends[0]->found.seen ? withholds_counters(node->ends[0])
                                     : node->found.asked_in_vain;
}

bool end_has_silent_peer(const struct end *end)
{
    if (!end->found.seen || end->state <= LINK_DOWN)
        return false;
    if (end->peer && is_switch(end->peer->node))
        return switch_is_silent(end->peer->node);
    return end->misses || (end->peer && withholds_counters(end->peer));
}

enum presence node_presence(const struct node *node)
{
    bool up = node->found.entered;
    bool silent = false;
    int down_over_hidden = 0;
    bool answered = false;
    bool out_of_reach = false;
    const struct end *end;

    FOR_EACH_PORT(end, node) {
        const struct end *witness = end->number ? end_witness(end) : NULL;
        const struct end *far = end_far(end);

        answered |= end->address && end->found.seen;
        out_of_reach |= end->address && end_is_out_of_reach(end);
        if (witness && witness->state > LINK_DOWN) {
            up = true;
            silent |= far && !end->duplicate_of && end_has_silent_peer(far);
        } else if (witness && is_switch(witness->node)) {
            /* If only our own port says down, it is our cable that has gone, not the switch. */
            down_over_hidden++;
        } else if (!witness && far && is_switch(far->node) && switch_is_silent(far->node)) {
            down_over_hidden--;
        }
    }
    if (!up)
        return down_over_hidden > 0 && is_switch(node) ? NODE_IS_LOST : NODE_UNSEEN;
    /* One bad cable does not make a switch silent that has answered through another. */
    if (is_switch(node) ? switch_is_silent(node) || (silent && !answered) : silent)
        return NODE_SILENT;
    if (!answered)
        return NODE_UNSEEN;
    return out_of_reach ? NODE_OUT_OF_REACH : NODE_ANSWERS;
}
