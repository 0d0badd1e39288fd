#include "exporter/commands/support/survey.h"

#include "alerts/journal/look.h"
#include "collectors/base/log.h"
#include "collectors/base/mem.h"
#include "collectors/base/moment.h"
#include "collectors/base/parse.h"
#include "collectors/fabric/baseline/state_file.h"
#include "collectors/host/pci.h"
#include "exporter/commands/support/one_shot.h"

enum { LONGEST_TARGET = 4096, MOST_TARGETS_SHOWN = 8 };

static int read_targets(const struct invocation *invocation, struct names *targets,
                        struct error *error)
{
    for (size_t i = 0; i < invocation->operand_count; i++) {
        size_t count = targets->count;

        patterns_split(targets, invocation->operands[i]);
        if (targets->count == count)
            return error_set(error, "a target is empty");
    }
    if (targets->count > MOST_OPERATION_TARGETS)
        return error_set(
            error, "more than the limit of %d targets; a hostlist such as node[001-512] is one",
            MOST_OPERATION_TARGETS);
    for (size_t i = 0; i < targets->count; i++) {
        const char *text = targets->items[i].text;

        if (strlen(text) > LONGEST_TARGET)
            return error_set(error, "a target is longer than the limit of %d bytes",
                             LONGEST_TARGET);
        if (pattern_has_falling_range(text))
            return error_set(error, "expected " RISING_RANGES ", but got \"%.80s\"", text);
    }
    return 0;
}

/* An agent may watch the fabric with flags that this command was not given. */
static enum fabric_choice choose_fabric(const struct survey *survey,
                                        const struct settings *settings)
{
    for (size_t i = 0; i < survey->targets.count; i++)
        if (strncasecmp(survey->targets.items[i].text, "0x", 2) == 0)
            return FABRIC_ON;
    return fabric_state_exists(settings->baseline.folder.path) ? FABRIC_ON : FABRIC_AS_SET;
}

void survey_look(struct survey *survey)
{
    alert_input_release(survey->input);
    survey->input = agent_alert_input(&survey->agent);
    survey->view = (struct view){survey->input.snapshot, survey->input.topology, survey->policy,
                                 .wall_ms = survey->input.wall_ms};
}

static bool names_only_devices(struct survey *survey)
{
    for (size_t i = 0; i < survey->targets.count; i++)
        if (strpbrk(survey->targets.items[i].text, "*?") ||
            !target_names_a_device(survey->targets.items[i].text, &survey->view))
            return false;
    return survey->targets.count > 0;
}

/* Only asked of a target that matches nothing, as a node's name can be anything. */
static bool is_malformed(const char *text)
{
    struct target target = target_parse(text, SIZE_MAX);
    uint64_t number = 1;
    bool has_bad_port = target.port
                            ? parse_u64(target.port, &number) && (!number || number >= UINT8_MAX)
                            : strchr(text, ':') && !strpbrk(text, "@;") && !is_pci_address(text);
    bool has_bad_guid = strncasecmp(target.name, "0x", 2) == 0 && !strpbrk(target.name, "*?[") &&
                        (!parse_u64(target.name, &number) || !number);

    target_fini(&target);
    return has_bad_port || has_bad_guid;
}

static enum exit_status refuse_unmatched(struct survey *survey)
{
    for (size_t i = 0; i < survey->targets.count; i++) {
        const char *text = survey->targets.items[i].text;
        struct reach reach = {0};

        reach_follow(&reach, &survey->view, &(struct names){&survey->targets.items[i], 1, 1});

        bool matches = reach_size(&reach) > 0;
        reach_fini(&reach);
        if (matches)
            continue;
        if (is_malformed(text)) {
            log_error("expected NAME[:PORT], GUID[:PORT] or DEVICE[:PORT], but got \"%.80s\"",
                      text);
            return EXIT_USAGE;
        }
        log_error("%.80s matches no port or node, now or in the baseline%s", text,
                  !survey->has_swept          ? " of this host; the fabric needs --collector.fabric"
                  : survey->sees_whole_fabric ? ""
                                              : "; the whole fabric cannot be seen from here");
        return EXIT_FAILED;
    }
    return EXIT_OK;
}

int survey_take(struct survey *survey, const struct invocation *invocation,
                struct agent_purpose purpose, struct error *error)
{
    const struct settings *settings = &invocation->settings;
    const enum fabric_choice fabric = purpose.fabric;

    purpose.fabric_use.links_only = true;
    purpose.fabric_use.declaration = DECLARATION_TRIED;
    *survey = (struct survey){0};

    int err = read_targets(invocation, &survey->targets, error);
    if (!err && fabric == FABRIC_AS_SET)
        purpose.fabric = choose_fabric(survey, settings);
    if (err || one_shot_start(&survey->agent, settings, purpose, error)) {
        names_fini(&survey->targets);
        return -EINVAL;
    }
    survey->policy = policy_new(&settings->alerts.policy);
    runner_refresh(survey->agent.runner, ALL_SOURCES);
    survey_look(survey);
    survey->has_swept = fabric == FABRIC_ON ||
                        (fabric_service_is_on(survey->agent.fabric) && !names_only_devices(survey));
    if (survey->has_swept) {
        survey->sees_whole_fabric = one_shot_sweep(&survey->agent) == 0;
        survey_look(survey);
    }
    reach_follow(&survey->reach, &survey->view, &survey->targets);
    return 0;
}

enum exit_status survey_begin(struct survey *survey, const struct invocation *invocation,
                              struct survey_order order)
{
    const struct agent_purpose purpose = {
        .state = order.state,
        .fabric = order.leaves_fabric_out ? FABRIC_OFF : FABRIC_AS_SET,
    };
    struct error error;

    if (survey_take(survey, invocation, purpose, &error)) {
        log_error("%s", error.text);
        return EXIT_USAGE;
    }

    enum exit_status status = refuse_unmatched(survey);
    if (status != EXIT_OK)
        survey_end(survey);
    return status;
}

void survey_end(struct survey *survey)
{
    reach_fini(&survey->reach);
    alert_input_release(survey->input);
    policy_free(survey->policy);
    agent_fini(&survey->agent);
    names_fini(&survey->targets);
}

/* A cable of this host is in the fabric's tables too. */
static bool stands_for_a_place(const struct spot *spot, const struct place *at)
{
    struct place other;

    if (spot->kind == SPOT_END)
        return port_side_a(port_at(at)) == port_at(at) || !place_partner(at, &other);
    return spot->kind == SPOT_PORT ? !place_in_fabric(at, &other) : spot->kind != SPOT_SUBNET;
}

static void put_counts(const size_t *counts, struct buf *out)
{
    const struct {
        size_t count;
        const char *noun;
    } parts[] = {{counts[SPOT_NODE], "node"},
                 {counts[SPOT_DEVICE], "adapter"},
                 {counts[SPOT_END] + counts[SPOT_PORT], "cable"}};
    size_t left = counts[SPOT_HOST];

    for (size_t i = 0; i < COUNT_OF(parts); i++)
        left += parts[i].count > 0;
    if (counts[SPOT_HOST])
        buf_printf(out, "this host%s", --left > 1 ? ", " : left ? " and " : "");
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (!parts[i].count)
            continue;
        buf_printf(out, "%s %s%s", text_of_count(parts[i].count).text, parts[i].noun,
                   parts[i].count == 1 ? "" : "s");
        buf_put_str(out, --left > 1 ? ", " : left ? " and " : "");
    }
}

struct operation survey_operation(struct survey *survey, enum event_kind kind, const char *reason,
                                  struct buf *what)
{
    uint64_t now_ms = clock_wall_ms();
    struct operation operation = {.kind = kind, .time_ms = now_ms, .end_ms = now_ms};
    size_t counts[SPOT_KINDS] = {[SPOT_HOST] = reach_has(&survey->reach, SPOT_HOST, 0, 0)};
    json_t *places = json_array();
    struct place at;

    for (size_t i = 0; i < reach_size(&survey->reach); i++) {
        const struct spot *spot = reach_spot(&survey->reach, i);

        if (!spot_place(spot, &survey->view, &at) || !stands_for_a_place(spot, &at) ||
            (kind == EVENT_REPAIRED && spot->kind != SPOT_END && spot->kind != SPOT_PORT))
            continue;

        const struct event_place place = place_of_row(&at);
        operation_add_place(places, &place);
        counts[spot->kind]++;
    }
    counts[SPOT_HOST] &= kind != EVENT_REPAIRED;
    put_counts(counts, what);
    names_add_all(&operation.targets, &survey->targets);
    operation.reason = printable_copy(reason);
    operation.places = json_dumps(places, JSON_COMPACT);
    json_decref(places);
    return operation;
}

void put_targets(const struct names *targets, struct buf *out)
{
    for (size_t i = 0; i < MIN(targets->count, MOST_TARGETS_SHOWN); i++) {
        buf_put_str(out, i ? ", " : "");
        text_put_printable(out, targets->items[i].text);
    }
    if (targets->count > MOST_TARGETS_SHOWN)
        buf_printf(out, " and %zu more", targets->count - MOST_TARGETS_SHOWN);
}

struct alteration {
    struct operations *operations;
    int (*change)(struct operations *operations, void *context, struct error *error);
    void *context;
    struct error *error;
    int err;
};

static bool alter(void *context)
{
    struct alteration *alteration = context;

    alteration->err =
        alteration->change(alteration->operations, alteration->context, alteration->error);
    return alteration->err == 0;
}

int operations_change(const struct settings *settings,
                      int (*change)(struct operations *operations, void *context,
                                    struct error *error),
                      void *context, struct error *error)
{
    struct state_folder folder = settings->baseline.folder;

    if (!*folder.path)
        return error_set(error, "path.state is empty, so there is no way to tell the agent");

    struct alteration alteration = {operations_new(), change, context, error, 0};
    folder.patience = PATIENCE_OF_COMMAND;
    state_store_configure(alteration.operations->store, &folder);

    int err = state_store_change(alteration.operations->store, alter, &alteration, error);
    operations_free(alteration.operations);
    return err ? err : alteration.err;
}

static int add_one(struct operations *operations, void *context, struct error *error)
{
    struct operation *operation = context;

    (void)error;
    operations_add(operations, *operation);
    *operation = (struct operation){0};
    return 0;
}

int operations_record(const struct settings *settings, struct operation operation,
                      struct error *error)
{
    int err = operations_change(settings, add_one, &operation, error);

    operation_fini(&operation);
    return err;
}
