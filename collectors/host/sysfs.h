/* Reads small attribute files again and again, cheaply.
 *
 * Collectors ask for folders and files by name on every pass. Behind that, a reader keeps the
 * descriptors open, remembers what is missing, and notices when a folder has been replaced. A value
 * that is missing is just absent; one that fails is counted, and logged once.
 *
 * A reader belongs to one thread at a time. Any read may block in a driver. */
#pragma once

#include "collectors/base/names.h"

struct sysfs;
struct sysfs_folder;

enum sysfs_flags {
    SYSFS_PLAIN = 0,
    SYSFS_QUIET = 1, /* failure is normal, like `speed` without carrier: not counted or logged */
    /* After EINVAL, leave the file alone for a growing time: each such read of a management
     * function's counters writes an error to the kernel's log. */
    SYSFS_COUNTER = 2,
    /* The kernel never changes it while its folder lives, so it is not read on every pass. */
    SYSFS_CONSTANT = 4,
};

/* Room for any one-line attribute. */
struct sysfs_text {
    char text[256];
};

/* How many descriptors all readers of the process may keep open together. Call it before there
 * are threads. */
void sysfs_set_descriptor_budget(unsigned descriptors);

struct sysfs *sysfs_new(const char *root);
void sysfs_free(struct sysfs *sysfs);

void sysfs_begin_pass(struct sysfs *sysfs, uint64_t now_ms);

/* Forgets the folders that this pass did not ask for, and returns its count of failed values. */
unsigned sysfs_end_pass(struct sysfs *sysfs);

/* A folder below the root, or below another, valid until the pass ends. It need not exist. */
struct sysfs_folder *sysfs_folder(struct sysfs *sysfs, const char *format, ...) PRINTF_LIKE(2, 3);
struct sysfs_folder *sysfs_child(struct sysfs_folder *parent, const char *path);

bool sysfs_exists(const struct sysfs_folder *folder);
const char *sysfs_path(const struct sysfs_folder *folder);

/* Sorted, and valid until the pass ends. sysfs does not date its folders, so on a real one an
 * entry that was added may take a few seconds to show. */
const struct names *sysfs_list(struct sysfs_folder *folder);

/* A file's contents without the white space at their end; empty if it returns false. */
bool sysfs_read(struct sysfs_folder *folder, const char *name, enum sysfs_flags flags, char *out,
                size_t size);
struct sysfs_text sysfs_text(struct sysfs_folder *folder, const char *name, enum sysfs_flags flags);

/* Decimal, or hexadecimal after 0x. A name may follow a colon, as in "4: ACTIVE". */
MUST_CHECK bool sysfs_number(struct sysfs_folder *folder, const char *name, enum sysfs_flags flags,
                             uint64_t *value);

/* A GUID, or the one at the end of a GID or an IPoIB address; 0 if unknown. */
uint64_t sysfs_guid(struct sysfs_folder *folder, const char *name);

/* Reports a file that was read but made no sense. */
void sysfs_reject(struct sysfs_folder *folder, const char *name, const char *contents);
