#include "exporter/active/endpoint.h"

#include "collectors/base/file.h"
#include "collectors/base/mem.h"
#include "collectors/base/parse.h"

#include <inttypes.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum {
    HOP_LIMIT = 64,
    ACK_TIMEOUT = 14, /* 67 ms */
    RETRIES = 7,
};

static int refuse(const char *device, const char *what, struct error *error)
{
    const int cause = errno;
    struct rlimit limit;

    if (cause == ENOMEM && getrlimit(RLIMIT_MEMLOCK, &limit) == 0 &&
        limit.rlim_cur != RLIM_INFINITY)
        return error_set(error,
                         "%s cannot %s, as only %" PRIu64 " KiB of memory may be locked; raise "
                         "the memlock limit to 8 MiB or more, as with ulimit -l unlimited",
                         device, what, (uint64_t)limit.rlim_cur / 1024);
    return error_set(error, "%s cannot %s: %s", device, what, strerror(cause));
}

static struct ibv_device *find_device(const char *name)
{
    struct ibv_device **devices = verbs.get_device_list(NULL);

    while (devices && *devices && strcmp((*devices)->name, name) != 0)
        devices++;
    return devices ? *devices : NULL;
}

/* Memory on another socket can halve the rate. The kernel's list reads as "0-15,32-47". */
static void move_beside(const struct ibv_device *device)
{
    char *path = mem_format("%s/device/local_cpulist", device->ibdev_path);
    struct buf text = {0};
    const char *cursor = file_read(path, 4096, &text) ? "" : buf_str(&text);
    cpu_set_t near;

    CPU_ZERO(&near);
    for (uint64_t first, last; parse_digits(&cursor, 10, &first); cursor += *cursor == ',') {
        cursor += *cursor == '-';
        if (!parse_digits(&cursor, 10, &last))
            last = first;
        for (; first <= last && first < CPU_SETSIZE; first++)
            CPU_SET(first, &near);
    }
    /* This fails, and changes nothing, if none of them is ours to use. */
    sched_setaffinity(0, sizeof(near), &near);
    buf_fini(&text);
    free(path);
}

static struct ibv_mr *register_memory(struct ibv_pd *domain)
{
    void *bytes =
        mmap(NULL, MESSAGE_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    /* Some processors reach the full rate only with relaxed ordering. A driver may ignore it. */
    return bytes == MAP_FAILED
               ? NULL
               : verbs.reg_mr_iova2(domain, bytes, MESSAGE_SIZE, (uintptr_t)bytes,
                                    IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE |
                                        IBV_ACCESS_RELAXED_ORDERING);
}

static void read_pkeys(struct endpoint *end)
{
    __be16 pkey;

    for (int index = 0; index < MIN(end->attributes.pkey_tbl_len, MOST_PKEYS); index++)
        if (verbs.query_pkey(end->context, end->port, index, &pkey) == 0)
            end->pkeys.items[index] = ntohs(pkey);
}

int endpoint_open(struct endpoint *end, const char *device, unsigned port, struct error *error)
{
    struct ibv_device *found = find_device(device);

    if (!found)
        return error_set(error,
                         "libibverbs does not see %s; it needs the module ib_uverbs, the files "
                         "/dev/infiniband/uverbs*, and the adapter's provider (ibverbs-providers)",
                         device);
    move_beside(found);
    *end = (struct endpoint){.context = verbs.open_device(found), .port = (uint8_t)port};
    /* libibverbs hides EACCES behind the error of a second path that it tries. */
    if (!end->context)
        return error_set(
            error, "%s cannot be opened; see that this user may read and write /dev/infiniband/%s",
            device, found->dev_name);
    errno = verbs.query_port(end->context, end->port, (void *)&end->attributes);
    if (errno)
        return refuse(device, "describe its port", error);
    read_pkeys(end);
    end->domain = verbs.alloc_pd(end->context);
    if (end->domain)
        end->completions = verbs.create_cq(end->context, WRITES_IN_FLIGHT, NULL, NULL, 0);
    if (end->completions)
        end->memory = register_memory(end->domain);
    if (!end->memory)
        return refuse(device, "get its queues and memory", error);

    char *path = mem_format("%s/ports/%u", found->ibdev_path, port);
    gids_read(&end->gids, path);
    free(path);
    return 0;
}

struct side {
    const struct endpoint *end;
    const struct gid *gid;
    uint16_t pkey_index;
    struct ibv_qp *queue_pair;
};

/* Packets carry the GID on InfiniBand too. If the ports are in two subnets, the stranger that has
 * the same LID then drops them. Returns 0 or an errno. */
static int make_ready(const struct side *near, const struct side *far)
{
    static const struct {
        enum ibv_qp_state state;
        int members;
    } steps[] = {
        {IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS},
        {IBV_QPS_RTR, IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                          IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER},
        {IBV_QPS_RTS, IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_SQ_PSN |
                          IBV_QP_MAX_QP_RD_ATOMIC},
    };
    struct ibv_qp_attr attributes = {
        .pkey_index = near->pkey_index,
        .port_num = near->end->port,
        .qp_access_flags = IBV_ACCESS_REMOTE_WRITE,
        .ah_attr = {.grh = {.sgid_index = near->gid->index, .hop_limit = HOP_LIMIT},
                    .dlid = far->end->attributes.lid,
                    .is_global = 1,
                    .port_num = near->end->port},
        .path_mtu = MIN(near->end->attributes.active_mtu, far->end->attributes.active_mtu),
        .dest_qp_num = far->queue_pair->qp_num,
        .timeout = ACK_TIMEOUT,
        .retry_cnt = RETRIES,
    };
    int cause = 0;

    memcpy(attributes.ah_attr.grh.dgid.raw, &far->gid->address, sizeof(far->gid->address));
    for (size_t i = 0; i < COUNT_OF(steps) && !cause; i++) {
        attributes.qp_state = steps[i].state;
        cause = verbs.modify_qp(near->queue_pair, &attributes, IBV_QP_STATE | steps[i].members);
    }
    return cause;
}

struct ibv_qp *endpoints_connect(const struct endpoint ends[2], const struct gid gids[2],
                                 const uint16_t pkey_indexes[2])
{
    struct side sides[2];

    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        struct ibv_qp_init_attr wanted = {
            .send_cq = ends[i].completions,
            .recv_cq = ends[i].completions,
            .cap = {.max_send_wr = WRITES_IN_FLIGHT,
                    .max_recv_wr = 1,
                    .max_send_sge = 1,
                    .max_recv_sge = 1},
            .qp_type = IBV_QPT_RC,
            .sq_sig_all = 1,
        };

        sides[i] = (struct side){&ends[i], &gids[i], pkey_indexes[i],
                                 verbs.create_qp(ends[i].domain, &wanted)};
        if (!sides[i].queue_pair)
            return NULL;
    }
    errno = make_ready(&sides[1], &sides[0]);
    if (!errno)
        errno = make_ready(&sides[0], &sides[1]);
    return errno ? NULL : sides[0].queue_pair;
}
