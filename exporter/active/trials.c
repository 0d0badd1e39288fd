#include "exporter/active/trials.h"

#include "collectors/base/mem.h"
#include "collectors/schema/adapter.h"
#include "collectors/schema/port.h"
#include "collectors/targets/target.h"

static struct trial_port port_at_row(const struct snapshot *host, size_t row)
{
    const struct table *ports = snapshot_table(host, &port_schema);
    const struct table *pcie = snapshot_table(host, &pcie_schema);
    const char *device = table_label(ports, row, PORT_LABEL_DEVICE);
    const char *parent = table_label(ports, row, PORT_LABEL_PARENT);
    struct trial_port port = {
        .device = device,
        .cabled_device = *parent ? parent : device,
        .link_layer = table_label(ports, row, PORT_LABEL_LINK_LAYER),
        .number = (unsigned)strtoul(table_label(ports, row, PORT_LABEL_PORT), NULL, 10),
        .is_active = table_value(ports, row, PORT_STATE) == LINK_ACTIVE,
    };
    size_t pcie_row;

    if (!table_get(ports, row, PORT_EXPECTED_RATE, &port.capacity.link))
        port.capacity.link = table_value(ports, row, PORT_RATE);
    if (table_find(pcie, KEY(port.device), 1, &pcie_row))
        port.capacity.pcie = table_value(pcie, pcie_row, PCIE_BANDWIDTH);
    return port;
}

static void add(struct trials *trials, struct trial_port from, struct trial_port to)
{
    trials->items = mem_resize(trials->items, trials->count + 1, sizeof(struct trial));
    trials->items[trials->count++] = (struct trial){from, to};
}

static bool carries_jobs(const struct table *ports, size_t row)
{
    enum port_role role = port_role_of(ports, row);

    return role == ROLE_CABLE || role == ROLE_VIRTUAL_FUNCTION || role == ROLE_SOCKET_DIRECT;
}

/* The ports that the operand names, or those for jobs if it is NULL. */
static void add_loops(struct trials *trials, const struct snapshot *host, const char *operand,
                      bool is_active)
{
    const struct table *ports = snapshot_table(host, &port_schema);
    struct target target = target_parse(operand ? operand : "*", SIZE_MAX);

    for (size_t row = 0; row < table_row_count(ports); row++) {
        struct trial_port port = port_at_row(host, row);

        if (port.is_active == is_active && (operand || carries_jobs(ports, row)) &&
            target_matches(&target, port.device, table_label(ports, row, PORT_LABEL_PORT)))
            add(trials, port, port);
    }
    target_fini(&target);
}

/* An unused port is no fault, so a port that is down counts only if no other has the name. */
static int add_named(struct trials *trials, const struct snapshot *host, const char *operand,
                     struct error *error)
{
    const size_t before = trials->count;

    add_loops(trials, host, operand, true);
    if (trials->count == before)
        add_loops(trials, host, operand, false);
    return trials->count > before
               ? 0
               : error_set(error, "\"%.80s\" matches no RDMA port of this host", operand);
}

static int check_pair(const struct trial_port *one, const struct trial_port *other,
                      struct error *error)
{
    if (strcmp(one->link_layer, other->link_layer) != 0)
        return error_set(error, "%s is on %s and %s on %s, so they cannot reach each other",
                         one->device, one->link_layer, other->device, other->link_layer);
    if (strcmp(one->cabled_device, other->cabled_device) == 0 && one->number == other->number)
        return error_set(error,
                         "%s and %s share one port, so writes between them would cross no cable; "
                         "test each by itself",
                         one->device, other->device);
    return 0;
}

static int add_pair(struct trials *trials, const struct snapshot *host, const char *const *operands,
                    struct error *error)
{
    for (size_t i = 0; i < 2; i++) {
        if (add_named(trials, host, operands[i], error))
            return -EINVAL;
        if (trials->count != i + 1)
            return error_set(error, "\"%.80s\" matches %zu ports; name one, as in %s:%u",
                             operands[i], trials->count - i, trials->items[i].from.device,
                             trials->items[i].from.number);
    }

    struct trial *there = &trials->items[0];
    struct trial *back = &trials->items[1];
    there->to = back->from;
    back->to = there->from;
    trials->count -= trial_is_loop(there);
    return trial_is_loop(there) ? 0 : check_pair(&there->from, &there->to, error);
}

int trials_choose(struct trials *trials, const struct snapshot *host, const char *const *operands,
                  size_t count, struct error *error)
{
    *trials = (struct trials){0};
    if (count > 2)
        return error_set(error, "bandwidth takes at most two devices; a pattern such as "
                                "mlx5_[0-3] tests several, each by itself");
    if (count == 2)
        return add_pair(trials, host, operands, error);
    if (count == 1)
        return add_named(trials, host, operands[0], error);
    add_loops(trials, host, NULL, true);
    return trials->count ? 0 : error_set(error, "this host has no Active RDMA port to test");
}

bool trial_is_loop(const struct trial *trial)
{
    return strcmp(trial->from.device, trial->to.device) == 0 &&
           trial->from.number == trial->to.number;
}
