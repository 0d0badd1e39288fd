/* What a port's own word on its link does to the model: its state, its rate and its FEC mode. */
#include "collectors/fabric/sweep/visit.h"

#include <errno.h>

void link_renew(struct walk *walk, struct end *end)
{
    end_renew(walk->model, end);
    switch_read_link_again(walk, end);
}

static void take_link_down(struct walk *walk, struct end *end)
{
    struct end *peer = end->peer;

    end_unlink(end);
    end->duplicate_of = NULL;
    if (peer && end->found.verified && is_switch(end->node)) {
        /* We have just come in through this port: of another switch with the same GUID, perhaps. */
        peer->found.verified = end->found.verified = false;
        walk_queue_identify(walk, peer);
    } else if (peer && peer->found.seen) {
        peer->state = LINK_DOWN;
        peer->misses = 0;
    }
}

void link_take_state(struct walk *walk, struct end *end, const struct port_info *info,
                     const uint8_t *data)
{
    struct port_link link =
        smp_with_fdr10(smp_port_link(data, end_home(end)->address->capabilities), end->fdr10);
    uint8_t state = MAX(info->state, LINK_DOWN);
    bool has_changed =
        end->state != state || memcmp(&end->link.active, &link.active, sizeof(link.active)) != 0;
    bool is_as_before = end_was_seen_lately(end) && !has_changed;

    /* A node that boots changes its link, so a far end that was silent is asked at once. */
    if (has_changed) {
        end->misses = 0;
        link_renew(walk, end);
    }
    end->extras_known &= is_as_before && !is_full(walk);
    end->doubted |= !is_as_before && !end->found.verified;
    end->found.seen = true;
    end->state = state;
    end->physical_state = info->physical_state;
    end->link = link;
    if (state == LINK_DOWN)
        take_link_down(walk, end);
}

void link_ask_extras(struct walk *walk, struct visit *visit, struct end *end)
{
    const struct address *address = end_home(end)->address;
    enum link_speed speed = end->link.active.speed;

    if (end->extras_known || end->state <= LINK_DOWN)
        return;
    end->extras_known = true;
    if ((speed == SPEED_QDR || speed == SPEED_FDR10) && smp_may_have_fdr10(&end->node->info) &&
        optional_may_ask(&address->optionals, OPTIONAL_FDR10)) {
        visit_ask(walk, visit, SMP_MELLANOX_PORT_INFO, end->number);
    } else if (speed >= SPEED_FDR && (address->capabilities & PORT_HAS_EXTENDED_INFO) &&
               (walk->options->counters & PMA_FEC_COUNTERS) &&
               optional_may_ask(&address->optionals, OPTIONAL_FEC_MODE)) {
        visit_ask(walk, visit, SMP_PORT_INFO_EXTENDED, end->number);
        end->progress.awaits_fec_mode = true;
    }
}

/* Returns the port. After a time-out, the next sweep asks again. */
static struct end *note_extra(struct walk *walk, struct visit *visit, const struct mad_reply *reply,
                              enum optional_attribute id)
{
    struct end *end = visit_port_of(walk, visit, reply);

    optional_note_reply(&end_home(end)->address->optionals, id, reply->error);
    end->extras_known &= reply->error != -ETIMEDOUT;
    return end;
}

void link_take_fdr10(struct walk *walk, struct visit *visit, const struct mad_reply *reply)
{
    struct end *end = note_extra(walk, visit, reply, OPTIONAL_FDR10);

    if (reply->error)
        return;
    if (end->link.active.speed == SPEED_FDR10)
        end->link.active.speed = SPEED_QDR;
    end->fdr10 = smp_fdr10(reply->data);
    end->link = smp_with_fdr10(end->link, end->fdr10);
}

/* The port's counters wait for this. */
void link_take_extended_info(struct walk *walk, struct visit *visit, const struct mad_reply *reply)
{
    struct end *end = note_extra(walk, visit, reply, OPTIONAL_FEC_MODE);

    end->fec_mode = reply->error ? FEC_OTHER : smp_fec_mode(reply->data);
    end->progress.awaits_fec_mode = false;
    counters_start(walk, end);
}
