/* Reads a bundle, which may come from anyone. */
#include "collectors/base/file.h"

#include "collectors/base/json.h"
#include "collectors/base/mem.h"
#include "collectors/base/moment.h"
#include "exporter/agent.h"
#include "exporter/bundle/lines.h"
#include "exporter/bundle/records.h"

#include <math.h>

/* A name is repeated, and pads whole columns, so it must be much shorter than a sentence. */
enum { DEEPEST = 12, NAME = 1024, SENTENCE = 64 * 1024, THOUSAND = 1000, MILLION = 1000000 };

#define NO_BUNDLE "the file is not a bundle of ibwatch"

static void take_head(struct loading *loading, json_t *body)
{
    struct bundle *bundle = loading->bundle;
    json_t *collectors = member_of_type(loading, body, "collectors", JSON_OBJECT);

    bundle->host = mem_strdup(member_text(loading, body, "host"));
    bundle->release = mem_strdup(member_text(loading, body, "release"));
    bundle->time_ms = member_time(loading, body, "time");
    require_member(loading, "time", bundle->time_ms);
    for (unsigned id = 0; id < SOURCE_COUNT; id++)
        bundle->enabled |= member_flag(loading, collectors, agent_source_name(id)) ? BIT(id) : 0;
}

static void take_note(struct loading *loading, json_t *body)
{
    names_add(&loading->bundle->notes, member_text(loading, body, "text"), 0);
}

static void take_setting(struct loading *loading, json_t *body)
{
    buf_printf(&loading->bundle->settings, "%s\n", member_text(loading, body, "line"));
}

/* The values are those of JSON, at any depth, in all records of the kind. */
static const struct kind {
    const char *name;
    void (*take)(struct loading *loading, json_t *body);
    size_t most_records, most_values, longest_text;
    bool stays_parsed;
} kinds[] = {
    {"ibwatch_bundle", take_head, 1, THOUSAND, NAME, false},
    {"note", take_note, 100, THOUSAND, NAME, false},
    {"setting", take_setting, THOUSAND, 10 * THOUSAND, (size_t)LONGEST_LINE_MIB << 20, false},
    {"row", take_row, MILLION, 20 * MILLION, SENTENCE, false},
    {"host_rates", take_host_rates, 10 * THOUSAND, MILLION, NAME, true},
    {"node", take_node, 100 * THOUSAND, 10 * MILLION, NAME, false},
    {"alert", take_alert, 100 * THOUSAND, 3 * MILLION, SENTENCE, true},
    {"concern", take_concern, 200 * THOUSAND, 2 * MILLION, NAME, true},
    {"unknown", take_unknown, 1, THOUSAND, SENTENCE, false},
    {"unknown_in", take_unknown_in, 1, THOUSAND, SENTENCE, false},
    {"silence", take_silence, 2 * THOUSAND, 20 * THOUSAND, SENTENCE, true},
    {"cable", take_cable, 100 * THOUSAND, 15 * MILLION, NAME, false},
    {"switch", take_switch, 10 * THOUSAND, 2 * MILLION, NAME, false},
    {"adapter", take_adapter, 100 * THOUSAND, 2 * MILLION, NAME, false},
    {"event", take_event, MOST_BUNDLED_EVENTS, 15 * MILLION, SENTENCE, false},
    {"cable_day", take_cable_day, MOST_BUNDLED_DAYS, 10 * MILLION, NAME, false},
    {"end", NULL, 10, THOUSAND, NAME, false},
    {"other", NULL, MILLION, 10 * MILLION, SENTENCE, false}, /* of a later release, and skipped */
};

struct progress {
    struct loading loading;
    size_t line;
    size_t parsed_bytes; /* of the records that stay so */
    bool is_at_end;
    size_t records[COUNT_OF(kinds)];
    size_t values[COUNT_OF(kinds)];
    struct buf printable;
};

static const char *printable(struct progress *progress, const char *text)
{
    progress->printable.length = 0;
    text_put_printable(&progress->printable, text);
    return buf_str(&progress->printable);
}

/* Holds a value to the limits, and makes its texts printable. */
static int vet(struct progress *progress, const struct kind *kind, json_t *value, unsigned depth,
               struct error *error)
{
    const char *key;
    json_t *inner;
    size_t i;

    if (++progress->values[kind - kinds] > kind->most_values)
        return error_set(error, "the %s records have more than the limit of %s values", kind->name,
                         text_of_count(kind->most_values).text);
    if (depth > DEEPEST)
        return error_set(error, "the record is nested deeper than the limit of %d", DEEPEST);
    /* Rounded, such a number could be too large to be parsed again. */
    if (fabs(json_number_value(value)) > 1e300)
        return error_set(error, "a number is larger than the limit of 1e300");
    if (json_is_string(value) &&
        strcmp(printable(progress, json_string_value(value)), json_string_value(value)) != 0)
        json_string_set(value, progress->printable.data);
    if (json_string_length(value) > kind->longest_text)
        return error_set(error, "a text is longer than the limit of %s bytes",
                         text_of_count(kind->longest_text).text);
    json_array_foreach(value, i, inner)
        if (vet(progress, kind, inner, depth + 1, error))
            return -EINVAL;
    json_object_foreach(value, key, inner) {
        if (strcmp(printable(progress, key), key) != 0)
            return error_set(error, "the name of a member has a control character");
        if (vet(progress, kind, inner, depth + 1, error))
            return -EINVAL;
    }
    return 0;
}

static int take_record(struct progress *progress, json_t *record, const char *line, size_t length,
                       struct error *error)
{
    void *first = json_object_iter(record);
    json_t *body = json_object_iter_value(first);
    const struct kind *kind = kinds;

    if (json_object_size(record) != 1 || !json_is_object(body))
        return error_set(error, "the line is not a record");
    while (kind < &kinds[COUNT_OF(kinds) - 1] &&
           strcmp(kind->name, json_object_iter_key(first)) != 0)
        kind++;
    if (++progress->records[kind - kinds] > kind->most_records)
        return error_set(error, "there are more %s records than the limit of %s", kind->name,
                         text_of_count(kind->most_records).text);
    if (vet(progress, kind, body, 0, error) ||
        (kind->stays_parsed && json_admit(&progress->parsed_bytes, line, length, error)))
        return -EINVAL;
    if (kind->take)
        kind->take(&progress->loading, body);
    progress->is_at_end = strcmp(kind->name, "end") == 0;
    return progress->loading.wrong ? error_set(error, "\"%s\" is wrong in the %s record",
                                               progress->loading.wrong, kind->name)
                                   : 0;
}

/* Nothing else is looked at first, as a later version may have changed anything. */
static int check_version(json_t *record, struct error *error)
{
    json_int_t version =
        json_integer_value(json_object_get(json_object_get(record, kinds[0].name), "version"));

    if (version > BUNDLE_VERSION)
        return error_set(error,
                         "the bundle has version %lld of the format, which needs a later release "
                         "of ibwatch",
                         version);
    return version > 0 ? 0 : error_set(error, NO_BUNDLE);
}

static int take_line(void *context, const char *line, size_t length, struct error *error)
{
    struct progress *progress = context;
    json_t *record = json_parse(line, length, 0, error);
    int err = ++progress->line == 1 ? check_version(record, error) : 0;

    if (!err && take_record(progress, record, line, length, error))
        err = error_set(error, "line %zu: %s", progress->line, error->text);
    json_decref(record);
    return err;
}

static int read_all(struct progress *progress, const struct buf *file, struct error *error)
{
    struct loading *loading = &progress->loading;

    /* The first pass parses nothing, so a damaged file or a compression bomb is refused quickly. */
    if (lines_visit(file, NULL, NULL, error) ||
        database_open("", DATABASE_WRITTEN, &loading->bundle->journal, error))
        return -EINVAL;
    sql_run(loading->bundle->journal, "BEGIN", "");
    if (lines_visit(file, take_line, progress, error))
        return -EINVAL;
    if (!progress->is_at_end)
        return error_set(error, progress->line ? "the file has been cut short" : NO_BUNDLE);
    snapshot_seal(loading->tables);
    finish_host_rates(loading);
    if (loading->wrong)
        return error_set(error, "\"%s\" is wrong in a host_rates record", loading->wrong);
    return finish_topology(loading, error) ? -EINVAL : finish_journal(loading, error);
}

int bundle_parse(const struct buf *file, struct bundle **bundle, struct error *error)
{
    struct bundle *read = mem_alloc(1, sizeof(*read));
    struct progress progress = {.loading = {.bundle = read,
                                            .tables = snapshot_new(),
                                            .topology = topology_new(0, 0, 0, 0),
                                            .host_rates = json_array()}};

    read->snapshot = progress.loading.tables;
    read->health = json_pack("{s[] s{} s[]}", "alerts", "concerns", "silences");
    pthread_mutex_init(&read->journal_lock, NULL);

    int err = read_all(&progress, file, error);
    topology_release(progress.loading.topology);
    json_decref(progress.loading.host_rates);
    buf_fini(&progress.loading.peers);
    buf_fini(&progress.printable);
    if (err)
        bundle_free(read);
    else
        *bundle = read;
    return err;
}

int bundle_load(const char *path, struct bundle **bundle, struct error *error)
{
    struct buf file = {0};
    int err = file_read(path, (size_t)LARGEST_FILE_MIB << 20, &file);

    if (err == -EFBIG)
        error_format(error, "the file is larger than the limit of %d MiB", LARGEST_FILE_MIB);
    else if (err)
        error_format(error, "%s", strerror(-err));
    else
        err = bundle_parse(&file, bundle, error);
    buf_fini(&file);
    return err ? error_set(error, "cannot read the bundle %.200s: %s", path, error->text) : 0;
}

void bundle_free(struct bundle *bundle)
{
    if (!bundle)
        return;
    for (size_t i = 0; i < bundle->part_count; i++) {
        free((char *)bundle->parts[i].names[0].name);
        free((char *)bundle->parts[i].names[1].name);
        free(bundle->parts[i].text);
    }
    free(bundle->parts);
    free(bundle->host);
    free(bundle->release);
    names_fini(&bundle->notes);
    buf_fini(&bundle->settings);
    counter_table_fini(&bundle->host_ports);
    topology_release(bundle->topology);
    snapshot_release(bundle->snapshot);
    json_decref(bundle->health);
    database_close(bundle->journal);
    pthread_mutex_destroy(&bundle->journal_lock);
    free(bundle);
}
