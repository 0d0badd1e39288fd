/* Turns events and alerts into clues. The journal is read only from the period on, which for a
 * recent job is a small part. */
#include "alerts/job_list.h"
#include "alerts/journal/jams.h"
#include "collectors/base/json.h"
#include "collectors/base/parse.h"
#include "exporter/explain/inquiry.h"
#include "exporter/report/figures.h"

#include <math.h>

/* The specification's bit error ratio allows so many even on the slowest links. */
enum { TOLERATED_SYMBOL_ERRORS_AN_HOUR = 120 };

enum { EPISODE_COLUMN = 7 };

static const struct rule *rule_of_event(const struct scanned *event)
{
    const char *value = detail_find(event->details, "\"alert\"");
    char name[64];

    if (!value || *value != '"')
        return NULL;
    text_copy(name, MIN(sizeof(name), strcspn(value + 1, "\"") + 1), value + 1);
    return rule_find(name);
}

static enum severity severity_of_alert(const struct scanned *event)
{
    const char *value = detail_find(event->details, "\"severity\"");

    for (enum severity severity = SEVERITY_INFO; value && severity <= SEVERITY_CRITICAL; severity++)
        if (*value == '"' && text_after(value + 1, severity_name(severity)))
            return severity;
    return SEVERITY_WARNING;
}

static void weigh_errors(const struct scanned *event, struct clue *clue)
{
    double hours = fmax((double)span_ms(clue->span) / HOUR_MS, 1);
    double symbols = detail_number(event->details, "\"symbol_errors\"");

    clue->weight = symbols + detail_number(event->details, "\"bad_packets\"") +
                   detail_number(event->details, "\"link_faults\"");
    if (symbols > 0 && clue->weight <= fmin(symbols, TOLERATED_SYMBOL_ERRORS_AN_HOUR * hours))
        clue->severity = SEVERITY_INFO;
}

/* A jam has a row of "stalls" for each place: its seconds, its peak, its start and its end. */
static void weigh_stall(const struct inquiry *inquiry, const struct scanned *event, json_t *details,
                        size_t index, struct clue *clue)
{
    json_t *stall = json_array_get(json_object_get(details, "stalls"), index);
    json_t *totals = json_object_get(details, "totals");
    const char *root = json_text_under(details, "root", "kind");
    double seconds = json_number_value(stall ? json_array_get(stall, 0)
                                             : json_object_get(totals, "stalled_seconds"));

    if (stall) {
        uint64_t lag_ms = clue->span.until_ms - MAX(event->end_ms, event->time_ms);
        uint64_t first_s = count_of_figure(json_number_value(json_array_get(stall, 2)));
        uint64_t last_s = count_of_figure(json_number_value(json_array_get(stall, 3)));

        clue->span = (struct span){event->time_ms + first_s * SECOND_MS,
                                   event->time_ms + MAX(first_s, last_s) * SECOND_MS + lag_ms};
    }
    clue->weight = seconds;
    if (span_ms(clue->span))
        clue->weight *= (double)span_ms(span_shared(clue->span, inquiry->period.span)) /
                        (double)span_ms(clue->span);
    /* A full link is what a busy fabric has. The file's sum says whether it did harm. */
    if (stall ? !*root || strcmp(root, "full_link") == 0
              : seconds > 0 && !json_object_get(totals, "discards"))
        clue->severity = SEVERITY_INFO;
}

/* Of a text such as "4X HDR (200 Gb/s)" or "25 Gb/s". */
static double rate_in(json_t *details, const char *name)
{
    const char *text = json_text(details, name);

    return strtod(strchr(text, '(') ? strchr(text, '(') + 1 : text, NULL);
}

static bool is_between_switches(const struct party *party, const struct spot *ends)
{
    for (const struct spot *end = ends; end < ends + 2 && end->name; end++) {
        const struct topology_node *node = topology_find_node(party->topology, end->id);

        if (!node || node->info.type != NODE_SWITCH)
            return false;
    }
    return true;
}

/* The tables lead around a link that is down, but its alert names the jobs that used it. A list
 * clears a job only if the list is whole, and the agent knew of the job when the link fell. */
static void hear_witness(struct inquiry *inquiry, const struct scanned *alert, struct clue *outage)
{
    const struct job *job = inquiry->job;

    if (!outage || outage->use == USE_OWN || !job || job->start_ms > outage->span.since_ms)
        return;

    json_t *details = json_parse_stored(alert->details);
    const char *words = json_text(details, "jobs");
    struct job_list named = {0};
    enum use use = USE_NONE;

    job_list_read(&named, words);
    for (size_t i = 0; i < named.count; i++)
        if (named.items[i].id == job->id)
            use = named.items[i].is_certain ? USE_ROUTED : USE_POSSIBLE;
    outage->use = MAX(outage->use, use);
    if (!use && named.count && !strstr(words, " more") &&
        job->start_ms + inquiry->sources->config.job_delay_ms < outage->span.since_ms &&
        (!job->end_ms || (job->end_ms > alert->time_ms && !job->is_end_estimated))) {
        outage->use = USE_CONCEIVABLE;
        outage->severity = SEVERITY_INFO;
    }
    job_list_fini(&named);
    json_decref(details);
}

/* A restart shows only when the uptime is next read, by when other jobs have begun. */
static void date_restart(const struct inquiry *inquiry, struct clue *clue)
{
    const struct clue *outage = spell_last_outage(inquiry, &clue->place, false);

    if (outage &&
        outage->span.until_ms + 2 * inquiry->sources->config.phy_interval_ms >= clue->span.since_ms)
        clue->span = outage->span;
}

static void take_link_up(struct inquiry *inquiry, const struct scanned *event, struct clue clue)
{
    bool is_new = detail_find(event->details, "\"is_new\"");

    clue.kind = EVENT_LINK_DOWN;
    spell_close(inquiry, clue, !is_new && !clue.place.ends->is_device);
    /* A new link may start at a low rate. */
    clue.kind = EVENT_RATE_CHANGED;
    if (is_new)
        spell_close(inquiry, clue, false);
}

/* `details` is decoded only for the kinds that need it. */
static void take_place(struct inquiry *inquiry, const struct scanned *event, json_t *details,
                       size_t index, struct clue clue)
{
    switch (event->kind) {
    case EVENT_LINK_DOWN:
        spell_open(inquiry, clue);
        return;
    case EVENT_LINK_UP:
    case EVENT_FORGOTTEN:
        take_link_up(inquiry, event, clue);
        return;
    case EVENT_ALERT_FIRING:
        if (strcmp(clue.rule->name, "LinkDown") == 0 || strcmp(clue.rule->name, "SwitchLost") == 0)
            hear_witness(inquiry, event, spell_last_outage(inquiry, &clue.place, true));
        spell_open(inquiry, clue);
        return;
    case EVENT_ALERT_RESOLVED:
        clue.kind = EVENT_ALERT_FIRING;
        spell_close(inquiry, clue, true);
        return;
    case EVENT_RATE_CHANGED:
        if (rate_in(details, "to") > rate_in(details, "from"))
            spell_close(inquiry, clue, true);
        else
            spell_open(inquiry, clue);
        return;
    case EVENT_SWITCH_RESTARTED:
        date_restart(inquiry, &clue);
        break;
    case EVENT_ERRORS:
        weigh_errors(event, &clue);
        break;
    case EVENT_CONGESTION:
        weigh_stall(inquiry, event, details, index, &clue);
        break;
    default:
        break;
    }
    files_add(inquiry, clue);
}

/* A kind without a severity says nothing about the traffic. */
static const struct {
    enum severity severity;
    bool moves_routes; /* if it is between switches */
    bool has_details;
} kinds[EVENT_KINDS] = {
    [EVENT_LINK_DOWN] = {.severity = SEVERITY_CRITICAL, .moves_routes = true},
    [EVENT_LINK_UP] = {.severity = SEVERITY_CRITICAL, .moves_routes = true},
    [EVENT_FORGOTTEN] = {.severity = SEVERITY_CRITICAL},
    [EVENT_LINK_FLAP] = {.severity = SEVERITY_CRITICAL, .moves_routes = true},
    [EVENT_RATE_CHANGED] = {.severity = SEVERITY_WARNING, .has_details = true},
    [EVENT_ERRORS] = {.severity = SEVERITY_WARNING},
    [EVENT_CONGESTION] = {.severity = SEVERITY_WARNING, .has_details = true},
    [EVENT_CABLING_CHANGED] = {.severity = SEVERITY_WARNING, .moves_routes = true},
    [EVENT_SWITCH_RESTARTED] = {.severity = SEVERITY_WARNING, .moves_routes = true},
    [EVENT_SM_CHANGED] = {.severity = SEVERITY_WARNING},
    [EVENT_ROUTES_CHANGED] = {.severity = SEVERITY_INFO},
    [EVENT_REPLACED] = {.severity = SEVERITY_INFO},
    [EVENT_FIRMWARE_CHANGED] = {.severity = SEVERITY_INFO},
    [EVENT_SILENCED] = {.severity = SEVERITY_INFO},
    [EVENT_ALERT_FIRING] = {.severity = SEVERITY_WARNING},
    [EVENT_ALERT_RESOLVED] = {.severity = SEVERITY_WARNING},
};

static struct span span_of(const struct inquiry *inquiry, const struct scanned *event,
                           bool is_ongoing)
{
    uint64_t now_ms = inquiry->sources->now_ms;
    struct span span = {event->time_ms, MAX(event->time_ms, event->end_ms)};

    /* Congestion that goes on is written only now and then. A jam's last stall is written by the
     * clock, and a lone link's only when its episode ends. */
    if (is_ongoing && event->kind == EVENT_CONGESTION &&
        (now_ms < span.until_ms + 2 * CONGESTION_PAUSE_MS + inquiry->lag_ms ||
         !detail_find(event->details, "\"stalls\"")))
        span.until_ms = MAX(span.until_ms, MIN(span.until_ms + CONGESTION_PAUSE_MS, now_ms));
    /* It happened at any time during the stop. */
    if (detail_find(event->details, "\"while_stopped\"") && event->kind != EVENT_LINK_UP) {
        json_t *details = json_parse_stored(event->details);
        uint64_t stopped_ms = moment_in(details, "since");

        span.since_ms = stopped_ms ? MIN(stopped_ms, span.since_ms) : span.since_ms;
        json_decref(details);
    }
    return span;
}

static void take_places(struct inquiry *inquiry, const struct scanned *event, struct clue clue)
{
    const char *cursor = event->places;
    json_t *details = NULL;
    size_t index = 0;

    for (; scan_next_place(&inquiry->scan, &cursor, &clue.place); index++) {
        clue.use = party_use(&inquiry->party, clue.place.ends);
        if (!clue.use)
            continue;
        if (kinds[event->kind].moves_routes &&
            is_between_switches(&inquiry->party, clue.place.ends))
            inquiry->rerouted_ms = MAX(inquiry->rerouted_ms, event->time_ms);
        if (kinds[event->kind].has_details && !details)
            details = json_parse_stored(event->details);
        take_place(inquiry, event, details, index, clue);
    }
    json_decref(details);
}

/* The event names the new master, or the switches with the most changes. */
static bool reaches_party(const struct inquiry *inquiry, const struct scanned *event)
{
    const struct party *party = &inquiry->party;
    const char *cursor = event->places;
    struct spots place = {0};
    size_t named = 0;

    if (event->kind == EVENT_ROUTES_CHANGED && party->footprint->basis == BASIS_CABLES)
        return false;
    for (; scan_next_place(&inquiry->scan, &cursor, &place); named++)
        if (party_use(party, place.ends))
            return true;
    return (event->kind == EVENT_SM_CHANGED ||
            (double)named < detail_number(event->details, "\"switches\"")) &&
           !place.ends->is_device && party_shares_subnet(party, place.ends->id);
}

static void take_event(struct inquiry *inquiry, const struct scanned *event, bool is_ongoing)
{
    struct clue clue = {.kind = event->kind,
                        .span = span_of(inquiry, event, is_ongoing),
                        .severity = kinds[event->kind].severity,
                        .event_id = event->id};

    if (event->kind == EVENT_ALERT_FIRING || event->kind == EVENT_ALERT_RESOLVED) {
        clue.rule = rule_of_event(event);
        clue.severity = clue.rule ? severity_of_alert(event) : SEVERITY_OF_RULE;
    }
    if (!clue.severity)
        return;
    if (event->kind == EVENT_SM_CHANGED || event->kind == EVENT_ROUTES_CHANGED) {
        if (!reaches_party(inquiry, event))
            return;
        inquiry->rerouted_ms = MAX(inquiry->rerouted_ms, event->time_ms);
        files_add(inquiry, clue);
    } else if (rule_reaches_all(clue.rule, strcmp(event->places, "[]") != 0)) {
        if (party_shares_named_subnet(&inquiry->party, event->summary, &clue.subnet))
            take_place(inquiry, event, NULL, 0, clue);
    } else {
        take_places(inquiry, event, clue);
    }
}

static const char *label_of_alert(const void *labels, const char *name)
{
    return json_text((json_t *)labels, name);
}

static void take_present_alert(struct inquiry *inquiry, json_t *alert)
{
    json_t *labels = json_object_get(alert, "labels");
    const struct event_place place = place_of_labels(label_of_alert, labels);
    struct clue clue = {.kind = EVENT_ALERT_FIRING,
                        .rule = rule_find(json_text(labels, "alertname")),
                        .span = {count_in(alert, "active_ms"), UNENDED},
                        .severity =
                            MAX(severity_parse(json_text(labels, "severity")), SEVERITY_INFO),
                        .summary = json_text(alert, "summary")};

    if (!clue.rule)
        return;
    for (size_t i = 0; i < COUNT_OF(place.ends) && place.ends[i].name; i++) {
        struct spot *spot = &clue.place.ends[i];

        *spot = (struct spot){.name = place.ends[i].name, .port = place.ends[i].port};
        spot->is_device = !parse_u64(place.ends[i].guid, &spot->id);
        if (spot->is_device)
            spot->id = text_hash(spot->name);
    }
    if (rule_reaches_all(clue.rule, place.ends->name)) {
        clue.place = (struct spots){0};
        if (party_shares_named_subnet(&inquiry->party, clue.summary, &clue.subnet))
            files_add(inquiry, clue);
    } else if ((clue.use = party_use(&inquiry->party, clue.place.ends))) {
        files_add(inquiry, clue);
    }
}

void clues_gather(struct inquiry *inquiry)
{
    sqlite3_stmt *rows = sql_query(
        inquiry->scan.database,
        "SELECT id, time, end_time, kind, summary, places, details, episode FROM events WHERE"
        " id >= ?1 AND (kind NOT IN ('errors', 'congestion') OR (time <= ?3 AND (episode IS NOT"
        " NULL OR max(time, end_time) >= ?2)) OR instr(details, 'while_stopped')) ORDER BY id",
        "iii", inquiry->period.first_id, inquiry->period.span.since_ms,
        inquiry->lag_ms + MIN(inquiry->asked.until_ms, INT64_MAX));
    struct scanned event;
    json_t *alert;
    size_t i;

    while (scan_next(&inquiry->scan, rows, &event))
        take_event(inquiry, &event, *sql_text(rows, EPISODE_COLUMN));
    json_array_foreach(inquiry->sources->alerts, i, alert)
        take_present_alert(inquiry, alert);
    spells_end(inquiry);
}
