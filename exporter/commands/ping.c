/* ibwatch ping: whether packets get to hosts and back. */
#include "collectors/base/mem.h"
#include "collectors/base/parse.h"
#include "exporter/active/ping_targets.h"
#include "exporter/active/ping_verdict.h"
#include "exporter/commands/commands.h"
#include "exporter/commands/support/progress.h"

enum { USUAL_ROUNDS = 5 };

static const struct heading headings[MOST_HEADINGS] = {
    {"NODE", "node"},
    {"PORT", "port"},
    {"LID", "lid"},
    {"SENT", "sent"},
    {"LOSS %", "lossPercent"},
    {"MIN us", "minMicroseconds"},
    {"MEAN us", "meanMicroseconds"},
    {"MAX us", "maxMicroseconds"},
    {"SERVER", "server"},
    {"STATUS", "status"},
    {"REASON", "reason"},
};

struct pinging {
    const struct settings *settings;
    const struct topology *topology;
    struct pinged_port *ports;
    size_t count;
    unsigned rounds;
    struct results results;
};

static int read_rounds(const struct invocation *invocation, unsigned *rounds, struct error *error)
{
    const char *text = invocation->options[OPTION_PINGS];
    uint64_t number = USUAL_ROUNDS;

    if (text && (!parse_u64(text, &number) || !number || number > MOST_PING_ROUNDS))
        return error_set(error, "--count: expected a number from 1 to %d, but got \"%.80s\"",
                         MOST_PING_ROUNDS, text);
    *rounds = (unsigned)number;
    return 0;
}

static void list_ports(struct pinging *pinging, const struct reach *reach)
{
    const struct topology *topology = pinging->topology;

    pinging->ports = mem_alloc(reach_size(reach) + 1, sizeof(*pinging->ports));
    for (size_t i = 0; i < topology->node_count; i++) {
        const struct topology_node *node = topology->by_name[i];

        for (const struct topology_port *port = node->ports; port < node->ports + node->port_count;
             port++)
            if (ping_targets_include(reach, port))
                pinging->ports[pinging->count++] =
                    (struct pinged_port){.port = port, .tally.lid = port->lid};
    }
}

/* The agent ends here, so that no other traffic of ours is in the way of the pings. */
static int find_ports(struct pinging *pinging, const struct invocation *invocation,
                      struct error *error)
{
    const struct agent_purpose purpose = {
        .state = STATE_READ,
        .fabric = FABRIC_ON,
        .fabric_use.skips_managers = true,
    };
    struct survey survey;

    if (invocation->operand_count == 0)
        return error_set(error, "ping needs a target, as in ibwatch ping node007");
    if (survey_take(&survey, invocation, purpose, error))
        return -EINVAL;
    if (survey.view.topology && survey.view.topology->node_count) {
        pinging->topology = topology_acquire(survey.view.topology);
        list_ports(pinging, &survey.reach);
        ping_targets_note_gaps(&survey, &pinging->results);
    }
    survey_end(&survey);
    return pinging->topology ? 0 : error_set(error, "the fabric cannot be seen from this host");
}

static void show_count(void *progress, size_t sent, size_t all)
{
    progress_say(progress, "Pinging: %zu of %zu", sent, all);
}

static int ping_through(const struct pinging *pinging, const struct topology_subnet *subnet,
                        struct ping_tally *const *tallies, size_t count, struct mad_local *local)
{
    const struct mad_backend *backend = umad_backend();
    const struct mad_port_id id = {subnet->device, subnet->port, subnet->port_guid,
                                   &pinging->settings->runner.collectors.exclude};
    struct progress progress = progress_begin();
    const struct ping_order order = {pinging->rounds, (unsigned)pinging->settings->mad_timeout_ms,
                                     show_count, &progress};
    struct mad_transport *transport;
    int err = backend->open(backend, &id, &transport);

    if (err)
        return err;
    *local = transport->local(transport);
    if (local->active) {
        err = ping_ports(transport, &order, tallies, count);
        /* Loss says nothing of the others if our own link has gone down meanwhile. */
        *local = transport->local(transport);
    }
    transport->close(transport);
    progress_end(&progress);
    return err;
}

static void ping_subnet(struct pinging *pinging, const struct topology_subnet *subnet)
{
    struct pinged_port *const end = pinging->ports + pinging->count;
    struct ping_tally **tallies = mem_alloc(pinging->count + 1, sizeof(void *));
    struct mad_local local = {0};
    size_t count = 0;

    for (struct pinged_port *each = pinging->ports; each < end; each++)
        if (each->port->subnet == subnet && port_can_be_pinged(each->port))
            tallies[count++] = &each->tally;

    int err = count ? ping_through(pinging, subnet, tallies, count, &local) : 0;
    for (struct pinged_port *each = pinging->ports; each < end; each++) {
        if (each->port->subnet == subnet) {
            each->local = local;
            each->error = err;
        }
    }
    free(tallies);
}

enum exit_status command_ping(const struct invocation *invocation)
{
    struct pinging pinging = {.settings = &invocation->settings};
    struct error error;

    if (read_rounds(invocation, &pinging.rounds, &error) ||
        find_ports(&pinging, invocation, &error))
        return results_refuse(invocation, &error);
    for (size_t i = 0; i < pinging.topology->subnet_count; i++)
        ping_subnet(&pinging, &pinging.topology->subnets[i]);
    for (size_t i = 0; i < pinging.count; i++)
        ping_judge(&pinging.ports[i], &pinging.results);
    free(pinging.ports);
    topology_release(pinging.topology);
    return results_print(invocation, &pinging.results, headings);
}
