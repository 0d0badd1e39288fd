/* Inside the store: the two copies of a state file as bytes on a disk. A visit may block for ever,
 * so nothing here points to what the store or its owner holds. */
#pragma once

#include "collectors/base/buf.h"
#include "collectors/state/claim.h"

#include <stdbool.h>
#include <time.h>

enum { DISK_COPIES = 2, DISK_FILE_LIMIT = 256 * 1024 * 1024 };

enum disk_task {
    DISK_LOOK,          /* Reads the copies if they have changed. */
    DISK_WRITE,         /* Does the same under the lock, and writes `text` if they have not. */
    DISK_LOCK_AND_LOOK, /* Keeps the lock, for one of the next two. */
    DISK_WRITE_AND_UNLOCK,
    DISK_UNLOCK,
    DISK_APPEND, /* Adds `text` to the file of changes. */
};

/* Zeroed if there is no such file. */
struct disk_stamp {
    uint64_t inode;
    uint64_t size;
    struct timespec changed;
    int64_t error; /* It cannot be told whether there is one. */
};

struct disk_copy {
    char *path;
    struct disk_stamp stamp; /* when it was last read or written */
    bool is_damaged;         /* The store sets this, and the copy is then never written. */

    /* From the last read. */
    bool is_new;
    int error;
    struct buf text;
};

struct disk {
    char *folder;
    char *name;
    struct disk_copy copies[DISK_COPIES];
    int lock_fd;

    /* Only for a file that one daemon writes. */
    struct claim claim;
    char *changes_path; /* NULL for any other file */
    struct buf changes; /* from the last read */
    int changes_error;

    /* For a visit. */
    enum disk_task task;
    bool creates_folder;
    struct buf text;

    /* From a visit. */
    bool was_read;
    bool lacks_folder;
    int error; /* of the last that locked or wrote: -EBUSY for the lock, -EBADMSG for damage */
};

struct disk *disk_new(const char *folder, const char *name, bool has_one_writer);

/* These take a struct disk, as an errand's job. */
void disk_free(void *job);
void disk_visit(void *job);

/* Whether the copy is there, or may be. */
bool disk_copy_exists(const struct disk_copy *copy);

/* What root creates in the daemon's folder must stay open to the daemon. */
void disk_give_to_folders_owner(const char *folder, const char *path);
