#include "collectors/fabric/baseline/spares.h"

#include "collectors/base/log.h"
#include "collectors/base/mem.h"
#include "collectors/fabric/baseline/baseline.h"
#include "collectors/fabric/sweep/evidence.h"

#include <fnmatch.h>

/* A managed switch starts out named after the end of its MAC address. */
static bool is_factory_description(const char *text)
{
    return !*text || strstr(text, FACTORY_NAME) || fnmatch("MF0;switch-??????:*", text, 0) == 0;
}

bool node_has_own_name(const struct node *node, const struct name_map *names)
{
    const char *text = node->description.text;

    return !node->predecessor || name_map_find(names, node->info.guid) ||
           (!is_factory_description(text) &&
            strcmp(text, node->predecessor->description.text) != 0);
}

const char *node_name(const struct node *node, const struct name_map *names)
{
    const struct predecessor *old = node_has_own_name(node, names) ? NULL : node->predecessor;
    const char *mapped = name_map_find(names, old ? old->guid : node->info.guid);

    if (mapped)
        return mapped;
    return old && !is_factory_description(old->description.text) ? old->description.text
                                                                 : node->description.text;
}

static void succeed(struct model *model, struct node *spare, const struct node *old,
                    const struct name_map *names)
{
    struct predecessor named = {old->info.guid, old->description};

    log_info("fabric: %s (%s) replaces %s (%s)", node_name(spare, names),
             text_of_guid(spare->info.guid).text, node_name(old, names),
             text_of_guid(old->info.guid).text);
    if (!node_has_own_name(old, names))
        named = *old->predecessor;
    if (!spare->predecessor)
        spare->predecessor = mem_alloc(1, sizeof(named));
    *spare->predecessor = named;
    spare->replaced_guid = old->info.guid;
    model->baseline_changed = true;
}

static bool has_left(const struct node *node)
{
    const struct end *end;

    FOR_EACH_PORT(end, node)
        if (end_is_linked(end))
            return false;
    return true;
}

static bool has_cables(const struct node *node)
{
    const struct end *end;

    FOR_EACH_PORT(end, node)
        if (end->cable)
            return true;
    return false;
}

/* The switch that the far end of this link used to lead to, if that is another. This host has no
 * say: it may have been moved to another fabric. */
static struct node *vote_of(const struct end *end)
{
    const struct end *usual = end_is_linked(end) ? cable_other_end(end->peer) : NULL;

    return usual && usual->node != end->node && is_switch(usual->node) &&
                   !end->peer->node->found.is_local
               ? usual->node
               : NULL;
}

/* The switch that more than half of the votes name, provided that it went before this one came. */
static struct node *elect_predecessor(const struct model *model, const struct node *node)
{
    struct node *favourite = NULL;
    bool came_later = false;
    const struct end *end;
    int lead = 0;

    FOR_EACH_PORT(end, node) {
        if (vote_of(end) && lead == 0)
            favourite = vote_of(end);
        lead += !vote_of(end) ? 0 : vote_of(end) == favourite ? 1 : -1;
    }
    if (!favourite)
        return NULL;
    lead = 0;
    FOR_EACH_PORT(end, node) {
        lead += !vote_of(end) ? 0 : vote_of(end) == favourite ? 1 : -1;
        came_later |= vote_of(end) == favourite && end->peer->cable->gone_since &&
                      node->first_seen > end->peer->cable->gone_since &&
                      node->first_seen <= model->clock.now;
    }
    return lead > 0 && has_left(favourite) && (came_later || !has_cables(node)) ? favourite : NULL;
}

/* A spare may be of another model, so only a declared rate carries over. */
static struct cable inherit(const struct cable *old)
{
    return (struct cable){
        .best = old->pinned ? old->best : (struct link_mode){0},
        .declared = old->declared,
        .pinned = old->pinned,
        .gone_since = old->gone_since,
    };
}

/* Every cable goes to the same port of the spare, whether or not it has been plugged in there. What
 * is missing is then down, and what is on another port is a change of cabling. */
static void take_over_switch(struct model *model, struct node *spare, struct node *old)
{
    struct subnet *subnet = spare->ends[0]->subnet;
    struct end *end;

    FOR_EACH_PORT(end, old) {
        struct end *far = cable_other_end(end);

        end_unlink(end);
        if (!far)
            continue;

        struct cable cable = inherit(end->cable);
        end_forget_cable(end);
        if (far->node == old)
            far = model_end(model, spare, far->number);
        baseline_add_cable(model_end(model, spare, end->number), far, cable);
        if (!far->found.claimed)
            far->subnet = far->home_subnet = subnet;
    }
    old->ends[0]->address->manager.known = false;
}

/* A card's ports are cabled one by one, so each is taken over by itself. */
static bool leads_to_spare_card(const struct model *model, const struct end *end)
{
    const struct end *old = end_is_linked(end) ? cable_other_end(end) : NULL;

    return old && !is_switch(old->node) && !end_is_linked(old) && !end->peer->cable &&
           old->node != end->peer->node && old->node->info.type == end->peer->node->info.type &&
           end->peer->node->first_seen >=
               (end->cable->gone_since ? end->cable->gone_since : model->clock.now);
}

void spares_take_over(struct model *model, const struct name_map *names)
{
    struct end *end;

    /* One spare may be recognised only by the cables that another has taken over. */
    for (bool has_found = true; has_found;) {
        has_found = false;
        for (size_t i = 0; i < model->node_count; i++) {
            struct node *node = model->nodes[i];
            struct node *old = node->found.entered ? elect_predecessor(model, node) : NULL;

            if (!old)
                continue;
            succeed(model, node, old, names);
            take_over_switch(model, node, old);
            has_found = true;
        }
    }
    FOR_EACH_END(end, model) {
        if (!leads_to_spare_card(model, end))
            continue;
        succeed(model, end->peer->node, cable_other_end(end)->node, names);
        baseline_add_cable(end, end->peer, inherit(end->cable));
    }
}
