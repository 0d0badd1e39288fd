/* Taking the present state as normal. */
#include "collectors/fabric/baseline/baseline.h"
#include "collectors/fabric/sweep/evidence.h"

static struct accepted_place place_of(const struct end *end, const struct end *far)
{
    return (struct accepted_place){NULL,
                                   {end->node->info.guid, far ? far->node->info.guid : 0},
                                   {end->number, far ? far->number : 0}};
}

static void tell_of_cable(const struct acceptance *acceptance, enum acceptance_step step,
                          const struct end *end, const struct end *far)
{
    bool leads = node_port_leads(&end->node->info, end->number, &far->node->info, far->number);

    acceptance_tell(acceptance, step, leads ? place_of(end, far) : place_of(far, end));
}

/* Whether something of this port that the sweep did not see is really gone. */
static bool is_in_plain_view(const struct end *end)
{
    return !end->subnet || end->subnet->found.is_whole;
}

static bool is_declared(const struct end *end)
{
    return end && end->cable && end->cable->declared;
}

static void forget_cable(struct end *end, const struct acceptance *acceptance)
{
    if (end->cable)
        tell_of_cable(acceptance, FORGETS_LINK, end, cable_other_end(end));
    end_forget_cable(end);
}

static void take_link(struct end *end, const struct acceptance *acceptance)
{
    struct link_mode active = end_witness(end)->link.active;
    bool is_usual = cable_other_end(end) == end->peer;
    bool was_taken = is_usual && end->cable->accepted &&
                     link_mode_rate(end->cable->best) == link_mode_rate(active);

    if (!is_usual) {
        forget_cable(end, acceptance);
        forget_cable(end->peer, acceptance);
    }
    if (!was_taken)
        tell_of_cable(acceptance, TAKES_LINK, end, end->peer);
    baseline_add_cable(
        end, end->peer,
        (struct cable){.best = active, .declared = is_declared(end), .accepted = true});
}

static void accept_end(struct end *end, const struct acceptance *acceptance)
{
    const struct end *witness = end_witness(end);
    bool is_up = end->peer && end_is_up(end);

    if (!acceptance->names && (is_declared(end) || (is_up && is_declared(end->peer)))) {
        if (is_declared(end) && end->cable->ends[0] == end)
            tell_of_cable(acceptance, LEAVES_DECLARED_LINK, end, cable_other_end(end));
    } else if (is_up) {
        take_link(end, acceptance);
    } else if (witness ? witness->state <= LINK_DOWN : acceptance->names || is_in_plain_view(end)) {
        forget_cable(end, acceptance);
    }
}

static void accept_manager(const struct end *end, const struct acceptance *acceptance)
{
    struct manager *manager = &end->address->manager;

    if (manager->known && !address_runs_manager(end->address))
        acceptance_tell(acceptance, FORGETS_MANAGER, place_of(end, NULL));
    manager->known = address_runs_manager(end->address);
    manager->stood_by = address_stands_by(end->address);
}

void baseline_accept(struct model *model, struct acceptance *acceptance)
{
    struct end *end;

    FOR_EACH_END(end, model)
        acceptance->count +=
            end_is_cabled(end) && acceptance_takes(acceptance, place_of(end, NULL));
    FOR_EACH_END(end, model) {
        if (!acceptance_takes(acceptance, place_of(end, NULL)))
            continue;
        accept_end(end, acceptance);
        if (end->found.claimed && end->subnet)
            end->home_subnet = end->subnet;
        if (end->address && (acceptance->names || is_in_plain_view(end)))
            accept_manager(end, acceptance);
    }
    baseline_drop_the_unseen(model);
    model->baseline_changed = true;
}
