#include "collectors/fabric/sweep/subnets.h"

#include "collectors/base/mem.h"
#include "collectors/fabric/sweep/evidence.h"

#include <string.h>

enum { LID_COUNT = 0x10000 };

/* Seen in this pass, by a walk that has not yet said in which subnet. */
static bool is_unclaimed(const struct end *end)
{
    return !end->found.claimed && (end->found.seen || (end->peer && end->peer->found.seen));
}

/* Prefer a subnet ID that no other walk has used in this pass. The halves of a split subnet have
 * no other, and share theirs. */
static bool is_better_name(const struct subnet *one, const struct subnet *other)
{
    if (!other)
        return true;
    if (one->found.collected != other->found.collected)
        return !one->found.collected;
    return one->progress.votes > other->progress.votes;
}

/* The name that most of the ports had, so that one switch from elsewhere does not bring its own. */
static uint64_t choose_name(struct model *model, bool by_switches)
{
    const struct subnet *favourite = NULL;
    uint64_t lowest = 0;
    const struct end *end;

    FOR_EACH_END(end, model) {
        uint64_t guid = end_home(end)->address->port_guid;

        if (!is_unclaimed(end) || is_switch(end->node) != by_switches)
            continue;
        if (end->home_subnet) {
            end->home_subnet->progress.votes++;
            if (is_better_name(end->home_subnet, favourite))
                favourite = end->home_subnet;
        }
        if (guid && (!lowest || guid < lowest))
            lowest = guid;
    }
    for (struct subnet *subnet = model->subnets; subnet; subnet = subnet->next)
        subnet->progress.votes = 0;
    return favourite ? favourite->id : lowest;
}

struct subnet *claim_for_subnet(struct model *model, bool got_anywhere)
{
    uint64_t id = choose_name(model, true);
    struct end *end;

    if (!id)
        id = choose_name(model, false);

    struct subnet *subnet = id && got_anywhere ? model_subnet(model, id) : NULL;
    FOR_EACH_END(end, model) {
        if (!is_unclaimed(end))
            continue;
        end->found.claimed = true;
        if (subnet)
            end->subnet = subnet;
        if (!end->home_subnet)
            end->home_subnet = subnet;
    }
    return subnet;
}

static void claim_lids(struct address **owners, struct address *address)
{
    unsigned end = MIN(address->lid + (1U << address->lmc), LID_COUNT);

    for (unsigned lid = address->lid; lid < end; lid++) {
        if (owners[lid] && owners[lid]->found.walk == address->found.walk)
            owners[lid]->is_duplicate = address->is_duplicate = true;
        owners[lid] = address;
    }
}

void mark_duplicate_lids(struct model *model, bool full)
{
    struct address **owners = mem_alloc(LID_COUNT, sizeof(void *));
    const struct end *end;

    FOR_EACH_END(end, model)
        if (end->address && full)
            end->address->is_duplicate = false;
    for (const struct subnet *subnet = model->subnets; subnet; subnet = subnet->next) {
        if (subnet != model->subnets)
            memset(owners, 0, LID_COUNT * sizeof(void *));
        FOR_EACH_END(end, model)
            if (end->subnet == subnet && end->address && end->address->found.walk &&
                lid_is_unicast(end->address->lid))
                claim_lids(owners, end->address);
    }
    free(owners);
}

void mark_whole_subnets(struct model *model)
{
    const struct end *end;

    for (struct subnet *subnet = model->subnets; subnet; subnet = subnet->next)
        subnet->found.is_whole = subnet->found.collected;
    FOR_EACH_END(end, model) {
        bool leads_to_unread_switch =
            is_switch(end->node) && !end->node->ends[0]->found.seen && end_is_up(end);
        struct subnet *subnet = end->found.unasked       ? end_home(end)->subnet
                                : leads_to_unread_switch ? end_witness(end)->subnet
                                                         : NULL;

        if (subnet)
            subnet->found.is_whole = false;
    }
}

bool manager_was_looked_for(const struct end *end)
{
    return end->subnet && end->subnet->found.collected &&
           (end->subnet->found.is_whole || end_witness(end));
}

static bool is_master(const struct address *address)
{
    return address && address->found.sm_answered && address->manager.info.state == SM_MASTER;
}

static void follow_managers_of(const struct model *model, struct subnet *subnet)
{
    uint64_t master = 0;
    bool knows_manager = false;
    const struct end *end;

    FOR_EACH_END(end, model) {
        const struct address *address = end->address;

        if (end_home(end)->subnet != subnet)
            continue;
        knows_manager |= address && address->manager.known;
        subnet->found.may_hide_manager |=
            end->found.unasked ||
            (address && address->manager.known && !manager_was_looked_for(end));
        /* Beside a second master, the first has not been replaced. */
        if (is_master(address) && (!master || address->port_guid == subnet->master_guid))
            master = address->port_guid;
    }
    subnet->found.may_hide_manager |= !knows_manager && !subnet->found.is_whole;
    subnet->found.is_managed = master || subnet->found.may_hide_manager;
    if (!master)
        return;
    subnet->master_changes += subnet->master_guid && subnet->master_guid != master;
    subnet->master_guid = master;
}

void follow_managers(struct model *model)
{
    for (struct subnet *subnet = model->subnets; subnet; subnet = subnet->next)
        follow_managers_of(model, subnet);
}
