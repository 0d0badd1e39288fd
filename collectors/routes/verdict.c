#include "collectors/routes/verdict.h"

#include "collectors/base/mem.h"
#include "collectors/routes/cycles.h"
#include "collectors/routes/loads.h"
#include "collectors/routes/pairs.h"
#include "collectors/schema/routes.h"

enum { MOST_PORTS_LISTED = 16 };

struct judgement {
    struct watch *watch;
    const struct graph *graph;
    const struct topology *topology;
    struct flows flows;
    struct pair_counts pairs;
    struct snapshot *out;
};

/* As in a summary: neither a factory's name nor a shared one says which node it is. */
static void put_node(const struct topology *topology, uint64_t guid, struct buf *out)
{
    const struct topology_node *node = topology_find_node(topology, guid);
    const char *name = node ? node->name : "";
    bool is_shared;

    topology_find_name(topology, name, &is_shared);
    if (*name && (is_shared || strstr(name, FACTORY_NAME)))
        buf_printf(out, "%s (%s)", name, text_of_guid(guid).text);
    else
        buf_printf(out, "%s", *name ? name : text_of_guid(guid).text);
}

static void describe_fault(const struct topology *topology, const struct fault *fault,
                           struct row row)
{
    static const struct {
        const char *name;
        const char *before_host;
        const char *before_port; /* NULL if there is no port */
    } kinds[] = {
        [ROUTE_NO_ENTRY] = {"no_entry", "has no entry for ", NULL},
        [ROUTE_DEAD_PORT] = {"dead_port", "sends packets for ", " to a dead port, port "},
        [ROUTE_WRONG_HOST] = {"wrong_host", "sends packets for ", " to the wrong host, on port "},
        [ROUTE_LOOP] = {"loop", "sends packets for ", " into a loop, by port "},
    };
    struct buf words = {0};

    buf_printf(&words, "%s", kinds[fault->kind].before_host);
    put_node(topology, fault->host_guid, &words);
    buf_printf(&words, " (LID %u)", fault->lid);
    if (kinds[fault->kind].before_port)
        buf_printf(&words, "%s%u", kinds[fault->kind].before_port, fault->exit);
    row_set_label(row, ROUTING_LABEL_FAULT, kinds[fault->kind].name);
    row_set_label(row, ROUTING_LABEL_FINDING, buf_str(&words));
    buf_fini(&words);
}

static bool is_read_in_full(const struct switch_memory *memory)
{
    return memory->is_trusted && !table_reading_of(memory->site)->has_gaps;
}

static void set_fault(const struct judgement *judgement, uint32_t index, struct row row)
{
    struct switch_memory *memory = &judgement->watch->switches[index];
    const struct blame *blame = &judgement->pairs.blames[index];
    enum route_end worst = ROUTE_DELIVERED;
    uint64_t pairs = 0;

    for (enum route_end kind = ROUTE_NO_ENTRY; kind <= ROUTE_LOOP; kind++) {
        pairs += blame->pairs[kind];
        worst = blame->pairs[kind] > blame->pairs[worst] ? kind : worst;
    }
    if (pairs || (is_read_in_full(memory) && !blame->is_in_doubt)) {
        memory->fault = blame->examples[worst];
        row_set(row, ROUTING_PAIRS_CUT, pairs);
    }
    if (memory->fault.kind != ROUTE_DELIVERED)
        describe_fault(judgement->topology, &memory->fault, row);
}

/* `found` is NULL if the balance is unknown. */
static void set_imbalance(struct switch_memory *memory, const struct imbalance *found,
                          struct row row)
{
    if (found) {
        memory->imbalance = *found;
        row_set(row, ROUTING_EXCESS, found->routes - found->share);
    }
    if (!memory->imbalance.port)
        return;

    char *words =
        mem_format("has %u routes on port %u, where an even spread would give %u",
                   memory->imbalance.routes, memory->imbalance.port, memory->imbalance.share);
    row_set_label(row, ROUTING_LABEL_IMBALANCE, words);
    free(words);
}

/* One for each switch, or NULL if the balance is unknown. */
static struct imbalance *judge_balance(const struct judgement *judgement)
{
    const struct graph *graph = judgement->graph;

    /* Under adaptive routing, the tables do not say where the traffic goes. */
    for (uint32_t i = 0; i < graph->switch_count; i++)
        if (graph->switches[i].table && graph->switches[i].table->is_adaptive)
            return mem_alloc(graph->switch_count, sizeof(struct imbalance));
    return judgement->pairs.has_blind_spot ? NULL : balance_judge(&judgement->flows);
}

static struct row add_node(const struct topology_node *node, struct snapshot *out)
{
    return snapshot_add_row(out, &routing_schema,
                            KEY(text_of_guid(node->info.guid).text, node->name));
}

/* Returns whether any switch is at fault. */
static bool add_switches(const struct judgement *judgement)
{
    struct imbalance *imbalances = judge_balance(judgement);
    bool has_fault = false;

    for (uint32_t i = 0; i < judgement->graph->switch_count; i++) {
        const struct graph_switch *at = &judgement->graph->switches[i];
        struct switch_memory *memory = &judgement->watch->switches[i];
        struct row row = add_node(at->node, judgement->out);

        row_set(row, ROUTING_INFO, 1);
        row_flag(row, ROUTING_ADAPTIVE, at->table && at->table->is_adaptive);
        set_fault(judgement, i, row);
        set_imbalance(memory, imbalances && at->table ? &imbalances[i] : NULL, row);
        has_fault |= memory->fault.kind != ROUTE_DELIVERED;
    }
    free(imbalances);
    return has_fault;
}

static bool is_cut(const struct routes *routes, const struct topology_port *from,
                   const struct topology_port *to)
{
    struct route route;

    route_follow(routes, from, to->lid, &route);
    return route_end_is_broken(route.end);
}

/* Counters are read by LID, so a broken route makes a healthy node look silent. */
static void add_unrouted(const struct judgement *judgement, const struct routes *routes)
{
    const struct topology *topology = judgement->topology;
    const struct topology_subnet *subnet = judgement->graph->subnet;
    const struct topology_port *own = topology_find_port(topology, subnet->port_guid);

    for (size_t i = 0; own && own->lid && i < topology->port_count; i++) {
        const struct topology_port *port = &topology->ports[i];

        if (port->subnet == subnet && port->node->presence == NODE_SILENT && port->lid &&
            port->sighting == PORT_SEEN && (is_cut(routes, own, port) || is_cut(routes, port, own)))
            row_set(add_node(port->node, judgement->out), ROUTING_UNROUTED, 1);
    }
}

static char *describe_cycle(const struct topology *topology, const struct topology_port **ports,
                            size_t count)
{
    struct buf words = {0};

    for (size_t i = 0; i < MIN(count, (size_t)MOST_PORTS_LISTED); i++) {
        buf_put_str(&words, i ? ", " : "");
        put_node(topology, ports[i]->node->info.guid, &words);
        buf_printf(&words, " port %u", ports[i]->number);
    }
    if (count > MOST_PORTS_LISTED)
        buf_printf(&words, ", and %zu more", count - MOST_PORTS_LISTED);
    return buf_str(&words);
}

/* Old and new tables together can form a cycle, so all the tables are read again for one. */
static void add_credit_loop(const struct judgement *judgement, const char *subnet)
{
    struct watch *watch = judgement->watch;
    struct row row = snapshot_add_row(judgement->out, &credit_loop_schema, KEY(subnet));
    const struct topology_port **ports;
    size_t count = cycle_find(&judgement->flows, &ports);
    bool is_all_seen = judgement->graph->subnet->is_whole && !judgement->pairs.unknown &&
                       !judgement->pairs.has_blind_spot;

    if (count && !watch->cycle_suspicion.signature)
        block_set_fill(&watch->next.blocks);
    if (watch_confirms(watch, &watch->cycle_suspicion, count > 0, watch->served) ||
        (!count && is_all_seen)) {
        free(watch->cycle);
        watch->cycle = count ? describe_cycle(judgement->topology, ports, count) : NULL;
        row_set(row, CREDIT_LOOP_PORTS, count);
    }
    row_set(row, CREDIT_LOOP_INFO, 1);
    if (watch->cycle)
        row_set_label(row, CREDIT_LOOP_LABEL_CYCLE, watch->cycle);
    free(ports);
}

static void add_pairs(const struct judgement *judgement, const char *subnet)
{
    const struct pair_counts *pairs = &judgement->pairs;
    struct row row = snapshot_add_row(judgement->out, &pairs_schema, KEY(subnet));
    uint64_t unread = 0;

    for (uint32_t i = 0; i < judgement->graph->switch_count; i++)
        unread += node_answers_smps(judgement->graph->switches[i].node) &&
                  !is_read_in_full(&judgement->watch->switches[i]);
    row_set(row, PAIRS_ALL, pairs->all);
    row_set(row, PAIRS_UNKNOWN, pairs->unknown);
    row_set(row, PAIRS_UNREAD_TABLES, unread);
    if (pairs->unreachable || !pairs->unknown)
        row_set(row, PAIRS_UNREACHABLE, pairs->unreachable);
}

void verdict_reach(struct watch *watch, const struct graph *graph, const struct topology *topology,
                   const struct routes *routes)
{
    const struct short_text subnet = text_of_guid(watch->subnet_id);
    struct judgement judgement = {watch, graph, topology, .out = snapshot_new()};

    watch->has_suspects = false;
    flows_init(&judgement.flows, graph);
    judgement.pairs = pairs_judge(watch, &judgement.flows);
    if (graph->subnet->is_collected)
        add_pairs(&judgement, subnet.text);
    add_credit_loop(&judgement, subnet.text);
    if (add_switches(&judgement))
        add_unrouted(&judgement, routes);
    loads_publish(watch, &judgement.flows, !judgement.pairs.has_blind_spot, judgement.out);
    free(judgement.pairs.blames);
    flows_fini(&judgement.flows);
    snapshot_seal(judgement.out);
    snapshot_release(watch->verdict);
    watch->verdict = judgement.out;
}
