#include "alerts/operations/cover.h"

#include "alerts/history.h"
#include "alerts/operations/reach.h"
#include "alerts/policy.h"
#include "collectors/base/mem.h"
#include "collectors/base/parse.h"
#include "collectors/schema/operations.h"

/* What follows from stopping one subnet manager. A subnet that has none left is still a fault. */
static const char *const planned_for_a_subnet[] = {"SMFailover", "NoStandbySM"};

struct cover {
    const struct operations *operations;
    uint64_t generation;
    struct reach *reaches; /* for each operation; empty once it has no more effect */
    size_t count;
    const struct absences *absences;
    struct operation of_slurm; /* the last of its silences that was looked up */
};

struct cover *cover_new(void)
{
    return mem_alloc(1, sizeof(struct cover));
}

static void clear(struct cover *cover)
{
    for (size_t i = 0; i < cover->count; i++)
        reach_fini(&cover->reaches[i]);
    free(cover->reaches);
    cover->reaches = NULL;
    cover->count = 0;
}

void cover_free(struct cover *cover)
{
    clear(cover);
    free(cover);
}

static bool has_effect(const struct operation *operation, const struct view *view)
{
    return operation->targets.count &&
           operation->end_ms + history_longest_window_ms(view) > view->wall_ms;
}

static void begin(struct cover *cover, const struct view *view, const struct operations *operations)
{
    cover->operations = operations;
    cover->generation = operations->generation;
    cover->reaches = mem_alloc(operations->count, sizeof(struct reach));
    cover->count = operations->count;
    for (size_t i = 0; i < cover->count; i++) {
        struct event earlier = {0};

        if (has_effect(&operations->items[i], view))
            operation_put_places(&operations->items[i], &earlier);
        reach_pin(&cover->reaches[i], &earlier, &operations->items[i].targets);
        event_fini(&earlier);
    }
}

void cover_follow(struct cover *cover, struct view *view, const struct operations *operations)
{
    static const struct absences none;

    cover->absences = operations ? &operations->absences : &none;
    if (!operations || !operations->count) {
        clear(cover);
        return;
    }
    if (!cover->count || operations->generation != cover->generation) {
        clear(cover);
        begin(cover, view, operations);
    }
    for (size_t i = 0; i < cover->count; i++) {
        if (has_effect(&operations->items[i], view))
            reach_follow(&cover->reaches[i], view, &operations->items[i].targets);
        else
            reach_fini(&cover->reaches[i]);
    }
}

static bool covers_rule(const struct operation *operation, enum spot_kind kind,
                        const struct rule *rule)
{
    if (operation->rule)
        return rule == operation->rule;
    return kind != SPOT_SUBNET ||
           text_is_among(rule->name, planned_for_a_subnet, COUNT_OF(planned_for_a_subnet));
}

static void excuse(const struct operation *operation, const struct spot *spot,
                   const struct place *at)
{
    if (operation->kind == EVENT_REPAIRED && spot->kind != SPOT_SUBNET)
        history_repair(at, operation->time_ms);
    for (enum tally tally = 0; operation->kind == EVENT_SILENCED && tally < TALLY_COUNT; tally++)
        if (covers_rule(operation, spot->kind, rule_find(all_tallies[tally].rule)))
            history_excuse(at, tally, operation->time_ms, operation->end_ms);
}

static void excuse_all(const struct operation *operation, const struct reach *reach,
                       struct view *view)
{
    struct place at;

    for (size_t i = 0; operation->end_ms <= view->wall_ms && i < reach_size(reach); i++)
        if (spot_place(reach_spot(reach, i), view, &at) && history_follows(&at) &&
            (operation->kind == EVENT_REPAIRED || history_has_any(&at)))
            excuse(operation, reach_spot(reach, i), &at);
}

static struct operation silence_of(struct alert_silence silence, uint64_t from_ms)
{
    return (struct operation){silence.id, EVENT_SILENCED, from_ms, silence.end_ms,
                              .reason = silence.reason};
}

/* Thousands may be absent, so none keeps a reach of its own. */
static void find_absentee(const struct absentee *absentee, struct view *view, struct reach *reach)
{
    if (absentee->guid) {
        reach_node(reach, view->topology, absentee->guid);
        return;
    }
    reach_fini(reach);
    reach_follow(reach, view, &(struct names){&(struct name){absentee->host, 0}, 1, 1});
}

void cover_excuse(const struct cover *cover, struct view *view)
{
    struct reach reach = {0};

    for (size_t i = 0; i < cover->count; i++)
        excuse_all(&cover->operations->items[i], &cover->reaches[i], view);
    for (size_t i = 0; i < cover->absences->count; i++) {
        const struct absentee *absentee = &cover->absences->items[i];
        const struct operation silence = silence_of(absentee_silence(absentee), absentee->from_ms);

        if (!absentee->from_ms || absentee->phase != HOST_EXPECTED)
            continue;
        find_absentee(absentee, view, &reach);
        excuse_all(&silence, &reach, view);
    }
    reach_fini(&reach);
}

static uint64_t number_in(const struct alert *alert, const char *label)
{
    uint64_t number;

    return parse_u64(alert_label(alert, label), &number) ? number : 0;
}

/* The narrowest spot that an alert is about. */
static struct spot spot_of_alert(const struct alert *alert)
{
    const char *device = alert_label(alert, "device");
    uint8_t port = (uint8_t)number_in(alert, "port");

    if (alert->subject->scope == SCOPE_HOST && !*device)
        return (struct spot){.kind = SPOT_HOST};
    if (alert->subject->scope == SCOPE_HOST)
        return (struct spot){text_hash(device), .kind = port ? SPOT_PORT : SPOT_DEVICE, port};
    if (*alert_label(alert, "guid"))
        return (struct spot){number_in(alert, "guid"), .kind = port ? SPOT_END : SPOT_NODE, port};
    return (struct spot){number_in(alert, "subnet"), .kind = SPOT_SUBNET};
}

/* For an alert that was restored before the first sweep, or whose sweep is too old. */
static bool is_named_by_labels(const struct operation *operation, const struct alert *alert)
{
    bool is_named = false;

    for (size_t i = 0; !is_named && i < operation->targets.count; i++) {
        struct target target = target_parse(operation->targets.items[i].text, SIZE_MAX);

        is_named = target_is_in_labels(&target, alert->labels);
        target_fini(&target);
    }
    return is_named;
}

static bool reaches(const struct reach *reach, const struct alert *alert, struct spot spot)
{
    return reach_has(reach, spot.kind, spot.id, spot.port) ||
           (spot.kind == SPOT_END && reach_has(reach, SPOT_NODE, spot.id, 0)) ||
           (spot.kind == SPOT_END &&
            reach_has(reach, SPOT_NODE, number_in(alert, "peer_guid"), 0)) ||
           (spot.kind == SPOT_PORT && reach_has(reach, SPOT_DEVICE, spot.id, 0)) ||
           (alert->subject->scope == SCOPE_HOST && reach_has(reach, SPOT_HOST, 0, 0));
}

static void weigh(struct silencing *found, const struct operation *silence, bool is_in_force)
{
    if (!is_in_force)
        found->last_end_ms = MAX(found->last_end_ms, silence->end_ms);
    else if (!found->in_force || silence->end_ms > found->in_force->end_ms)
        found->in_force = silence;
}

static const struct absentee *later_of(const struct absentee *one, const struct absentee *other)
{
    return !one || (other && other->until_ms > one->until_ms) ? other : one;
}

static const struct absentee *absentee_of(const struct absences *absences, const struct view *view,
                                          const struct alert *alert, struct spot spot)
{
    const struct topology *topology = view->topology;
    const uint64_t peer = number_in(alert, "peer_guid");
    const struct absentee *found = NULL;

    if (alert->subject->scope == SCOPE_HOST)
        return absences_find(absences, 0);
    if (spot.kind != SPOT_SUBNET)
        return later_of(spot.id ? absences_find(absences, spot.id) : NULL,
                        peer ? absences_find(absences, peer) : NULL);
    for (size_t i = 0; topology && i < topology->manager_count; i++)
        if (topology->managers[i].subnet && topology->managers[i].subnet->id == spot.id)
            found = later_of(found, absences_find(absences, topology->managers[i].node->info.guid));
    return found;
}

static void weigh_slurm(struct cover *cover, struct view *view, const struct alert *alert,
                        struct spot spot, struct silencing *found)
{
    const struct absentee *absentee = absentee_of(cover->absences, view, alert, spot);

    if (absentee) {
        cover->of_slurm = silence_of(absentee_silence(absentee), absentee->from_ms);
        if (covers_rule(&cover->of_slurm, spot.kind, alert->rule))
            weigh(found, &cover->of_slurm, absentee->phase != HOST_EXPECTED);
    }
    if (found->in_force)
        return;
    cover->of_slurm = silence_of(absences_doubt(cover->absences, view, alert), view->wall_ms);
    if (cover->of_slurm.id)
        found->in_force = &cover->of_slurm;
}

struct silencing cover_silencing(struct cover *cover, struct view *view, const struct alert *alert)
{
    const struct spot spot =
        cover->count || cover->absences->count ? spot_of_alert(alert) : (struct spot){0};
    bool lacks_rows = alert->subject->scope == SCOPE_FABRIC && !view->topology;
    struct silencing found = {0};

    for (size_t i = 0; i < cover->count; i++) {
        const struct operation *silence = &cover->operations->items[i];
        bool is_in_force = operation_silences_at(silence, view->wall_ms);

        if (silence->kind == EVENT_SILENCED && covers_rule(silence, spot.kind, alert->rule) &&
            (lacks_rows ? is_in_force && is_named_by_labels(silence, alert)
                        : reaches(&cover->reaches[i], alert, spot)))
            weigh(&found, silence, is_in_force);
    }
    if (cover->absences->count)
        weigh_slurm(cover, view, alert, spot, &found);
    return found;
}

static void describe_spot(const struct spot *spot, struct view *view, const char *alert,
                          struct snapshot *out)
{
    static const struct table_schema *const schemas[SPOT_KINDS] = {
        [SPOT_HOST] = &host_silence_schema, [SPOT_DEVICE] = &device_silence_schema,
        [SPOT_PORT] = &port_silence_schema, [SPOT_NODE] = &node_silence_schema,
        [SPOT_END] = &end_silence_schema,   [SPOT_SUBNET] = &subnet_silence_schema,
    };
    const struct table_schema *schema = schemas[spot->kind];
    const char *key[MOST_SILENCE_LABELS];
    struct place at = {0};

    if (!spot_place(spot, view, &at) && spot->kind != SPOT_HOST)
        return;
    for (unsigned i = 0; i < schema->key_count; i++)
        key[i] = i + 1 < schema->key_count ? label_at(&at, i) : alert;
    row_set(snapshot_add_row(out, schema, key), 0, 1);
}

static void describe_all(const struct reach *reach, const struct rule *rule, struct view *view,
                         struct snapshot *out)
{
    for (size_t i = 0; i < reach_size(reach); i++) {
        const struct spot *spot = reach_spot(reach, i);

        if (rule || spot->kind != SPOT_SUBNET)
            describe_spot(spot, view, rule ? rule->name : "", out);
        else
            for (size_t j = 0; j < COUNT_OF(planned_for_a_subnet); j++)
                describe_spot(spot, view, planned_for_a_subnet[j], out);
    }
}

void cover_describe(const struct cover *cover, struct view *view, struct snapshot *out)
{
    struct reach reach = {0};

    for (size_t i = 0; i < cover->count; i++)
        if (operation_silences_at(&cover->operations->items[i], view->wall_ms))
            describe_all(&cover->reaches[i], cover->operations->items[i].rule, view, out);
    for (size_t i = 0; i < cover->absences->count; i++) {
        if (cover->absences->items[i].phase == HOST_EXPECTED)
            continue;
        find_absentee(&cover->absences->items[i], view, &reach);
        describe_all(&reach, NULL, view, out);
    }
    reach_fini(&reach);
}
