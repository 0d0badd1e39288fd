/* Makes the model, from one view of the file. */
#include "alerts/alert.h"
#include "exporter/report/changes.h"
#include "exporter/report/faults.h"
#include "exporter/report/firmware.h"
#include "exporter/report/lapses.h"
#include "exporter/report/ledger.h"
#include "exporter/report/verdict.h"

struct gathering {
    struct period period;
    struct scan scan;
    struct knowns knowns;
    struct ledger ledger;
    struct changes changes;
    struct faults faults;
    bool replays_alerts; /* alerts.json cannot say what was firing at the period's end */
};

static void read_checkpoints(struct database *database, struct knowns *knowns)
{
    sqlite3_stmt *row = sql_query(database, "SELECT key, value FROM checkpoints", "");
    struct buf pairs = {0};

    while (sql_next(database, row))
        batch_put_pair(&pairs, sql_text(row, 0), sql_text(row, 1));
    knowns_restore(knowns, &pairs);
    buf_fini(&pairs);
}

static void take_event(struct gathering *all, const struct scanned *event)
{
    switch (event->kind) {
    case EVENT_ALERT_FIRING:
    case EVENT_ALERT_RESOLVED:
        if (all->replays_alerts)
            faults_take_event(&all->faults, &all->scan, event);
        break;
    case EVENT_LINK_FLAP:
    case EVENT_ERRORS:
    case EVENT_CONGESTION:
        ledger_take_counts(&all->ledger, event);
        break;
    default:
        ledger_take_event(&all->ledger, event);
        if (event->time_ms < all->period.span.until_ms)
            changes_take_event(&all->changes, event);
    }
}

static void read_events(struct gathering *all)
{
    struct scanned event;
    sqlite3_stmt *rows = scan_begin_earlier_alerts(&all->scan, &all->period);

    while (all->replays_alerts && scan_next(&all->scan, rows, &event))
        faults_take_event(&all->faults, &all->scan, &event);
    lapses_read(&all->period, &all->scan);
    for (rows = scan_begin(&all->scan, &all->period); scan_next(&all->scan, rows, &event);)
        take_event(all, &event);
}

static json_t *model_of(struct gathering *all, json_t *stored_alerts, uint64_t now_ms)
{
    const struct period *period = &all->period;
    /* An alert can outlive the event of its firing. */
    uint64_t stored_before_ms =
        all->replays_alerts ? MIN(period->journal_since_ms, period->span.until_ms) : UINT64_MAX;
    json_t *model = json_pack("{so so so sn}", "since", json_of_time(period->span.since_ms),
                              "until", json_of_time(period->span.until_ms), "generated",
                              json_of_time(now_ms), "verdict");

    json_object_set_new(model, "availability", ledger_availability_json(&all->ledger));
    json_object_set_new(model, "open_faults",
                        faults_json(&all->faults, &all->scan, stored_alerts, stored_before_ms));
    json_object_set_new(model, "worst_cables", ledger_worst_json(&all->ledger));
    json_object_set_new(model, "flaps", ledger_flaps_json(&all->ledger));
    json_object_set_new(model, "congestion", ledger_congestion_json(&all->ledger));
    json_object_set_new(model, "changes", changes_json(&all->changes, &all->scan));
    json_object_set_new(model, "firmware", firmware_json(&all->knowns, &all->scan));
    json_object_set_new(model, "unwatched", period_unwatched_json(period));
    json_object_set_new(model, "verdict", verdict_json(model));
    return model;
}

int report_gather(struct database *database, const struct report_request *request, json_t **model,
                  struct error *error)
{
    struct gathering all = {.ledger = {.scan = &all.scan, .period = &all.period}};
    json_t *stored_alerts = faults_read_stored(request->folder);
    json_t *gathered = NULL;

    sql_run(database, "PRAGMA cache_size = -16384", "");
    sql_run(database, "BEGIN", "");
    period_read(database, request, &all.period);
    scan_init(&all.scan, database);
    read_checkpoints(database, &all.knowns);
    all.replays_alerts = !stored_alerts || !all.period.is_present;
    read_events(&all);
    ledger_take_present(&all.ledger, &all.knowns);

    int err = ledger_take_trends(&all.ledger, error);
    if (!err) {
        gathered = model_of(&all, stored_alerts, request->now_ms);
        sql_run(database, "COMMIT", "");
        err = database_result(database, error);
    }
    if (err)
        json_decref(gathered);
    else
        *model = gathered;
    json_decref(stored_alerts);
    faults_fini(&all.faults);
    ledger_fini(&all.ledger);
    knowns_fini(&all.knowns);
    scan_fini(&all.scan);
    period_fini(&all.period);
    return err;
}
