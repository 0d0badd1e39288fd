/* How each cable's light and raw error ratio moved over the period's days. */
#include "alerts/alert.h"
#include "alerts/journal/query.h"
#include "collectors/base/json.h"
#include "collectors/base/mem.h"
#include "exporter/report/figures.h"
#include "exporter/report/ledger.h"

#include <math.h>

/* Smaller changes are within the readings' noise. */
#define LEAST_LIGHT_LOST_DB 1.0
#define LEAST_RAW_RATIO_DECADES 1.0
#define NEGLIGIBLE_RAW_RATIO 1e-12

struct trend {
    const char *serial;
    struct account *account;
    double first_watts, last_watts, first_ratio, last_ratio;
};

static int compare_serials(const void *left, const void *right)
{
    return strcmp(((const struct trend *)left)->serial, ((const struct trend *)right)->serial);
}

static const char *serial_of(const struct account *account, size_t side)
{
    const char *serial = account->serials[side];

    /* Both ends of a cable have one serial, and two transceivers have one each. */
    if (!serial || !*serial ||
        (side && account->serials[0] && strcmp(serial, account->serials[0]) == 0))
        return NULL;
    return serial;
}

static uint64_t last_day(const struct period *period)
{
    return (MAX(period->span.until_ms, 1) - 1) / DAY_MS;
}

static void follow(double *first, double *last, double figure, double least)
{
    if (isnan(figure))
        return;
    *last = fmax(figure, least);
    *first = isnan(*first) ? *last : *first;
}

static void judge(const struct trend *trend)
{
    struct account *account = trend->account;
    double lost_db = 10 * log10(trend->first_watts / trend->last_watts);
    double decades = log10(trend->last_ratio / trend->first_ratio);

    if (lost_db >= LEAST_LIGHT_LOST_DB)
        account->light_lost_db = fmax(account->light_lost_db, lost_db);
    if (decades >= LEAST_RAW_RATIO_DECADES)
        account->raw_ratio_decades = fmax(account->raw_ratio_decades, decades);
}

int ledger_take_trends(struct ledger *ledger, struct error *error)
{
    struct database *database = ledger->scan->database;
    struct trend *trends = mem_alloc(2 * ledger->count + 1, sizeof(*trends));
    struct buf days = {0};
    size_t count = 0;
    int err = 0;

    for (size_t i = 0; i < 2 * ledger->count; i++) {
        struct account *account = ledger->accounts[i / 2];

        if (serial_of(account, i % 2) && span_ms(span_shared(account->life, ledger->period->span)))
            trends[count++] = (struct trend){account->serials[i % 2], account, NAN, NAN, NAN, NAN};
    }
    qsort(trends, count, sizeof(*trends), compare_serials);
    /* A day at a time, as all days of a large fabric would take much memory. */
    for (uint64_t day = ledger->period->span.since_ms / DAY_MS;
         !err && (day = query_next_cable_day(database, day)) && day <= last_day(ledger->period);
         day++, days.length = 0) {
        err = query_cable_days(database, NULL, day, day, &days, error);
        for (size_t i = 0; i < days.length / sizeof(struct cable_day); i++) {
            const struct cable_day *read = (const struct cable_day *)days.data + i;
            struct trend *trend = bsearch(&(struct trend){.serial = read->serial}, trends, count,
                                          sizeof(*trends), compare_serials);

            if (!trend)
                continue;
            follow(&trend->first_watts, &trend->last_watts, read->receive_watts, LEAST_WATTS);
            follow(&trend->first_ratio, &trend->last_ratio, read->raw_ratio, NEGLIGIBLE_RAW_RATIO);
        }
    }
    for (size_t i = 0; i < count; i++)
        judge(&trends[i]);
    buf_fini(&days);
    free(trends);
    return err;
}

static json_t *figure_at(sqlite3_stmt *row, int column)
{
    return sqlite3_column_type(row, column) == SQLITE_NULL
               ? json_null()
               : json_of_figure(sqlite3_column_double(row, column));
}

static json_t *days_json(const struct ledger *ledger, const char *serial)
{
    struct database *database = ledger->scan->database;
    json_t *days = json_array();
    sqlite3_stmt *row = sql_query(
        database,
        "WITH RECURSIVE days (wanted) AS (SELECT ?1 UNION ALL SELECT wanted + 1 FROM days WHERE"
        " wanted < ?2) SELECT day, receive_watts, raw_ratio FROM days CROSS JOIN cable_days ON"
        " day = wanted AND serial = ?3",
        "iis", ledger->period->span.since_ms / DAY_MS, last_day(ledger->period), serial);

    while (sql_next(database, row))
        json_array_append_new(
            days, json_pack("{so so so}", "since", json_of_time(sql_number(row, 0) * DAY_MS),
                            "receive_watts", figure_at(row, 1), "raw_ratio", figure_at(row, 2)));
    return days;
}

json_t *ledger_modules_json(const struct ledger *ledger, const struct account *account)
{
    json_t *modules = json_array();

    for (size_t side = 0; side < COUNT_OF(account->serials); side++) {
        const char *serial = serial_of(account, side);

        if (serial)
            json_array_append_new(modules, json_pack("{so so}", "serial", json_of_printable(serial),
                                                     "days", days_json(ledger, serial)));
    }
    return modules;
}
