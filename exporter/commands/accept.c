/* ibwatch accept: takes the present state as normal. */
#include "collectors/base/log.h"
#include "collectors/base/mem.h"
#include "collectors/base/parse.h"
#include "collectors/fabric/baseline/state_file.h"
#include "collectors/host/pci.h"
#include "collectors/phy/memory.h"
#include "collectors/schema/port.h"
#include "exporter/commands/commands.h"
#include "exporter/commands/support/one_shot.h"
#include "exporter/commands/support/output.h"

#include <strings.h>

/* What the word after `accept` names. */
struct selection {
    char *name; /* NULL for everything */
    struct host_scope host;
    struct fabric_scope fabric;
};

static bool parse_selection(const char *word, struct selection *selection)
{
    uint64_t port = 0;

    *selection = (struct selection){.name = word ? mem_strdup(word) : NULL};
    if (!word)
        return true;

    /* The colons of mlx5_0@0000:3b:00.0 are the slot's. */
    char *colon = strchr(word, '@') || is_pci_address(word) ? NULL : strrchr(selection->name, ':');
    if (colon) {
        *colon = '\0';
        if (!parse_u64(colon + 1, &port) || port == 0 || port >= UINT8_MAX)
            return false;
    }
    selection->fabric.port = (unsigned)port;
    if (strncasecmp(word, "0x", 2) == 0)
        return parse_u64(selection->name, &selection->fabric.guid) && selection->fabric.guid;
    selection->host = (struct host_scope){selection->name, colon ? colon + 1 : NULL};
    return true;
}

static struct agent_purpose purpose_of(const struct selection *selection,
                                       const struct settings *settings)
{
    struct agent_purpose purpose = {
        .state = STATE_WRITTEN,
        .fabric_use = {.links_only = true, .declaration = DECLARATION_TRIED},
    };

    /* A daemon may watch the fabric with flags that this command was not given. */
    if (selection->host.device)
        purpose.fabric = FABRIC_OFF;
    else if (selection->fabric.guid || fabric_state_exists(settings->baseline.folder.path))
        purpose.fabric = FABRIC_ON;
    return purpose;
}

struct choice_of_cables {
    const struct selection *selection;
    struct alert_input input;
};

static bool is_in_scope(struct fabric_scope scope, const struct topology_port *port)
{
    return port && (scope.guid == port->node->info.guid || scope.guid == port->guid) &&
           (!scope.port || scope.port == port->number);
}

/* A host's own port is remembered by its port GUID. */
static bool is_chosen(const void *context, uint64_t guid, unsigned number)
{
    const struct choice_of_cables *choice = context;
    const struct selection *selection = choice->selection;
    const struct topology_port *port =
        node_port(topology_find_node(choice->input.topology, guid), number);
    struct view view = {.snapshot = choice->input.snapshot};
    struct place own;

    if (!selection->name)
        return true;
    if (selection->fabric.guid)
        return is_in_scope(selection->fabric, port) ||
               (port && is_in_scope(selection->fabric, port->peer));
    return view_find_label(&view, &port_schema, PORT_LABEL_GUID, text_of_guid(guid).text, &own) &&
           strcmp(label_at(&own, PORT_LABEL_DEVICE), selection->host.device) == 0 &&
           (!selection->fabric.port || selection->fabric.port == number);
}

static int accept_cables(struct agent *agent, const struct selection *selection,
                         const struct state_folder *folder, struct error *error)
{
    struct choice_of_cables choice = {selection, agent_alert_input(agent)};
    int err = cable_memory_accept(folder, (struct port_selector){is_chosen, &choice}, error);

    alert_input_release(choice.input);
    return err;
}

static int accept_selection(struct agent *agent, const struct selection *selection,
                            struct buf *report, struct error *error)
{
    size_t ports = 0;
    size_t ends = 0;
    int err = 0;

    if (!selection->fabric.guid) {
        runner_refresh(agent->runner, ALL_SOURCES);
        err = host_baseline_accept(agent->host_baseline, selection->host, &ports, error);
        buf_printf(report, "Host ports taken as normal: %zu\n", ports);
    }
    if (!err && fabric_service_is_on(agent->fabric)) {
        if (one_shot_sweep(agent))
            return error_set(
                error, "the whole fabric cannot be seen from here, so its baseline is unchanged");
        err =
            sweeper_accept(fabric_service_sweeper(agent->fabric), selection->fabric, &ends, error);
        buf_printf(report, "Fabric ports taken as normal: %zu\n", ends);
    }
    if (!err && selection->name && ports + ends == 0)
        return error_set(error, "%.80s has no such port, now or in the baseline%s", selection->name,
                         selection->fabric.guid
                             ? ""
                             : " of this host; a node of the fabric is named by its GUID");
    return err;
}

enum exit_status command_accept(const struct invocation *invocation)
{
    const struct settings *settings = &invocation->settings;
    enum exit_status status = EXIT_USAGE;
    struct buf report = {0};
    struct selection selection;
    struct agent agent;
    struct error error;

    if (!parse_selection(invocation->operands[0], &selection)) {
        log_error("expected GUID[:PORT] or DEVICE[:PORT], but got \"%.80s\"",
                  invocation->operands[0]);
        free(selection.name);
        return status;
    }
    if (one_shot_start(&agent, settings, purpose_of(&selection, settings), &error)) {
        log_error("%s", error.text);
    } else {
        int err = accept_selection(&agent, &selection, &report, &error);

        if (!err)
            err = accept_cables(&agent, &selection, &settings->baseline.folder, &error);
        agent_fini(&agent);
        if (err)
            log_error("%s", error.text);
        status = err ? EXIT_FAILED : output_print(&report);
    }
    buf_fini(&report);
    free(selection.name);
    return status;
}
