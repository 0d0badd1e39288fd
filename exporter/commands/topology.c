/* ibwatch topology: the fabric as it is cabled now. */
#include "collectors/base/log.h"
#include "exporter/bundle/bundle.h"
#include "exporter/commands/commands.h"
#include "exporter/commands/support/one_shot.h"
#include "exporter/commands/support/output.h"
#include "exporter/topology/text.h"

/* The command shows what is there now, so it neither reads nor changes what is remembered. */
static const struct agent_purpose purpose = {
    .state = STATE_UNUSED,
    .fabric = FABRIC_ON,
    .fabric_use = {.links_only = true, .declaration = DECLARATION_IGNORED},
};

static void warn_of_silence(const struct topology *topology)
{
    size_t silent = 0;

    for (size_t i = 0; i < topology->port_count; i++)
        silent += topology->ports[i].peer_is_silent;
    if (silent)
        log_warning("the far ends of %zu links do not answer, and are left out", silent);
}

/* verify would find such a link to be as planned. */
static void warn_of_slow_links(const struct topology *topology)
{
    size_t slow = 0;

    for (size_t i = 0; i < topology->port_count; i++) {
        const struct topology_port *port = &topology->ports[i];

        slow += port_is_up(port) && port_side_a(port) == port &&
                link_mode_rate(port->link.active) < link_mode_rate(port->expected);
    }
    if (slow)
        log_warning(
            "the plan has the present rates, although %zu of the links %s slower than expected",
            slow, slow == 1 ? "is" : "are");
}

static enum exit_status print(const struct invocation *invocation, const struct topology *topology,
                              enum topology_format format)
{
    struct names warnings = {0};
    struct error error;
    int err = topology_format_review(format, topology, &warnings, &error);

    warn_of_silence(topology);
    for (size_t i = 0; i < warnings.count; i++)
        log_warning("%s", warnings.items[i].text);
    names_fini(&warnings);
    if (err) {
        log_error("%s", error.text);
        return EXIT_FAILED;
    }
    if (format == TOPOLOGY_CSV)
        warn_of_slow_links(topology);
    return output_stream(invocation, topology_text_new(topology, format));
}

enum exit_status command_topology(const struct invocation *invocation)
{
    const char *format_name = invocation->options[OPTION_FORMAT];
    enum topology_format format = TOPOLOGY_IBNETDISCOVER;
    enum exit_status status = EXIT_FAILED;
    struct agent agent;
    struct error error;

    if (format_name && !topology_format_parse(format_name, &format)) {
        log_error("--format: expected " TOPOLOGY_FORMATS ", but got \"%.80s\"", format_name);
        return EXIT_USAGE;
    }
    if (invocation->bundle && !invocation->bundle->topology) {
        log_error("the bundle has no topology");
        return EXIT_FAILED;
    }
    if (invocation->bundle)
        return print(invocation, invocation->bundle->topology, format);
    if (one_shot_start(&agent, &invocation->settings, purpose, &error)) {
        log_error("%s", error.text);
        return EXIT_USAGE;
    }

    /* Part of a fabric is not passed off as the whole. The collector has logged why. */
    if (one_shot_sweep(&agent) == 0) {
        const struct topology *topology = fabric_service_topology(agent.fabric, NULL);

        status = print(invocation, topology, format);
        topology_release(topology);
    }
    agent_fini(&agent);
    return status;
}
