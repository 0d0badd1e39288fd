#include "alerts/operations/operations.h"

#include "alerts/alert.h"
#include "collectors/base/json.h"
#include "collectors/base/mem.h"
#include "collectors/base/parse.h"

/* What has ended stays for an agent that is stopped, which journals it at its next start. */
#define KEPT_FOR_MS (30 * DAY_MS)
enum { MOST_ENDED = 1024 };

void operation_fini(struct operation *operation)
{
    names_fini(&operation->targets);
    free(operation->reason);
    free(operation->summary);
    free(operation->places);
}

static void clear(struct operations *operations)
{
    for (size_t i = 0; i < operations->count; i++)
        operation_fini(&operations->items[i]);
    operations->count = 0;
}

static struct operation *append(struct operations *operations, struct operation operation)
{
    operations->items = mem_grow(operations->items, &operations->capacity, operations->count + 1,
                                 sizeof(operation));
    operations->items[operations->count] = operation;
    operations->last_id = MAX(operations->last_id, operation.id);
    return &operations->items[operations->count++];
}

static json_t *json_of_targets(const struct operation *operation)
{
    json_t *targets = json_array();

    for (size_t i = 0; i < operation->targets.count; i++)
        json_array_append_new(targets, json_of_printable(operation->targets.items[i].text));
    return targets;
}

static void save(void *context, struct state_writer *writer)
{
    const struct operations *operations = context;

    state_begin_list(writer, "operations");
    for (size_t i = 0; i < operations->count; i++) {
        const struct operation *one = &operations->items[i];

        state_put_item(
            writer, json_pack("{sI ss sI sI so ss* ss ss so}", "id", (json_int_t)one->id, "kind",
                              event_kind_names[one->kind], "time_ms", (json_int_t)one->time_ms,
                              "end_ms", (json_int_t)one->end_ms, "targets", json_of_targets(one),
                              "alert", one->rule ? one->rule->name : NULL, "reason", one->reason,
                              "summary", one->summary, "places", json_loads(one->places, 0, NULL)));
    }
}

static bool are_targets(json_t *targets)
{
    for (size_t i = 0; i < json_array_size(targets); i++)
        if (!json_is_string(json_array_get(targets, i)))
            return false;
    return json_is_array(targets) && json_array_size(targets) <= MOST_OPERATION_TARGETS;
}

static bool load_operation(void *context, json_t *item)
{
    json_int_t id;
    json_int_t time_ms;
    json_int_t end_ms;
    const char *kind_name;
    const char *alert = NULL;
    const char *reason;
    const char *summary;
    json_t *targets;
    json_t *places;
    unsigned kind;

    if (json_unpack(item, "{sI ss sI sI so s?s ss ss so}", "id", &id, "kind", &kind_name, "time_ms",
                    &time_ms, "end_ms", &end_ms, "targets", &targets, "alert", &alert, "reason",
                    &reason, "summary", &summary, "places", &places) != 0 ||
        id <= 0 || time_ms < 0 || end_ms < time_ms || !are_targets(targets) ||
        !json_is_array(places) || (alert && !rule_find(alert)) ||
        !parse_choice(kind_name, event_kind_names, &kind) || kind < EVENT_SILENCED ||
        kind > EVENT_REPAIRED)
        return false;
    if (!context)
        return true;

    struct operation *operation = append(
        context, (struct operation){(uint64_t)id, kind, (uint64_t)time_ms, (uint64_t)end_ms,
                                    .rule = alert ? rule_find(alert) : NULL, printable_copy(reason),
                                    printable_copy(summary), json_dumps(places, JSON_COMPACT)});
    for (size_t i = 0; i < json_array_size(targets); i++)
        names_add(&operation->targets, json_string_value(json_array_get(targets, i)), 0);
    return true;
}

static int load(void *context, json_t *root, struct error *error)
{
    struct operations *operations = context;
    int err = state_read_list(root, "operations", load_operation, NULL, error);

    if (err || !operations)
        return err;
    clear(operations);
    operations->generation++;
    return state_read_list(root, "operations", load_operation, operations, error);
}

const struct state_format operations_format = {OPERATIONS_FILE, "the list of silences", 1, load,
                                               save};

struct operations *operations_new(void)
{
    struct operations *operations = mem_alloc(1, sizeof(*operations));

    operations->store = state_store_new(&operations_format, operations);
    return operations;
}

void operations_free(struct operations *operations)
{
    if (!operations)
        return;
    state_store_free(operations->store);
    clear(operations);
    absences_fini(&operations->absences);
    free(operations->items);
    free(operations);
}

bool operations_follow(struct operations *operations, const struct state_folder *folder)
{
    struct state_folder to_read = *folder;
    uint64_t before = operations->generation;

    to_read.read_only = true;
    state_store_configure(operations->store, &to_read);
    state_store_refresh(operations->store);
    /* Nothing else writes the file again, so removing it ends the silences. */
    if (operations->count && !state_store_has_file(operations->store)) {
        clear(operations);
        operations->generation++;
    }
    return operations->generation != before;
}

struct operations *operations_read(const struct state_folder *folder)
{
    struct operations *operations = operations_new();

    operations_follow(operations,
                      &(struct state_folder){folder->path, .patience = PATIENCE_OF_COMMAND});
    return operations;
}

struct operation *operations_add(struct operations *operations, struct operation operation)
{
    size_t ended = 0;
    size_t kept = 0;

    for (size_t i = 0; i < operations->count; i++)
        ended += !operation_silences_at(&operations->items[i], operation.time_ms);
    for (size_t i = 0; i < operations->count; i++) {
        struct operation *old = &operations->items[i];

        if (!operation_silences_at(old, operation.time_ms) &&
            (ended-- >= MOST_ENDED || old->end_ms + KEPT_FOR_MS < operation.time_ms))
            operation_fini(old);
        else
            operations->items[kept++] = *old;
    }
    operations->count = kept;
    operation.id = operations->last_id + 1;
    return append(operations, operation);
}

void operations_apply(struct operations *operations, const struct alert_policy *policy,
                      struct alert_input *input, struct journal_batch *news)
{
    struct view view = {input->snapshot,         input->topology,           policy,
                        .now_ms = input->now_ms, .wall_ms = input->wall_ms, .jobs = input->jobs};

    absences_follow(&operations->absences, &view, news);
    input->operations = operations;
}

uint64_t operations_next_end_ms(const struct operations *operations, uint64_t wall_ms)
{
    uint64_t next_ms = absences_next_end_ms(&operations->absences);

    for (size_t i = 0; i < operations->count; i++)
        if (operation_silences_at(&operations->items[i], wall_ms))
            next_ms = MIN(next_ms, operations->items[i].end_ms);
    return next_ms;
}

json_t *operations_silences_json(const struct operations *operations, uint64_t wall_ms)
{
    json_t *list = json_array();

    for (size_t i = 0; i < operations->count; i++) {
        const struct operation *one = &operations->items[i];

        if (operation_silences_at(one, wall_ms))
            json_array_append_new(
                list, json_pack("{sI so so* ss so so}", "id", (json_int_t)one->id, "targets",
                                json_of_targets(one), "alert",
                                one->rule ? json_sprintf(RULE_PREFIX "%s", one->rule->name) : NULL,
                                "reason", one->reason, "startsAt", json_of_time(one->time_ms),
                                "endsAt", json_of_time(one->end_ms)));
    }
    absences_list(&operations->absences, wall_ms, list);
    return json_pack("{so}", "silences", list);
}

void operation_add_place(json_t *places, const struct event_place *place)
{
    json_t *ends = json_array();

    for (const struct event_end *end = place->ends; end < place->ends + 2 && end->name; end++)
        json_array_append_new(
            ends, json_pack("[soi]", end->guid, json_of_printable(end->name), (int)end->port));
    json_array_append_new(places, ends);
}

void operation_put_places(const struct operation *operation, struct event *event)
{
    json_t *places = json_loads(operation->places, 0, NULL);

    for (size_t i = 0; i < json_array_size(places); i++) {
        struct event_place place = {0};

        for (size_t j = 0; j < COUNT_OF(place.ends); j++) {
            const char *guid;
            const char *name;
            int port;

            if (json_unpack(json_array_get(json_array_get(places, i), j), "[ssi]", &guid, &name,
                            &port) == 0)
                place.ends[j] = (struct event_end){guid, name, (uint8_t)port};
        }
        if (place.ends[0].name)
            event_add_place(event, &place);
    }
    json_decref(places);
}
