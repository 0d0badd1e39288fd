#include "collectors/routes/collector.h"

#include "collectors/base/clock.h"
#include "collectors/base/log.h"
#include "collectors/base/mem.h"
#include "collectors/routes/orders.h"
#include "collectors/routes/reroutes.h"
#include "collectors/routes/verdict.h"
#include "collectors/schema/routes.h"

/* The roster's lock guards `routes`, and the pointer to all this. */
struct routing {
    const struct routes *routes;
    struct watch *watches; /* one for each subnet */
    size_t watch_count;
    const struct table *last_reroute;
};

static void configure(struct roster *roster, const struct state_folder *state)
{
    (void)state;
    pthread_mutex_lock(&roster->lock);
    if (!roster->own)
        roster->own = mem_alloc(1, sizeof(struct routing));
    pthread_mutex_unlock(&roster->lock);
}

static void forget_all(struct roster *roster)
{
    pthread_mutex_lock(&roster->lock);
    struct routing *routing = roster->own;
    roster->own = NULL;
    pthread_mutex_unlock(&roster->lock);
    if (!routing)
        return;

    for (size_t i = 0; i < routing->watch_count; i++)
        watch_fini(&routing->watches[i]);
    routes_release(routing->routes);
    table_release(routing->last_reroute);
    free(routing->watches);
    free(routing);
}

/* Gives each of the topology's subnets its watch, in the same order. */
static void follow_subnets(struct routing *routing, const struct topology *topology)
{
    struct watch *watches = mem_alloc(topology->subnet_count, sizeof(*watches));

    for (size_t i = 0; i < topology->subnet_count; i++) {
        watch_init(&watches[i], topology->subnets[i].id);
        for (size_t j = 0; j < routing->watch_count; j++) {
            if (routing->watches[j].subnet_id == watches[i].subnet_id) {
                watches[i] = routing->watches[j];
                routing->watches[j] = (struct watch){0};
            }
        }
    }
    for (size_t j = 0; j < routing->watch_count; j++)
        watch_fini(&routing->watches[j]);
    free(routing->watches);
    routing->watches = watches;
    routing->watch_count = topology->subnet_count;
}

static void share_tables(struct roster *roster, struct routing *routing)
{
    const struct forwarding_table **tables = mem_alloc(roster->node_count, sizeof(void *));
    size_t count = 0;

    for (size_t i = 0; i < roster->node_count; i++)
        if ((tables[count] = table_trusted(roster->nodes[i])))
            count++;

    const struct routes *routes = count ? routes_new(tables, count) : NULL;
    pthread_mutex_lock(&roster->lock);
    routes_release(routing->routes);
    routing->routes = routes;
    pthread_mutex_unlock(&roster->lock);
    free(tables);
}

/* An alert fires only from a later table than the one that first showed its fault, so the tables
 * that the alerts judge are copied. */
static void show_verdict(const struct snapshot *verdict, struct snapshot *out)
{
    static const struct table_schema *const copied[] = {&pairs_schema, &credit_loop_schema,
                                                        &routing_schema};
    const struct table *loads = snapshot_table(verdict, &port_routes_schema);

    for (size_t i = 0; i < COUNT_OF(copied); i++) {
        if (!snapshot_table(verdict, copied[i]))
            continue;

        struct table *copy = table_new(copied[i]);
        table_add_rows(copy, snapshot_table(verdict, copied[i]));
        table_seal(copy);
        snapshot_add_table(out, copy);
        table_release(copy);
    }
    if (loads)
        snapshot_add_table(out, loads);
}

static void conclude_subnet(struct roster *roster, size_t index, struct snapshot *reroutes,
                            struct snapshot *out)
{
    struct routing *routing = roster->own;
    struct watch *watch = &routing->watches[index];
    uint64_t began_ns = clock_now_ns();
    struct graph graph;

    graph_init(&graph, roster->topology, &roster->topology->subnets[index]);
    if (watch_follow(watch, &graph, roster->topology, roster)) {
        verdict_reach(watch, &graph, roster->topology, routing->routes);
        log_debug("collector routes: judged %u hosts in %u us", graph.host_count,
                  (unsigned)((clock_now_ns() - began_ns) / 1000));
    }
    reroute_tell(watch, &graph, roster->now_ms, reroutes);
    orders_give(watch, roster);
    roster->awaits_change |= watch->has_suspects;
    graph_fini(&graph);
    show_verdict(watch->verdict, out);
}

static bool conclude(struct roster *roster, struct snapshot *out)
{
    struct routing *routing = roster->own;

    roster->awaits_change = false;
    if (!roster->topology || !roster->topology->has_subnets)
        return false;

    struct snapshot *reroutes = snapshot_new();
    follow_subnets(routing, roster->topology);
    share_tables(roster, routing);
    for (size_t i = 0; i < routing->watch_count; i++)
        conclude_subnet(roster, i, reroutes, out);
    snapshot_seal(reroutes);

    const struct table *reroute = snapshot_trade_for_table(reroutes, &reroute_schema);
    if (reroute) {
        table_release(routing->last_reroute);
        routing->last_reroute = reroute;
    }
    if (routing->last_reroute)
        snapshot_add_table(out, routing->last_reroute);
    return routing->routes != NULL;
}

static const uint8_t *open_reply(const struct mad_reply *reply)
{
    return reply->data;
}

const struct reader_group routes_group = {
    .name = ROUTES_NAME,
    .readers = (const struct reader *const[]){&table_reader},
    .reader_count = 1,
    .needs_topology = true,
    .reads_all_switches = true,
    .open_reply = open_reply,
    .configure = configure,
    .close = forget_all,
    .turn_off = forget_all,
    .conclude = conclude,
};

const struct routes *routes_last_read(struct roster *roster)
{
    pthread_mutex_lock(&roster->lock);
    const struct routing *routing = roster->own;
    const struct routes *routes = routing ? routes_acquire(routing->routes) : NULL;
    pthread_mutex_unlock(&roster->lock);
    return routes;
}
