#include "exporter/trace/lookup.h"

#include "collectors/base/clock.h"
#include "collectors/base/mem.h"

/* A switch on the way. */
struct stop {
    const struct topology_node *node;
    struct inquiry *inquiry;
    struct mad_target target;
    struct forwarding_table *table; /* with an entry for each end's LID at most */
    bool was_asked[2];              /* for the block with that end's LID */
    bool has_top;
    uint16_t top;
};

struct inquiry {
    const struct trace_end *ends;
    struct mad_engine *engine;
    uint64_t deadline_ms;
    struct stop stops[2 * LONGEST_ROUTE];
    size_t stop_count;
    struct lookup found;
};

static void ask(struct mad_batch *batch, struct stop *stop, struct mad_question question,
                mad_callback *callback)
{
    /* Someone waits for these few answers, so a long sweep must not hold them up. */
    question.priority = PRIORITY_HOST;
    stop->inquiry->found.questions++;
    mad_batch_ask(batch, &stop->target, question, callback, stop);
}

static uint32_t block_of(const struct stop *stop, size_t end)
{
    return stop->inquiry->ends[end].lid / LIDS_IN_BLOCK;
}

static void on_block(struct mad_batch *batch, void *context, const struct mad_reply *reply)
{
    struct stop *stop = context;

    (void)batch;
    for (size_t end = 0; end < 2; end++) {
        uint16_t lid = stop->inquiry->ends[end].lid;

        if (block_of(stop, end) != reply->question.modifier)
            continue;
        stop->was_asked[end] = true;
        if (!reply->error)
            stop->table->exits[lid] =
                lid > stop->top ? EXIT_NONE : reply->data[lid % LIDS_IN_BLOCK];
    }
}

static void on_switch_info(struct mad_batch *batch, void *context, const struct mad_reply *reply)
{
    struct stop *stop = context;

    (void)batch;
    stop->has_top = !reply->error;
    if (stop->has_top)
        stop->top = smp_forwarding_top(reply->data);
}

static void on_ar_info(struct mad_batch *batch, void *context, const struct mad_reply *reply)
{
    struct stop *stop = context;

    (void)batch;
    if (!reply->error)
        stop->table->is_adaptive = smp_routes_adaptively(reply->data);
    else if (reply->error != -EOPNOTSUPP)
        stop->inquiry->found.may_be_adaptive = true;
}

static void ask_now(struct stop *stop, struct mad_question question, mad_callback *callback)
{
    struct mad_batch batch;

    if (clock_now_ms() >= stop->inquiry->deadline_ms)
        return;
    mad_batch_init(&batch);
    ask(&batch, stop, question, callback);
    mad_engine_run(stop->inquiry->engine, &batch);
}

static struct stop *stop_at(struct inquiry *inquiry, const struct topology_node *node)
{
    struct stop *stop = inquiry->stops;
    struct mad_path path;

    for (; stop < inquiry->stops + inquiry->stop_count; stop++)
        if (stop->node == node)
            return stop;
    inquiry->stop_count++;
    *stop = (struct stop){.node = node, .inquiry = inquiry};
    stop->table =
        forwarding_table_new(node->info.guid, MAX(inquiry->ends[0].lid, inquiry->ends[1].lid));
    if (inquiry->engine && topology_route(node, &path)) {
        stop->target.destination = mad_by_path(&path);
        ask_now(stop, QUESTION(SMP_SWITCH_INFO, 0), on_switch_info);
    }
    return stop;
}

/* False if there is nothing more to learn from that switch about the way to that end. */
static bool read_entry(struct stop *stop, size_t end)
{
    uint16_t lid = stop->inquiry->ends[end].lid;

    if (!stop->has_top || stop->was_asked[end])
        return false;
    stop->was_asked[end] = true;
    if (lid > stop->top)
        stop->table->exits[lid] = EXIT_NONE;
    else
        ask_now(stop, QUESTION(SMP_LINEAR_FORWARDING_TABLE, block_of(stop, end)), on_block);
    return true;
}

static void follow(struct inquiry *inquiry, size_t from)
{
    const struct forwarding_table *tables[COUNT_OF(inquiry->stops)];

    for (size_t i = 0; i < inquiry->stop_count; i++)
        tables[i] = inquiry->stops[i].table;

    const struct routes *routes = routes_new(tables, inquiry->stop_count);
    route_follow(routes, inquiry->ends[from].port, inquiry->ends[!from].lid,
                 &inquiry->found.routes[from]);
    routes_release(routes);
}

static void read_route(struct inquiry *inquiry, size_t from)
{
    struct route *route = &inquiry->found.routes[from];

    do
        follow(inquiry, from);
    while (route->end == ROUTE_UNKNOWN && route->last_exit == EXIT_UNREAD &&
           route->last->info.type == NODE_SWITCH &&
           read_entry(stop_at(inquiry, route->last), !from));
}

/* A switch may ignore the question, so all are asked together, and waited for only briefly. */
static void read_adaptivity(struct inquiry *inquiry, const struct routes *last_read)
{
    struct mad_batch batch;

    mad_batch_init(&batch);
    for (struct stop *stop = inquiry->stops; stop < inquiry->stops + inquiry->stop_count; stop++) {
        const struct forwarding_table *known = routes_table(last_read, stop->node->info.guid);

        stop->table->is_adaptive = known && known->is_adaptive;
        stop->target.is_waited_for_briefly = true;
        if (stop->has_top && !stop->table->is_adaptive &&
            smp_may_route_adaptively(&stop->node->info))
            ask(&batch, stop,
                QUESTION(SMP_ADAPTIVE_ROUTING_INFO, 0, .is_optional = true, .is_sent_once = true),
                on_ar_info);
    }
    if (batch.unanswered)
        mad_engine_run(inquiry->engine, &batch);
}

static struct mad_engine *acquire_engine(struct mad_ports *ports,
                                         const struct topology_subnet *subnet)
{
    /* The sweep has the port open already, so no device has to be kept out of a search. */
    return subnet && subnet->is_collected
               ? mad_ports_acquire(ports,
                                   &(struct mad_port_id){subnet->device, subnet->port,
                                                         subnet->port_guid, &(struct names){0}})
               : NULL;
}

struct lookup lookup_routes(struct mad_ports *ports, const struct topology *topology,
                            const struct trace_end ends[2])
{
    struct inquiry *inquiry = mem_alloc(1, sizeof(*inquiry));

    inquiry->ends = ends;
    inquiry->engine = acquire_engine(ports, ends[0].port->subnet);
    inquiry->deadline_ms = clock_now_ms() + LONGEST_LOOKUP_MS;
    /* The tables need no entry for a port that is not active, and are then not to blame. */
    for (size_t from = 0; from < 2; from++)
        if (port_takes_packets(ends[!from].port))
            read_route(inquiry, from);
    read_adaptivity(inquiry, topology->routes);
    for (size_t from = 0; from < 2; from++) {
        const struct topology_port *goal = ends[!from].port;
        bool is_dead = !port_is_on_switch(goal) && route_cross(goal, 0) == ROUTE_DEAD_PORT;

        if (port_takes_packets(goal))
            follow(inquiry, from);
        else
            inquiry->found.routes[from].end = is_dead ? ROUTE_DEAD_PORT : ROUTE_UNKNOWN;
    }

    struct lookup found = inquiry->found;
    for (size_t i = 0; i < inquiry->stop_count; i++)
        forwarding_table_release(inquiry->stops[i].table);
    mad_ports_release(ports, inquiry->engine);
    free(inquiry);
    return found;
}
