/* Reads the ports of a switch that has been entered. The state of each comes from the state table,
 * from the other end of its cable, or from its own PortInfo. */
#include "collectors/fabric/sweep/visit.h"

#include <errno.h>

static void ask_for_state(struct walk *walk, struct end *end)
{
    end->progress.asked = true;
    visit_ask(walk, end->node->progress.visit, SMP_PORT_INFO, end->number);
}

void switch_read_link_again(struct walk *walk, struct end *end)
{
    struct end *ends[] = {end, end->peer};

    for (size_t i = 0; i < COUNT_OF(ends); i++)
        if (ends[i] && ends[i]->progress.is_tabled && !ends[i]->progress.asked)
            ask_for_state(walk, ends[i]);
}

static bool may_share_state(const struct end *end)
{
    return end->state == LINK_ACTIVE && end->extras_known && !end->doubted &&
           end_was_seen_lately(end) && !end->found.verified;
}

static void follow_port(struct walk *walk, struct end *end)
{
    if (end->state > LINK_DOWN)
        walk_follow(walk, end);
    link_ask_extras(walk, end->node->progress.visit, end);
    if (end_is_cabled(end))
        counters_start(walk, end);
}

/* One end speaks for a link between two switches, as long as nothing has changed. */
void switch_read_port(struct walk *walk, struct end *end)
{
    const struct end *peer = end->peer;

    end->progress.awaits_peer = false;
    if (trust_spares_port_info(walk, end)) {
        end->found.seen = end->progress.is_tabled = true;
        follow_port(walk, end);
    } else if (is_full(walk) || !peer || !peer->progress.asked || !may_share_state(end) ||
               !may_share_state(peer) || end->progress.tabled_state) {
        ask_for_state(walk, end);
    } else if (peer->found.seen) {
        end->found.seen = true;
        counters_start(walk, end);
    } else {
        end->progress.awaits_peer = true;
    }
}

void switch_take_port_info(struct walk *walk, struct visit *visit, const struct mad_reply *reply)
{
    struct port_info info = smp_port_info(reply->data);
    struct end *end = visit_port_of(walk, visit, reply);
    struct end *peer = end->peer;
    bool was_followed = end->progress.is_tabled;

    if (end->found.seen && !was_followed && info.state <= LINK_DOWN && peer) {
        end_note_duplicate(peer, end);
        return;
    }
    end->progress.is_tabled = false;
    trust_judge_table(walk, end, MAX(info.state, LINK_DOWN));
    link_take_state(walk, end, &info, reply->data);
    if (!was_followed || !link_is_unchanged(walk, end))
        follow_port(walk, end);
    if (peer && peer->progress.awaits_peer)
        switch_read_port(walk, peer);
}

/* The ports of one block of the state table, whether or not that has been read. */
static void read_block(struct walk *walk, struct node *node, unsigned block, const uint8_t *table)
{
    unsigned first = block * STATE_TABLE_PORTS;

    for (unsigned i = !first; i < STATE_TABLE_PORTS && first + i <= node->info.port_count; i++) {
        struct end *end = model_end(walk->model, node, (uint8_t)(first + i));

        end->progress.tabled_state = table ? MAX(smp_tabled_state(table, i), LINK_DOWN) : 0;
        switch_read_port(walk, end);
    }
}

void switch_take_state_table(struct walk *walk, struct visit *visit, const struct mad_reply *reply)
{
    struct node *node = visit->far->node;

    /* A time-out is no refusal, but at a full walk it leaves the table unproven. */
    node->trusts_state_table &= !reply->error || (reply->error == -ETIMEDOUT && !is_full(walk));
    read_block(walk, node, reply->question.modifier, reply->data);
}

void switch_read_ports(struct walk *walk, struct visit *visit)
{
    struct node *node = visit->far->node;

    if (is_full(walk))
        node->trusts_state_table = node->ends[0]->address->capabilities & PORT_HAS_STATE_TABLE;
    for (unsigned block = 0; block <= node->info.port_count / STATE_TABLE_PORTS; block++) {
        if (node->trusts_state_table)
            visit_ask(walk, visit, SMP_PORT_STATE_TABLE, block);
        else
            read_block(walk, node, block, NULL);
    }
    /* The baseline may have a cable on a port that the switch lacks, as when a spare is smaller. */
    for (unsigned port = node->info.port_count + 1U; port < node->end_slots; port++) {
        if (!node->ends[port])
            continue;
        end_unlink(node->ends[port]);
        node->ends[port]->state = LINK_DOWN;
        node->ends[port]->found.seen = true;
    }
}

void switch_miss_port_info(struct walk *walk, struct visit *visit, const struct mad_reply *reply)
{
    struct end *end = visit_port_of(walk, visit, reply);

    end->found.seen &= !end->progress.is_tabled;
    end->progress.asked = end->progress.is_tabled = false;
    end->progress.is_unread = reply->error == -ETIMEDOUT || reply->error == -ENODEV;
    if (end->peer && end->peer->progress.awaits_peer)
        switch_read_port(walk, end->peer);
}
