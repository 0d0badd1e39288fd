#include "exporter/verify/compare.h"

#include "collectors/base/mem.h"
#include "exporter/verify/condition.h"
#include "exporter/verify/roll.h"

enum { NAMESAKES_SHOWN = 2 };

struct comparison {
    const struct cabling_plan *plan;
    const struct topology *topology;
    struct directory roll;
    struct namesakes *named; /* for each name of the plan */
    char **labels;           /* for each node; made when it is first needed */
    struct port_notes {
        bool is_planned;                      /* or may be, under an ambiguous name */
        const struct topology_port *peer;     /* that a row has given it */
        const struct planned_cable *from_row; /* that row */
    } * notes;                                /* for each port */
    bool may_hide_nodes;
    struct findings findings;
};

/* One end of a planned cable, and what the fabric has there. */
struct side {
    const struct planned_name *name;
    struct namesakes namesakes;
    const struct topology_node *node; /* NULL unless the name fits exactly one */
    const struct topology_port *port; /* NULL if the topology does not have it */
    unsigned number;
};

static struct port_notes *notes_of(const struct comparison *comparison,
                                   const struct topology_port *port)
{
    return &comparison->notes[port - comparison->topology->ports];
}

/* Its name, with the GUID if other nodes have that name too. */
static const char *label_of(const struct comparison *comparison, const struct topology_node *node)
{
    char **label = &comparison->labels[node - comparison->topology->nodes];
    const char *name = roll_name(node);

    if (!*label && roll_name_is_enough(&comparison->roll, node))
        *label = mem_strdup(name);
    if (!*label)
        *label = mem_format(*name ? "%s (%s)" : "%s%s", name, text_of_guid(node->info.guid).text);
    return *label;
}

static const char *label_of_side(const struct comparison *comparison, const struct side *side)
{
    return side->node ? label_of(comparison, side->node) : side->name->text;
}

static bool is_up(const struct side *side)
{
    return side->port && port_is_up(side->port);
}

/* NULL unless the far end of a link that is up has said who it is, and nobody else says so too. */
static const struct topology_port *certain_peer(const struct topology_port *port)
{
    return port->peer_is_silent || port->peer_is_duplicate ? NULL : port_partner(port);
}

static char *describe_peer(const struct comparison *comparison, const struct topology_port *port)
{
    if (certain_peer(port))
        return mem_format("%s port %u", label_of(comparison, port->peer->node), port->peer->number);
    return mem_strdup(port->peer_is_duplicate ? "a node whose GUID another node has too"
                                              : "a link whose far end does not answer");
}

static void add_remark(struct comparison *comparison, const struct side *at, struct remark remark)
{
    findings_add(&comparison->findings,
                 (struct finding){
                     .problem = remark.problem,
                     .node = mem_strdup(label_of_side(comparison, at)),
                     .guid = at->node ? at->node->info.guid : 0,
                     .port = at->number,
                     .is_on_host = at->node && at->node->info.type != NODE_SWITCH,
                     .expected = remark.expected,
                     .found = remark.found,
                 });
}

/* A finding on the cable itself. Takes over `found`. */
static void add_finding(struct comparison *comparison, enum problem problem,
                        const struct side *near, const struct side *far, char *found)
{
    char *expected = mem_format("%s port %u", label_of_side(comparison, far), far->number);

    add_remark(comparison, near, (struct remark){problem, expected, found});
}

static struct side side_of(const struct comparison *comparison, struct planned_end end)
{
    struct side side = {&comparison->plan->names[end.name], comparison->named[end.name],
                        .number = end.port};

    side.node = namesakes_only(side.namesakes);
    side.port = node_port(side.node, side.number);
    return side;
}

/* A cable is reported at the end that was found, and of two at the switch, whichever end the plan
 * has first. Of two nodes that were not found, the one with more cables is taken for the switch. */
static bool comes_first(const struct side *one, const struct side *other)
{
    int order = !one->node - !other->node;

    if (!order && one->node)
        order = (other->node->info.type == NODE_SWITCH) - (one->node->info.type == NODE_SWITCH);
    if (!order && one->node)
        order = strverscmp(roll_name(one->node), roll_name(other->node));
    if (!order)
        order = (int)other->name->cable_count - (int)one->name->cable_count;
    if (!order)
        order = strverscmp(one->name->key, other->name->key);
    return order ? order < 0 : one->number < other->number;
}

static int compare_with_entry(const void *guid, const void *entry)
{
    uint64_t one = *(const uint64_t *)guid;
    uint64_t other = ((const struct directory_entry *)entry)->guid;

    return (one > other) - (one < other);
}

static bool may_be(const struct topology_port *port, const struct side *side)
{
    return port->number == side->number && side->namesakes.count &&
           bsearch(&port->node->info.guid, side->namesakes.entries, side->namesakes.count,
                   sizeof(*side->namesakes.entries), compare_with_entry);
}

static char *describe_ambiguity(const struct comparison *comparison, const struct side *side)
{
    struct buf text = {0};

    buf_printf(&text, "the name %s is ambiguous: it fits", side->name->text);
    for (size_t i = 0; i < NAMESAKES_SHOWN; i++)
        buf_printf(&text, "%s %s", i ? " and" : "",
                   label_of(comparison, side->namesakes.entries[i].node));
    if (side->namesakes.count > NAMESAKES_SHOWN)
        buf_printf(&text, " and %zu more", side->namesakes.count - NAMESAKES_SHOWN);
    return buf_str(&text);
}

/* Whether the sweep would have seen a link at this port. It reads every port of a switch. */
static bool is_seen_down(const struct comparison *comparison, const struct side *side)
{
    if (side->port)
        return side->port->state == LINK_DOWN;
    if (!side->node || side->node->info.type != NODE_SWITCH ||
        !topology_is_complete(comparison->topology))
        return false;
    for (size_t i = 0; i < side->node->port_count; i++) {
        const struct topology_port *neighbour = port_partner(&side->node->ports[i]);

        if (neighbour && neighbour->peer_is_silent)
            return false;
    }
    return true;
}

static char *describe_absence(const struct comparison *comparison, const struct side *near,
                              const struct side *far)
{
    const struct side *sides[] = {near, far};

    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        const char *label = label_of_side(comparison, sides[i]);

        if (sides[i]->node && sides[i]->number > sides[i]->node->info.port_count)
            return mem_format("no link, as %s has no port %u", label, sides[i]->number);
        if (!sides[i]->namesakes.count)
            return mem_format("no link, and %s was not seen", label);
    }
    return mem_strdup("no link");
}

/* Neither end is known to have a link. */
static void judge_absent(struct comparison *comparison, const struct side *near,
                         const struct side *far)
{
    const struct side *ambiguous = near->namesakes.count > 1 ? near : far;
    bool is_down = is_seen_down(comparison, near) || is_seen_down(comparison, far);

    if (!is_down && ambiguous->namesakes.count > 1)
        add_finding(comparison, PROBLEM_AMBIGUOUS, near, far,
                    describe_ambiguity(comparison, ambiguous));
    else if (!is_down && comparison->may_hide_nodes)
        add_finding(comparison, PROBLEM_UNCHECKED, near, far,
                    mem_strdup("nothing, but the cable may be behind a node that does not answer"));
    else
        add_finding(comparison, PROBLEM_MISSING, near, far,
                    describe_absence(comparison, near, far));
}

/* Where the far end is plugged in is said too, unless that port has a finding that says it. */
static void add_miscabled(struct comparison *comparison, const struct side *near,
                          const struct side *far)
{
    char *found = is_up(near) ? describe_peer(comparison, near->port) : mem_strdup("no link");
    const struct topology_port *stray = is_up(far) ? certain_peer(far->port) : NULL;

    if (stray && (!is_up(near) || !notes_of(comparison, stray)->is_planned)) {
        char *start = found;

        found = mem_format("%s, and %s is at %s port %u", start, label_of(comparison, far->node),
                           label_of(comparison, stray->node), stray->number);
        free(start);
    }
    add_finding(comparison, PROBLEM_MISCABLED, near, far, found);
}

static void judge_condition(struct comparison *comparison, const struct side *near,
                            struct link_mode rate)
{
    struct remark remark;

    if (condition_of_rate(near->port, rate, &remark))
        add_remark(comparison, near, remark);
    if (condition_of_counters(comparison->topology, near->port, &remark))
        add_remark(comparison, near, remark);
}

static void judge_cable(struct comparison *comparison, const struct side *near,
                        const struct side *far, struct link_mode rate)
{
    const struct topology_port *peer = is_up(near) ? certain_peer(near->port) : NULL;
    const struct topology_port *far_peer = is_up(far) ? certain_peer(far->port) : NULL;

    if (peer && may_be(peer, far)) {
        if (!far->node)
            add_finding(comparison, PROBLEM_AMBIGUOUS, near, far,
                        describe_ambiguity(comparison, far));
        judge_condition(comparison, near, rate);
    } else if (peer || (far_peer && far_peer != near->port)) {
        add_miscabled(comparison, near, far);
    } else if (is_up(near)) {
        add_finding(comparison, PROBLEM_UNCHECKED, near, far,
                    describe_peer(comparison, near->port));
    } else {
        judge_absent(comparison, near, far);
    }
}

/* The plan may have had the cable before, with other names for both of its nodes. */
static bool is_repeated(const struct comparison *comparison, const struct planned_cable *cable,
                        const struct side *near, const struct side *far)
{
    if (!near->port || !far->port)
        return false;

    struct port_notes *notes = notes_of(comparison, near->port);
    if (notes->peer == far->port &&
        link_mode_rate(cable->rate) <= link_mode_rate(notes->from_row->rate))
        return true;
    notes->peer = far->port;
    notes->from_row = cable;
    return false;
}

static void judge_row(struct comparison *comparison, const struct planned_cable *cable)
{
    const struct side sides[] = {side_of(comparison, cable->ends[0]),
                                 side_of(comparison, cable->ends[1])};
    const struct side *near = &sides[!comes_first(&sides[0], &sides[1])];
    const struct side *far = &sides[near == sides];
    struct findings *findings = &comparison->findings;
    size_t before = findings->count;

    if (is_repeated(comparison, cable, near, far))
        return;
    judge_cable(comparison, near, far, cable->rate);
    findings->planned++;
    findings->correct += findings->count == before;
}

static void mark_planned_ports(const struct comparison *comparison)
{
    for (size_t i = 0; i < 2 * comparison->plan->cable_count; i++) {
        struct planned_end end = comparison->plan->cables[i / 2].ends[i % 2];
        struct namesakes namesakes = comparison->named[end.name];

        for (size_t j = 0; j < namesakes.count; j++) {
            const struct topology_port *port = node_port(namesakes.entries[j].node, end.port);

            if (port)
                notes_of(comparison, port)->is_planned = true;
        }
    }
}

/* A link with one planned end is part of that cable's finding. */
static void find_extra(struct comparison *comparison, const struct topology_port *port)
{
    const struct topology_port *far = port_partner(port);

    if (notes_of(comparison, port)->is_planned || (far && notes_of(comparison, far)->is_planned) ||
        !roll_port_has_cable(port))
        return;
    findings_add(&comparison->findings, (struct finding){
                                            .problem = PROBLEM_EXTRA,
                                            .node = mem_strdup(label_of(comparison, port->node)),
                                            .guid = port->node->info.guid,
                                            .port = port->number,
                                            .is_on_host = !port_is_on_switch(port),
                                            .expected = mem_strdup("no link"),
                                            .found = describe_peer(comparison, port),
                                        });
}

/* Returns whether any name fits a node. */
static bool find_names(struct comparison *comparison)
{
    bool any_fits = false;

    for (size_t i = 0; i < comparison->plan->name_count; i++) {
        const struct planned_name *name = &comparison->plan->names[i];

        comparison->named[i] = directory_find(&comparison->roll, name->key);
        any_fits |= comparison->named[i].count > 0;
    }
    return any_fits;
}

static void judge_fabric(struct comparison *comparison)
{
    const struct topology *topology = comparison->topology;

    comparison->may_hide_nodes = !topology_is_complete(topology);
    if (comparison->may_hide_nodes)
        comparison->findings.unknown = mem_strdup("The sweep did not reach the whole fabric");
    for (size_t i = 0; i < topology->port_count; i++)
        comparison->may_hide_nodes |=
            port_is_up(&topology->ports[i]) && !certain_peer(&topology->ports[i]);
    mark_planned_ports(comparison);
    for (size_t i = 0; i < comparison->plan->cable_count; i++)
        judge_row(comparison, &comparison->plan->cables[i]);
    for (size_t i = 0; i < topology->port_count; i++)
        find_extra(comparison, &topology->ports[i]);
    findings_sort(&comparison->findings);
}

struct findings plan_compare(const struct cabling_plan *plan, const struct topology *topology)
{
    struct comparison comparison = {
        .plan = plan,
        .topology = topology,
        .roll = roll_take(topology),
        .named = mem_alloc(plan->name_count, sizeof(*comparison.named)),
        .labels = mem_alloc(topology->node_count, sizeof(char *)),
        .notes = mem_alloc(topology->port_count, sizeof(*comparison.notes)),
    };

    if (find_names(&comparison))
        judge_fabric(&comparison);
    else if (!comparison.roll.count)
        comparison.findings.unknown = mem_strdup("The sweep saw no link that is up");
    else
        comparison.findings.unknown =
            mem_format("The plan matches nothing on this fabric: no node is called %s, or by any "
                       "other name in the plan",
                       plan->names[0].text);
    for (size_t i = 0; i < topology->node_count; i++)
        free(comparison.labels[i]);
    free(comparison.labels);
    free(comparison.notes);
    free(comparison.named);
    directory_fini(&comparison.roll);
    return comparison.findings;
}
