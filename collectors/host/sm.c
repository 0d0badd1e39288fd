/* The `sm` collector: the master subnet manager that each port sees, and the far end of its cable.
 *
 * Each turn looks only at the local port. Nothing goes onto the fabric unless the link or the SM's
 * LID has changed, or a long and jittered interval has passed. */
#include "collectors/base/backoff.h"
#include "collectors/base/link.h"
#include "collectors/base/log.h"
#include "collectors/host/local_ports.h"
#include "collectors/host/shared_ports.h"
#include "collectors/mad/smp.h"
#include "collectors/schema/port.h"

#include <errno.h>
#include <sys/random.h>

enum {
    RETRIES_PER_INTERVAL = 5,
    /* After this long on a device's earlier ports, the later ones wait for the next turn. */
    TURN_BUDGET_MS = 200,
};

struct watch {
    struct mad_target self;
    bool self_answered;
    bool failure_logged;
    struct backoff backoff; /* under M_Key protection, each query counts as a violation */
    struct port_info port;
    uint64_t link_downs;
    uint64_t ask_at_ms;

    struct mad_target peer_target;
    struct node_info peer; /* GUID 0 if unknown */
    struct node_description peer_description;

    struct mad_target sm_target;
    bool sm_answered;
    struct sm_info sm; /* GUID 0 if unknown */
    struct node_description sm_description;
    uint64_t asked_wall_ms;
};

static void on_description(struct mad_batch *batch, void *context, const struct mad_reply *reply)
{
    (void)batch;
    if (!reply->error)
        *(struct node_description *)context = smp_node_description(reply->data);
}

static void ask_description(struct mad_batch *batch, struct mad_target *target,
                            struct node_description *description)
{
    mad_batch_ask(batch, target, QUESTION(SMP_NODE_DESCRIPTION, 0), on_description, description);
}

static void on_peer(struct mad_batch *batch, void *context, const struct mad_reply *reply)
{
    struct watch *watch = context;

    if (reply->error)
        return;
    watch->peer = smp_node_info(reply->data);
    ask_description(batch, &watch->peer_target, &watch->peer_description);
}

static void on_sm(struct mad_batch *batch, void *context, const struct mad_reply *reply)
{
    struct watch *watch = context;

    watch->sm_answered = !reply->error;
    if (reply->error)
        return;
    watch->sm = smp_sm_info(reply->data);
    ask_description(batch, &watch->sm_target, &watch->sm_description);
}

static void forget_far_side(struct watch *watch, bool link_changed)
{
    if (link_changed) {
        watch->peer = (struct node_info){0};
        watch->peer_description = (struct node_description){0};
    }
    watch->sm = (struct sm_info){0};
    watch->sm_description = (struct node_description){0};
    watch->sm_answered = false;
    watch->asked_wall_ms = 0;
    watch->ask_at_ms = 0;
}

static void on_self(struct mad_batch *batch, void *context, const struct mad_reply *reply)
{
    struct watch *watch = context;

    (void)batch;
    watch->self_answered = !reply->error;
    if (reply->error)
        return;

    struct port_info now = smp_port_info(reply->data);
    bool link_changed = now.state != watch->port.state || now.lid != watch->port.lid;
    if (link_changed || now.sm_lid != watch->port.sm_lid)
        forget_far_side(watch, link_changed);
    watch->port = now;
}

static bool count_link_downs(const struct reading *reading, unsigned port, uint64_t *count)
{
    struct pma_counters counters = shared_port_counters(reading, port);

    *count = counters.values[PORT_LINK_DOWNED];
    return (counters.present & BIT(PORT_LINK_DOWNED)) ||
           sysfs_number(sysfs_folder(reading->sysfs, "class/infiniband/%s/ports/%u/counters",
                                     reading->name, port),
                        "link_downed", SYSFS_COUNTER | SYSFS_QUIET, count);
}

static void look_at_self(const struct reading *reading, const struct local_port *port,
                         struct watch *watch)
{
    struct port_status status;
    bool is_as_before = watch->self_answered &&
                        shared_port_status(reading, port->number, &status) &&
                        status.state == watch->port.state && status.lid == watch->port.lid &&
                        status.sm_lid == watch->port.sm_lid;
    uint64_t link_downs;
    struct mad_batch batch;

    /* A cable that was moved between two turns leaves no other trace. */
    if (count_link_downs(reading, port->number, &link_downs)) {
        if (link_downs > watch->link_downs)
            forget_far_side(watch, true);
        watch->link_downs = link_downs;
    }
    /* Before the far side is asked, the port has to show that it still takes our queries. */
    if (is_as_before && reading->now_ms < watch->ask_at_ms)
        return;
    watch->self.destination = mad_by_path(&(struct mad_path){0});
    mad_batch_init(&batch);
    mad_batch_ask(&batch, &watch->self, QUESTION(SMP_PORT_INFO, port->number), on_self, watch);
    mad_engine_run(port->engine, &batch);
}

/* Half to one and a half times the interval, so that hosts that started together drift apart. */
static uint64_t jittered(uint64_t interval_ms)
{
    uint64_t random;

    if (getrandom(&random, sizeof(random), GRND_NONBLOCK) != sizeof(random))
        random = clock_now_ns();
    return interval_ms / 2 + random % (interval_ms + 1);
}

/* In Init, the LID that a port remembers belongs to a subnet manager that has not found it. */
static bool has_sm(const struct watch *watch)
{
    return watch->port.state > LINK_INIT && lid_is_unicast(watch->port.sm_lid);
}

/* The port knows only who its master last was. */
static bool has_master(const struct watch *watch)
{
    return watch->sm_answered && watch->sm.state == SM_MASTER;
}

/* A fabric with planes routes no SMP by LID, and we know no path to the SM. */
static bool can_ask_sm(const struct local_port *port)
{
    return !mad_engine_transport(port->engine)->has_planes;
}

static void ask_far_side(const struct reading *reading, const struct local_port *port,
                         struct watch *watch)
{
    uint64_t interval_ms = reading->context->config.sm_interval_ms;
    bool asks_sm = has_sm(watch) && can_ask_sm(port);
    struct mad_batch batch;

    mad_batch_init(&batch);
    /* Port 0 is a switch's own, and has no cable. */
    if (port->number > 0) {
        watch->peer_target.destination =
            mad_by_path(&(struct mad_path){1, {(uint8_t)port->number}});
        mad_batch_ask(&batch, &watch->peer_target, QUESTION(SMP_NODE_INFO, 0), on_peer, watch);
    }
    if (asks_sm) {
        watch->sm_target.destination = mad_by_lid(CLASS_SUBNET, watch->port.sm_lid);
        mad_batch_ask(&batch, &watch->sm_target, QUESTION(SMP_SM_INFO, 0), on_sm, watch);
        watch->asked_wall_ms = clock_wall_ms();
    }
    mad_engine_run(port->engine, &batch);

    if (asks_sm && !has_master(watch))
        interval_ms /= RETRIES_PER_INTERVAL;
    watch->ask_at_ms = reading->now_ms + jittered(interval_ms);
}

static void publish(const struct reading *reading, const struct local_port *port,
                    const struct watch *watch)
{
    const char *const key[] = {reading->name, port->label.text};

    if (watch->peer.guid) {
        struct row row = snapshot_add_row(reading->out, &port_schema, key);

        row_set_label(row, PORT_LABEL_PEER_GUID, text_of_guid(watch->peer.guid).text);
        row_set_label(row, PORT_LABEL_PEER_NODE, watch->peer_description.text);
        row_set_label(row, PORT_LABEL_PEER_PORT, text_of_number(watch->peer.arrival_port).text);
    }
    if (has_sm(watch) && !can_ask_sm(port))
        return;

    struct row row = snapshot_add_row(reading->out, &sm_schema, key);
    if (watch->asked_wall_ms || !has_sm(watch))
        row_set(row, SM_UP, has_master(watch));
    if (!watch->asked_wall_ms)
        return;
    row_set(row, SM_INFO, 1);
    row_set(row, SM_QUERY_TIME, watch->asked_wall_ms);
    row_set_label(row, SM_LABEL_LID, text_of_number(watch->port.sm_lid).text);
    row_set_label(row, SM_LABEL_NODE, watch->sm_description.text);
    if (watch->sm.guid)
        row_set_label(row, SM_LABEL_GUID, text_of_guid(watch->sm.guid).text);
    if (watch->sm_answered) {
        row_set(row, SM_STATE, watch->sm.state);
        row_set(row, SM_PRIORITY, watch->sm.priority);
        row_set(row, SM_ACTIVITY, watch->sm.activity);
    }
}

static void read_port(const struct reading *reading, const struct local_port *port, bool may_ask)
{
    struct watch *watch = port->state;

    if (!backoff_allows(&watch->backoff, reading->now_ms))
        return;
    look_at_self(reading, port, watch);
    backoff_note(&watch->backoff, !watch->self_answered, reading->now_ms);
    /* If our own port ignores us, so will the SM; calling it dead would be a false alarm. */
    if (!watch->self_answered && !watch->failure_logged)
        log_warning("collector sm: %s port %u ignores subnet management queries, as it does "
                    "under M_Key protection (see fabric.m-key-file) and on most virtual functions",
                    reading->name, port->number);
    watch->failure_logged = !watch->self_answered;
    if (!watch->self_answered || watch->port.state <= LINK_DOWN)
        return;
    if (may_ask && reading->now_ms >= watch->ask_at_ms)
        ask_far_side(reading, port, watch);
    publish(reading, port, watch);
}

/* A card with planes takes SMPs only through a second device, which someone has to add. */
static void explain_missing_smi(const struct reading *reading)
{
    static const char *const models[] = {"MT4131", "MT4133"}; /* ConnectX-8 and ConnectX-9 */
    struct sysfs_folder *device = device_folder(reading->sysfs, reading->name);
    struct device_port port;

    if (text_is_among(sysfs_text(device, "hca_type", SYSFS_QUIET).text, models, COUNT_OF(models)) &&
        device_next_port(device, &(size_t){0}, &port) && port_declines_sm(&port) &&
        is_infiniband(port_link_layer(&port).text) &&
        sysfs_list(sysfs_child(device, "device/infiniband"))->count == 1 &&
        !atomic_exchange(&reading->context->explained_missing_smi, true))
        log_warning("the sm and fabric collectors cannot use %1$s, as it has no SMI device. To add "
                    "one, run \"rdma dev add smi-%1$s type SMI parent %1$s\"",
                    reading->name);
}

static bool sm_open(const struct reading *reading, void **state)
{
    explain_missing_smi(reading);
    *state = local_ports_open(reading, true, sizeof(struct watch));
    return *state != NULL;
}

static int sm_read(const struct reading *reading, void *state)
{
    const struct local_ports *ports = state;
    uint64_t budget_ends_ms = clock_now_ms() + TURN_BUDGET_MS;

    if (local_ports_are_stale(ports, reading->now_ms))
        return -ESTALE;
    for (size_t i = 0; i < ports->count; i++)
        read_port(reading, &ports->items[i], i == 0 || clock_now_ms() < budget_ends_ms);
    return 0;
}

const struct collector sm_collector = {
    .name = "sm",
    .unavailable = "no InfiniBand port with a link that it can query",
    .list = devices_list,
    .open = sm_open,
    .close = local_ports_close,
    .read = sm_read,
};
