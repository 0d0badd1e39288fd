#include "alerts/journal/writer.h"

#include "collectors/base/log.h"
#include "collectors/base/mem.h"
#include "collectors/base/moment.h"

#include <inttypes.h>
#include <unistd.h>

enum { MOST_BYTES_IN_MEMORY = 8 << 20 };

void backlog_add(struct backlog *backlog, struct journal_batch *batch)
{
    backlog->batches =
        mem_grow(backlog->batches, &backlog->capacity, backlog->count + 1, sizeof(*batch));
    backlog->bytes += batch_size(batch);
    backlog->batches[backlog->count++] = *batch;
    *batch = (struct journal_batch){0};
}

void backlog_append(struct backlog *backlog, struct backlog *more)
{
    for (size_t i = 0; i < more->count; i++)
        backlog_add(backlog, &more->batches[i]);
    backlog->lost_events += more->lost_events;
    backlog->has_lost_checkpoints |= more->has_lost_checkpoints;
    backlog_fini(more);
}

uint64_t backlog_events(const struct backlog *backlog)
{
    uint64_t count = backlog->lost_events;

    for (size_t i = 0; i < backlog->count; i++)
        count += backlog->batches[i].event_count;
    return count;
}

void backlog_fini(struct backlog *backlog)
{
    for (size_t i = 0; i < backlog->count; i++)
        batch_fini(&backlog->batches[i]);
    free(backlog->batches);
    *backlog = (struct backlog){0};
}

void writer_init(struct writer *writer)
{
    *writer = (struct writer){.started_wall_ms = clock_wall_ms()};
}

static void close_database(struct writer *writer)
{
    database_close(writer->database);
    writer->database = NULL;
    writer->applied = (struct job_policy){0};
    writer->has_begun = writer->keeps_checkpoints = writer->status.is_in_memory = false;
}

void writer_fini(struct writer *writer)
{
    close_database(writer);
    backlog_fini(&writer->backlog);
    buf_fini(&writer->past.checkpoints);
    claim_fini(&writer->claim);
    free(writer->folder);
}

static void move_to_memory(struct writer *writer)
{
    struct error error;

    close_database(writer);
    if (database_open("", DATABASE_WRITTEN, &writer->database, &error))
        abort(); /* out of memory */
    writer->status.is_in_memory = writer->status.has_past = true;
    writer->failing_since_ms = 0;
}

static void note_failure(struct writer *writer, int err, const struct error *error)
{
    if (err == -EBADMSG) {
        log_warning("cannot use %s/" JOURNAL_FILE ": %s. The file is kept as it is, and new events "
                    "are kept in memory only. To start afresh, stop ibwatch and move " JOURNAL_FILE
                    "* away",
                    writer->folder, error->text);
        move_to_memory(writer);
        writer->status.trouble = JOURNAL_UNUSABLE;
        return;
    }
    if (writer->status.trouble != JOURNAL_UNWRITABLE)
        log_warning("cannot write %s/" JOURNAL_FILE ": %s. Until the file can be written, new "
                    "events wait in memory",
                    writer->folder, error->text);
    writer->status.trouble = JOURNAL_UNWRITABLE;
    /* A file that was read-only when it was opened stays so for that connection. */
    if (writer->database && (database_is_read_only(writer->database) || !writer->status.has_past)) {
        database_close(writer->database);
        writer->database = NULL;
    }
}

static bool has_file(const struct state_folder *folder)
{
    char *path = mem_format("%s/" JOURNAL_FILE, folder->path);
    bool exists = access(path, F_OK) == 0;

    free(path);
    return exists;
}

/* The default folder is left to the package, and is no fault if it is missing or another user's. */
static bool is_ours(const struct state_folder *folder)
{
    return *folder->path && (folder->create || access(folder->path, W_OK) == 0 || has_file(folder));
}

static void read_past(struct writer *writer)
{
    sqlite3_stmt *row = sql_query(writer->database, "SELECT key, value FROM checkpoints", "");

    while (sql_next(writer->database, row))
        batch_put_pair(&writer->past.checkpoints, sql_text(row, 0), sql_text(row, 1));
    writer->past.alive_ms = sql_run(writer->database, "SELECT alive FROM run", "");
    writer->keeps_checkpoints = true;
}

static int open_database(struct writer *writer, const struct state_folder *folder,
                         struct error *error)
{
    if (!is_ours(folder)) {
        move_to_memory(writer);
        return 0;
    }
    writer->status.has_past |= !has_file(folder);

    int err = database_open(folder->path, DATABASE_WRITTEN, &writer->database, error);
    if (err)
        return err;
    if (writer->wants_past)
        read_past(writer);
    err = database_result(writer->database, error);
    writer->status.has_past |= !err;
    if (err)
        buf_fini(&writer->past.checkpoints);
    return err;
}

static void tell(struct writer *writer, enum event_kind kind, uint64_t wall_ms, const char *summary,
                 const char *details)
{
    store_event(
        writer->database,
        &(struct event){.kind = kind, .time_ms = wall_ms, .summary = summary, .details = details});
}

static void begin_run(struct writer *writer)
{
    struct database *database = writer->database;
    uint64_t aged_ms = sql_run(database, "SELECT aged FROM run", "");

    if (sql_run(database, "SELECT is_running FROM run", ""))
        tell(writer, EVENT_STOPPED, sql_run(database, "SELECT alive FROM run", ""),
             "ibwatch was killed, or lost its host or its disk, at this time or soon after",
             "{\"killed\":true}");
    sql_run(database,
            "UPDATE events SET end_time = max(time, ?) WHERE kind = 'stopped' AND"
            " id = (SELECT max(id) FROM events)",
            "i", writer->started_wall_ms);
    tell(writer, EVENT_STARTED, writer->started_wall_ms, "ibwatch " IBWATCH_VERSION " started",
         NULL);
    sql_run(database, "UPDATE events SET episode = NULL WHERE episode IS NOT NULL", "");
    if (!writer->keeps_checkpoints) {
        sql_run(database, "DELETE FROM checkpoints", "");
        writer->has_dropped_past = sql_run(database, "SELECT changes()", "") > 0;
    }
    writer->aged_wall_ms = aged_ms ? aged_ms : writer->started_wall_ms;
    writer->aged_at_ms = clock_now_ms();
}

/* A clock that steps forward must not expire the whole journal, so the clock of ageing catches up
 * with it at no more than twice the speed of time. */
static void age(struct writer *writer)
{
    uint64_t now_ms = clock_now_ms();

    writer->aged_wall_ms = MIN(writer->aged_wall_ms + 2 * (now_ms - writer->aged_at_ms),
                               MAX(clock_wall_ms(), writer->aged_wall_ms));
    writer->aged_at_ms = now_ms;
}

static void tell_gap(struct writer *writer, uint64_t span_ms)
{
    uint64_t lost = writer->backlog.lost_events;
    uint64_t wall_ms = clock_wall_ms();
    struct event gap = {
        .kind = EVENT_GAP,
        .time_ms = wall_ms - MIN(span_ms, wall_ms),
        .end_ms = wall_ms,
        .summary = mem_format("the journal could not be written for %s, and %s of that time's "
                              "events %s lost%s",
                              text_of_span(span_ms).text, lost ? text_of_count(lost).text : "none",
                              lost > 1 ? "were" : "was",
                              writer->has_dropped_past
                                  ? "; what changed while ibwatch was stopped is not known"
                                  : ""),
        .details = mem_format("{\"lost\":%" PRIu64 "}", lost)};

    store_event(writer->database, &gap);
    event_fini(&gap);
}

static int store_backlog(struct writer *writer, bool is_last, struct error *error)
{
    struct database *database = writer->database;
    struct backlog *backlog = &writer->backlog;

    sql_run(database, "BEGIN IMMEDIATE", "");
    if (!writer->has_begun)
        begin_run(writer);
    for (size_t i = 0; i < backlog->count; i++) {
        /* Only a later run would read them. */
        if (writer->status.is_in_memory)
            buf_fini(&backlog->batches[i].checkpoints);
        store_batch(database, &backlog->batches[i]);
    }
    if (writer->failing_since_ms || backlog->lost_events)
        tell_gap(writer, writer->failing_since_ms ? clock_now_ms() - writer->failing_since_ms : 0);
    if (is_last) {
        sql_run(database, "UPDATE events SET episode = NULL WHERE episode IS NOT NULL", "");
        tell(writer, EVENT_STOPPED, clock_wall_ms(), "ibwatch stopped", NULL);
    }
    age(writer);
    sql_run(database, "UPDATE run SET is_running = ?, alive = ?, aged = ?", "iii",
            (uint64_t)!is_last, clock_wall_ms(), writer->aged_wall_ms);
    sql_run(database, "COMMIT", "");

    int err = database_result(database, error);
    if (err)
        return err;
    writer->status.openings +=
        backlog->has_lost_checkpoints || (!writer->has_begun && !writer->keeps_checkpoints);
    writer->has_begun = true;
    writer->has_dropped_past = false;
    writer->failing_since_ms = 0;
    backlog_fini(backlog);
    return 0;
}

static int prune(struct writer *writer, struct journal_limits limits, bool *has_more,
                 struct error *error)
{
    uint64_t aged_ms = MIN(writer->aged_wall_ms, clock_wall_ms());

    if (writer->status.is_in_memory)
        limits.most_bytes = MIN(limits.most_bytes, MOST_BYTES_IN_MEMORY);
    sql_run(writer->database, "BEGIN IMMEDIATE", "");
    if (memcmp(&limits.jobs, &writer->applied, sizeof(limits.jobs)) != 0)
        store_job_policy(writer->database, limits.jobs, clock_wall_ms());
    *has_more = store_prune(writer->database, aged_ms - MIN(aged_ms, limits.retention_ms),
                            limits.most_bytes);
    sql_run(writer->database, "COMMIT", "");

    int err = database_result(writer->database, error);
    if (!err)
        writer->applied = limits.jobs;
    return err;
}

/* Afterwards journal.db alone holds everything, and can be copied. */
static void end_run(struct writer *writer)
{
    struct error ignored;

    sql_run(writer->database, "PRAGMA wal_checkpoint(TRUNCATE)", "");
    if (database_result(writer->database, &ignored))
        log_debug("the journal's write-ahead log stays: %s", ignored.text);
}

static void follow_folder(struct writer *writer, const char *folder)
{
    struct error ignored;

    if (writer->folder && strcmp(writer->folder, folder) == 0)
        return;
    if (writer->has_begun && store_backlog(writer, true, &ignored) == 0)
        end_run(writer);
    if (writer->folder)
        writer->started_wall_ms = clock_wall_ms();
    close_database(writer);
    claim_fini(&writer->claim);
    free(writer->folder);
    writer->folder = mem_strdup(folder);
    writer->status.trouble = JOURNAL_WELL;
}

bool writer_work(struct writer *writer, const struct journal_config *config, bool is_last)
{
    uint64_t began_ms = clock_now_ms();
    bool has_more = false;
    struct error error;

    follow_folder(writer, config->folder.path);
    /* The store of the alerts logs it. */
    if (!writer->status.is_in_memory &&
        !claim_renew(&writer->claim, writer->folder, config->folder.create))
        move_to_memory(writer);
    if (writer->database && database_has_moved(writer->database)) {
        log_warning("%s/" JOURNAL_FILE " was removed or replaced, so the journal starts afresh",
                    writer->folder);
        close_database(writer);
        writer->started_wall_ms = clock_wall_ms();
    }

    int err = writer->database ? 0 : open_database(writer, &config->folder, &error);
    if (!err)
        err = store_backlog(writer, is_last, &error);
    if (!err && is_last)
        end_run(writer);
    else if (!err)
        err = prune(writer, config->limits, &has_more, &error);
    writer->status.has_looked = true;

    bool has_hung = clock_now_ms() - began_ms >= STATE_HANG_S * SECOND_MS;
    if ((err || has_hung) && !writer->failing_since_ms)
        writer->failing_since_ms = began_ms;
    if (err)
        note_failure(writer, err, &error);
    else if (writer->status.trouble == JOURNAL_UNWRITABLE)
        writer->status.trouble = JOURNAL_WELL;
    return has_more || has_hung || err == -EBADMSG;
}
