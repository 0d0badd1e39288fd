/* A visit to one node: who it is, its address, and which taker gets each of its replies. */
#include "collectors/fabric/sweep/visit.h"

#include <errno.h>

static mad_callback on_reply;

void visit_ask(struct walk *walk, struct visit *visit, enum smp_attribute attribute, unsigned port)
{
    bool is_optional = attribute == SMP_MELLANOX_PORT_INFO || attribute == SMP_PORT_INFO_EXTENDED ||
                       attribute == SMP_PORT_STATE_TABLE;

    visit->pending++;
    walk->smps_pending++;
    mad_batch_ask(&walk->batch, &visit->target,
                  QUESTION(attribute, port, .priority = PRIORITY_SWEEP, .is_optional = is_optional),
                  on_reply, visit);
}

struct end *visit_port_of(struct walk *walk, const struct visit *visit,
                          const struct mad_reply *reply)
{
    return model_end(walk->model, visit->far->node, (uint8_t)reply->question.modifier);
}

void visit_identify(struct walk *walk, struct visit *visit)
{
    visit->identified = true;
    visit_ask(walk, visit, SMP_NODE_INFO, 0);
}

void visit_check(struct walk *walk, struct visit *visit)
{
    visit->far = visit->near->peer;
    visit_ask(walk, visit, SMP_PORT_INFO, visit->far->number);
}

void visit_confirm_lid(struct walk *walk, struct visit *visit)
{
    visit->confirming = true;
    visit_ask(walk, visit, SMP_PORT_INFO, 0);
}

/* The port at which a node says we arrived; NULL if what it says cannot be. */
static struct end *arrival_end(struct model *model, const struct node_info *info, bool is_origin)
{
    bool in_switch = is_origin && info->type == NODE_SWITCH;

    if (!info->guid || info->type < NODE_ADAPTER || info->type > NODE_ROUTER ||
        info->port_count == UINT8_MAX || info->arrival_port > info->port_count ||
        (info->arrival_port == 0 && !in_switch))
        return NULL;

    struct node *node = model_node(model, info->guid, info->type);
    if (node && node->info.type != info->type)
        node->found.is_duplicate = true;
    if (!node || node->info.type != info->type)
        return NULL;
    return model_end(model, node, info->arrival_port);
}

static void enter(struct walk *walk, struct visit *visit, const struct node_info *info)
{
    struct node *node = visit->far->node;

    if (node->found.entered)
        return;
    node->info = *info;
    end_home(visit->far)->address->port_guid = info->port_guid;
    if (is_switch(node)) {
        node->was_entered = node->found.entered = visit->entered = true;
        node->found.way_in = visit->near;
        node->progress.visit = visit;
    }
    visit_ask(walk, visit, SMP_PORT_INFO, end_home(visit->far)->number);

    bool is_new_here = !node->is_described || (visit->near && visit->near->doubted);
    if ((is_full(walk) || is_new_here) && !node->found.described) {
        visit_ask(walk, visit, SMP_NODE_DESCRIPTION, 0);
        if (is_switch(node) && !node->is_described)
            visit_ask(walk, visit, SMP_SWITCH_INFO, 0);
        node->is_described = node->found.described = true;
    }
    if (visit->entered)
        walk_release_place(walk, visit);
}

void visit_origin(struct walk *walk, struct visit *visit, const struct node_info *info)
{
    visit->identified = true;
    visit->far = walk->origin = arrival_end(walk->model, info, true);
    if (!visit->far)
        return;
    visit->far->node->found.is_local = true;
    enter(walk, visit, info);
}

/* Whether another port has the better claim to lead to `far`. Between two nodes that are known to
 * share a GUID, the one that has the series keeps them. */
static bool is_taken(const struct end *near, const struct end *far)
{
    bool has_twin = far->node->found.is_duplicate || far->node->before.is_duplicate;

    return far->peer && far->peer != near &&
           (far->found.verified || (has_twin && end_was_seen_lately(far->peer)));
}

/* A cable has moved without being seen down: what was taken on trust must be asked after all. */
static void displace(struct walk *walk, struct end *end)
{
    walk->surprised = true;
    /* Whoever gave its LID in this pass may have been the newcomer. */
    if (end->address && end != walk->origin) {
        end->address->found.walk = 0;
        end->found.seen = end->before.seen = false;
    }
    if (end->progress.awaits_peer)
        switch_read_port(walk, end);
    else
        walk_queue_identify(walk, end);
}

static void link_ends(struct walk *walk, struct end *near, struct end *far)
{
    struct end *displaced[] = {near->peer, far->peer};

    end_unlink(near);
    end_unlink(far);
    near->peer = far;
    far->peer = near;
    near->found.verified = far->found.verified = true;
    near->misses = far->misses = 0;
    near->duplicate_of = far->duplicate_of = NULL;
    if (displaced[0] != far) {
        near->doubted = true;
        link_renew(walk, near);
    }

    if (far->progress.awaits_peer)
        switch_read_port(walk, far);
    for (size_t i = 0; i < COUNT_OF(displaced); i++)
        if (displaced[i] && !displaced[i]->peer)
            displace(walk, displaced[i]);
}

static void on_node_info(struct walk *walk, struct visit *visit, const struct mad_reply *reply)
{
    struct node_info info = smp_node_info(reply->data);
    struct end *near = visit->near;
    struct end *far = arrival_end(walk->model, &info, false);

    visit->far = NULL;
    near->misses = !far;
    if (!far || near->state <= LINK_DOWN)
        return;
    if (is_taken(near, far)) {
        end_note_duplicate(near, far);
        return;
    }
    link_ends(walk, near, far);
    visit->far = far;
    visit->target.node = info.guid;
    /* Either the link has only just come up, or that is another switch with the same GUID. */
    if (is_switch(far->node) && far->found.seen && far->state <= LINK_DOWN &&
        far->node->progress.visit) {
        visit->target.destination = far->node->progress.visit->target.destination;
        visit_ask(walk, visit, SMP_PORT_INFO, far->number);
    }
    /* Only now is it known whose shard the cable is in. */
    if (near->doubted)
        counters_start(walk, near);
    if (near->doubted && far->found.seen && far->state > LINK_DOWN)
        counters_start(walk, far);
    enter(walk, visit, &info);
    near->doubted = far->doubted = false;
}

static void take_address(struct walk *walk, struct visit *visit, struct end *home,
                         const struct port_info *info)
{
    struct address *address = home->address;

    trust_note_address(walk, address, info);
    address->capabilities = info->capabilities;
    address->lid = info->lid;
    address->sm_lid = info->sm_lid;
    address->lmc = info->lmc;
    address->found.walk = walk->local->walk;
    if ((address->capabilities & PORT_IS_SM) && !walk->options->skips_managers)
        visit_ask(walk, visit, SMP_SM_INFO, 0);
}

static void on_port_zero(struct walk *walk, struct visit *visit, const struct mad_reply *reply)
{
    struct port_info info = smp_port_info(reply->data);
    struct node *node = visit->far->node;

    if (visit->confirming) {
        trust_note_address(walk, node->ends[0]->address, &info);
        node->ends[0]->address->lid = info.lid;
        return;
    }
    node->ends[0]->found.seen = true;
    take_address(walk, visit, node->ends[0], &info);
    switch_read_ports(walk, visit);
}

static void on_adapter_port(struct walk *walk, struct visit *visit, const struct mad_reply *reply)
{
    struct port_info info = smp_port_info(reply->data);
    struct end *end = visit->far;

    /* Another LID, or none, may well mean another adapter. */
    if (!visit->identified && (info.lid != end->address->lid || !lid_is_unicast(info.lid))) {
        visit_identify(walk, visit);
        return;
    }
    if (!end->node->found.way_in)
        end->node->found.way_in = visit->near;
    take_address(walk, visit, end, &info);
    link_take_state(walk, end, &info, reply->data);
    if (visit->near)
        end->doubted = false;
    else if (end->state > LINK_DOWN)
        walk_follow(walk, end);
    link_ask_extras(walk, visit, end);
    counters_start(walk, end);
}

static void on_port_info(struct walk *walk, struct visit *visit, const struct mad_reply *reply)
{
    if (!is_switch(visit->far->node))
        on_adapter_port(walk, visit, reply);
    else if (reply->question.modifier == 0)
        on_port_zero(walk, visit, reply);
    else
        switch_take_port_info(walk, visit, reply);
}

static void on_description(struct walk *walk, struct visit *visit, const struct mad_reply *reply)
{
    struct node_description description = smp_node_description(reply->data);
    struct node *node = visit->far->node;

    walk->model->baseline_changed |= strcmp(description.text, node->description.text) != 0;
    node->description = description;
}

static void on_switch_info(struct walk *walk, struct visit *visit, const struct mad_reply *reply)
{
    (void)walk;
    visit->far->node->enhanced_port_zero = smp_has_enhanced_port_zero(reply->data);
}

static void on_sm_info(struct walk *walk, struct visit *visit, const struct mad_reply *reply)
{
    struct address *address = end_home(visit->far)->address;
    struct sm_info info = smp_sm_info(reply->data);

    trust_note_manager(walk, address, &info);
    address->manager.info = info;
    address->found.sm_answered = true;
}

static void on_no_description(struct walk *walk, struct visit *visit, const struct mad_reply *reply)
{
    (void)walk;
    (void)reply;
    visit->far->node->is_described = visit->far->node->found.described = false;
}

/* Our own port's going away, or the end of the program, says nothing of the node. */
static void on_no_answer(struct walk *walk, struct visit *visit, const struct mad_reply *reply)
{
    if (reply->error != -ENODEV && reply->error != -ECANCELED)
        walk_note_silence(walk, visit, reply->waited_ms);
    else if (visit->near)
        visit->near->found.unasked = true;
}

static void on_no_port_info(struct walk *walk, struct visit *visit, const struct mad_reply *reply)
{
    if (visit->confirming && reply->question.modifier == 0) {
        visit->far->node->ends[0]->address->found.walk = 0;
    } else if (is_switch(visit->far->node) && reply->question.modifier > 0) {
        switch_miss_port_info(walk, visit, reply);
    } else {
        on_no_answer(walk, visit, reply);
    }
}

static void on_reply(struct mad_batch *batch, void *context, const struct mad_reply *reply)
{
    static const struct {
        enum smp_attribute attribute;
        reply_taker *take;
        reply_taker *take_failure; /* optional */
    } takers[] = {
        {SMP_PORT_INFO, on_port_info, on_no_port_info},
        {SMP_NODE_INFO, on_node_info, on_no_answer},
        {SMP_PORT_STATE_TABLE, switch_take_state_table, switch_take_state_table},
        {SMP_NODE_DESCRIPTION, on_description, on_no_description},
        {SMP_SWITCH_INFO, on_switch_info, NULL},
        {SMP_SM_INFO, on_sm_info, NULL},
        {SMP_MELLANOX_PORT_INFO, link_take_fdr10, link_take_fdr10},
        {SMP_PORT_INFO_EXTENDED, link_take_extended_info, link_take_extended_info},
    };
    struct walk *walk = (struct walk *)batch;
    struct visit *visit = context;

    walk_count_reply(walk);
    for (size_t i = 0; i < COUNT_OF(takers); i++) {
        reply_taker *take = reply->error ? takers[i].take_failure : takers[i].take;

        if (takers[i].attribute == reply->question.attribute && take)
            take(walk, visit, reply);
    }
    walk->smps_pending--;
    if (--visit->pending == 0)
        walk_end_visit(walk, visit);
}
