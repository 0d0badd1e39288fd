#include "exporter/report/faults.h"

#include "alerts/state_file.h"
#include "collectors/base/json.h"
#include "collectors/base/log.h"
#include "collectors/base/mem.h"
#include "exporter/report/figures.h"

enum { MOST_LISTED = 50 };

/* One rule at one place. */
struct fault {
    uint32_t rule; /* the hash of its name */
    struct spots place;
    uint64_t event_id; /* of its firing; 0 once it has resolved */
};

json_t *faults_read_stored(const char *folder)
{
    struct error error;
    json_t *firing = NULL;
    int err = alert_state_read_firing(folder, &firing, &error);

    if (err && err != -ENOENT)
        log_warning("cannot use %s/" ALERTS_FILE
                    ": %s. The open faults come from the journal alone",
                    folder, error.text);
    return firing;
}

static void take(struct faults *faults, const struct fault *news)
{
    const struct spot *spot = news->place.ends;
    uint64_t number = (uint64_t)news->rule << 32 | spot->port;
    struct fault *fault = lookup_get(&faults->by_key, spot->id, number);

    if (fault) {
        *fault = *news;
    } else if (news->event_id) {
        fault = mem_alloc(1, sizeof(*fault));
        *fault = *news;
        lookup_set(&faults->by_key, spot->id, number, fault);
        faults->items =
            mem_grow(faults->items, &faults->capacity, faults->count + 1, sizeof(struct fault *));
        faults->items[faults->count++] = fault;
    }
}

void faults_take_event(struct faults *faults, const struct scan *scan, const struct scanned *event)
{
    const char *value = detail_find(event->details, "\"alert\"");
    const char *cursor = event->places;
    char name[64];
    bool has_place = false;

    if (!value || *value != '"')
        return;
    text_copy(name, MIN(sizeof(name), strcspn(value + 1, "\"") + 1), value + 1);

    struct fault news = {text_hash(name),
                         .event_id = event->kind == EVENT_ALERT_FIRING ? event->id : 0};
    for (; scan_next_place(scan, &cursor, &news.place); has_place = true)
        take(faults, &news);
    if (!has_place)
        take(faults, &news);
}

static json_t *fault_json(const char *alert, const char *severity, uint64_t since_ms,
                          const char *summary)
{
    return json_pack("{so so so so}", "alert", json_of_printable(alert), "severity",
                     json_of_printable(severity), "since", json_of_time(since_ms), "summary",
                     json_of_printable(summary));
}

/* An event of many alerts has no sentence for each, so the place stands in. */
static json_t *json_of_event(const struct fault *fault, const struct scan *scan)
{
    struct scanned event;
    struct buf summary = {0};

    if (!scan_next(scan, scan_begin_at(scan, fault->event_id), &event))
        return NULL;

    json_t *details = json_parse_stored(event.details);
    const char *sentence = strstr(event.summary, " fired: ");
    if (json_object_get(details, "count") && fault->place.ends[0].id)
        spots_put_words(fault->place.ends, &summary);
    else
        buf_put_str(&summary, sentence ? text_after(sentence, " fired: ") : event.summary);

    json_t *item = fault_json(json_text(details, "alert"), json_text(details, "severity"),
                              event.time_ms, buf_str(&summary));
    json_decref(details);
    buf_fini(&summary);
    return item;
}

static int worst_and_oldest_first(const void *left, const void *right)
{
    static const char *const fields[] = {"since", "alert", "summary"};
    json_t *one = *(json_t *const *)left;
    json_t *other = *(json_t *const *)right;
    int order = ORDER_OF(severity_parse(json_text(other, "severity")),
                         severity_parse(json_text(one, "severity")));

    for (size_t i = 0; !order && i < COUNT_OF(fields); i++)
        order = strcmp(json_text(one, fields[i]), json_text(other, fields[i]));
    return order;
}

json_t *faults_json(const struct faults *faults, const struct scan *scan, json_t *stored,
                    uint64_t before_ms)
{
    uint64_t counts[SEVERITY_CRITICAL + 1] = {0};
    json_t *alerts = json_array();
    json_t *item;
    size_t i;

    for (i = 0; i < faults->count; i++)
        if (faults->items[i]->event_id)
            json_array_append_new(alerts, json_of_event(faults->items[i], scan));
    json_array_foreach(stored, i, item) {
        json_t *labels = json_object_get(item, "labels");

        if (count_in(item, "fired_ms") < before_ms)
            json_array_append_new(
                alerts, fault_json(json_text(labels, "alertname"), json_text(labels, "severity"),
                                   count_in(item, "fired_ms"), json_text(item, "summary")));
    }
    json_array_sort(alerts, worst_and_oldest_first);
    json_array_foreach(alerts, i, item)
        counts[severity_parse(json_text(item, "severity"))]++;

    size_t count = json_array_size(alerts);
    for (i = count; i > MOST_LISTED; i--)
        json_array_remove(alerts, i - 1);
    return json_pack("{so so so so so}", "count", json_of_count(count), "critical",
                     json_of_count(counts[SEVERITY_CRITICAL]), "warning",
                     json_of_count(counts[SEVERITY_WARNING]), "info",
                     json_of_count(counts[SEVERITY_INFO]), "alerts", alerts);
}

void faults_fini(struct faults *faults)
{
    for (size_t i = 0; i < faults->count; i++)
        free(faults->items[i]);
    lookup_fini(&faults->by_key);
    free(faults->items);
}
