#include "exporter/process.h"

#include "collectors/base/clock.h"
#include "collectors/base/file.h"
#include "collectors/base/parse.h"
#include "collectors/schema/agent.h"

#include <dirent.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static void read_memory(struct row row)
{
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    struct buf text = {0};
    uint64_t pages;

    if (file_read("/proc/self/statm", 4096, &text) == 0) {
        const char *cursor = buf_str(&text);

        if (parse_digits(&cursor, 10, &pages))
            row_set(row, PROCESS_VIRTUAL_MEMORY, pages * page);
        cursor += *cursor == ' ';
        if (parse_digits(&cursor, 10, &pages))
            row_set(row, PROCESS_RESIDENT_MEMORY, pages * page);
    }
    buf_fini(&text);
}

static uint64_t count_entries(const char *path)
{
    DIR *folder = opendir(path);
    uint64_t count = 0;

    if (!folder)
        return 0;
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += entry->d_name[0] != '.';
    closedir(folder);
    return count;
}

/* From Linux 6.2 on, the folder's size is the count. Before that it has to be listed, which with
 * all the sysfs files that we keep open costs as much as a scrape: so not on every one. */
static uint64_t count_descriptors(struct process *process)
{
    uint64_t now_ms = clock_now_ms();
    struct stat status;

    if (stat("/proc/self/fd", &status) == 0 && status.st_size > 0)
        return (uint64_t)status.st_size;
    if (now_ms >= process->recount_at_ms) {
        process->recount_at_ms = now_ms + MINUTE_MS;
        process->descriptors = count_entries("/proc/self/fd");
    }
    return process->descriptors;
}

void process_describe(struct process *process, struct snapshot *out)
{
    struct row row = snapshot_add_row(out, &process_schema, NULL);
    uint64_t descriptors = count_descriptors(process);
    struct timespec cpu;
    struct rlimit limit;
    struct stat tasks;

    row_set(row, PROCESS_START_TIME, process->started_wall_ms);
    if (clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &cpu) == 0)
        row_set(row, PROCESS_CPU, (uint64_t)cpu.tv_sec * 1000000 + (uint64_t)cpu.tv_nsec / 1000);
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        row_set(row, PROCESS_MAX_FDS, limit.rlim_cur);
    /* A folder has two links, and one more for each folder in it. */
    if (stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink > 2)
        row_set(row, PROCESS_THREADS, tasks.st_nlink - 2);
    read_memory(row);
    if (descriptors)
        row_set(row, PROCESS_OPEN_FDS, descriptors);
}
