#include "exporter/trace/trace.h"

#include "collectors/base/json.h"
#include "collectors/base/mem.h"
#include "exporter/api/concerns.h"
#include "exporter/api/verdict.h"
#include "exporter/trace/hops.h"
#include "exporter/trace/recheck.h"

enum { MOST_OTHERS_NAMED = 8 };

/* The gravest finding so far, and the first of its kind. */
struct finding {
    enum verdict verdict;
    json_t *summary;
};

static void weigh(struct finding *worst, enum verdict verdict, json_t *summary)
{
    static const unsigned gravity[] = {
        [VERDICT_OK] = 0, [VERDICT_WARNING] = 1, [VERDICT_UNKNOWN] = 2, [VERDICT_CRITICAL] = 3};

    if (gravity[verdict] <= gravity[worst->verdict])
        return;
    json_decref(worst->summary);
    *worst = (struct finding){verdict, json_incref(summary)};
}

/* Frees the buffer. */
static json_t *json_of_sentence(struct buf *text)
{
    json_t *sentence = json_of_printable(buf_str(text));

    buf_fini(text);
    return sentence;
}

static void put_port(struct buf *out, const struct topology_port *port)
{
    buf_printf(out, "%s port %u", port->node->name, port->number);
}

static const char *state_of(const struct topology_port *port)
{
    if (port && port->sighting == PORT_UNSEEN)
        return "not seen";
    return !port || !port_is_up(port)  ? "down"
           : port->state < LINK_ACTIVE ? "not active"
                                       : "active";
}

/* For a route that ends at an adapter's own link. */
static void put_own_link(struct buf *out, const struct topology_port *port)
{
    buf_put_str(out, "the link of ");
    put_port(out, port);
    if (port->peer) {
        buf_put_str(out, " to ");
        put_port(out, port->peer);
    }
    buf_printf(out, " is %s", state_of(port));
}

static void put_doubt(struct buf *out, const struct route *route, const struct topology_port *goal)
{
    if (!route->last) {
        buf_put_str(out, "the LID of ");
        trace_put_end(out, goal);
        buf_put_str(out, " is not known");
    } else if (route->last_exit == EXIT_UNREAD) {
        buf_printf(out, "the forwarding table of %s could not be read", route->last->name);
    } else {
        buf_printf(out, "what lies beyond %s port %u was not seen", route->last->name,
                   route->last_exit);
    }
}

static void put_cause(struct buf *out, const struct route *route, const struct trace_end *goal)
{
    const struct topology_port *exit = node_port(route->last, route->last_exit);

    if (route->end == ROUTE_UNKNOWN) {
        put_doubt(out, route, goal->port);
        return;
    }
    if (!route->last || (route->end == ROUTE_DEAD_PORT && route->last->info.type != NODE_SWITCH)) {
        put_own_link(out, route->last ? exit : goal->port);
        return;
    }
    if (route->end == ROUTE_NO_ENTRY) {
        buf_printf(out, "%s has no entry for LID %u", route->last->name, goal->lid);
        return;
    }
    buf_printf(out, "%s sends LID %u to port %u, ", route->last->name, goal->lid, route->last_exit);
    if (route->end == ROUTE_DEAD_PORT)
        buf_printf(out, "a dead port that is %s", state_of(exit));
    else if (route->end == ROUTE_LOOP)
        buf_printf(out, "in a loop back to %s", exit->peer->node->name);
    else
        buf_printf(out, "which leads to the wrong host, %s",
                   exit ? exit->peer->node->name : "the switch itself");
}

/* Where a route ends that does not arrive. */
static json_t *place_of_end(const struct route *route, const struct topology_port *goal)
{
    bool has_port = route->last_exit != EXIT_NONE && route->last_exit != EXIT_UNREAD;

    if (route->last)
        return hop_place(route->last, has_port ? route->last_exit : 0);
    if (route->end == ROUTE_DEAD_PORT && goal->peer)
        goal = goal->peer;
    return hop_place(goal->node, goal->number);
}

static json_t *describe_outcome(const struct route *route, const struct trace_end *from,
                                const struct trace_end *to, struct finding *worst)
{
    static const char *const kinds[] = {
        [ROUTE_DELIVERED] = "delivered",   [ROUTE_UNKNOWN] = "unknown",
        [ROUTE_NO_ENTRY] = "no_entry",     [ROUTE_DEAD_PORT] = "dead_port",
        [ROUTE_WRONG_HOST] = "wrong_host", [ROUTE_LOOP] = "loop",
    };
    bool arrives = route->end == ROUTE_DELIVERED;
    struct buf text = {0};

    buf_printf(&text, "the %sroute from ", route->is_adaptive ? "static " : "");
    trace_put_end(&text, from->port);
    buf_put_str(&text, " to ");
    trace_put_end(&text, to->port);
    if (arrives) {
        buf_printf(&text, " (LID %u) arrives after %zu link%s", to->lid, route->count,
                   route->count == 1 ? "" : "s");
    } else {
        buf_put_str(&text, route->end == ROUTE_UNKNOWN ? " is unknown: " : " is broken: ");
        put_cause(&text, route, to);
    }

    json_t *summary = json_of_sentence(&text);
    if (!arrives)
        weigh(worst, route->end == ROUTE_UNKNOWN ? VERDICT_UNKNOWN : VERDICT_CRITICAL, summary);
    return json_pack("{ss so sb so*}", "kind", kinds[route->end], "summary", summary, "static",
                     route->is_adaptive, "at", arrives ? NULL : place_of_end(route, to->port));
}

static void weigh_hops(struct finding *worst, const struct route *route, json_t *hops)
{
    for (size_t i = 0; i < route->count; i++) {
        json_t *hop = json_array_get(hops, i);
        json_t *alert = json_array_get(json_object_get(hop, "alerts"), 0);
        const char *health = json_text(hop, "health");
        struct buf text = {0};

        if (strcmp(health, "warning") == 0 || strcmp(health, "critical") == 0) {
            weigh(worst, *health == 'w' ? VERDICT_WARNING : VERDICT_CRITICAL,
                  json_object_get(json_object_get(alert, "annotations"), "summary"));
        } else if (strcmp(health, "unknown") == 0) {
            buf_put_str(&text, "the counters of the link at ");
            put_port(&text, route->exits[i]);
            buf_put_str(&text, route->exits[i]->is_published ? " could not be read"
                                                             : " belong to another shard");

            json_t *summary = json_of_sentence(&text);
            weigh(worst, VERDICT_UNKNOWN, summary);
            json_decref(summary);
        }
    }
}

static json_t *describe_all_clear(const struct trace_end ends[2], bool is_static)
{
    struct buf text = {0};

    buf_printf(&text, "the %sroutes between ", is_static ? "static " : "");
    trace_put_end(&text, ends[0].port);
    buf_put_str(&text, " and ");
    trace_put_end(&text, ends[1].port);
    buf_put_str(&text, " arrive, and no link on the way has a warning");
    return json_of_sentence(&text);
}

static json_t *describe_end(const struct trace_end *end)
{
    const struct topology_port *port = end->port;
    json_t *object = hop_place(port->node, port_is_on_switch(port) ? 0 : port->number);
    json_t *others = json_array();

    if (end->lid) {
        json_object_set_new(object, "lid", json_integer(end->lid));
        json_object_set_new(object, "lmc", json_integer(port->lmc));
    }
    for (size_t i = 0; i < end->named_count; i++)
        if (end->named[i] != port)
            json_array_append_new(others, hop_place(end->named[i]->node, end->named[i]->number));
    json_object_set_new(object, "others", others);
    return object;
}

static void note_choice(json_t *notes, const struct trace_end *end)
{
    const struct topology_port *example = end->named[end->named[0] == end->port];
    struct buf text = {0};
    size_t count = 0;

    trace_put_end(&text, end->port);
    buf_put_str(&text, " was chosen. The host also has ");
    for (size_t i = 0; i < end->named_count; i++) {
        if (end->named[i] == end->port || ++count > MOST_OTHERS_NAMED)
            continue;
        buf_put_str(&text, count > 1 ? ", " : "");
        trace_put_end(&text, end->named[i]);
        if (end->named[i]->state < LINK_ACTIVE)
            buf_printf(&text, " (%s)", state_of(end->named[i]));
    }
    if (count > MOST_OTHERS_NAMED)
        buf_printf(&text, " and %zu more", count - MOST_OTHERS_NAMED);
    buf_printf(&text, ". To trace another port, name it as \"%s:%u\" or %s.", example->node->name,
               example->number, port_text(example->node->info.guid, example->number).text);
    json_array_append_new(notes, json_of_sentence(&text));
}

static void note_lids(json_t *notes, const struct trace_end *end)
{
    struct buf text = {0};

    trace_put_end(&text, end->port);
    buf_printf(&text,
               " has LIDs %u to %u, each with a route of its own. LID %u is traced; to trace "
               "another, give that LID as the target.",
               end->port->lid, end->port->lid + (1U << end->port->lmc) - 1, end->lid);
    json_array_append_new(notes, json_of_sentence(&text));
}

static json_t *describe_notes(const struct trace_end ends[2], const struct lookup *lookup)
{
    json_t *notes = json_array();

    for (const struct trace_end *end = ends; end < ends + 2; end++) {
        if (end->named_count > 1)
            note_choice(notes, end);
        if (end->lid && end->port->lmc)
            note_lids(notes, end);
    }
    if (lookup->routes[0].is_adaptive || lookup->routes[1].is_adaptive)
        json_array_append_new(notes, json_string("Adaptive routing is on, so this is the static "
                                                 "route, and packets may take other links too."));
    else if (lookup->may_be_adaptive)
        json_array_append_new(notes, json_string("A switch did not say whether adaptive routing is "
                                                 "on, so packets may take other links too."));
    return notes;
}

static json_t *describe(const struct trace_end ends[2], const struct lookup *lookup,
                        const struct topology *topology, json_t *report)
{
    const struct route *routes = lookup->routes;
    struct finding worst = {
        VERDICT_OK, describe_all_clear(ends, routes[0].is_adaptive || routes[1].is_adaptive)};
    json_t *outcomes[2];
    json_t *hops[2];

    /* A broken route says more than any alert of the same gravity. */
    for (size_t from = 0; from < 2; from++)
        outcomes[from] = describe_outcome(&routes[from], &ends[from], &ends[!from], &worst);
    for (size_t from = 0; from < 2; from++) {
        hops[from] = hops_describe(&routes[from], topology, report);
        weigh_hops(&worst, &routes[from], hops[from]);
    }
    return json_pack("{ss so so so so so s{so so} so}", "verdict", verdict_names[worst.verdict],
                     "summary", worst.summary, "from", describe_end(&ends[0]), "to",
                     describe_end(&ends[1]), "forward", hops[0], "back", hops[1], "outcomes",
                     "forward", outcomes[0], "back", outcomes[1], "notes",
                     describe_notes(ends, lookup));
}

int trace_run(struct agent *agent, json_t *report, const char *const targets[2],
              struct trace *trace, struct error *error)
{
    struct alert_input input = agent_alert_input(agent);
    struct trace_end ends[2] = {0};
    int err = -ENETDOWN;

    *trace = (struct trace){0};
    if (input.topology && input.topology->port_count)
        err = trace_ends_find(ends, &input, targets, error);
    else
        error_format(error, "there is no current sweep of the fabric");
    if (!err) {
        const struct lookup lookup =
            recheck_routes(agent->mad_ports, input.topology, ends, RECHECK_PAUSE_MS);

        concerns_add(report, &input);
        *trace = (struct trace){describe(ends, &lookup, input.topology, report), lookup.questions};
    }
    trace_ends_fini(ends);
    alert_input_release(input);
    json_decref(report);
    return err;
}
