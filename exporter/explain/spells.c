/* A spell is an alert, an outage or a low rate at one place, from its event to the event that ends
 * it. A spell may have begun long before the events that are read. It has then either ended since,
 * which a later event says, or it still lasts. */
#include "collectors/base/mem.h"
#include "exporter/explain/inquiry.h"

struct spell {
    struct clue clue;
    bool is_open;
    struct spell *next;
};

static uint64_t id_of(const struct clue *clue)
{
    return clue->place.ends->name ? clue->place.ends->id : clue->subnet;
}

static uint64_t number_of(const struct clue *clue)
{
    uint64_t sort = clue->rule ? EVENT_KINDS + (uint64_t)(clue->rule - all_rules) : clue->kind;

    return sort << 32 | clue->place.ends->port;
}

static struct spell *find(const struct inquiry *inquiry, const struct clue *clue)
{
    return lookup_get(&inquiry->spells_by_key, id_of(clue), number_of(clue));
}

static struct spell *find_or_add(struct inquiry *inquiry, const struct clue *clue)
{
    struct spell *spell = find(inquiry, clue);

    if (spell)
        return spell;
    spell = mem_alloc(1, sizeof(*spell));
    spell->next = inquiry->spells;
    inquiry->spells = spell;
    lookup_set(&inquiry->spells_by_key, id_of(clue), number_of(clue), spell);
    return spell;
}

static void end(struct inquiry *inquiry, struct spell *spell, uint64_t until_ms)
{
    spell->clue.span.until_ms = MAX(spell->clue.span.since_ms, until_ms);
    if (spell->is_open)
        files_add(inquiry, spell->clue);
    spell->is_open = false;
}

void spell_open(struct inquiry *inquiry, struct clue clue)
{
    struct spell *spell = find_or_add(inquiry, &clue);

    end(inquiry, spell, clue.span.since_ms);
    spell->clue = clue;
    spell->is_open = true;
}

void spell_close(struct inquiry *inquiry, struct clue clue, bool proves_start)
{
    uint64_t until_ms = clue.span.until_ms;

    clue.span.since_ms = 0;
    if (proves_start && !find(inquiry, &clue))
        spell_open(inquiry, clue);
    end(inquiry, find_or_add(inquiry, &clue), until_ms);
}

struct clue *spell_last_outage(const struct inquiry *inquiry, const struct spots *place,
                               bool is_open)
{
    struct spell *spell = find(inquiry, &(struct clue){.kind = EVENT_LINK_DOWN, .place = *place});

    return spell && spell->is_open == is_open ? &spell->clue : NULL;
}

static bool is_slow(const struct topology_port *port)
{
    return port_is_up(port) && link_mode_rate(port->link.active) < link_mode_rate(port->expected);
}

/* A cable that has been moved to another port never comes up at its old place, and a rate may have
 * been accepted. */
static bool is_over(const struct party *party, const struct clue *clue)
{
    for (const struct spot *end = clue->place.ends; !clue->rule && end < clue->place.ends + 2;
         end++) {
        const struct topology_port *port = party_port(party, end);

        if (port && port_is_up(port))
            return clue->kind == EVENT_LINK_DOWN || !is_slow(port);
    }
    return false;
}

/* The sweep may be newer than the journal, so only the link's checkpoint proves that no event is
 * still to come. */
static bool is_recorded(const struct inquiry *inquiry, const struct topology_port *port,
                        uint64_t *since_ms)
{
    char *key = mem_format("end %s %u", text_of_guid(port->node->info.guid).text, port->number);
    struct knowns knowns = checkpoints_read(inquiry->scan.database, key, key);
    const struct known *known = known_find(&knowns, KNOWN_END, port->node->info.guid, port->number);
    bool agrees =
        known && known->leads &&
        (port_is_up(port) ? link_mode_rate(known->mode) == link_mode_rate(port->link.active)
                          : known->state == SEEN_DOWN);

    if (agrees && !port_is_up(port))
        *since_ms = known->since_ms;
    knowns_fini(&knowns);
    free(key);
    return agrees;
}

static struct spot spot_of(const struct topology_port *port)
{
    return (struct spot){
        .id = port->node->info.guid, .name = port->node->name, .port = port->number};
}

/* Its alert may be silenced, ignored or disabled, and its event long past. */
static void take_present_link(struct inquiry *inquiry, const struct topology_port *port)
{
    bool is_down = port->state == LINK_DOWN && !port->has_lost_switch;

    if (!port_partner(port) || !(is_down || is_slow(port)))
        return;

    struct clue clue = {.kind = is_down ? EVENT_LINK_DOWN : EVENT_RATE_CHANGED,
                        .place.ends = {spot_of(port), spot_of(port->peer)},
                        .use = footprint_link_use(inquiry->party.footprint, port),
                        .severity = SEVERITY_WARNING};
    const struct spell *spell = find(inquiry, &clue);

    clue.span = (struct span){spell ? spell->clue.span.until_ms : 0, UNENDED};
    clue.kind = EVENT_ALERT_FIRING;
    clue.rule = rule_find(is_down ? "LinkDown" : "LinkDegraded");
    if (clue.use >= USE_POSSIBLE && !(spell && spell->is_open) &&
        is_recorded(inquiry, port, &clue.span.since_ms))
        files_add(inquiry, clue);
}

void spells_end(struct inquiry *inquiry)
{
    const struct footprint *footprint = inquiry->party.footprint;

    for (size_t i = 0; i < footprint->exit_count; i++)
        take_present_link(inquiry, port_side_a(footprint->exits[i]));
    for (struct spell *spell = inquiry->spells, *next; spell; spell = next) {
        if (spell->is_open)
            end(inquiry, spell,
                is_over(&inquiry->party, &spell->clue) ? spell->clue.span.until_ms : UNENDED);
        next = spell->next;
        free(spell);
    }
    lookup_fini(&inquiry->spells_by_key);
}
