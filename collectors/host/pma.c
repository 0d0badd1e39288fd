/* The `pma` collector: the local ports' counters, as perfquery and perfquery -x read them. Its rows
 * fold into those of `ports`, where the wider register wins. */
#include "collectors/mad/pma.h"
#include "collectors/base/backoff.h"
#include "collectors/base/link.h"
#include "collectors/base/log.h"
#include "collectors/host/local_ports.h"
#include "collectors/host/shared_ports.h"

#include <errno.h>

struct agent {
    struct mad_target target;
    uint16_t lid;
    uint8_t port;
    bool abilities_known;
    bool has_answered;
    bool failure_logged;
    struct backoff backoff;
    struct pma_abilities abilities;
    uint32_t claimed; /* wide counters that sysfs could not stand in for without a jump */

    /* The reading under way. */
    struct pma_counters narrow;
    struct pma_counters wide;
    int error;
};

static void on_counters(struct mad_batch *batch, void *context, const struct mad_reply *reply)
{
    struct agent *agent = context;
    bool extended = reply->question.attribute == PMA_PORT_COUNTERS_EXTENDED;

    (void)batch;
    if (reply->error == -EOPNOTSUPP && extended)
        agent->abilities.wide = 0;
    else if (reply->error)
        agent->error = reply->error;
    else if (extended)
        pma_decode_wide(reply->data, agent->abilities.wide, &agent->wide);
    else
        pma_decode_narrow(reply->data, agent->abilities.narrow, &agent->narrow);
}

static void ask_counters(struct mad_batch *batch, struct agent *agent)
{
    mad_batch_ask(batch, &agent->target, PMA_QUESTION(PMA_PORT_COUNTERS, agent->port), on_counters,
                  agent);
    if (agent->abilities.wide)
        mad_batch_ask(batch, &agent->target, PMA_QUESTION(PMA_PORT_COUNTERS_EXTENDED, agent->port),
                      on_counters, agent);
}

static void on_abilities(struct mad_batch *batch, void *context, const struct mad_reply *reply)
{
    struct agent *agent = context;

    if (reply->error && reply->error != -EOPNOTSUPP) {
        agent->error = reply->error;
        return;
    }
    agent->abilities = pma_abilities(reply->data);
    agent->abilities_known = true;
    ask_counters(batch, agent);
}

static void query(const struct local_port *port, struct agent *agent, uint16_t lid)
{
    struct mad_batch batch;

    /* A redirection may have lapsed, so silence sends us back to the port's own address. */
    if (lid != agent->lid || agent->target.silent)
        agent->target.destination = mad_by_lid(CLASS_PERFORMANCE, lid);
    agent->lid = lid;
    agent->port = (uint8_t)port->number;

    mad_batch_init(&batch);
    if (agent->abilities_known)
        ask_counters(&batch, agent);
    else
        mad_batch_ask(&batch, &agent->target, QUESTION(PMA_CLASS_PORT_INFO, 0), on_abilities,
                      agent);
    mad_engine_run(port->engine, &batch);
}

static void publish(struct agent *agent, struct row row)
{
    struct pma_counters *narrow = &agent->narrow;

    for (unsigned i = 0; i < PORT_PMA_COUNTERS; i++) {
        if (!(agent->wide.present & narrow->present & BIT(i)))
            continue;
        agent->claimed &= ~(uint32_t)BIT(i);
        if (agent->wide.values[i] != narrow->values[i])
            agent->claimed |= BIT(i);
    }
    narrow->present &= ~agent->claimed;
    pma_fill_row(narrow, row);
    pma_fill_row(&agent->wide, row);
    for (unsigned i = 0; i < PORT_PMA_COUNTERS; i++)
        if (agent->claimed & BIT(i))
            row_claim(row, i);
}

/* The transport's look costs three calls into the driver. It also finds the default P_Key, which
 * has stayed in its place for as long as the queries are answered. */
static struct mad_local look_at_port(const struct reading *reading, const struct local_port *port)
{
    struct mad_transport *transport = mad_engine_transport(port->engine);
    const struct agent *agent = port->state;
    struct port_status status;

    if (agent->narrow.present && shared_port_status(reading, port->number, &status) &&
        status.state == LINK_ACTIVE && status.lid == agent->lid)
        return (struct mad_local){.lid = agent->lid, .active = true};
    return transport->local(transport);
}

/* As the kernel does, this takes traffic from the wide attribute and errors from the narrow one. */
static void share(const struct reading *reading, const struct local_port *port)
{
    const struct agent *agent = port->state;
    struct pma_counters counters = agent->narrow;

    memcpy(counters.values, agent->wide.values, PORT_SYMBOL_ERRORS * sizeof(counters.values[0]));
    counters.present =
        (counters.present & ~TRAFFIC_COLUMNS) | (agent->wide.present & TRAFFIC_COLUMNS);
    shared_port_post_counters(reading, port->number, &counters);
}

static int read_port(const struct reading *reading, const struct local_port *port)
{
    struct mad_local local = look_at_port(reading, port);
    struct agent *agent = port->state;

    agent->narrow = agent->wide = (struct pma_counters){0};
    if (!local.active || backoff_allows(&agent->backoff, reading->now_ms))
        agent->error = 0;
    /* Even our own agent is reached by LID, which takes an active port. */
    if (local.active && backoff_allows(&agent->backoff, reading->now_ms)) {
        query(port, agent, local.lid);
        agent->has_answered |= agent->narrow.present != 0;
        /* On a management function, each refusal writes to the kernel's log. */
        backoff_note(&agent->backoff,
                     agent->error && (agent->error == -EINVAL || !agent->has_answered),
                     reading->now_ms);
    }
    share(reading, port);
    if (agent->has_answered)
        publish(agent,
                snapshot_add_row(reading->out, &port_schema, KEY(reading->name, port->label.text)));

    if (agent->error && !agent->failure_logged)
        log_warning("collector pma: %s port %u does not give its counters: %s", reading->name,
                    port->number, strerror(-agent->error));
    agent->failure_logged = agent->error != 0;
    /* An agent that has never answered, as on many virtual functions, is absent, not broken. */
    return agent->has_answered ? agent->error : 0;
}

static bool pma_open(const struct reading *reading, void **state)
{
    *state = local_ports_open(reading, false, sizeof(struct agent));
    return *state != NULL;
}

static int pma_read(const struct reading *reading, void *state)
{
    const struct local_ports *ports = state;
    int result = 0;

    if (local_ports_are_stale(ports, reading->now_ms))
        return -ESTALE;
    for (size_t i = 0; i < ports->count; i++) {
        int err = read_port(reading, &ports->items[i]);

        result = err ? err : result;
    }
    return result;
}

const struct collector pma_collector = {
    .name = "pma",
    .unavailable = "no active InfiniBand port that it can query",
    .list = devices_list,
    .open = pma_open,
    .close = local_ports_close,
    .read = pma_read,
};
