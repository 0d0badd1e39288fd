#include "node_file.h"

#include "wire.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { MAX_SECTION_BYTES = 8192 };

/* The image's bytes follow, and then its counters. */
struct record {
    struct key key;
    uint16_t size;
    uint16_t counter_count;
};

struct __attribute__((packed)) counter {
    uint8_t offset;
    uint8_t size;
    double per_second;
};

bool node_file_open(struct node_file *file, uint64_t guid)
{
    const char *folder = getenv("RESPONDER_FOLDER");
    const size_t size = offsetof(struct node_header, section_starts[SECTIONS]) + sizeof(uint32_t);
    char path[PATH_MAX];

    if (!folder)
        return false;
    snprintf(path, sizeof path, "%s/%016" PRIx64, folder, guid);
    file->fd = open(path, O_RDONLY | O_CLOEXEC);
    if (file->fd < 0)
        return false;
    if (pread(file->fd, &file->header, size, 0) == (ssize_t)size &&
        file->header.fault_count <= MAX_FAULTS)
        return true;
    node_file_close(file);
    return false;
}

void node_file_close(struct node_file *file)
{
    close(file->fd);
    file->fd = -1;
}

bool node_file_knows(const struct node_file *file, uint16_t subject)
{
    for (size_t i = 0; i < MAX_SUBJECTS && file->header.subjects[i]; i++)
        if (file->header.subjects[i] == subject)
            return true;
    return false;
}

static void advance_counters(uint8_t image[IMAGE_BYTES], const uint8_t *counters, size_t count,
                             double moment)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    double seconds = (double)now.tv_sec - moment + (double)now.tv_nsec / 1e9;

    for (size_t i = 0; i < count && seconds > 0; i++) {
        struct counter counter;

        memcpy(&counter, counters + i * sizeof counter, sizeof counter);
        if (counter.offset + counter.size > IMAGE_BYTES)
            continue;
        uint8_t *field = image + counter.offset;
        wire_put(field, counter.size,
                 wire_get(field, counter.size) + (uint64_t)(counter.per_second * seconds));
    }
}

static bool search_section(const struct node_file *file, struct key key, uint8_t image[IMAGE_BYTES])
{
    const uint32_t *start = &file->header.section_starts[key.index % SECTIONS];
    size_t size = start[1] - start[0];
    uint8_t section[MAX_SECTION_BYTES];
    struct record record;

    if (size > sizeof section || pread(file->fd, section, size, *start) != (ssize_t)size)
        return false;
    for (size_t at = 0; at + sizeof record <= size;) {
        const uint8_t *bytes = section + at + sizeof record;

        memcpy(&record, section + at, sizeof record);
        at += sizeof record + record.size + record.counter_count * sizeof(struct counter);
        if (at > size || record.size > IMAGE_BYTES)
            return false;
        /* The writer puts an image for ANY page after those for single pages. */
        if (record.key.subject != key.subject || record.key.index != key.index ||
            (record.key.page != key.page && record.key.page != ANY))
            continue;
        memset(image, 0, IMAGE_BYTES);
        memcpy(image, bytes, record.size);
        advance_counters(image, bytes + record.size, record.counter_count, file->header.moment);
        return true;
    }
    return false;
}

bool node_file_read(const struct node_file *file, struct key key, uint8_t image[IMAGE_BYTES])
{
    return search_section(file, key, image) ||
           search_section(file, (struct key){key.subject, ANY, ANY}, image);
}
