/* ibwatch accept: takes the present state as normal. */
#include "collectors/base/clock.h"
#include "collectors/base/log.h"
#include "collectors/partitions/memory.h"
#include "collectors/phy/memory.h"
#include "collectors/schema/port.h"
#include "exporter/commands/commands.h"
#include "exporter/commands/support/changes.h"
#include "exporter/commands/support/output.h"
#include "exporter/commands/support/scope.h"

struct session {
    struct survey survey;
    bool takes[SCOPE_FLEET];
    struct change_list changes;
    struct buf totals;
    size_t relearned; /* link ends whose light and raw error ratio are forgotten */
};

/* The far end of a named port is left out, or naming a switch would take its hosts' managers. */
static bool is_named(void *context, const struct accepted_place *place)
{
    const struct reach *reach = &((struct session *)context)->survey.reach;

    if (place->device)
        return reach_has(reach, SPOT_HOST, 0, 0) ||
               reach_has(reach, SPOT_PORT, text_hash(place->device), place->ports[0]) ||
               reach_has(reach, SPOT_DEVICE, text_hash(place->device), 0);

    const struct spot *end = reach_find(reach, SPOT_END, place->guids[0], place->ports[0]);
    return (end && !end->is_far_end) || reach_has(reach, SPOT_NODE, place->guids[0], 0);
}

static void tell(void *context, enum acceptance_step step, const struct accepted_place *place)
{
    change_list_add(&((struct session *)context)->changes, step, place);
}

/* A host's own port is remembered by its port GUID. */
static bool is_relearned(void *context, uint64_t guid, unsigned number)
{
    struct session *session = context;
    struct survey *survey = &session->survey;
    struct place own;
    bool is_own = view_find_label(&survey->view, &port_schema, PORT_LABEL_GUID,
                                  text_of_guid(guid).text, &own);
    bool is_chosen = session->takes[is_own ? SCOPE_HOST : SCOPE_FABRIC] &&
                     (!survey->targets.count || reach_has(&survey->reach, SPOT_END, guid, number) ||
                      (is_own && reach_has(&survey->reach, SPOT_PORT,
                                           text_hash(label_at(&own, PORT_LABEL_DEVICE)), number)));

    session->relearned += is_chosen;
    return is_chosen && !session->changes.is_dry_run;
}

static void put_total(struct session *session, const char *what, size_t count)
{
    if (count || !session->survey.targets.count)
        buf_printf(&session->totals, "%s %staken as normal: %zu\n", what,
                   session->changes.is_dry_run ? "that would be " : "", count);
}

static int accept_pkeys(struct session *session, const struct settings *settings,
                        struct acceptance *acceptance, struct error *error)
{
    if (*settings->readers[READERS_PARTITIONS].file)
        return 0;

    int err = pkey_memory_accept(&settings->baseline.folder, acceptance, error);
    if (!err && acceptance->count)
        put_total(session, "Ports whose P_Keys are", acceptance->count);
    return err;
}

static bool names_the_fabric(const struct survey *survey)
{
    return survey->has_swept && (!survey->targets.count || survey->reach.named_in_fabric.count);
}

static int accept_all(struct session *session, const struct settings *settings, struct error *error)
{
    struct survey *survey = &session->survey;
    const struct acceptance order = {survey->targets.count ? is_named : NULL, tell, session,
                                     session->changes.is_dry_run, 0};
    struct acceptance host = order;
    struct acceptance fabric = order;
    struct acceptance pkeys = order;

    if (session->takes[SCOPE_HOST]) {
        if (host_baseline_accept(survey->agent.host_baseline, &host, error))
            return -EIO;
        put_total(session, "Host ports", host.count);
    }
    if (names_the_fabric(survey)) {
        if (!survey->sees_whole_fabric)
            return error_set(
                error, "the whole fabric cannot be seen from here, so its baseline is unchanged");
        if (sweeper_accept(fabric_service_sweeper(survey->agent.fabric), &fabric, error))
            return -EIO;
        put_total(session, "Fabric ports", fabric.count);
        if (accept_pkeys(session, settings, &pkeys, error))
            return -EIO;
    }
    if (cable_memory_accept(&settings->baseline.folder,
                            (struct port_selector){is_relearned, session}, error))
        return -EIO;
    if (session->relearned)
        put_total(session, "Ports whose light and raw error ratio are", session->relearned);
    if (session->takes[SCOPE_HOST]) {
        host_baseline_update(survey->agent.host_baseline, clock_wall_ms(), clock_now_ms());
        survey_look(survey);
        change_list_add_overruled(&session->changes, &host);
    }
    return 0;
}

enum exit_status command_accept(const struct invocation *invocation)
{
    const struct settings *settings = &invocation->settings;
    bool is_dry_run = invocation->options[OPTION_DRY_RUN];
    struct session session = {0};
    struct error error;

    if (scope_read(invocation->options[OPTION_ACCEPT_SCOPE], session.takes, &error)) {
        log_error("%s", error.text);
        return EXIT_USAGE;
    }

    enum exit_status status =
        survey_begin(&session.survey, invocation,
                     (struct survey_order){is_dry_run ? STATE_READ : STATE_WRITTEN,
                                           !session.takes[SCOPE_FABRIC]});
    if (status != EXIT_OK)
        return status;
    session.changes =
        (struct change_list){&session.survey.view, is_dry_run, .places = json_array()};

    int err = accept_all(&session, settings, &error);
    if (err)
        log_error("%s", error.text);
    /* The host's baseline may have been stored before the fabric's failed. */
    if (session.totals.length && !is_dry_run &&
        operations_record(settings,
                          change_list_operation(&session.changes, &session.survey.targets), &error))
        log_warning("the journal will not tell of this: %s", error.text);
    buf_put_str(&session.changes.lines, buf_str(&session.totals));
    status = session.changes.lines.length ? output_print(&session.changes.lines) : EXIT_OK;
    change_list_fini(&session.changes);
    buf_fini(&session.totals);
    survey_end(&session.survey);
    return err ? EXIT_FAILED : status;
}
