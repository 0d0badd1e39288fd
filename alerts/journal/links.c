/* What has happened to each link since it was last seen, in this run or in the one before. */
#include "alerts/journal/look.h"

#include "alerts/summary.h"
#include "collectors/base/json.h"
#include "collectors/base/mem.h"
#include "collectors/base/moment.h"
#include "collectors/schema/port.h"

#include <stdio.h>

struct end {
    struct place at;
    struct known *known;
    struct known now; /* what is not seen stays as it was known */
    uint64_t rises[LINK_TALLIES];
    uint64_t flaps;   /* link-downs that only the counter shows */
    bool is_compared; /* with the counters of its checkpoint, in this look */
    bool is_dated;    /* and those are from the stop, and no older */
};

/* The first end leads. A host's port, and a port whose far end has another cable, stand alone. */
struct link {
    struct look *look;
    struct end ends[2];
    size_t count;
    bool was_stopped;
};

static bool is_on_lost_switch(const struct topology_port *port)
{
    return port->node->presence == NODE_IS_LOST ||
           (port->peer && port->peer->node->presence == NODE_IS_LOST);
}

static enum known_state state_at(const struct place *at)
{
    if (is_of_fabric(at->table) && is_on_lost_switch(port_at(at)))
        return SEEN_DOWN;
    if (!has_value(at, PORT_STATE))
        return NEVER_SEEN;
    return value_at(at, PORT_STATE) > LINK_DOWN ? SEEN_UP : SEEN_DOWN;
}

static void see_far_end(struct end *end)
{
    const struct topology_port *port = is_of_fabric(end->at.table) ? port_at(&end->at) : NULL;
    const struct event_end far = port ? (struct event_end){0} : place_of_row(&end->at).ends[1];

    if (port && port->peer && (port->is_linked || !end->now.other)) {
        end->now.other = port->peer->node->info.guid;
        end->now.other_port = port->peer->number;
    } else if (far.name && (state_at(&end->at) == SEEN_UP || !end->now.other)) {
        end->now.other = id_of_end(&far);
        end->now.other_port = (uint8_t)far.port;
    }
}

static bool has_other_far_end(const struct end *end)
{
    return end->known->other &&
           (end->known->other != end->now.other || end->known->other_port != end->now.other_port);
}

/* What was counted on another cable says nothing about this one. */
static void restore_windows(const struct look *look, struct end *end)
{
    json_t *stored = json_parse_stored(end->known->tallies);

    history_forget(&end->at);
    if (!has_other_far_end(end))
        tallies_restore_windows(look, &end->at, stored);
    json_decref(stored);
}

/* The first reading after a start is compared with the checkpoint. */
static void take_rises(const struct look *look, struct end *end)
{
    struct known *known = end->known;

    if (known->tallies && known->is_restored)
        restore_windows(look, end);
    if (!known->tallies) {
        for (enum tally tally = 0; tally < LINK_TALLIES; tally++)
            end->rises[tally] = history_last_rise(&end->at, tally);
    } else if (history_reading(&end->at)) {
        json_t *stored = json_parse_stored(known->tallies);

        end->is_dated = known->is_restored && !tallies_are_undated(stored);
        end->is_compared = true;
        if (tallies_compare(&end->at, stored, end->rises))
            known->counters_hash = end->now.counters_hash = tallies_hash(&end->at);
        json_decref(stored);
        free(known->tallies);
        known->tallies = end->now.tallies = NULL;
    }
}

/* As between any two readings, what a link counts while it trains is left out. The rest is dated
 * to the stop, so that no window counts too much. */
static void settle_rises_since_stop(struct link *link)
{
    const struct look *look = link->look;
    bool is_steady = true;

    for (const struct end *end = link->ends; end < link->ends + link->count; end++)
        is_steady &= !end->rises[TALLY_DOWNS] && !has_other_far_end(end) &&
                     end->known->state == SEEN_UP && end->now.state == SEEN_UP;
    for (struct end *end = link->ends; end < link->ends + link->count; end++) {
        for (enum tally tally = 0; end->is_compared && tally < LINK_TALLIES; tally++) {
            if (all_tallies[tally].needs_steady_link && !is_steady)
                end->rises[tally] = 0;
            if (end->is_dated && !has_other_far_end(end) && look->stopped_ms <= look->wall_ms)
                history_restore(&end->at, tally, look->wall_ms - look->stopped_ms, true,
                                end->rises[tally]);
        }
    }
}

/* A link-down that was seen may reach the counter only once the link is up again. */
static void count_flaps(struct end *end)
{
    const struct known *known = end->known;
    uint64_t downs = end->rises[TALLY_DOWNS];
    bool owes_down = known->owes_down || (known->state == SEEN_UP && end->now.state == SEEN_DOWN);

    end->flaps = downs - (downs && owes_down);
    end->now.owes_down = owes_down && !downs &&
                         !(known->state == SEEN_UP && end->now.state == SEEN_UP &&
                           has_value(&end->at, PORT_LINK_DOWNED));
}

static void see(struct link *link, struct end *end)
{
    const struct place *at = &end->at;
    enum known_state state = state_at(at);
    struct known *now = &end->now;

    end->known =
        is_of_fabric(at->table)
            ? known_list(link->look->knowns, KNOWN_END, port_at(at)->node->info.guid,
                         port_at(at)->number)
            : known_list(link->look->knowns, KNOWN_PORT, text_hash(label_at(at, PORT_LABEL_DEVICE)),
                         place_of_row(at).ends[0].port);
    link->was_stopped |= end->known->is_restored;
    *now = *end->known;
    now->leads = end == link->ends;
    now->is_restored = false;
    if (state != NEVER_SEEN && state != now->state) {
        now->since_ms = now->state && !end->known->is_restored ? link->look->wall_ms : 0;
        now->state = (uint8_t)state;
    }
    if (state == SEEN_UP && has_value(at, PORT_RATE)) {
        now->mbps = (uint32_t)(value_at(at, PORT_RATE) / bytes_per_second_of_mbps(1));
        now->mode = (struct link_mode){
            (uint8_t)value_at(at, PORT_LANES),
            link_speed_by_name(
                label_at(at, is_of_fabric(at->table) ? END_LABEL_SPEED : PORT_LABEL_SPEED))};
    }
    see_far_end(end);
    take_rises(link->look, end);
    count_flaps(end);
}

static void remember(struct look *look, struct end *end)
{
    struct known *known = end->known;
    const struct known *now = &end->now;
    uint32_t hash = tallies_hash(&end->at);
    /* Counters that the first look could not compare are marked as older than the stop. */
    bool has_changed = known->is_unsaved || (known->is_restored && known->tallies) ||
                       now->state != known->state || now->other != known->other ||
                       now->other_port != known->other_port || now->mbps != known->mbps ||
                       now->owes_down != known->owes_down || (hash && hash != known->counters_hash);

    for (enum tally tally = 0; tally < LINK_TALLIES; tally++)
        has_changed |= end->rises[tally] > 0;
    *known = *now;
    known->counters_hash = hash ? hash : known->counters_hash;
    if (has_changed)
        look_save_link(look, &end->at, known);
}

struct rate_words {
    char text[64];
};

static struct rate_words rate_of(const struct known *known)
{
    struct short_text mode = link_mode_text(known->mode);
    struct rate_words words;

    snprintf(words.text, sizeof(words.text), "%s%s%.4g Gb/s%s", mode.text, *mode.text ? " (" : "",
             known->mbps / 1000.0, *mode.text ? ")" : "");
    return words;
}

static struct tale tale_of(const struct link *link, enum event_kind kind, const char *crowd)
{
    return (struct tale){kind, place_of_row(&link->ends[0].at), crowd, NULL, link->was_stopped};
}

/* Returns whether the link has become a place of a note on one of its switches. */
static bool join_switch_note(const struct link *link, enum event_kind kind)
{
    const struct look *look = link->look;
    const struct known *end = &link->ends[0].now;

    for (size_t i = 0; i < look->switch_note_count; i++) {
        const struct switch_note *note = &look->switch_notes[i];
        struct event *event = &look->notes->items[note->index].event;

        if (event->kind != kind || (note->guid != end->id && note->guid != end->other))
            continue;

        const struct event_place place = place_of_row(&link->ends[0].at);
        event_add_place(event, &place);
        return true;
    }
    return false;
}

static void tell_state(const struct link *link, const char *words)
{
    /* A spare has no past, but the port that it is cabled to has. */
    const struct end *end = &link->ends[link->ends[0].known->state ? 0 : link->count - 1];
    const struct known *known = end->known;
    struct look *look = link->look;

    if (end->now.state == known->state || (look->is_first && !known->state))
        return;
    if (end->now.state == SEEN_DOWN) {
        if (known->state == SEEN_UP && !join_switch_note(link, EVENT_LINK_DOWN))
            look_tell(look, tale_of(link, EVENT_LINK_DOWN, "links went down"), "%s went down",
                      words);
    } else if (!join_switch_note(link, EVENT_LINK_UP)) {
        bool is_timed = known->since_ms && !link->was_stopped && look->wall_ms >= known->since_ms;
        struct tale tale =
            tale_of(link, EVENT_LINK_UP,
                    known->state ? "links came up" : "links came up for the first time");

        tale.details = known->state ? NULL : json_pack("{sb}", "is_new", true);
        look_tell(look, tale, "%s came up%s%s%s", words, known->state ? "" : " for the first time",
                  is_timed ? " after " : "",
                  is_timed ? text_of_span(look->wall_ms - known->since_ms).text : "");
    }
}

static bool has_moved(const struct look *look, const struct end *end)
{
    const struct known *known = end->known;
    const struct topology_node *far = topology_find_node(look->view->topology, end->now.other);

    return has_other_far_end(end) &&
           !(far && far->replaced_guid == known->other && known->other_port == end->now.other_port);
}

/* Returns whether the link is another than it was. */
static bool tell_cabling(const struct link *link)
{
    struct look *look = link->look;

    for (const struct end *end = link->ends; end < link->ends + link->count; end++) {
        if (!has_moved(look, end))
            continue;

        const struct known *known = end->known;
        const struct short_text guid = text_of_guid(known->other);
        const struct node_words before = look_name(look, known->other);
        struct event_place old = {{{guid.text, before.text, known->other_port}}, 0};
        struct buf words = {0};

        summary_write_cabling(&end->at, &words);
        look_tell(look, tale_of(link, EVENT_CABLING_CHANGED, "cables were moved"),
                  "the cabling changed\t: %s, and was cabled to %s port %u", buf_str(&words),
                  before.text, known->other_port);
        event_add_place(&look->notes->items[look->notes->count - 1].event, &old);
        buf_fini(&words);
        return true;
    }
    return false;
}

static void tell_flaps(const struct link *link, uint64_t flaps, const char *words)
{
    struct tale tale = tale_of(link, EVENT_LINK_FLAP, "links went down and came back");

    tale.place.count = flaps;
    look_tell(link->look, tale, "%s went down and came back %s%s%s", words,
              flaps == 1 ? "once" : text_of_count(flaps).text, flaps == 1 ? "" : " times",
              link->was_stopped ? "" : " between two readings");
}

static void tell_rate(const struct link *link, const char *words)
{
    const struct end *end = link->ends;
    struct tale tale = tale_of(link, EVENT_RATE_CHANGED, "links changed their rate");

    tale.details =
        json_pack("{ss ss}", "from", rate_of(end->known).text, "to", rate_of(&end->now).text);
    look_tell(link->look, tale, "%s changed from %s to %s", words, rate_of(end->known).text,
              rate_of(&end->now).text);
}

static void tell(const struct link *link, uint64_t elapsed_ms)
{
    struct link_activity activity = {&link->ends[0].at, .elapsed_ms = elapsed_ms,
                                     .was_stopped = link->was_stopped};
    const struct end *first = link->ends;
    bool has_new_rate = first->known->mbps && first->known->mbps != first->now.mbps;
    bool has_new_state = false;
    uint64_t flaps = 0;

    for (const struct end *end = first; end < first + link->count; end++) {
        has_new_state |= end->now.state != end->known->state;
        flaps = MAX(flaps, end->flaps);
        for (enum tally tally = 0; tally < LINK_TALLIES; tally++)
            activity.rises[tally] += end->rises[tally];
    }

    /* Moving a cable takes the link down, and the two ports have different pasts. */
    bool is_another = tell_cabling(link);
    if (has_new_state || has_new_rate || flaps) {
        char *words = words_for(&first->at, "${link}");

        if (flaps && !is_another)
            tell_flaps(link, flaps, words);
        tell_state(link, words);
        if (has_new_rate)
            tell_rate(link, words);
        free(words);
    }
    episodes_add(link->look, &activity);
}

void look_at_links(struct look *look, const struct table *ports, uint64_t elapsed_ms)
{
    for (struct place at = {look->view, ports, 0, 0}; at.row < table_row_count(ports); at.row++) {
        struct link link = {look, {{.at = at}, {.at = at}}, .count = 1};
        struct place in_fabric;

        if (place_is_secondary(&at) || place_leading(&at).row != at.row)
            continue;
        link.count += is_of_fabric(ports) && place_partner(&at, &link.ends[1].at) &&
                      link.ends[1].at.row != at.row;
        knowns_reserve(look->knowns, link.count);
        for (size_t i = 0; i < link.count; i++)
            see(&link, &link.ends[i]);
        settle_rises_since_stop(&link);
        /* The fabric collector sees both ends of the host's own cable. */
        if (is_of_fabric(ports) || !place_in_fabric(&at, &in_fabric))
            tell(&link, elapsed_ms);
        for (size_t i = 0; i < link.count; i++)
            remember(look, &link.ends[i]);
    }
}
