/* What is asked of one node, and what its replies do to the model. */
#include "collectors/fabric/sweep/walk_state.h"

#include <errno.h>

static mad_callback on_reply;
static void read_switch_port(struct walk *walk, struct end *end);

static void ask(struct walk *walk, struct visit *visit, enum smp_attribute attribute, unsigned port)
{
    visit->pending++;
    mad_batch_ask(&walk->batch, &visit->target,
                  QUESTION(attribute, port, .priority = PRIORITY_SWEEP), on_reply, visit);
}

void visit_identify(struct walk *walk, struct visit *visit)
{
    visit->identified = true;
    visit->near->probed = walk->model->sweep;
    ask(walk, visit, SMP_NODE_INFO, 0);
}

void visit_check(struct walk *walk, struct visit *visit)
{
    visit->far = visit->near->peer;
    ask(walk, visit, SMP_PORT_INFO, visit->far->number);
}

void visit_confirm_lid(struct walk *walk, struct visit *visit)
{
    if (visit->target.silent)
        return;
    visit->confirming = true;
    ask(walk, visit, SMP_PORT_INFO, 0);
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
        node->duplicate = model->sweep;
    if (!node || node->info.type != info->type)
        return NULL;
    return model_end(model, node, info->arrival_port);
}

static void enter(struct walk *walk, struct visit *visit, const struct node_info *info)
{
    struct node *node = visit->far->node;
    uint32_t sweep = walk->model->sweep;

    if (is_switch(node) && node->visited == sweep)
        return;
    node->info = *info;
    end_home(visit->far)->address->port_guid = info->port_guid;
    if (is_switch(node)) {
        node->visited = sweep;
        node->entered = walk->model->walks;
        node->path = visit->target.destination.path;
        node->visit = visit;
        visit->entered = true;
    }
    ask(walk, visit, SMP_PORT_INFO, end_home(visit->far)->number);

    bool is_new_here = !node->described || (visit->near && visit->near->doubted);
    if ((walk->options->full || is_new_here) && node->described != sweep) {
        ask(walk, visit, SMP_NODE_DESCRIPTION, 0);
        if (is_switch(node) && !node->described)
            ask(walk, visit, SMP_SWITCH_INFO, 0);
        node->described = sweep;
    }
    if (visit->entered)
        walk_release_place(walk, visit);
}

void visit_origin(struct walk *walk, struct visit *visit, const struct node_info *info)
{
    visit->identified = true;
    visit->far = walk->origin = arrival_end(walk->model, info, true);
    if (visit->far)
        enter(walk, visit, info);
}

static void note_duplicate(struct model *model, struct end *near, struct end *far)
{
    end_unlink(near);
    near->duplicate_of = far;
    far->node->duplicate = model->sweep;
}

/* Whether another port has the better claim to lead to `far`. Between two nodes that are known to
 * share a GUID, the one that has the series keeps them. */
static bool is_taken(const struct model *model, const struct end *near, const struct end *far)
{
    return far->peer && far->peer != near &&
           (far->verified == model->sweep ||
            (far->node->duplicate + 1 >= model->sweep && far->peer->seen + 1 >= model->sweep));
}

/* A cable has moved without being seen down: what was taken on trust must be asked after all. */
static void displace(struct walk *walk, struct end *end)
{
    walk->surprised = true;
    /* Whoever gave its LID in this sweep may have been the newcomer. */
    if (end->address && end != walk->origin) {
        end->address->confirmed = 0;
        end->seen = 0;
    }
    if (end->awaits_peer)
        read_switch_port(walk, end);
    else
        walk_queue_identify(walk, end);
}

static void link_ends(struct walk *walk, struct end *near, struct end *far)
{
    struct end *displaced[] = {near->peer, far->peer};
    uint32_t sweep = walk->model->sweep;

    near->doubted |= near->peer != far;
    end_unlink(near);
    end_unlink(far);
    near->peer = far;
    far->peer = near;
    near->verified = far->verified = sweep;
    near->peer_silent = far->peer_silent = false;
    near->duplicate_of = far->duplicate_of = NULL;

    if (far->awaits_peer)
        read_switch_port(walk, far);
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
    near->peer_silent = !far;
    if (!far || near->state <= LINK_DOWN)
        return;
    if (is_taken(walk->model, near, far)) {
        note_duplicate(walk->model, near, far);
        return;
    }
    link_ends(walk, near, far);
    visit->far = far;
    /* Either the link has only just come up, or that is another switch with the same GUID. */
    if (is_switch(far->node) && far->seen == walk->model->sweep && far->state <= LINK_DOWN) {
        visit->target.destination = mad_by_path(&far->node->path);
        ask(walk, visit, SMP_PORT_INFO, far->number);
    }
    /* Only now is it known whose shard the cable is in. */
    if (near->doubted)
        counters_start(walk, near);
    if (near->doubted && far->seen == walk->model->sweep && far->state > LINK_DOWN)
        counters_start(walk, far);
    enter(walk, visit, &info);
    near->doubted = far->doubted = false;
}

static void take_address(struct walk *walk, struct visit *visit, struct end *home,
                         const struct port_info *info)
{
    struct address *address = home->address;

    address->capabilities = info->capabilities;
    address->lid = info->lid;
    address->lmc = info->lmc;
    address->confirmed = walk->model->sweep;
    address->walk = walk->model->walks;
    if (walk->options->full)
        address->refused = 0;
    if (address->capabilities & PORT_IS_SM) {
        ask(walk, visit, SMP_SM_INFO, 0);
    }
}

static void ask_extras(struct walk *walk, struct visit *visit, struct end *end)
{
    const struct node *node = end->node;
    enum link_speed speed = end->link.active.speed;

    if (end->extras_known || end->state <= LINK_DOWN)
        return;
    end->extras_known = true;
    if ((speed == SPEED_QDR || speed == SPEED_FDR10) && smp_may_have_fdr10(&node->info) &&
        !node->refuses_fdr10) {
        ask(walk, visit, SMP_MELLANOX_PORT_INFO, end->number);
    } else if (speed >= SPEED_FDR &&
               (end_home(end)->address->capabilities & PORT_HAS_EXTENDED_INFO) &&
               (walk->options->counters & PMA_FEC_COUNTERS) && !node->refuses_extended_info) {
        ask(walk, visit, SMP_PORT_INFO_EXTENDED, end->number);
        end->awaits_fec_mode = true;
    }
}

static void take_state(struct walk *walk, struct end *end, const struct port_info *info,
                       const uint8_t *data)
{
    struct model *model = walk->model;
    struct port_link link =
        smp_with_fdr10(smp_port_link(data, end_home(end)->address->capabilities), end->fdr10);
    bool unchanged = end->seen + 1 >= model->sweep && end->state == info->state &&
                     memcmp(&end->link.active, &link.active, sizeof(link.active)) == 0;

    end->extras_known &= unchanged && !walk->options->full;
    end->doubted |= !unchanged && end->verified != model->sweep;
    end->seen = model->sweep;
    end->state = MAX(info->state, LINK_DOWN);
    end->physical_state = info->physical_state;
    end->link = link;
    if (end->state > LINK_DOWN)
        return;

    struct end *peer = end->peer;
    end_unlink(end);
    end->duplicate_of = NULL;
    end->peer_silent = false;
    if (peer && end->verified == model->sweep && is_switch(end->node)) {
        /* We have just come in through this port: of another switch with the same GUID, perhaps. */
        peer->verified = end->verified = 0;
        walk_queue_identify(walk, peer);
    } else if (peer && peer->seen == model->sweep) {
        peer->state = LINK_DOWN;
        peer->peer_silent = false;
    }
}

static bool is_steady(const struct model *model, const struct end *end)
{
    return end->state == LINK_ACTIVE && !end->doubted && end->seen + 1 >= model->sweep &&
           end->verified != model->sweep;
}

/* One end speaks for a link between two switches, as long as nothing has changed. */
static void read_switch_port(struct walk *walk, struct end *end)
{
    const struct model *model = walk->model;
    const struct end *peer = end->peer;

    end->awaits_peer = false;
    if (walk->options->full || !peer || peer->asked != model->walks || !is_steady(model, end) ||
        !is_steady(model, peer)) {
        end->asked = model->walks;
        ask(walk, end->node->visit, SMP_PORT_INFO, end->number);
    } else if (peer->seen == model->sweep) {
        end->seen = model->sweep;
        counters_start(walk, end);
    } else {
        end->awaits_peer = true;
    }
}

static void on_switch_port(struct walk *walk, struct visit *visit, const struct mad_reply *reply)
{
    struct port_info info = smp_port_info(reply->data);
    struct node *node = visit->far->node;
    struct end *end = model_end(walk->model, node, (uint8_t)reply->question.modifier);
    struct end *peer = end->peer;
    bool again = end->seen == walk->model->sweep;

    if (again && info.state <= LINK_DOWN && end->peer) {
        note_duplicate(walk->model, end->peer, end);
        return;
    }
    take_state(walk, end, &info, reply->data);
    if (end->state > LINK_DOWN)
        walk_follow(walk, end);
    ask_extras(walk, visit, end);
    if (end_is_cabled(end))
        counters_start(walk, end);
    if (peer && peer->awaits_peer)
        read_switch_port(walk, peer);
}

static void on_port_zero(struct walk *walk, struct visit *visit, const struct mad_reply *reply)
{
    struct port_info info = smp_port_info(reply->data);
    struct node *node = visit->far->node;

    if (visit->confirming) {
        node->ends[0]->address->lid = info.lid;
        return;
    }
    node->ends[0]->seen = walk->model->sweep;
    take_address(walk, visit, node->ends[0], &info);
    for (unsigned port = 1; port <= node->info.port_count; port++)
        read_switch_port(walk, model_end(walk->model, node, (uint8_t)port));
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
    /* It seemed silent because its LID had changed, and so may any number of others. */
    if (info.lid != end->address->lid && lid_is_unicast(info.lid) && end->address->silent &&
        end->address->silent + 1 >= walk->model->sweep)
        walk->surprised = true;
    take_address(walk, visit, end, &info);
    take_state(walk, end, &info, reply->data);
    if (visit->near)
        end->doubted = false;
    else if (end->state > LINK_DOWN)
        walk_follow(walk, end);
    ask_extras(walk, visit, end);
    counters_start(walk, end);
}

static void on_port_info(struct walk *walk, struct visit *visit, const struct mad_reply *reply)
{
    if (!is_switch(visit->far->node))
        on_adapter_port(walk, visit, reply);
    else if (reply->question.modifier == 0)
        on_port_zero(walk, visit, reply);
    else
        on_switch_port(walk, visit, reply);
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

    address->sm = smp_sm_info(reply->data);
    address->sm_answered = walk->model->sweep;
}

static void on_fdr10(struct walk *walk, struct visit *visit, const struct mad_reply *reply)
{
    struct end *end = model_end(walk->model, visit->far->node, (uint8_t)reply->question.modifier);

    if (end->link.active.speed == SPEED_FDR10)
        end->link.active.speed = SPEED_QDR;
    end->fdr10 = smp_fdr10(reply->data);
    end->link = smp_with_fdr10(end->link, end->fdr10);
}

/* Also without an answer, as the port's counters wait for this. */
static void on_extended_info(struct walk *walk, struct visit *visit, const struct mad_reply *reply)
{
    struct end *end = model_end(walk->model, visit->far->node, (uint8_t)reply->question.modifier);

    end->node->refuses_extended_info |= reply->error == -EOPNOTSUPP;
    end->fec_mode = reply->error ? FEC_OTHER : smp_fec_mode(reply->data);
    end->awaits_fec_mode = false;
    counters_start(walk, end);
}

static void on_silence(struct walk *walk, struct visit *visit)
{
    struct end *near = visit->near;
    struct end *far = visit->far ? visit->far : end_far(near);

    walk->failed_visits++;
    if (near) {
        near->peer_silent = true;
        near->doubted |= !visit->far;
    }
    if (far && is_switch(far->node))
        far->node->silent = walk->model->sweep;
    if (visit->has_second_try && !visit->far)
        walk_try_another_way(walk, visit);
}

static void on_failure(struct walk *walk, struct visit *visit, const struct mad_reply *reply)
{
    uint16_t attribute = reply->question.attribute;

    if (attribute == SMP_PORT_INFO_EXTENDED) {
        on_extended_info(walk, visit, reply);
    } else if (attribute == SMP_MELLANOX_PORT_INFO) {
        visit->far->node->refuses_fdr10 |= reply->error == -EOPNOTSUPP;
    } else if (attribute == SMP_PORT_INFO && is_switch(visit->far->node) &&
               reply->question.modifier > 0) {
        struct end *end =
            model_end(walk->model, visit->far->node, (uint8_t)reply->question.modifier);

        end->asked = 0;
        if (end->peer && end->peer->awaits_peer)
            read_switch_port(walk, end->peer);
    } else if (attribute == SMP_NODE_DESCRIPTION) {
        visit->far->node->described = 0;
    } else if (reply->error != -ENODEV && reply->error != -ECANCELED && !visit->confirming &&
               (attribute == SMP_NODE_INFO || attribute == SMP_PORT_INFO)) {
        on_silence(walk, visit);
    }
}

static void on_reply(struct mad_batch *batch, void *context, const struct mad_reply *reply)
{
    static const struct {
        enum smp_attribute attribute;
        void (*take)(struct walk *walk, struct visit *visit, const struct mad_reply *reply);
    } takers[] = {
        {SMP_PORT_INFO, on_port_info},
        {SMP_NODE_INFO, on_node_info},
        {SMP_NODE_DESCRIPTION, on_description},
        {SMP_SWITCH_INFO, on_switch_info},
        {SMP_SM_INFO, on_sm_info},
        {SMP_MELLANOX_PORT_INFO, on_fdr10},
        {SMP_PORT_INFO_EXTENDED, on_extended_info},
    };
    struct walk *walk = (struct walk *)batch;
    struct visit *visit = context;

    walk_count_reply(walk);
    if (reply->error)
        on_failure(walk, visit, reply);
    for (size_t i = 0; !reply->error && i < COUNT_OF(takers); i++)
        if (takers[i].attribute == reply->question.attribute)
            takers[i].take(walk, visit, reply);
    if (--visit->pending == 0)
        walk_end_visit(walk, visit);
}
