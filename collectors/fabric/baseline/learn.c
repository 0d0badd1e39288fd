/* Learning and forgetting. */
#include "collectors/base/log.h"
#include "collectors/base/mem.h"
#include "collectors/fabric/baseline/baseline.h"
#include "collectors/fabric/baseline/spares.h"
#include "collectors/fabric/sweep/evidence.h"

struct lesson {
    struct model *model;
    const struct name_map *names;
    uint64_t forget_after_ms;
};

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

void baseline_set_time(struct model *model, uint64_t wall_ms, uint64_t monotonic_ms)
{
    struct end *end;

    if (!ageing_tick(&model->clock, wall_ms, monotonic_ms))
        return;
    /* A node that came before something went must not seem to have come after it. */
    for (size_t i = 0; model->clock.step_s < 0 && i < model->node_count; i++)
        ageing_follow_step(&model->clock, &model->nodes[i]->first_seen, &model->baseline_changed);
    FOR_EACH_END(end, model) {
        if (end->cable && end->cable->ends[0] == end)
            ageing_follow_step(&model->clock, &end->cable->gone_since, &model->baseline_changed);
        if (end->address)
            ageing_follow_step(&model->clock, &end->address->manager.gone_since,
                               &model->baseline_changed);
    }
}

static void learn_link(struct model *model, struct end *end)
{
    struct link_mode active = end_witness(end)->link.active;
    bool is_new = !end->cable && !end->peer->cable;

    if (is_new)
        baseline_add_cable(end, end->peer, (struct cable){0});

    struct cable *cable = end->cable;
    if (!cable || cable_other_end(end) != end->peer)
        return;

    bool is_faster = !cable->pinned && link_mode_rate(active) > link_mode_rate(cable->best);
    model->baseline_changed |= is_new || is_faster || cable->gone_since;
    if (is_faster)
        cable->best = active;
    cable->gone_since = 0;
}

static bool is_due(const struct lesson *lesson, uint64_t *gone_since)
{
    return ageing_is_due(&lesson->model->clock, gone_since, lesson->forget_after_ms,
                         &lesson->model->baseline_changed);
}

static void age_cable(const struct lesson *lesson, struct end *end)
{
    struct model *model = lesson->model;
    const struct end *far = cable_other_end(end);

    /* A far end that is merely silent is still there. */
    if (end_is_up(end) && !end_is_recabled(end)) {
        model->baseline_changed |= end->cable->gone_since != 0;
        end->cable->gone_since = 0;
        return;
    }
    ageing_note_gone(&model->clock, &end->cable->gone_since, &model->baseline_changed);
    if (end->cable->declared || !is_due(lesson, &end->cable->gone_since))
        return;
    log_info("fabric: forgetting the cable from %s port %u to %s port %u, gone for %s",
             node_name(end->node, lesson->names), end->number, node_name(far->node, lesson->names),
             far->number, ageing_text(&model->clock, end->cable->gone_since).text);
    end_forget_cable(end);
    model->baseline_changed = true;
}

static void learn_manager(const struct lesson *lesson, const struct end *end)
{
    struct model *model = lesson->model;
    struct manager *manager = &end->address->manager;
    bool stood_by = (manager->known && manager->stood_by) || address_stands_by(end->address);

    model->baseline_changed |= manager->stood_by != stood_by;
    manager->stood_by = stood_by;
    if (address_runs_manager(end->address)) {
        model->baseline_changed |= !manager->known || manager->gone_since;
        manager->known = true;
        manager->gone_since = 0;
    } else if (manager->known && is_due(lesson, &manager->gone_since)) {
        log_info("fabric: forgetting the subnet manager on %s port %u, gone for %s",
                 node_name(end->node, lesson->names), end->number,
                 ageing_text(&model->clock, manager->gone_since).text);
        manager->known = false;
        model->baseline_changed = true;
    }
}

void baseline_drop_the_unseen(struct model *model)
{
    struct end *end;

    FOR_EACH_END(end, model) {
        if (!end->subnet && end->cable)
            end->subnet = cable_other_end(end)->subnet;
        if (!end->found.seen)
            end->duplicate_of = NULL;
        if (!end_witness(end) && (!end->cable || end->peer != cable_other_end(end))) {
            end_unlink(end);
            end->state = 0;
        }
    }
}

void baseline_learn(struct model *model, const struct name_map *names, uint64_t forget_after_ms)
{
    const struct lesson lesson = {model, names, forget_after_ms};
    struct end *end;

    spares_take_over(model, names);
    FOR_EACH_END(end, model)
        if (end_is_linked(end))
            learn_link(model, end);
    FOR_EACH_END(end, model) {
        if (end->cable && end->cable->ends[0] == end)
            age_cable(&lesson, end);
        if (end->address)
            learn_manager(&lesson, end);
    }
    baseline_drop_the_unseen(model);
}
