#include "exporter/report/lapses.h"

#include "exporter/report/figures.h"

#define FAILING_ALERT "InfiniBandCollectorFailing"

/* An alert's event has no labels, so only its sentence names the collector. */
#define OF_FABRIC_COLLECTOR " of its fabric collector"

void lapses_take_alert(struct period *period, struct blindness *blindness,
                       const struct scanned *event)
{
    if (!strstr(event->details, "\"" FAILING_ALERT "\"") ||
        !strstr(event->summary, OF_FABRIC_COLLECTOR))
        return;
    if (event->kind == EVENT_ALERT_FIRING) {
        blindness->since_ms = blindness->since_ms ? blindness->since_ms : event->time_ms;
    } else {
        period_add_lapse(period, (struct span){blindness->since_ms, event->time_ms}, "blind");
        blindness->since_ms = 0;
    }
}

static uint64_t blind_since(json_t *stored_alerts)
{
    json_t *alert;
    size_t i;

    json_array_foreach(stored_alerts, i, alert) {
        json_t *labels = json_object_get(alert, "labels");

        if (strcmp(words_in(labels, "alertname"), FAILING_ALERT) == 0 &&
            strcmp(words_in(labels, "collector"), "fabric") == 0)
            return count_in(alert, "active_ms");
    }
    return 0;
}

static void take_event(struct period *period, struct blindness *blindness,
                       const struct scanned *event)
{
    const struct span span = {event->time_ms, event->end_ms};

    if (event->kind == EVENT_STOPPED)
        period_add_lapse(period, span,
                         detail_find(event->details, "\"killed\"") ? "killed" : "stopped");
    else if (event->kind != EVENT_GAP)
        lapses_take_alert(period, blindness, event);
    /* A gap whose events all waited in memory hides nothing. */
    else if (detail_number(event->details, "\"lost\"") > 0)
        period_add_lapse(period, span, "gap");
}

void lapses_read(struct period *period, struct blindness *blindness, const struct scan *scan,
                 json_t *stored_alerts)
{
    sqlite3_stmt *rows = sql_query(scan->database,
                                   SELECT_SCANNED "WHERE id BETWEEN ? AND ? AND kind IN ('stopped',"
                                                  " 'gap', " ALERT_KINDS ") ORDER BY id",
                                   "ii", period->first_id, period->last_id);
    struct scanned event;

    while (scan_next(scan, rows, &event))
        take_event(period, blindness, &event);
    if (stored_alerts)
        blindness->since_ms = blind_since(stored_alerts);
    if (blindness->since_ms)
        period_add_lapse(period, (struct span){blindness->since_ms, UINT64_MAX}, "blind");
    period_order_lapses(period);
}
