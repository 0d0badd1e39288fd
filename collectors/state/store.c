#include "collectors/state/store.h"

#include "collectors/base/clock.h"
#include "collectors/base/log.h"
#include "collectors/base/mem.h"
#include "collectors/base/text.h"
#include "collectors/schema/agent.h"
#include "collectors/state/disk.h"
#include "collectors/state/errand.h"

enum { LAST_WRITE_PATIENCE_MS = 1000, SMALLEST_AMENDED = 32 * 1024 };

static const uint64_t patience_ms[] = {
    [PATIENCE_OF_COMMAND] = STATE_HANG_S * SECOND_MS,
    [PATIENCE_OF_THREAD] = 2 * SECOND_MS,
    [PATIENCE_OF_SCRAPE] = 100,
};

/* What the visits that have ended say of the folder in use. */
struct findings {
    bool has_looked;
    bool has_tried; /* to write */
    bool has_file;
    bool has_damage;
    bool is_lost;
    bool wants_write;
    bool is_anothers; /* Another daemon has claimed the folder. */
    int write_error;
    struct buf written; /* by a write that the owner has yet to hear of */

    /* The text that may be amended. Zeroed unless the disk is known to have all changes so far. */
    struct base {
        uint32_t hash;
        size_t bytes;
        size_t appended_bytes;
    } base;
};

/* A visit is one look at the files, or one write, on the disk's thread. If the caller stops
 * waiting, the visit stays under way and a later call takes its result. */
struct visit {
    bool is_under_way;
    bool writes;
    bool hang_is_logged;
    uint64_t started_ms;
};

struct state_store {
    const struct state_format *format;
    void *context;
    bool has_one_writer;
    struct state_folder folder;
    struct errand *errand; /* NULL without a folder */
    struct disk *disk;     /* belongs to the errand during a visit */
    struct visit visit;
    struct findings found;
    uint64_t look_took_ms; /* A scrape's look and write share one time limit. */
};

struct state_store *state_store_new(const struct state_format *format, void *context)
{
    struct state_store *store = mem_alloc(1, sizeof(*store));

    store->format = format;
    store->context = context;
    return store;
}

struct state_store *state_store_new_exclusive(const struct state_format *format, void *context)
{
    struct state_store *store = state_store_new(format, context);

    store->has_one_writer = true;
    return store;
}

static void leave_folder(struct state_store *store)
{
    errand_free(store->errand);
    buf_fini(&store->found.written);
    store->errand = NULL;
    store->disk = NULL;
    store->visit = (struct visit){0};
    store->found = (struct findings){0};
}

void state_store_free(struct state_store *store)
{
    if (!store)
        return;
    if (store->visit.is_under_way && store->visit.writes)
        errand_wait(store->errand, store->visit.started_ms + LAST_WRITE_PATIENCE_MS);
    leave_folder(store);
    state_folder_fini(&store->folder);
    free(store);
}

bool state_store_configure(struct state_store *store, const struct state_folder *folder)
{
    bool had_folder = store->folder.path != NULL;
    bool is_same = had_folder && strcmp(store->folder.path, folder->path) == 0;

    state_folder_fini(&store->folder);
    state_folder_copy(&store->folder, folder);
    if (is_same)
        return false;
    leave_folder(store);
    if (*folder->path) {
        store->disk = disk_new(folder->path, store->format->name, store->has_one_writer);
        store->errand = errand_new("ibwatch-state", disk_visit, disk_free, store->disk);
    }
    return had_folder;
}

/* Returns whether the copy is sound. It is loaded into `context`, unless that is NULL. */
static bool load_copy(const struct state_store *store, struct disk_copy *copy, void *context)
{
    bool is_reported = copy->is_damaged && !copy->is_new;
    struct error error;

    copy->is_damaged = false;
    if (!disk_copy_exists(copy))
        return false;
    if (copy->error == -EFBIG)
        error_format(&error, "larger than the limit of %d KiB", DISK_FILE_LIMIT / 1024);
    else if (copy->error)
        error_format(&error, "%s", strerror(-copy->error));
    copy->is_damaged = copy->error || state_text_read_amended(store->format, context, &copy->text,
                                                              &store->disk->changes, &error);
    if (copy->is_damaged && !is_reported)
        log_warning("cannot use %s: %s. The file is left unchanged; remove it, and ibwatch will "
                    "write a new file",
                    copy->path, error.text);
    buf_fini(&copy->text);
    return !copy->is_damaged;
}

static void load(struct state_store *store)
{
    struct findings *found = &store->found;
    struct disk *disk = store->disk;
    struct disk_copy *copies = disk->copies;
    bool is_loaded = load_copy(store, &copies[0], store->context);

    is_loaded |= load_copy(store, &copies[1], is_loaded ? NULL : store->context);
    found->has_damage = copies[0].is_damaged || copies[1].is_damaged;
    found->is_lost = found->has_damage && !is_loaded;
    /* Only a write can show that the cause of a failed write has passed. */
    found->wants_write = found->write_error || !disk_copy_exists(&copies[0]) ||
                         !disk_copy_exists(&copies[1]) || disk->changes.length;
    found->base = (struct base){0};
    if (disk->changes_error && disk->changes_error != -ENOENT)
        log_warning("cannot read %s: %s. The latest changes to %s are lost", disk->changes_path,
                    strerror(-disk->changes_error), store->format->contents);
    buf_fini(&disk->changes);
}

static const char *cause_of(int err)
{
    if (err == -EBUSY)
        return "another process keeps the folder locked";
    return err == -EBADMSG ? "neither copy of the file can be used" : strerror(-err);
}

/* It is no fault if the default folder is missing, or is another user's and has no state file. */
static bool is_fault(const struct state_store *store, int err)
{
    bool is_not_ours = err == -ENOENT || err == -EACCES || err == -EPERM || err == -EROFS;

    return err && (!is_not_ours || store->folder.create || store->found.has_file);
}

static void note_write(struct state_store *store)
{
    struct disk *disk = store->disk;
    int err = disk->error;

    if (err && err != store->found.write_error &&
        (disk->task == DISK_WRITE || disk->task == DISK_APPEND))
        log_write(is_fault(store, err) ? LEVEL_WARNING : LEVEL_INFO,
                  "cannot write %s: %s. Until the file can be written, %s is kept in memory only",
                  disk->copies[0].path, cause_of(err), store->format->contents);
    store->found.write_error = err;
    store->found.has_tried = true;
    if (!err && disk->task != DISK_APPEND) {
        store->found.written = disk->text;
        disk->text = (struct buf){0};
    }
}

static void note_refusal(struct state_store *store)
{
    if (!store->found.is_anothers)
        log_warning("another ibwatch daemon uses %s, so this one keeps its alerts and its journal "
                    "in memory only. To part the two, give each a folder of its own in path.state",
                    store->folder.path);
    buf_fini(&store->disk->text);
    buf_fini(&store->found.written);
    store->found = (struct findings){.has_looked = true, .is_anothers = true};
}

static void take_result(struct state_store *store)
{
    struct disk *disk = store->disk;

    store->visit.is_under_way = false;
    if (disk->claim.is_refused) {
        note_refusal(store);
        return;
    }
    store->found.has_looked |= disk->task == DISK_LOOK || !disk->error;
    store->found.has_file =
        disk_copy_exists(&disk->copies[0]) || disk_copy_exists(&disk->copies[1]);
    if (disk->was_read || store->visit.writes)
        buf_fini(&store->found.written);
    if (disk->was_read)
        load(store);
    else if (store->visit.writes)
        note_write(store);
    buf_fini(&disk->text);
}

static bool hangs(const struct state_store *store)
{
    return store->visit.is_under_way &&
           clock_now_ms() - store->visit.started_ms >= STATE_HANG_S * SECOND_MS &&
           !errand_wait(store->errand, 0);
}

/* Returns whether the disk is free, having taken the result of a visit that was under way. */
static bool finish_visit(struct state_store *store, uint64_t deadline_ms)
{
    if (store->visit.is_under_way && errand_wait(store->errand, deadline_ms))
        take_result(store);
    if (!store->visit.hang_is_logged && hangs(store)) {
        log_warning("cannot %s %s/%s: the disk has not answered within %d s. Until the disk "
                    "answers, %s is kept in memory only",
                    store->visit.writes ? "write" : "read", store->folder.path, store->format->name,
                    STATE_HANG_S, store->format->contents);
        store->visit.hang_is_logged = true;
    }
    return !store->visit.is_under_way;
}

/* Even a scrape waits long for the first look, since the file counts as lost until then. */
static uint64_t patience_for(const struct state_store *store, enum disk_task task)
{
    uint64_t wait_ms = patience_ms[store->folder.patience];

    if (store->folder.patience != PATIENCE_OF_SCRAPE)
        return wait_ms;
    if (task != DISK_LOOK)
        return wait_ms - MIN(wait_ms, store->look_took_ms);
    return store->found.has_looked ? wait_ms : patience_ms[PATIENCE_OF_THREAD];
}

/* Returns whether the visit has ended. The disk must be free. */
static bool visit(struct state_store *store, enum disk_task task)
{
    uint64_t now_ms = clock_now_ms();

    store->disk->task = task;
    store->disk->creates_folder = store->folder.create;
    store->visit = (struct visit){
        .is_under_way = true,
        .writes = task == DISK_WRITE || task == DISK_WRITE_AND_UNLOCK || task == DISK_APPEND,
        .started_ms = now_ms,
    };
    errand_start(store->errand);
    return finish_visit(store, now_ms + patience_for(store, task));
}

bool state_store_refresh(struct state_store *store)
{
    /* A look that ended late counts as this look. Otherwise a slow disk would have no time for
     * writes. */
    bool has_late_look = store->visit.is_under_way && !store->visit.writes;
    uint64_t started_ms = clock_now_ms();

    if (store->errand && finish_visit(store, 0) && !has_late_look)
        visit(store, DISK_LOOK);
    store->look_took_ms = clock_now_ms() - started_ms;

    bool wants_write = store->found.wants_write;
    store->found.wants_write = false;
    return wants_write;
}

static bool is_same_text(const struct buf *one, const struct buf *other)
{
    return one->length == other->length && memcmp(one->data, other->data, one->length) == 0;
}

bool state_store_save(struct state_store *store)
{
    struct disk *disk = store->disk;
    bool was_under_way = store->visit.is_under_way;

    store->found.base = (struct base){0};
    if (!store->errand || store->folder.read_only || store->found.is_anothers)
        return true;
    if (!finish_visit(store, 0) || (was_under_way && disk->was_read) || disk->lacks_folder)
        return false;
    state_text_write(store->format, store->context, &disk->text);

    bool is_stored = is_same_text(&disk->text, &store->found.written);
    if (is_stored)
        buf_fini(&disk->text);
    else
        is_stored = visit(store, DISK_WRITE) && !disk->was_read && !disk->error;

    struct buf *written = &store->found.written;
    if (is_stored && store->has_one_writer)
        store->found.base = (struct base){text_hash(buf_str(written)), written->length, 0};
    buf_fini(written);
    return is_stored;
}

bool state_store_amend(struct state_store *store, json_t *change)
{
    bool is_free = store->errand && finish_visit(store, 0);
    struct base base = store->found.base;
    struct buf line = {0};

    if (!is_free || base.bytes < SMALLEST_AMENDED) {
        json_decref(change);
        return state_store_save(store);
    }
    state_change_write(base.hash, change, &line);
    base.appended_bytes += line.length;
    if (base.appended_bytes > base.bytes) {
        buf_fini(&line);
        return state_store_save(store);
    }
    store->disk->text = line;

    bool is_stored = visit(store, DISK_APPEND) && !store->disk->error;
    store->found.base = is_stored && !store->found.is_anothers ? base : (struct base){0};
    return is_stored;
}

bool state_store_is_amended(const struct state_store *store)
{
    return store->found.base.appended_bytes > 0;
}

/* Returns whether each visit has ended. */
static bool change_under_lock(struct state_store *store, bool (*change)(void *context),
                              void *context)
{
    if (!finish_visit(store, 0) || !visit(store, DISK_LOCK_AND_LOOK))
        return false;
    if (store->disk->error)
        return true;
    if (!change(context))
        return visit(store, DISK_UNLOCK);
    state_text_write(store->format, store->context, &store->disk->text);
    return visit(store, DISK_WRITE_AND_UNLOCK);
}

int state_store_change(struct state_store *store, bool (*change)(void *context), void *context,
                       struct error *error)
{
    if (!store->errand)
        return error_set(error, "path.state is empty, so there is nowhere to keep a baseline");
    if (!change_under_lock(store, change, context))
        return error_set(error, "cannot write %s/%s: the disk has not answered within %d s",
                         store->folder.path, store->format->name, STATE_HANG_S);
    if (store->disk->error)
        return error_set(error, "cannot write %s: %s", store->disk->copies[0].path,
                         cause_of(store->disk->error));
    return 0;
}

bool state_store_has_looked(const struct state_store *store)
{
    return !store->errand || store->found.has_looked;
}

bool state_store_has_file(const struct state_store *store)
{
    return store->found.has_file;
}

bool state_store_is_lost(const struct state_store *store)
{
    return store->found.is_lost || !state_store_has_looked(store);
}

void state_store_describe(const struct state_store *store, struct snapshot *out)
{
    const struct findings *found = &store->found;
    bool is_writing = store->visit.is_under_way && store->visit.writes;
    bool is_lost = state_store_is_lost(store);
    bool is_unwritable = !store->folder.read_only &&
                         (found->has_damage || is_fault(store, found->write_error) || hangs(store));

    if (!found->has_tried && !found->has_file && !is_writing && !is_lost && !is_unwritable &&
        !found->is_anothers)
        return;

    struct row row = snapshot_add_row(out, &state_schema, KEY(store->format->name));
    row_set(row, STATE_STORED,
            !is_lost && !is_unwritable && !is_writing && !found->write_error &&
                !found->is_anothers);
    row_flag(row, STATE_LOST, is_lost);
    row_flag(row, STATE_UNWRITABLE, is_unwritable);
}
