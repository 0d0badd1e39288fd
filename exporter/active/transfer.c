#include "exporter/active/transfer.h"

#include "collectors/base/clock.h"
#include "exporter/active/endpoint.h"

#include <stdlib.h>

enum {
    QUEUE_PAIRS = 2, /* one alone does not fill the fastest links */
    SMALL_SIZE = 8,
    LATENCY_SAMPLES = 1000,
    LATENCY_MS = 500,
};

struct connection {
    struct endpoint ends[2];
    uint16_t pkey_indexes[2];
    struct ibv_qp *queue_pairs[QUEUE_PAIRS];
    struct error *error;
};

static int post_write(const struct connection *connection, uint64_t queue_pair, uint32_t size)
{
    const struct ibv_mr *from = connection->ends[0].memory;
    const struct ibv_mr *to = connection->ends[1].memory;
    struct ibv_send_wr *refused;
    struct ibv_send_wr request = {
        .wr_id = queue_pair,
        .sg_list = &(struct ibv_sge){(uintptr_t)from->addr, size, from->lkey},
        .num_sge = 1,
        .opcode = IBV_WR_RDMA_WRITE,
        .wr.rdma = {(uintptr_t)to->addr, to->rkey},
    };
    int cause = ibv_post_send(connection->queue_pairs[queue_pair], &request, &refused);

    return cause ? error_set(connection->error, "a write was refused: %s", strerror(cause)) : 0;
}

/* Returns the index of the queue pair whose write has ended, or -errno. */
static int await_write(const struct connection *connection)
{
    struct ibv_wc completion;
    int count;

    do
        count = ibv_poll_cq(connection->ends[0].completions, 1, &completion);
    while (count == 0);
    if (count < 0)
        return error_set(connection->error, "the adapter's completions cannot be read");
    if (completion.status != IBV_WC_SUCCESS)
        return error_set(connection->error, "a write failed: %s",
                         verbs.wc_status_str(completion.status));
    return (int)completion.wr_id;
}

static int write_once(const struct connection *connection, uint32_t size)
{
    return post_write(connection, 0, size) || await_write(connection) < 0 ? -EIO : 0;
}

static int connect_by(struct connection *connection, const struct gid gids[2])
{
    for (size_t i = 0; i < QUEUE_PAIRS; i++) {
        connection->queue_pairs[i] =
            endpoints_connect(connection->ends, gids, connection->pkey_indexes);
        if (!connection->queue_pairs[i]) {
            int cause = errno;

            error_format(connection->error, "no reliable connection can be made: %s",
                         strerror(cause));
            return -cause;
        }
    }
    return write_once(connection, SMALL_SIZE);
}

/* Which addresses reach each other depends on the site's routing, so each kind gets a try. */
static bool connect_ends(struct connection *connection, struct transfer *transfer)
{
    const struct endpoint *ends = connection->ends;
    const bool has_partition =
        pkeys_choose(&ends[0].pkeys, &ends[1].pkeys, connection->pkey_indexes);
    struct gid gids[2];

    error_format(connection->error, "there are no GIDs of one kind; RoCE needs an IP address");
    for (enum gid_kind kind = 0; kind < GID_KINDS; kind++) {
        if (!gids_choose(&ends[0].gids, &ends[1].gids, kind, gids))
            continue;

        int err = connect_by(connection, gids);
        if (!err)
            return true;
        /* Any other error is a want of means, such as an adapter without reliable connections. */
        if (err == -EIO || err == -ETIMEDOUT || err == -ENETUNREACH || err == -EHOSTUNREACH)
            transfer->outcome = TRANSFER_FAILED;
    }
    if (!has_partition && ends[0].attributes.link_layer == IBV_LINK_LAYER_INFINIBAND) {
        transfer->outcome = TRANSFER_NOT_STARTED;
        error_format(connection->error,
                     "the two ends share no partition in which either is a full member");
    } else if (transfer->outcome == TRANSFER_FAILED) {
        error_format(connection->error, "the ports do not reach each other: %s",
                     connection->error->text);
    }
    return false;
}

static int compare_times(const void *left, const void *right)
{
    return (*(const uint64_t *)left > *(const uint64_t *)right) -
           (*(const uint64_t *)left < *(const uint64_t *)right);
}

static int measure_latency(const struct connection *connection, uint64_t *latency_ns)
{
    const uint64_t end_ms = clock_now_ms() + LATENCY_MS;
    uint64_t times_ns[LATENCY_SAMPLES];
    size_t count = 0;

    do {
        uint64_t start_ns = clock_now_ns();

        if (write_once(connection, SMALL_SIZE))
            return -EIO;
        times_ns[count++] = clock_now_ns() - start_ns;
    } while (count < LATENCY_SAMPLES && clock_now_ms() < end_ms);
    qsort(times_ns, count, sizeof(*times_ns), compare_times);
    *latency_ns = times_ns[count / 2];
    return 0;
}

static int measure_rate(const struct connection *connection, uint64_t duration_ms,
                        uint64_t *bytes_per_second)
{
    const uint64_t start_ns = clock_now_ns();
    uint64_t posted = 0;

    while (posted < WRITES_IN_FLIGHT)
        if (post_write(connection, posted++ % QUEUE_PAIRS, MESSAGE_SIZE))
            return -EIO;
    for (uint64_t ended = 0; ended < posted; ended++) {
        int queue_pair = await_write(connection);
        bool goes_on = clock_now_ns() - start_ns < duration_ms * NS_PER_MS;

        if (queue_pair < 0 ||
            (goes_on && post_write(connection, (uint64_t)queue_pair, MESSAGE_SIZE)))
            return -EIO;
        posted += goes_on;
    }
    *bytes_per_second =
        (uint64_t)((double)posted * MESSAGE_SIZE * 1e9 / (double)(clock_now_ns() - start_ns));
    return 0;
}

static void measure(struct connection *connection, uint64_t duration_ms, struct transfer *transfer)
{
    uint8_t *sent = connection->ends[0].memory->addr;

    for (size_t i = 0; i < MESSAGE_SIZE; i++)
        sent[i] = (uint8_t)(1 + i % 251);
    if (!connect_ends(connection, transfer))
        return;
    transfer->outcome = TRANSFER_FAILED;
    if (measure_latency(connection, &transfer->latency_ns) ||
        measure_rate(connection, duration_ms, &transfer->bytes_per_second))
        return;
    if (memcmp(sent, connection->ends[1].memory->addr, MESSAGE_SIZE) != 0)
        error_format(connection->error, "the data that arrived differs from what was written");
    else
        transfer->outcome = TRANSFER_MEASURED;
}

void transfer_run(const void *order, void *transfer)
{
    const struct transfer_order *wanted = order;
    struct transfer *result = transfer;
    struct connection connection = {.error = &result->error};

    result->outcome = TRANSFER_NOT_STARTED;
    if (libibverbs_load(connection.error))
        return;
    /* The sender comes last, so that the process stays beside it. */
    for (size_t i = COUNT_OF(connection.ends); i-- > 0;)
        if (endpoint_open(&connection.ends[i], wanted->ends[i].device, wanted->ends[i].port,
                          connection.error))
            return;
    measure(&connection, wanted->duration_ms, result);
}
