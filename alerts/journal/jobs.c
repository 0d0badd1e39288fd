#include "alerts/journal/jobs.h"

#define SELECT_JOBS                                                                                \
    "SELECT id, time, end_time, user, name, hosts FROM jobs"                                       \
    " WHERE (end_time IS NULL OR end_time >= ?1) AND time <= ?2"

int query_jobs(struct database *database, const struct job_query *query, struct job_visitor visitor,
               struct error *error)
{
    uint64_t until_ms = query->until_ms ? query->until_ms : UINT64_MAX;

    /* A journal of version 1 that is only read has no such table. */
    if (!sql_run(database, "SELECT count(*) FROM sqlite_master WHERE name = 'jobs'", ""))
        return database_result(database, error);

    sqlite3_stmt *row = query->id
                            ? sql_query(database, SELECT_JOBS " AND id = ?3 ORDER BY time DESC",
                                        "iii", query->since_ms, until_ms, query->id)
                            : sql_query(database, SELECT_JOBS " ORDER BY time DESC", "ii",
                                        query->since_ms, until_ms);
    while (sql_next(database, row)) {
        const struct job job = {sql_number(row, 0),       sql_number(row, 1),
                                sql_number(row, 2),       (char *)sql_text(row, 3),
                                (char *)sql_text(row, 4), (char *)sql_text(row, 5)};

        if (!visitor.visit(visitor.context, &job))
            break;
    }
    return database_result(database, error);
}

void store_job(struct database *database, const struct job *job)
{
    sql_run(database, "INSERT OR REPLACE INTO jobs VALUES (?, ?, nullif(?, 0), ?, ?, ?)", "iiisss",
            job->id, job->start_ms, job->end_ms, job->user, job->name, job->hosts);
}
