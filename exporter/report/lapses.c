#include "exporter/report/lapses.h"

/* NULL for a gap whose events all waited in memory, which hides nothing. */
static const char *reason_of(const struct scanned *event)
{
    if (event->kind == EVENT_STOPPED)
        return detail_find(event->details, "\"killed\"") ? "killed" : "stopped";
    if (detail_find(event->details, "\"blind\""))
        return "blind";
    return detail_number(event->details, "\"lost\"") > 0 ? "gap" : NULL;
}

void lapses_read(struct period *period, const struct scan *scan)
{
    sqlite3_stmt *rows = sql_query(scan->database, SELECT_SCANNED "WHERE " IS_LAPSE, "");
    struct scanned event;

    while (scan_next(scan, rows, &event))
        if (reason_of(&event))
            period_add_lapse(period, (struct span){event.time_ms, event.end_ms}, reason_of(&event));
    period_order_lapses(period);
}
