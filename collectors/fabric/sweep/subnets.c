#include "collectors/fabric/sweep/subnets.h"

#include "collectors/base/mem.h"
#include "collectors/fabric/sweep/evidence.h"

#include <string.h>

enum { LID_COUNT = 0x10000 };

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
