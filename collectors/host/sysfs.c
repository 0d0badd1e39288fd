#include "collectors/host/sysfs.h"

#include "collectors/base/backoff.h"
#include "collectors/base/log.h"
#include "collectors/base/mem.h"
#include "collectors/base/parse.h"
#include "collectors/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* How long a listing or a file's absence is believed. */
#define LISTING_LIFE_MS (10 * SECOND_MS)
/* File times are coarse: a folder changed this recently may change again and keep its time. */
#define SETTLE_MS 20

struct file {
    char *name;
    char *constant; /* what a SYSFS_CONSTANT file held */
    int fd;
    bool missing;
    bool logged;
    struct backoff backoff;
};

struct stamp {
    uint64_t inode; /* 0 if there is no such folder */
    uint64_t device;
    uint64_t changed_ns;
    uint64_t links;
};

struct sysfs_folder {
    struct sysfs *sysfs;
    struct sysfs_folder *parent; /* NULL below the root */
    char *path;
    const char *name; /* the end of `path`, after the parent's */
    int fd;           /* only for looking at its children */
    uint64_t pass;
    struct stamp stamp;
    bool settled;
    bool listed;
    uint64_t believed_until_ms;
    struct slow_look constants; /* a device that was ill may have given wrong ones */
    struct names entries;
    struct file *files;
    size_t file_count;
    size_t file_capacity;
    size_t next_file;
};

struct sysfs {
    char *root;
    uint64_t pass;
    uint64_t now_ms;
    unsigned failures;
    struct sysfs_folder **folders;
    size_t folder_count;
    size_t folder_capacity;
    size_t next_folder;
};

/* Descriptors are a resource of the process, so their budget is too. */
static atomic_uint descriptor_budget = 512;
static atomic_uint descriptors_kept;

/* Most kept descriptors are moved out of the numbers below 1024. Sockets and other files need
 * those, as select() and ibsim's library cannot work with higher ones. */
enum { MOST_LOW_DESCRIPTORS = 256, FIRST_HIGH_DESCRIPTOR = 1024 };

/* ibsim's close() takes any high number for one of its own, so that needs the system call itself.
 * TSan does not see such a call, and would report the next use of a low number as a race. */
static void close_any(int fd)
{
    if (fd < FIRST_HIGH_DESCRIPTOR)
        close(fd);
    else
        syscall(SYS_close, fd);
}

void sysfs_set_descriptor_budget(unsigned descriptors)
{
    descriptor_budget = descriptors;

    /* Once there are threads, each doubling of the kernel's descriptor table stalls for 10 ms. */
    int high = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, FIRST_HIGH_DESCRIPTOR);
    if (high >= 0)
        close_any(high);
}

/* Takes over `fd`, which may be -1. Returns the descriptor to keep, or -1 if there is no room. */
static int keep(int fd)
{
    if (fd < 0)
        return -1;

    unsigned count = ++descriptors_kept;
    if (count <= MIN(descriptor_budget, MOST_LOW_DESCRIPTORS))
        return fd;

    int high = count <= descriptor_budget ? fcntl(fd, F_DUPFD_CLOEXEC, FIRST_HIGH_DESCRIPTOR) : -1;
    close(fd);
    descriptors_kept -= high < 0;
    return high;
}

static void close_kept(int *fd)
{
    if (*fd < 0)
        return;
    close_any(*fd);
    *fd = -1;
    descriptors_kept--;
}

static void forget_constant(struct file *file)
{
    free(file->constant);
    file->constant = NULL;
}

static void free_folder(struct sysfs_folder *folder)
{
    for (size_t i = 0; i < folder->file_count; i++) {
        close_kept(&folder->files[i].fd);
        forget_constant(&folder->files[i]);
        free(folder->files[i].name);
    }
    close_kept(&folder->fd);
    names_fini(&folder->entries);
    free(folder->files);
    free(folder->path);
    free(folder);
}

struct sysfs *sysfs_new(const char *root)
{
    struct sysfs *sysfs = mem_alloc(1, sizeof(*sysfs));

    sysfs->root = mem_strdup(root);
    return sysfs;
}

void sysfs_free(struct sysfs *sysfs)
{
    if (!sysfs)
        return;
    for (size_t i = 0; i < sysfs->folder_count; i++)
        free_folder(sysfs->folders[i]);
    free(sysfs->folders);
    free(sysfs->root);
    free(sysfs);
}

void sysfs_begin_pass(struct sysfs *sysfs, uint64_t now_ms)
{
    sysfs->pass++;
    sysfs->now_ms = now_ms;
    sysfs->failures = 0;
}

unsigned sysfs_end_pass(struct sysfs *sysfs)
{
    size_t kept = 0;

    for (size_t i = 0; i < sysfs->folder_count; i++) {
        if (sysfs->folders[i]->pass == sysfs->pass)
            sysfs->folders[kept++] = sysfs->folders[i];
        else
            free_folder(sysfs->folders[i]);
    }
    sysfs->folder_count = kept;
    return sysfs->failures;
}

/* Walking a whole path, with its links, costs three times as much as the step from its parent. */
static bool look_at(const struct sysfs_folder *folder, struct stat *status)
{
    struct sysfs_folder *parent = folder->parent;

    if (parent && !sysfs_exists(parent))
        return false;
    if (parent && parent->fd < 0 && descriptors_kept < descriptor_budget)
        parent->fd = keep(open(parent->path, O_PATH | O_CLOEXEC));
    if (parent && parent->fd >= 0)
        return fstatat(parent->fd, folder->name, status, 0) == 0;

    /* ibsim redirects open() but not stat(), which is therefore believed only where it finds the
     * folder that open() has found. */
    if (sysfs_exists(folder) && stat(folder->path, status) == 0 &&
        status->st_ino == folder->stamp.inode && status->st_dev == folder->stamp.device)
        return true;

    int fd = open(folder->path, O_PATH | O_CLOEXEC);
    bool found = fd >= 0 && fstat(fd, status) == 0;
    if (fd >= 0)
        close(fd);
    return found;
}

static struct stamp stamp_of(const struct sysfs_folder *folder)
{
    struct stat status;

    if (!look_at(folder, &status) || !S_ISDIR(status.st_mode))
        return (struct stamp){0};
    return (struct stamp){
        .inode = MAX(status.st_ino, 1),
        .device = status.st_dev,
        .changed_ns = (uint64_t)status.st_ctim.tv_sec * SECOND_MS * NS_PER_MS +
                      (uint64_t)status.st_ctim.tv_nsec,
        .links = status.st_nlink,
    };
}

/* One stat() a pass tells whether what we keep for the folder still belongs to it. */
static void revalidate(struct sysfs_folder *folder)
{
    struct stamp stamp = stamp_of(folder);
    bool changed = !folder->settled || memcmp(&stamp, &folder->stamp, sizeof(stamp)) != 0;

    if (!changed && folder->sysfs->now_ms < folder->believed_until_ms)
        return;
    folder->stamp = stamp;
    folder->settled = clock_wall_ms() - stamp.changed_ns / NS_PER_MS > SETTLE_MS;
    folder->believed_until_ms = folder->sysfs->now_ms + LISTING_LIFE_MS;
    folder->listed = false;
    if (changed) {
        close_kept(&folder->fd);
        folder->constants = (struct slow_look){0};
    }

    bool doubts_constants = slow_look_take(&folder->constants, folder->sysfs->now_ms);
    for (size_t i = 0; i < folder->file_count; i++) {
        folder->files[i].missing = false;
        if (doubts_constants)
            forget_constant(&folder->files[i]);
        if (changed)
            close_kept(&folder->files[i].fd);
    }
}

/* Each pass asks in the same order, so the search starts where the last one ended. */
static struct sysfs_folder *find_folder(struct sysfs *sysfs, struct sysfs_folder *parent,
                                        const char *name)
{
    for (size_t tried = 0; tried < sysfs->folder_count; tried++) {
        if (sysfs->next_folder >= sysfs->folder_count)
            sysfs->next_folder = 0;

        struct sysfs_folder *folder = sysfs->folders[sysfs->next_folder++];
        if (folder->parent == parent && strcmp(folder->name, name) == 0)
            return folder;
    }

    const char *above = parent ? parent->path : sysfs->root;
    char *path = mem_format("%s/%s", above, name);
    struct sysfs_folder *folder = mem_alloc(1, sizeof(*folder));

    *folder = (struct sysfs_folder){
        .sysfs = sysfs, .parent = parent, .path = path, .name = path + strlen(above) + 1, .fd = -1};
    sysfs->folders =
        mem_grow(sysfs->folders, &sysfs->folder_capacity, sysfs->folder_count + 1, sizeof(void *));
    sysfs->folders[sysfs->folder_count++] = folder;
    return folder;
}

static struct sysfs_folder *enter(struct sysfs *sysfs, struct sysfs_folder *parent,
                                  const char *name)
{
    struct sysfs_folder *folder = find_folder(sysfs, parent, name);

    if (folder->pass != sysfs->pass) {
        folder->pass = sysfs->pass;
        revalidate(folder);
    }
    return folder;
}

struct sysfs_folder *sysfs_folder(struct sysfs *sysfs, const char *format, ...)
{
    char relative[PATH_MAX];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(relative, sizeof(relative), format, arguments);
    va_end(arguments);
    return enter(sysfs, NULL, relative);
}

struct sysfs_folder *sysfs_child(struct sysfs_folder *parent, const char *path)
{
    return enter(parent->sysfs, parent, path);
}

bool sysfs_exists(const struct sysfs_folder *folder)
{
    return folder->stamp.inode != 0;
}

const char *sysfs_path(const struct sysfs_folder *folder)
{
    return folder->path;
}

const struct names *sysfs_list(struct sysfs_folder *folder)
{
    if (!folder->listed) {
        names_fini(&folder->entries);
        if (sysfs_exists(folder))
            names_read_folder(&folder->entries, folder->path);
        folder->listed = true;
    }
    return &folder->entries;
}

static struct file *find_file(struct sysfs_folder *folder, const char *name)
{
    for (size_t tried = 0; tried < folder->file_count; tried++) {
        if (folder->next_file >= folder->file_count)
            folder->next_file = 0;

        struct file *file = &folder->files[folder->next_file++];
        if (strcmp(file->name, name) == 0)
            return file;
    }
    folder->files = mem_grow(folder->files, &folder->file_capacity, folder->file_count + 1,
                             sizeof(struct file));
    folder->files[folder->file_count] = (struct file){.name = mem_strdup(name), .fd = -1};
    return &folder->files[folder->file_count++];
}

static void report(struct sysfs_folder *folder, struct file *file, const char *cause)
{
    folder->sysfs->failures++;
    if (!file->logged)
        log_warning("leaving out %s/%s: %s", folder->path, file->name, cause);
    file->logged = true;
}

/* Returns the length or -errno. */
static ssize_t read_file(const struct sysfs_folder *folder, struct file *file,
                         enum sysfs_flags flags, char *out, size_t size)
{
    int fd = file->fd;

    if (fd < 0) {
        char path[PATH_MAX];

        snprintf(path, sizeof(path), "%s/%s", folder->path, file->name);
        fd = open(path, O_RDONLY | O_CLOEXEC);
        if (fd < 0)
            return -errno;
    }

    ssize_t length = pread(fd, out, size, 0);
    ssize_t result = length < 0 ? -errno : length;
    bool is_read_again = length >= 0 && !(flags & SYSFS_CONSTANT);

    if (file->fd >= 0 && !is_read_again)
        close_kept(&file->fd);
    else if (!is_read_again)
        close(fd);
    else if (file->fd < 0)
        file->fd = keep(fd);
    return result;
}

static void note_failure(struct sysfs_folder *folder, struct file *file, enum sysfs_flags flags,
                         int err)
{
    /* ENODEV: the device is being unplugged. */
    if (err == -ENOENT || err == -ENODEV || err == -EISDIR) {
        file->missing = err != -ENODEV;
        return;
    }
    backoff_note(&file->backoff, err == -EINVAL && (flags & SYSFS_COUNTER), folder->sysfs->now_ms);
    if (!(flags & SYSFS_QUIET))
        report(folder, file, strerror(-err));
}

bool sysfs_read(struct sysfs_folder *folder, const char *name, enum sysfs_flags flags, char *out,
                size_t size)
{
    out[0] = '\0';
    if (!sysfs_exists(folder))
        return false;

    struct file *file = find_file(folder, name);
    if (file->constant) {
        text_copy(out, size, file->constant);
        return true;
    }
    if (file->missing || !backoff_allows(&file->backoff, folder->sysfs->now_ms))
        return false;

    ssize_t length = read_file(folder, file, flags, out, size - 1);
    if (length < 0) {
        note_failure(folder, file, flags, (int)length);
        return false;
    }
    file->backoff = (struct backoff){0};
    out[length] = '\0';
    text_trim(out);
    if (flags & SYSFS_CONSTANT)
        file->constant = mem_strdup(out);
    return true;
}

struct sysfs_text sysfs_text(struct sysfs_folder *folder, const char *name, enum sysfs_flags flags)
{
    struct sysfs_text result;

    sysfs_read(folder, name, flags, result.text, sizeof(result.text));
    return result;
}

bool sysfs_number(struct sysfs_folder *folder, const char *name, enum sysfs_flags flags,
                  uint64_t *value)
{
    char text[64];

    if (!sysfs_read(folder, name, flags, text, sizeof(text)))
        return false;
    text[strcspn(text, ":")] = '\0';
    if (parse_u64(text_trim(text), value))
        return true;
    if (!(flags & SYSFS_QUIET))
        sysfs_reject(folder, name, text);
    return false;
}

uint64_t sysfs_guid(struct sysfs_folder *folder, const char *name)
{
    uint64_t guid;

    return parse_guid(sysfs_text(folder, name, SYSFS_QUIET).text, &guid) ? guid : 0;
}

void sysfs_reject(struct sysfs_folder *folder, const char *name, const char *contents)
{
    char cause[96];

    snprintf(cause, sizeof(cause), "it holds \"%.64s\"", contents);
    report(folder, find_file(folder, name), *contents ? cause : "it is empty");
}
