#include "alerts/state_file.h"

#include "alerts/state_changes.h"
#include "collectors/base/file.h"
#include "collectors/base/mem.h"

enum { LARGEST_FILE = 256 << 20 };

static json_t *item_of(const struct alert *alert)
{
    json_t *item =
        json_pack("{ss ss sO sI sI}", "subject", alert->subject->name, "identity", alert->identity,
                  "labels", alert->labels, "active_ms", (json_int_t)alert->active_wall_ms,
                  "fired_ms", (json_int_t)alert->fired_wall_ms);
    for (enum alert_text text = 0; text < ALERT_TEXTS; text++)
        if (*alert->texts[text] || text < TEXT_CABLE)
            json_object_set_new(item, alert_text_names[text], alert_stored_text(alert, text));
    return item;
}

static void save_alert(void *writer, const struct alert *alert)
{
    if (alert->state == ALERT_FIRING)
        state_put_item(writer, item_of(alert));
}

void alert_state_note(struct alert_state_context *context, const struct alert *alert)
{
    json_t *item = item_of(alert);
    char *key = stored_alert_key(item);

    if (!context->changed)
        context->changed = json_object();
    json_object_set(context->changed, key, alert->state == ALERT_FIRING ? item : json_null());
    json_decref(item);
    free(key);
}

json_t *alert_state_take_change(struct alert_state_context *context)
{
    bool has_any = context->changed != NULL;
    json_t *undelivered = courier_take_changes(context->courier, &has_any);
    json_t *firing = context->changed;

    context->changed = NULL;
    if (has_any)
        return json_pack("{so* so}", "firing", firing, "undelivered", undelivered);
    json_decref(undelivered);
    return NULL;
}

static void save(void *argument, struct state_writer *writer)
{
    const struct alert_state_context *context = argument;
    json_t *undelivered = courier_undelivered(context->courier);

    state_begin_list(writer, "firing");
    alert_engine_visit(context->engine, (struct alert_visitor){save_alert, writer});
    state_begin_list(writer, "undelivered");
    for (size_t i = 0; i < json_array_size(undelivered); i++)
        state_put_item(writer, json_incref(json_array_get(undelivered, i)));
    json_decref(undelivered);
}

static bool holds_only_texts(json_t *object)
{
    const char *name;
    json_t *value;

    json_object_foreach(object, name, value) {
        if (!json_is_string(value))
            return false;
    }
    return json_is_object(object);
}

static bool load_alert(void *argument, json_t *item)
{
    const struct alert_state_context *context = argument;
    struct alert alert = {.state = ALERT_FIRING};
    const char *subject;
    json_int_t active_ms;
    json_int_t fired_ms;

    if (json_unpack(item, "{ss ss so ss ss s?s s?s s?s sI sI}", "subject", &subject, "identity",
                    &alert.identity, "labels", &alert.labels, "title", &alert.texts[TEXT_TITLE],
                    "summary", &alert.texts[TEXT_SUMMARY], "cable", &alert.texts[TEXT_CABLE],
                    "cause", &alert.texts[TEXT_CAUSE], "jobs", &alert.texts[TEXT_JOBS], "active_ms",
                    &active_ms, "fired_ms", &fired_ms) != 0 ||
        active_ms < 0 || fired_ms < 0 || !holds_only_texts(alert.labels) || !alert_severity(&alert))
        return false;
    alert.rule = rule_find(alert_label(&alert, "alertname"));
    alert.subject = subject_find(subject);
    alert.active_wall_ms = (uint64_t)active_ms;
    alert.fired_wall_ms = (uint64_t)fired_ms;
    /* A later release may have more of both. */
    if (context && alert.rule && alert.subject)
        alert_engine_restore(context->engine, &alert);
    return true;
}

static bool load_undelivered(void *argument, json_t *item)
{
    const struct alert_state_context *context = argument;
    json_t *events = json_object_get(item, "events");

    if (json_unpack_ex(item, NULL, JSON_VALIDATE_ONLY, "{ss sI s[]}", "sink", "url_hash",
                       "events") != 0)
        return false;
    for (size_t i = 0; i < json_array_size(events); i++)
        if (json_unpack_ex(json_array_get(events, i), NULL, JSON_VALIDATE_ONLY, "{s{ss} s{} ss}",
                           "labels", "alertname", "annotations", "startsAt") != 0)
            return false;
    if (context)
        courier_restore(context->courier, item);
    return true;
}

static int load_lists(struct alert_state_context *context, json_t *root, struct error *error)
{
    int err = state_read_list(root, "firing", load_alert, context, error);

    return err ? err : state_read_list(root, "undelivered", load_undelivered, context, error);
}

/* The lists are checked first, because applying the changes would mend a list that is missing. */
static int check_and_amend(json_t *root, struct error *error)
{
    int err = load_lists(NULL, root, error);

    if (err || !json_array_size(json_object_get(root, "changes")))
        return err;
    state_changes_apply(root);
    if (load_lists(NULL, root, error))
        return error_set(error, "with the changes in " ALERTS_FILE STATE_CHANGES_ENDING ", %s",
                         error->text);
    return 0;
}

static int load(void *argument, json_t *root, struct error *error)
{
    struct alert_state_context *context = argument;
    int err = check_and_amend(root, error);

    return err || !context || context->is_running ? err : load_lists(context, root, error);
}

const struct state_format alert_state_format = {ALERTS_FILE, "the list of alerts", 1, load, save};

static int load_firing(void *firing, json_t *root, struct error *error)
{
    int err = check_and_amend(root, error);

    if (!err)
        *(json_t **)firing = json_incref(json_object_get(root, "firing"));
    return err;
}

int alert_state_read_firing(const char *folder, json_t **firing, struct error *error)
{
    struct state_format format = alert_state_format;
    char *path = mem_format("%s/" ALERTS_FILE, folder);
    char *changes_path = mem_format("%s" STATE_CHANGES_ENDING, path);
    struct buf changes = {0};
    struct buf text = {0};

    /* The changes first: if the daemon rewrites the file meanwhile, the file includes them. */
    int err = file_read(changes_path, LARGEST_FILE, &changes);
    if (!err || err == -ENOENT)
        err = file_read(path, LARGEST_FILE, &text);
    format.load = load_firing;
    if (err)
        error_format(error, "%s", strerror(-err));
    else
        err = state_text_read_amended(&format, firing, &text, &changes, error);
    buf_fini(&text);
    buf_fini(&changes);
    free(changes_path);
    free(path);
    return err;
}
