#include "alerts/journal/jobs.h"

#include "collectors/base/mem.h"

#define SELECT_JOBS                                                                                \
    "SELECT id, time, end_time, user, name, hosts, limit_time FROM jobs"                           \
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
                                (char *)sql_text(row, 4), (char *)sql_text(row, 5),
                                sql_number(row, 6)};

        if (!visitor.visit(visitor.context, &job))
            break;
    }
    return database_result(database, error);
}

void store_job(struct database *database, const struct job *job)
{
    sql_run(database,
            "INSERT INTO jobs VALUES (?1, ?2, nullif(?3, 0), ?4, ?5, ?6, nullif(?7, 0))"
            " ON CONFLICT (id, time) DO UPDATE SET (end_time, user, name, hosts, limit_time) ="
            " (nullif(?3, 0), ?4, ?5, ?6, nullif(?7, 0))"
            " WHERE (end_time, user, name, hosts, limit_time) IS NOT"
            " (nullif(?3, 0), ?4, ?5, ?6, nullif(?7, 0))",
            "iiisssi", job->id, job->start_ms, job->end_ms, job->user, job->name, job->hosts,
            job->limit_ms);
}

/* The latest time at which each may have ended, so that no fault in its run is left out. */
static void end_unlisted(struct database *database, const struct jobs *jobs, uint64_t wall_ms)
{
    sqlite3_stmt *row =
        sql_query(database, "SELECT rowid, id, time FROM jobs WHERE end_time IS NULL", "");
    uint64_t *gone = NULL;
    size_t count = 0;
    size_t capacity = 0;

    while (sql_next(database, row)) {
        if (jobs_find_run(jobs, sql_number(row, 1), sql_number(row, 2)))
            continue;
        gone = mem_grow(gone, &capacity, count + 1, sizeof(*gone));
        gone[count++] = sql_number(row, 0);
    }
    for (size_t i = 0; i < count; i++)
        sql_run(database,
                "UPDATE jobs SET end_time = max(time, min(?1, coalesce(limit_time, ?1)))"
                " WHERE rowid = ?2",
                "ii", wall_ms, gone[i]);
    free(gone);
}

void store_jobs(struct database *database, const struct jobs *jobs, uint64_t wall_ms)
{
    for (size_t i = 0; i < jobs->count; i++)
        store_job(database, &jobs->items[i]);
    end_unlisted(database, jobs, wall_ms);
}

void store_job_policy(struct database *database, struct job_policy policy, uint64_t wall_ms)
{
    if (policy.is_off)
        end_unlisted(database, NULL, wall_ms);
    if (!policy.hides_names)
        return;
    sql_run(database, "PRAGMA secure_delete = ON", "");
    sql_run(database, "UPDATE jobs SET user = '', name = '' WHERE user != '' OR name != ''", "");
}

bool remove_jobs(struct database *database, uint64_t before_ms, uint64_t most)
{
    sql_run(database,
            "DELETE FROM jobs WHERE rowid IN"
            " (SELECT rowid FROM jobs WHERE end_time < ? ORDER BY end_time LIMIT ?)",
            "ii", before_ms, most);
    return sql_run(database, "SELECT changes()", "") > 0;
}
