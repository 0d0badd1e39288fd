#include "model.h"

#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

struct model *model;

__attribute__((constructor)) static void map_model(void)
{
    const char *path = getenv("RESPONDER_MODEL");
    struct stat status;

    if (!path)
        return;

    int fd = open(path, O_RDWR | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &status) != 0)
        err(EXIT_FAILURE, "responder: cannot open %s", path);

    size_t size = (size_t)status.st_size;
    model = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (model == MAP_FAILED || size != sizeof *model + model->node_count * sizeof *model->nodes)
        errx(EXIT_FAILURE, "responder: %s is not a model of a fabric", path);
    close(fd);
}

uint64_t now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

static int compare_guid(const void *wanted, const void *node)
{
    uint64_t one = *(const uint64_t *)wanted;
    uint64_t other = ((const struct node *)node)->guid;

    return (one > other) - (one < other);
}

struct node *model_node(uint64_t guid)
{
    if (!model)
        return NULL;
    return bsearch(&guid, model->nodes, model->node_count, sizeof *model->nodes, compare_guid);
}

void *model_room_for_nodes(uint64_t size)
{
    void *room = calloc(model->node_count, size);

    if (!room)
        err(EXIT_FAILURE, "responder");
    return room;
}

void model_note_most(enum count count, uint64_t value)
{
    uint64_t most = model->counts[count];

    while (value > most && !atomic_compare_exchange_weak(&model->counts[count], &most, value))
        continue;
}
