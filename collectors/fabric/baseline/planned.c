#include "collectors/fabric/baseline/planned.h"

#include "collectors/base/mem.h"
#include "collectors/fabric/baseline/spares.h"
#include "collectors/fabric/cabling/directory.h"
#include "collectors/fabric/sweep/evidence.h"

/* A node that a spare has replaced stays in the model until the end of the sweep. */
static bool is_cabled(const struct node *node)
{
    const struct end *end;

    FOR_EACH_PORT(end, node)
        if (end_is_cabled(end))
            return true;
    return false;
}

/* The caller frees the result, which has an item for each of the plan's names. */
static struct namesakes *find_names(const struct cabling_plan *plan, const struct model *model,
                                    const struct name_map *names, struct directory *directory)
{
    struct namesakes *found = mem_alloc(plan->name_count, sizeof(*found));

    for (size_t i = 0; i < model->node_count; i++) {
        const struct node *node = model->nodes[i];

        if (is_cabled(node))
            directory_add(directory, node_name(node, names), node->info.guid, node);
    }
    directory_sort(directory);
    for (size_t i = 0; i < plan->name_count; i++)
        found[i] = directory_find(directory, plan->names[i].key);
    return found;
}

static struct end *declare_end(struct model *declared, const struct node *node, uint8_t port)
{
    struct node *copy = model_node(declared, node->info.guid, node->info.type);

    if (!copy)
        return NULL;
    copy->info = node->info;
    copy->description = node->description;
    copy->first_seen = node->first_seen;
    return model_end(declared, copy, port);
}

static int declare_cable(struct model *declared, const struct cabling_plan *plan,
                         const struct planned_cable *cable, const struct namesakes *found,
                         struct error *error)
{
    struct end *ends[2];

    for (size_t side = 0; side < 2; side++) {
        struct planned_end end = cable->ends[side];
        const struct node *node = namesakes_only(found[end.name]);
        const char *name = plan->names[end.name].text;

        if (!node)
            return error_set(error,
                             found[end.name].count ? "the name %s is ambiguous"
                                                   : "no node called %s has been seen",
                             name);
        if (end.port > node->info.port_count)
            return error_set(error, "%s has no port %u", name, end.port);
    }
    for (size_t side = 0; side < 2; side++)
        ends[side] = declare_end(declared, namesakes_only(found[cable->ends[side].name]),
                                 cable->ends[side].port);
    if (!ends[0] || !ends[1])
        return error_set(error, "more nodes or ports than the limit");
    if (cable_other_end(ends[0]) == ends[1])
        return 0;
    if (ends[0] == ends[1] || ends[0]->cable || ends[1]->cable)
        return error_set(error, "the plan has one of the two ports under another name too");
    baseline_add_cable(
        ends[0], ends[1],
        (struct cable){.best = cable->rate, .declared = true, .pinned = cable->rate.lanes > 0});
    return 0;
}

struct plan_match plan_match(const struct cabling_plan *plan, const struct model *model,
                             const struct name_map *names)
{
    struct plan_match match = {.declared = model_new()};
    struct directory directory = {0};
    struct namesakes *found = find_names(plan, model, names, &directory);
    struct error cause;

    for (size_t i = 0; i < plan->cable_count; i++)
        if (declare_cable(match.declared, plan, &plan->cables[i], found, &cause) &&
            match.unmatched++ == 0)
            error_format(&match.first_unmatched, "line %u: %s", plan->cables[i].line, cause.text);
    match.declared->declared_from = plan->hash;
    free(found);
    directory_fini(&directory);
    return match;
}

enum declaration_fit plan_match_fit(const struct plan_match *match, const struct model *model)
{
    size_t matched = 0;
    size_t linked = 0;
    const struct end *end;

    if (baseline_fit(model, match->declared) == FIT_UNTOLD)
        return FIT_UNTOLD;
    FOR_EACH_END(end, match->declared)
        matched += end->cable != NULL;
    FOR_EACH_END(end, model)
        linked += end_is_linked(end);
    /* Of the smaller side, since a fabric may have grown or be mostly off. */
    return matched > 0 && 2 * matched >= MIN(linked, matched + 2 * match->unmatched) ? FIT_SOME
                                                                                     : FIT_NONE;
}

uint64_t plan_names_digest(const struct model *model, const struct name_map *names)
{
    uint64_t digest = 0;

    for (size_t i = 0; i < model->node_count; i++) {
        const struct node *node = model->nodes[i];

        if (is_cabled(node))
            digest += (2 * node->info.guid + 1) * text_hash(node_name(node, names));
    }
    return digest;
}
