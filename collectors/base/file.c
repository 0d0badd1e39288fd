#include "collectors/base/file.h"

#include "collectors/base/clock.h"
#include "collectors/base/mem.h"
#include "collectors/base/parse.h"
#include "collectors/base/text.h"

#include <fcntl.h>
#include <libgen.h>
#include <poll.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

enum { READ_SIZE = 4096, PIPE_PATIENCE_S = 10 };

static int wait_for_input(int fd, uint64_t deadline_ms)
{
    uint64_t now_ms = clock_now_ms();

    if (now_ms >= deadline_ms)
        return -ETIME;
    poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, (int)(deadline_ms - now_ms));
    return 0;
}

/* A file of sysfs claims a whole page whatever it holds, so the size is put to the test. */
static bool is_larger(int fd, size_t limit)
{
    struct stat status;
    char byte;

    return fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && (uint64_t)status.st_size > limit &&
           pread(fd, &byte, 1, (off_t)limit) == 1;
}

int file_read(const char *path, size_t limit, struct buf *out)
{
    /* A pipe that nobody writes, or that is never closed, would otherwise hold us for ever. */
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    uint64_t deadline_ms = clock_now_ms() + PIPE_PATIENCE_S * SECOND_MS;
    size_t start = out->length;

    if (fd < 0)
        return -errno;

    int err = is_larger(fd, limit) ? -EFBIG : 0;
    for (ssize_t got = 1; !err && got != 0;) {
        got = read(fd, buf_reserve(out, READ_SIZE), READ_SIZE);
        if (got > 0)
            out->length += (size_t)got;
        if (got < 0)
            err = errno == EAGAIN || errno == EINTR ? wait_for_input(fd, deadline_ms) : -errno;
        if (out->length - start > limit)
            err = -EFBIG;
    }
    close(fd);
    return err;
}

static int normalise_text(const char *path, struct buf *text, struct error *error)
{
    const char *from = buf_str(text);
    const char *end = from + text->length;
    unsigned line = 1;

    if (text_after(from, "\xff\xfe") || text_after(from, "\xfe\xff"))
        return error_set(error, "%s: the file is UTF-16; save it as UTF-8", path);
    if (text_after(from, "\xef\xbb\xbf"))
        from += 3;
    for (text->length = 0; from < end; from++) {
        if (*from == '\0')
            return error_set(error, "%s:%u: a NUL byte; this is not a text file", path, line);
        if (from[0] == '\r' && from[1] == '\n')
            continue;
        line += *from == '\r' || *from == '\n';
        text->data[text->length++] = (char)(*from == '\r' ? '\n' : *from);
    }
    if (text->length == 0 || text->data[text->length - 1] != '\n')
        buf_put_char(text, '\n');
    return 0;
}

bool file_read_number(const char *folder, const char *name, uint64_t *number)
{
    char *path = mem_format("%s/%s", folder, name);
    struct buf text = {0};
    bool found = file_read(path, 4096, &text) == 0 && parse_u64(text_trim(buf_str(&text)), number);

    buf_fini(&text);
    free(path);
    return found;
}

int file_read_text(const char *path, size_t limit, struct buf *out, struct error *error)
{
    int err = file_read(path, limit, out);

    if (err == -EFBIG)
        error_format(error, "%s: larger than the limit of %zu KiB", path, limit / 1024);
    else if (err == -ETIME)
        error_format(error, "%s: a pipe or device that has not ended within the limit of %d s",
                     path, PIPE_PATIENCE_S);
    else if (err)
        error_format(error, "cannot read %s: %s", path, strerror(-err));
    return err ? err : normalise_text(path, out, error);
}

int file_write_all(int fd, const void *data, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t written = write(fd, (const char *)data + done, length - done);

        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            return -errno;
    }
    return 0;
}

static int write_in_place(const char *path, file_filler *fill, void *context)
{
    int fd = open(path, O_WRONLY | O_CLOEXEC);

    if (fd < 0)
        return -errno;

    int err = fill(fd, context);
    close(fd);
    return err;
}

/* Not with open(): ibsim's library takes its place, and drops the mode of a file without a name. */
static int open_folder_of(const char *path, int flags)
{
    char *copy = mem_strdup(path);
    int fd = openat(AT_FDCWD, dirname(copy), flags | O_CLOEXEC, 0666);

    free(copy);
    return fd;
}

/* Makes a rename last through a loss of power. */
static void sync_folder_of(const char *path)
{
    int fd = open_folder_of(path, O_RDONLY | O_DIRECTORY);

    if (fd >= 0) {
        fsync(fd);
        close(fd);
    }
}

/* A file without a name vanishes with its process, however that ends. Returns it and its path in
 * procfs, by which it can be given a name; or -1 where that cannot be done, as on NFS. */
static int open_unnamed(const char *beside, char **handle)
{
    int fd = open_folder_of(beside, O_WRONLY | O_TMPFILE);

    *handle = mem_format("/proc/self/fd/%d", fd);
    if (fd < 0 || access(*handle, F_OK) == 0)
        return fd;
    close(fd);
    return -1;
}

static int fill_in_place_of(const struct stat *old, int fd, file_filler *fill, void *context)
{
    int err = fill(fd, context);

    /* Only root can give a file away, and only root's would be closed to the old owner. */
    if (!err && old && geteuid() == 0 && fchown(fd, old->st_uid, old->st_gid) != 0 &&
        errno != EPERM)
        err = -errno;
    if (!err && old && fchmod(fd, old->st_mode & 0777) != 0)
        err = -errno;
    return !err && fsync(fd) != 0 ? -errno : err;
}

static int write_then_rename(const char *path, const struct stat *old, file_filler *fill,
                             void *context)
{
    uint32_t unique = (uint32_t)getpid();

    if (getrandom(&unique, sizeof(unique), GRND_NONBLOCK) < 0 && errno != EAGAIN)
        return -errno;

    char *temporary = mem_format("%s.%08x.tmp", path, unique);
    char *handle;
    int unnamed = open_unnamed(path, &handle);
    int fd =
        unnamed >= 0 ? unnamed : open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    int err = fd < 0 ? -errno : fill_in_place_of(old, fd, fill, context);

    /* Linux cannot link a file over another, so the whole file has the name for a moment. */
    if (!err && unnamed >= 0 &&
        linkat(AT_FDCWD, handle, AT_FDCWD, temporary, AT_SYMLINK_FOLLOW) != 0)
        err = -errno;
    if (!err && rename(temporary, path) != 0)
        err = -errno;
    if (fd >= 0)
        close(fd);
    if (!err)
        sync_folder_of(path);
    else if (fd >= 0)
        unlink(temporary);
    free(handle);
    free(temporary);
    return err;
}

int file_replace_with(const char *path, file_filler *fill, void *context)
{
    struct stat old;

    if (stat(path, &old) != 0)
        return write_then_rename(path, NULL, fill, context);
    if (!S_ISREG(old.st_mode))
        return write_in_place(path, fill, context);

    char *target = realpath(path, NULL);
    int err = target ? write_then_rename(target, &old, fill, context) : -errno;
    free(target);
    return err;
}

static int fill_from_memory(int fd, void *context)
{
    const struct iovec *memory = context;

    return file_write_all(fd, memory->iov_base, memory->iov_len);
}

int file_replace(const char *path, const void *data, size_t length)
{
    return file_replace_with(path, fill_from_memory, &(struct iovec){(void *)data, length});
}
