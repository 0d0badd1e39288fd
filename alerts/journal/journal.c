#include "alerts/journal/journal.h"

#include "alerts/journal/writer.h"
#include "collectors/base/log.h"
#include "collectors/base/mem.h"
#include "collectors/base/text.h"
#include "collectors/base/thread.h"
#include "collectors/schema/agent.h"
#include "collectors/state/errand.h"

#define HANG_MS (STATE_HANG_S * SECOND_MS)
#define READER_PATIENCE_MS (4 * SECOND_MS)
#define NO_ANSWER "the disk has not answered yet"
#define RETRY_MS SECOND_MS
#define STOP_TIMEOUT_MS (2 * SECOND_MS)

enum { MOST_WAITING_BYTES = 64 << 20 }; /* several times the first look at 10,000 hosts */

struct journal {
    pthread_t thread;
    struct writer writer; /* the thread's; in memory also a reader's, under `memory_lock` */
    pthread_mutex_t memory_lock;

    pthread_mutex_t lock;
    pthread_cond_t changed;    /* for the thread */
    pthread_cond_t turn_ended; /* for readers */
    void (*on_change)(void *context);
    void *context;
    struct journal_config config;
    bool is_stopping;
    bool has_work;
    struct backlog waiting;
    size_t held_bytes;      /* in `waiting` and in the writer's backlog */
    uint64_t busy_since_ms; /* 0 while the thread is not at the disk */
    uint64_t complained_of_ms;
    uint64_t started_ms;
    uint64_t generation;
    struct writer_status status;
    struct journal_past past;
    bool is_past_taken;
    struct errand *stuck_opening; /* the last that took too long, or NULL */
};

static bool hangs(const struct journal *journal)
{
    return journal->busy_since_ms && clock_now_ms() - journal->busy_since_ms >= HANG_MS;
}

/* With the lock held, which it lets go meanwhile. Returns when the next turn is due. */
static uint64_t take_turn(struct journal *journal, bool is_last)
{
    struct writer *writer = &journal->writer;
    struct journal_config config = journal->config;

    state_folder_copy(&config.folder, &journal->config.folder);
    backlog_append(&writer->backlog, &journal->waiting);
    writer->wants_past = !journal->is_past_taken && !journal->status.has_past;
    journal->has_work = false;
    journal->busy_since_ms = clock_now_ms();
    pthread_mutex_unlock(&journal->lock);

    pthread_mutex_lock(&journal->memory_lock);
    bool has_more = writer_work(writer, &config, is_last);
    pthread_mutex_unlock(&journal->memory_lock);
    state_folder_fini(&config.folder);

    pthread_mutex_lock(&journal->lock);
    bool is_news = hangs(journal) || journal->status.has_past != writer->status.has_past ||
                   journal->status.trouble != writer->status.trouble;
    if (writer->wants_past && !journal->is_past_taken) {
        journal->past = writer->past;
        writer->past = (struct journal_past){0};
    } else if (writer->wants_past || journal->status.openings != writer->status.openings) {
        journal->generation++;
    }
    journal->status = writer->status;
    journal->busy_since_ms = 0;
    pthread_cond_broadcast(&journal->turn_ended);
    journal->held_bytes = writer->backlog.bytes + journal->waiting.bytes;
    if (is_news && !journal->is_stopping)
        journal->on_change(journal->context);
    return clock_now_ms() + (writer->status.trouble == JOURNAL_UNWRITABLE ? RETRY_MS
                             : has_more                                   ? 0
                                                                          : config.heartbeat_ms);
}

static void *run(void *argument)
{
    struct journal *journal = argument;
    uint64_t due_ms = 0;

    pthread_mutex_lock(&journal->lock);
    while (!journal->is_stopping) {
        if (journal->has_work || clock_now_ms() >= due_ms)
            due_ms = take_turn(journal, false);
        else
            thread_cond_wait_until(&journal->changed, &journal->lock, due_ms * NS_PER_MS);
    }
    take_turn(journal, true);
    if (backlog_events(&journal->writer.backlog))
        log_warning("the journal could not be written, so %s events are lost",
                    text_of_number(backlog_events(&journal->writer.backlog)).text);
    pthread_mutex_unlock(&journal->lock);
    return NULL;
}

static void free_journal(struct journal *journal)
{
    writer_fini(&journal->writer);
    errand_free(journal->stuck_opening);
    backlog_fini(&journal->waiting);
    buf_fini(&journal->past.checkpoints);
    state_folder_fini(&journal->config.folder);
    pthread_cond_destroy(&journal->changed);
    pthread_cond_destroy(&journal->turn_ended);
    pthread_mutex_destroy(&journal->lock);
    pthread_mutex_destroy(&journal->memory_lock);
    free(journal);
}

int journal_start(const struct journal_config *config, void (*on_change)(void *context),
                  void *context, struct journal **journal)
{
    struct journal *made = mem_alloc(1, sizeof(*made));

    made->on_change = on_change;
    made->context = context;
    made->started_ms = clock_now_ms();
    writer_init(&made->writer);
    pthread_mutex_init(&made->lock, NULL);
    pthread_mutex_init(&made->memory_lock, NULL);
    thread_cond_init(&made->changed);
    thread_cond_init(&made->turn_ended);
    journal_configure(made, config);

    int err = thread_start(&made->thread, "ibwatch-journal", run, made);
    if (err)
        free_journal(made);
    else
        *journal = made;
    return err;
}

void journal_configure(struct journal *journal, const struct journal_config *config)
{
    pthread_mutex_lock(&journal->lock);
    state_folder_fini(&journal->config.folder);
    journal->config = *config;
    state_folder_copy(&journal->config.folder, &config->folder);
    journal->has_work = true;
    pthread_cond_signal(&journal->changed);
    pthread_mutex_unlock(&journal->lock);
}

void journal_post(struct journal *journal, struct journal_batch *batch)
{
    size_t size = batch_size(batch);

    if (!size)
        return;
    pthread_mutex_lock(&journal->lock);
    if (journal->held_bytes >= MOST_WAITING_BYTES) {
        journal->waiting.lost_events += batch->event_count;
        journal->waiting.has_lost_checkpoints |= batch->checkpoints.length > 0;
        batch_fini(batch);
    } else {
        journal->held_bytes += size;
        backlog_add(&journal->waiting, batch);
    }
    /* A disk that has just failed is tried again by the clock. */
    journal->has_work |= journal->status.trouble != JOURNAL_UNWRITABLE;
    pthread_cond_signal(&journal->changed);
    pthread_mutex_unlock(&journal->lock);
}

bool journal_take_past(struct journal *journal, struct journal_past *past)
{
    pthread_mutex_lock(&journal->lock);
    bool is_known = journal->status.has_past || clock_now_ms() - journal->started_ms >= HANG_MS;

    *past = journal->past;
    journal->past = (struct journal_past){0};
    journal->is_past_taken = is_known;
    pthread_mutex_unlock(&journal->lock);
    return is_known;
}

uint64_t journal_generation(struct journal *journal)
{
    pthread_mutex_lock(&journal->lock);
    uint64_t generation = journal->generation;
    pthread_mutex_unlock(&journal->lock);
    return generation;
}

struct opening {
    char *folder;
    struct database *database;
    struct error error;
};

static void open_file(void *job)
{
    struct opening *opening = job;

    if (database_open(opening->folder, DATABASE_READ, &opening->database, &opening->error))
        opening->database = NULL;
}

static void free_opening(void *job)
{
    struct opening *opening = job;

    database_close(opening->database);
    free(opening->folder);
    free(opening);
}

/* An idle writer does not notice that the disk hangs, so readers must not pile up on it. Takes over
 * the folder. */
static int open_for_reader(struct journal *journal, char *folder, struct database **database,
                           struct error *error)
{
    struct opening *opening = mem_alloc(1, sizeof(*opening));
    struct errand *errand = errand_new("ibwatch-state", open_file, free_opening, opening);

    opening->folder = folder;
    errand_start(errand);
    if (!errand_wait(errand, clock_now_ms() + READER_PATIENCE_MS)) {
        pthread_mutex_lock(&journal->lock);
        errand_free(journal->stuck_opening);
        journal->stuck_opening = errand;
        pthread_mutex_unlock(&journal->lock);
        return error_set(error, NO_ANSWER);
    }
    *database = opening->database;
    *error = opening->error;
    opening->database = NULL;
    errand_free(errand);
    return *database ? 0 : -EIO;
}

int journal_borrow(struct journal *journal, struct database **database, struct error *error)
{
    uint64_t first_look_due_ms = journal->started_ms + READER_PATIENCE_MS;

    pthread_mutex_lock(&journal->lock);
    while (!journal->status.has_looked && clock_now_ms() < first_look_due_ms)
        thread_cond_wait_until(&journal->turn_ended, &journal->lock, first_look_due_ms * NS_PER_MS);

    bool is_unready = hangs(journal) || !journal->status.has_looked ||
                      (journal->stuck_opening && !errand_wait(journal->stuck_opening, 0));
    char *folder =
        is_unready || journal->status.is_in_memory ? NULL : mem_strdup(journal->config.folder.path);
    pthread_mutex_unlock(&journal->lock);

    if (is_unready)
        return error_set(error, NO_ANSWER);
    if (folder)
        return open_for_reader(journal, folder, database, error);
    pthread_mutex_lock(&journal->memory_lock);
    *database = journal->writer.database;
    if (journal->writer.status.is_in_memory)
        return 0;
    pthread_mutex_unlock(&journal->memory_lock);
    return error_set(error, "the journal is moving to another folder");
}

void journal_give_back(struct journal *journal, struct database *database)
{
    if (database_is_in_memory(database))
        pthread_mutex_unlock(&journal->memory_lock);
    else
        database_close(database);
}

void journal_describe(struct journal *journal, struct snapshot *out)
{
    pthread_mutex_lock(&journal->lock);
    const struct writer_status status = journal->status;
    bool is_unwritable = status.trouble == JOURNAL_UNWRITABLE || hangs(journal);
    if (hangs(journal) && journal->complained_of_ms != journal->busy_since_ms) {
        log_warning("cannot write %s/" JOURNAL_FILE
                    ": the disk has not answered within %d s. Until "
                    "it does, new events wait in memory",
                    journal->config.folder.path, STATE_HANG_S);
        journal->complained_of_ms = journal->busy_since_ms;
    }

    bool has_folder = *journal->config.folder.path;
    pthread_mutex_unlock(&journal->lock);

    if (!has_folder)
        return;

    struct row row = snapshot_add_row(out, &state_schema, KEY(JOURNAL_FILE));
    row_set(row, STATE_STORED, status.has_looked && !status.is_in_memory && !is_unwritable);
    row_flag(row, STATE_LOST, status.trouble == JOURNAL_UNUSABLE);
    row_flag(row, STATE_UNWRITABLE, is_unwritable);
}

void journal_stop(struct journal *journal)
{
    if (!journal)
        return;
    pthread_mutex_lock(&journal->lock);
    journal->is_stopping = true;
    pthread_cond_signal(&journal->changed);
    pthread_mutex_unlock(&journal->lock);
    if (thread_join_within(journal->thread, STOP_TIMEOUT_MS))
        free_journal(journal);
    else
        log_warning("the disk does not answer, so the journal may lack the last events");
}
