#include "alerts/journal/jobs.h"

#include "collectors/base/mem.h"
#include "collectors/targets/hostlist.h"

#define CHANGING "end_time, user, name, hosts, limit_time, is_end_estimated"
#define CHANGED "nullif(?3, 0), ?4, ?5, ?6, nullif(?7, 0), ?8"
#define SELECT_JOBS                                                                                \
    "SELECT id, time, " CHANGING ", array_id, task FROM jobs"                                      \
    " WHERE (end_time IS NULL OR end_time >= ?1) AND time <= ?2"

/* A journal of version 1 that is only read has no such table. */
static bool has_jobs(struct database *database)
{
    return sql_run(database, "SELECT count(*) FROM sqlite_master WHERE name = 'jobs'", "");
}

uint64_t query_job_id(struct database *database, struct job_key key)
{
    if (!key.is_task)
        return key.id;
    if (!has_jobs(database))
        return 0;
    return sql_run(database,
                   "SELECT id FROM jobs WHERE array_id = ? AND task = ? ORDER BY time DESC LIMIT 1",
                   "ii", key.id, key.task);
}

int query_jobs(struct database *database, const struct job_query *query, struct job_visitor visitor,
               struct error *error)
{
    uint64_t until_ms = query->until_ms ? query->until_ms : UINT64_MAX;

    if (!has_jobs(database))
        return database_result(database, error);

    sqlite3_stmt *row = query->id
                            ? sql_query(database, SELECT_JOBS " AND id = ?3 ORDER BY time DESC",
                                        "iii", query->since_ms, until_ms, query->id)
                            : sql_query(database, SELECT_JOBS " ORDER BY time DESC", "ii",
                                        query->since_ms, until_ms);
    while (sql_next(database, row)) {
        const struct job job = {
            .id = sql_number(row, 0),
            .start_ms = sql_number(row, 1),
            .end_ms = sql_number(row, 2),
            .user = (char *)sql_text(row, 3),
            .name = (char *)sql_text(row, 4),
            .hosts = (char *)sql_text(row, 5),
            .limit_ms = sql_number(row, 6),
            .is_end_estimated = sql_number(row, 7),
            .in_array = {sql_number(row, 8), sql_number(row, 8) != 0, sql_number(row, 9)}};

        if (!visitor.visit(visitor.context, &job))
            break;
    }
    return database_result(database, error);
}

/* A job can go on without a host whose link has failed, and that failure is still the job's. */
static void put_every_host(struct database *database, const struct job *job, struct buf *out)
{
    sqlite3_stmt *row =
        sql_query(database, "SELECT hosts FROM jobs WHERE id = ? AND time = ? AND hosts != ?",
                  "iis", job->id, job->start_ms, job->hosts);
    struct names hosts = {0};

    while (sql_next(database, row))
        if (hostlist_expand(sql_text(row, 0), MOST_JOB_HOSTS, &hosts) &&
            hostlist_expand(job->hosts, MOST_JOB_HOSTS, &hosts))
            hostlist_fold(&hosts, out);
    if (!out->length)
        buf_put_str(out, job->hosts);
    names_fini(&hosts);
}

void store_job(struct database *database, const struct job *job)
{
    struct buf hosts = {0};

    put_every_host(database, job, &hosts);
    sql_run(database,
            "INSERT INTO jobs (id, time, " CHANGING ", array_id, task)"
            " VALUES (?1, ?2, " CHANGED ", nullif(?9, 0), CASE WHEN ?9 THEN ?10 END)"
            " ON CONFLICT (id, time) DO UPDATE SET (" CHANGING ") = (" CHANGED ")"
            " WHERE (" CHANGING ") IS NOT (" CHANGED ")",
            "iiisssiiii", job->id, job->start_ms, job->end_ms, job->user, job->name,
            buf_str(&hosts), job->limit_ms, (uint64_t)job->is_end_estimated, job->in_array.id,
            job->in_array.task);
    buf_fini(&hosts);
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
                "UPDATE jobs SET end_time = max(time, min(?1, coalesce(limit_time, ?1))),"
                " is_end_estimated = 1 WHERE rowid = ?2",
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
