#include "collectors/state/store.h"

#include "collectors/base/clock.h"
#include "collectors/base/file.h"
#include "collectors/base/log.h"
#include "collectors/base/mem.h"
#include "collectors/base/names.h"
#include "collectors/schema/agent.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FILE_LIMIT = 256 * 1024 * 1024, COPIES = 2, LOCK_PATIENCE_MS = 5000, LOCK_POLL_MS = 5 };

/* Zeroed if there is no such file. */
struct stamp {
    uint64_t inode;
    uint64_t size;
    struct timespec changed;
};

struct copy {
    char *path;
    struct stamp stamp; /* when it was last read or written */
    bool damaged;
    bool read_again; /* it failed for a reason that may pass */
};

struct state_store {
    const struct state_format *format;
    void *context;
    char *folder;
    bool create_folder;
    bool read_only;
    struct copy copies[COPIES];
    bool has_tried;
    int last_error;
};

struct state_store *state_store_new(const struct state_format *format, void *context)
{
    struct state_store *store = mem_alloc(1, sizeof(*store));

    store->format = format;
    store->context = context;
    return store;
}

static void forget_folder(struct state_store *store)
{
    for (size_t i = 0; i < COPIES; i++)
        free(store->copies[i].path);
    free(store->folder);
}

void state_store_free(struct state_store *store)
{
    if (store)
        forget_folder(store);
    free(store);
}

bool state_store_configure(struct state_store *store, const struct state_folder *folder)
{
    bool moved = store->folder != NULL;

    store->create_folder = folder->create;
    store->read_only = folder->read_only;
    if (store->folder && strcmp(store->folder, folder->path) == 0)
        return false;
    forget_folder(store);
    store->folder = mem_strdup(folder->path);
    store->last_error = 0;
    for (size_t i = 0; i < COPIES; i++)
        store->copies[i] = (struct copy){
            .path = mem_format("%s/%s%s", folder->path, store->format->name, i ? ".copy" : "")};
    return moved;
}

static struct stamp stamp_of(const char *path)
{
    struct stat status;

    if (stat(path, &status) != 0)
        return (struct stamp){0};
    return (struct stamp){MAX(status.st_ino, 1), (uint64_t)status.st_size, status.st_ctim};
}

static bool has_changed(const struct state_store *store)
{
    for (size_t i = 0; *store->folder && i < COPIES; i++) {
        struct stamp now = stamp_of(store->copies[i].path);

        if (store->copies[i].read_again || memcmp(&now, &store->copies[i].stamp, sizeof(now)) != 0)
            return true;
    }
    return false;
}

/* Returns whether the copy is sound. It is loaded into `context`, unless that is NULL. */
static bool read_copy(struct state_store *store, struct copy *copy, void *context)
{
    struct stamp stamp = stamp_of(copy->path);
    bool reported = copy->damaged && memcmp(&stamp, &copy->stamp, sizeof(stamp)) == 0;
    struct buf text = {0};
    struct error error;

    copy->stamp = stamp;
    copy->damaged = copy->read_again = false;
    if (!stamp.inode)
        return false;

    int err = file_read(copy->path, FILE_LIMIT, &text);
    copy->read_again = err == -EMFILE || err == -ENFILE || err == -ENOMEM || err == -EIO;
    if (err)
        error_format(&error, "%s", strerror(-err));
    copy->damaged = err || state_text_read(store->format, context, &text, &error);
    if (copy->damaged && !reported)
        log_warning("cannot use %s: %s. It is left as it is; remove it to have it written anew",
                    copy->path, error.text);
    buf_fini(&text);
    return !copy->damaged;
}

static void load(struct state_store *store)
{
    bool loaded = read_copy(store, &store->copies[0], store->context);

    read_copy(store, &store->copies[1], loaded ? NULL : store->context);
}

bool state_store_refresh(struct state_store *store)
{
    if (!has_changed(store))
        return false;
    load(store);
    return !store->copies[0].stamp.inode || !store->copies[1].stamp.inode;
}

/* Returns the locked folder, or -errno. Closing it unlocks. */
static int lock_folder(const struct state_store *store)
{
    if (store->create_folder)
        mkdir(store->folder, 0755);

    int fd = open(store->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return -errno;

    /* Whoever can read the folder can lock it, and must not stop us: we wait once, and not long. */
    uint64_t deadline_ms = clock_now_ms() + (store->last_error == -EBUSY ? 0 : LOCK_PATIENCE_MS);
    /* Some network file systems have no locks. The writes are still atomic there. */
    while (flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        if (clock_now_ms() >= deadline_ms) {
            close(fd);
            return -EBUSY;
        }
        clock_sleep_ms(LOCK_POLL_MS);
    }
    return fd;
}

/* What a kill in the middle of a write has left. Nobody is writing, as we hold the lock. */
static void remove_leftovers(const struct state_store *store, int folder_fd)
{
    char *pattern = mem_format("%s.*.tmp", store->format->name);
    struct names entries = {0};

    names_read_folder(&entries, store->folder);
    for (size_t i = 0; i < entries.count; i++)
        if (fnmatch(pattern, entries.items[i].text, 0) == 0)
            unlinkat(folder_fd, entries.items[i].text, 0);
    names_fini(&entries);
    free(pattern);
}

static int write_copies(struct state_store *store, int folder_fd)
{
    struct buf text = {0};
    struct stat folder;
    int err = store->copies[0].damaged && store->copies[1].damaged ? -EBADMSG : 0;

    remove_leftovers(store, folder_fd);
    state_text_write(store->format, store->context, &text);
    for (struct copy *copy = store->copies; !err && copy < store->copies + COPIES; copy++) {
        if (copy->damaged)
            continue;
        err = file_replace(copy->path, text.data, text.length);
        /* What root writes into the daemon's folder must stay open to the daemon. */
        if (!err && !copy->stamp.inode && geteuid() == 0 && fstat(folder_fd, &folder) == 0 &&
            lchown(copy->path, folder.st_uid, folder.st_gid) != 0)
            log_debug("cannot give %s to the folder's owner", copy->path);
        copy->stamp = stamp_of(copy->path);
    }
    buf_fini(&text);
    return err;
}

static const char *cause_of(int err)
{
    if (err == -EBUSY)
        return "another process keeps its folder locked";
    return err == -EBADMSG ? "neither copy of it can be used" : strerror(-err);
}

bool state_store_save(struct state_store *store)
{
    if (!*store->folder || store->read_only)
        return true;

    int fd = lock_folder(store);
    bool overtaken = fd >= 0 && has_changed(store);
    int err = MIN(fd, 0);

    if (overtaken)
        load(store);
    else if (fd >= 0)
        err = write_copies(store, fd);
    if (fd >= 0)
        close(fd);
    if (overtaken)
        return false;
    /* Running without a state folder is a choice; anything else is a fault. */
    if (err && err != store->last_error)
        log_write(err == -ENOENT || err == -EACCES || err == -EROFS ? LEVEL_INFO : LEVEL_WARNING,
                  "cannot write %s: %s. Until that changes, %s lives in memory only",
                  store->copies[0].path, cause_of(err), store->format->contents);
    store->last_error = err;
    store->has_tried = true;
    return !err;
}

int state_store_change(struct state_store *store, bool (*change)(void *context), void *context,
                       struct error *error)
{
    if (!*store->folder)
        return error_set(error, "path.state is empty, so there is nowhere to keep a baseline");

    int fd = lock_folder(store);
    int err = MIN(fd, 0);

    if (fd >= 0) {
        state_store_refresh(store);
        if (change(context))
            err = write_copies(store, fd);
        close(fd);
    }
    return err ? error_set(error, "cannot write %s: %s", store->copies[0].path, cause_of(err)) : 0;
}

bool state_store_has_file(const struct state_store *store)
{
    return store->copies[0].stamp.inode || store->copies[1].stamp.inode;
}

static bool is_sound(const struct copy *copy)
{
    return copy->stamp.inode && !copy->damaged;
}

/* A reader needs only one copy. */
void state_store_describe(const struct state_store *store, struct snapshot *out)
{
    const struct copy *copies = store->copies;

    if (store->has_tried || state_store_has_file(store))
        row_set(snapshot_add_row(out, &state_schema, KEY(store->format->name)), STATE_STORED,
                store->read_only ? is_sound(&copies[0]) || is_sound(&copies[1])
                                 : !store->last_error && !copies[0].damaged && !copies[1].damaged);
}
