#include "collectors/state/disk.h"

#include "collectors/base/clock.h"
#include "collectors/base/file.h"
#include "collectors/base/log.h"
#include "collectors/base/mem.h"
#include "collectors/base/names.h"
#include "collectors/state/format.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LOCK_PATIENCE_MS = 5000, LOCK_POLL_MS = 5 };

struct disk *disk_new(const char *folder, const char *name, bool has_one_writer)
{
    struct disk *disk = mem_alloc(1, sizeof(*disk));

    disk->folder = mem_strdup(folder);
    disk->name = mem_strdup(name);
    disk->lock_fd = -1;
    if (has_one_writer)
        disk->changes_path = mem_format("%s/%s" STATE_CHANGES_ENDING, folder, name);
    for (size_t i = 0; i < DISK_COPIES; i++)
        disk->copies[i].path = mem_format("%s/%s%s", folder, name, i ? ".copy" : "");
    return disk;
}

static void unlock_folder(struct disk *disk)
{
    if (disk->lock_fd >= 0)
        close(disk->lock_fd);
    disk->lock_fd = -1;
}

void disk_free(void *job)
{
    struct disk *disk = job;

    unlock_folder(disk);
    for (size_t i = 0; i < DISK_COPIES; i++) {
        free(disk->copies[i].path);
        buf_fini(&disk->copies[i].text);
    }
    claim_fini(&disk->claim);
    free(disk->changes_path);
    buf_fini(&disk->changes);
    buf_fini(&disk->text);
    free(disk->name);
    free(disk->folder);
    free(disk);
}

bool disk_copy_exists(const struct disk_copy *copy)
{
    return copy->stamp.inode || copy->stamp.error;
}

static struct disk_stamp stamp_of(const struct disk *disk, const struct disk_copy *copy)
{
    struct stat status;

    if (stat(copy->path, &status) == 0)
        return (struct disk_stamp){MAX(status.st_ino, 1), (uint64_t)status.st_size, status.st_ctim,
                                   0};
    /* A default folder that is closed to this user is somebody else's. */
    if (errno == ENOENT || errno == ENOTDIR || (errno == EACCES && !disk->creates_folder))
        return (struct disk_stamp){0};
    return (struct disk_stamp){.error = -errno};
}

static bool may_pass(int err)
{
    return err == -EMFILE || err == -ENFILE || err == -ENOMEM || err == -EIO || err == -ESTALE;
}

static bool has_changed(const struct disk *disk)
{
    for (const struct disk_copy *copy = disk->copies; copy < disk->copies + DISK_COPIES; copy++) {
        struct disk_stamp now = stamp_of(disk, copy);

        if (may_pass(copy->error) || memcmp(&now, &copy->stamp, sizeof(now)) != 0)
            return true;
    }
    return false;
}

static void read_copy(const struct disk *disk, struct disk_copy *copy)
{
    struct disk_stamp stamp = stamp_of(disk, copy);

    copy->is_new = memcmp(&stamp, &copy->stamp, sizeof(stamp)) != 0;
    copy->stamp = stamp;
    copy->error =
        stamp.inode ? file_read(copy->path, DISK_FILE_LIMIT, &copy->text) : (int)stamp.error;
    if (copy->error)
        buf_fini(&copy->text);
}

static void look(struct disk *disk)
{
    disk->was_read = has_changed(disk);
    for (size_t i = 0; disk->was_read && i < DISK_COPIES; i++)
        read_copy(disk, &disk->copies[i]);
    if (disk->was_read && disk->changes_path)
        disk->changes_error = file_read(disk->changes_path, DISK_FILE_LIMIT, &disk->changes);
    disk->lacks_folder =
        disk->error == -ENOENT && !disk->creates_folder && access(disk->folder, F_OK) != 0;
}

static int lock_folder(struct disk *disk)
{
    if (disk->creates_folder)
        mkdir(disk->folder, 0755);
    disk->lock_fd = open(disk->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (disk->lock_fd < 0)
        return -errno;

    /* Whoever can read the folder can lock it, and must not stop us: we wait once, and not long. */
    uint64_t deadline_ms = clock_now_ms() + (disk->error == -EBUSY ? 0 : LOCK_PATIENCE_MS);
    /* Some network file systems have no locks. The writes are still atomic there. */
    while (flock(disk->lock_fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        if (clock_now_ms() >= deadline_ms) {
            unlock_folder(disk);
            return -EBUSY;
        }
        clock_sleep_ms(LOCK_POLL_MS);
    }
    return 0;
}

/* What a kill in the middle of a write has left. Nobody is writing, as we hold the lock. */
static void remove_leftovers(const struct disk *disk)
{
    char *pattern = mem_format("%s.*.tmp", disk->name);
    struct names entries = {0};

    names_read_folder(&entries, disk->folder);
    for (size_t i = 0; i < entries.count; i++)
        if (fnmatch(pattern, entries.items[i].text, 0) == 0)
            unlinkat(disk->lock_fd, entries.items[i].text, 0);
    names_fini(&entries);
    free(pattern);
}

void disk_give_to_folders_owner(const char *folder, const char *path)
{
    struct stat status;

    if (geteuid() == 0 && fstatat(AT_FDCWD, folder, &status, 0) == 0 &&
        lchown(path, status.st_uid, status.st_gid) != 0)
        log_debug("cannot give %s to the folder's owner", path);
}

static int write_copies(struct disk *disk)
{
    int err = disk->copies[0].is_damaged && disk->copies[1].is_damaged ? -EBADMSG : 0;

    remove_leftovers(disk);
    for (struct disk_copy *copy = disk->copies; !err && copy < disk->copies + DISK_COPIES; copy++) {
        if (copy->is_damaged)
            continue;
        err = file_replace(copy->path, disk->text.data, disk->text.length);
        if (!err && !copy->stamp.inode)
            disk_give_to_folders_owner(disk->folder, copy->path);
        copy->stamp = stamp_of(disk, copy);
    }
    if (!err && disk->changes_path && unlink(disk->changes_path) != 0 && errno != ENOENT)
        err = -errno;
    return err;
}

static int append_change(const struct disk *disk)
{
    int fd = open(disk->changes_path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOFOLLOW);

    if (fd < 0 && errno != ENOENT)
        return -errno;
    if (fd < 0) {
        int err = file_replace(disk->changes_path, disk->text.data, disk->text.length);

        disk_give_to_folders_owner(disk->folder, disk->changes_path);
        return err;
    }

    int err = file_write_all(fd, disk->text.data, disk->text.length);
    if (!err && fdatasync(fd) != 0)
        err = -errno;
    close(fd);
    return err;
}

void disk_visit(void *job)
{
    static const struct steps {
        bool locks, looks, writes, unlocks, appends;
    } tasks[] = {
        [DISK_LOOK] = {.looks = true},
        [DISK_WRITE] = {.locks = true, .looks = true, .writes = true, .unlocks = true},
        [DISK_LOCK_AND_LOOK] = {.locks = true, .looks = true},
        [DISK_WRITE_AND_UNLOCK] = {.writes = true, .unlocks = true},
        [DISK_UNLOCK] = {.unlocks = true},
        [DISK_APPEND] = {.appends = true},
    };
    struct disk *disk = job;
    const struct steps *steps = &tasks[disk->task];

    disk->was_read = false;
    if (disk->changes_path && !claim_renew(&disk->claim, disk->folder, disk->creates_folder))
        return;
    if (disk->changes_path && steps->appends)
        disk->error = append_change(disk);
    if (steps->locks && (disk->error = lock_folder(disk)) != 0)
        return;
    if (steps->looks)
        look(disk);
    /* What has not been read is never overwritten. */
    if (steps->writes && !disk->was_read)
        disk->error = write_copies(disk);
    if (steps->unlocks)
        unlock_folder(disk);
}
