/* ibwatch bundle: one file with all that someone needs to help. */
#include "exporter/bundle/bundle.h"
#include "collectors/base/log.h"
#include "collectors/base/moment.h"
#include "exporter/bundle/write.h"
#include "exporter/commands/commands.h"
#include "exporter/commands/support/judge.h"
#include "exporter/commands/support/one_shot.h"
#include "exporter/commands/support/output.h"
#include "exporter/commands/support/past.h"
#include "exporter/commands/support/remote.h"

#include <stdio.h>

struct gathering {
    const struct invocation *invocation;
    uint64_t since_ms;
    uint64_t pause_ms;
    struct buf file;
    struct names notes;
};

static int take_options(struct gathering *gathering, struct error *error)
{
    const char *const *options = gathering->invocation->options;

    if (!options[OPTION_OUTPUT])
        return error_set(error, "bundle needs --output FILE");
    if (!parse_moment(options[OPTION_SINCE] ? options[OPTION_SINCE] : BUNDLE_SINCE, clock_wall_ms(),
                      &gathering->since_ms))
        return error_set(error, "--since: expected " MOMENT_FORMS);
    return judge_read_pause(gathering->invocation, &gathering->pause_ms, error);
}

static bool is_set(const struct settings *settings, const char *name)
{
    return setting_origin(settings, setting_find(name)) != FROM_DEFAULT;
}

/* Reads all that no setting has turned off in so many words. Returns -ENETDOWN, and adds nothing,
 * if the fabric was only tried, and cannot be seen. */
static int gather(struct gathering *gathering, enum fabric_choice fabric, struct bundle_order order,
                  struct error *error)
{
    const struct settings *settings = &gathering->invocation->settings;
    const struct agent_purpose purpose = {
        .state = STATE_READ,
        .reads_afresh = true,
        .needs_phy = !is_set(settings, "collector.phy"),
        .fabric = fabric,
        .fabric_use.declaration = DECLARATION_TRIED,
    };
    struct agent agent;

    if (one_shot_start(&agent, settings, purpose, error))
        return -EINVAL;
    order.alerts = judge_afresh(&agent, settings, gathering->pause_ms);

    const struct topology *topology = fabric_service_topology(agent.fabric, NULL);
    /* A fabric that the settings ask for has an alert if it is not seen, which the bundle must
     * have. */
    bool is_blind =
        fabric == FABRIC_ON && !settings->fabric.enabled && (!topology || !topology->port_count);
    topology_release(topology);
    if (is_blind)
        json_decref(order.alerts);
    else
        text_source_drain(bundle_source_new(&agent, order), &gathering->file);
    agent_fini(&agent);
    return is_blind ? -ENETDOWN : 0;
}

static int read_here(struct gathering *gathering, struct error *error)
{
    const struct settings *settings = &gathering->invocation->settings;
    struct past past;

    if (past_open(gathering->invocation, &past, error))
        names_add_format(&gathering->notes, "The bundle has no journal: %s.", error->text);

    const struct bundle_order order = {
        .since_ms = gathering->since_ms,
        .fabric_was_tried = settings->fabric.enabled || !is_set(settings, "collector.fabric"),
        .database = past.database,
    };
    int err = order.fabric_was_tried ? gather(gathering, FABRIC_ON, order, error) : -ENETDOWN;

    /* Only without the fabric collector does the phy collector read the host's own cables. */
    if (err == -ENETDOWN)
        err = gather(gathering, FABRIC_OFF, order, error);
    past_close(&past);
    return err;
}

static void summarise(const struct bundle *bundle)
{
    for (size_t i = 0; i < bundle->notes.count; i++)
        log_warning("%s", bundle->notes.items[i].text);
    fprintf(stderr, "Bundled from %s: nodes %s, parts %s, alerts %s, events %s.\n", bundle->host,
            text_of_count(bundle->topology ? bundle->topology->node_count : 0).text,
            text_of_count(bundle->part_count).text,
            text_of_count(json_array_size(json_object_get(bundle->health, "alerts"))).text,
            text_of_count(bundle->event_count).text);
}

/* The bundle is read back first, so that nobody sends one that the receiver cannot open. */
static enum exit_status deliver(struct gathering *gathering)
{
    struct bundle *bundle;
    struct error error;

    bundle_append(&gathering->file, &gathering->invocation->settings, &gathering->notes);
    if (bundle_parse(&gathering->file, &bundle, &error)) {
        log_error("nothing is written, as the bundle could not be opened: %s", error.text);
        return EXIT_FAILED;
    }

    enum exit_status status = output_deliver(gathering->invocation, &gathering->file);
    if (status == EXIT_OK)
        summarise(bundle);
    bundle_free(bundle);
    return status;
}

enum exit_status command_bundle(const struct invocation *invocation)
{
    struct gathering gathering = {.invocation = invocation};
    enum exit_status status = EXIT_USAGE;
    struct error error;
    int err = take_options(&gathering, &error);

    if (!err && invocation->options[OPTION_URL]) {
        err = remote_get_bundle(&invocation->settings, invocation->options[OPTION_URL],
                                gathering.since_ms, &gathering.file, &error);
        status = EXIT_FAILED;
    } else if (!err) {
        err = read_here(&gathering, &error);
    }
    if (err)
        log_error("%s", error.text);
    else
        status = deliver(&gathering);
    buf_fini(&gathering.file);
    names_fini(&gathering.notes);
    return status;
}
