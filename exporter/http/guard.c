#include "exporter/http/guard.h"

#include "collectors/base/clock.h"
#include "collectors/base/mem.h"
#include "collectors/base/thread.h"
#include "collectors/schema/agent.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/queue.h>
#include <sys/socket.h>

/* Longer than any scrape interval that Prometheus can use. */
#define KEEP_ALIVE_MS (5 * MINUTE_MS)
#define SENDING_MS MINUTE_MS
#define NEVER UINT64_MAX

enum {
    /* Clients that reconnect as they are cut would otherwise push a newcomer out before it has
     * spoken, and use up a core. So they queue in the kernel, where everyone gets a turn. */
    PAUSE_AFTER_CUT_MS = 4,
    USUAL_LARGE_RESPONSES = 16,
};

#define ANY_SENDING (BIT(PHASE_SENDING) | BIT(PHASE_SENDING_LARGE))

struct guarded {
    TAILQ_ENTRY(guarded) link;
    struct guard *guard;
    int fd;
    enum guard_phase phase;
    uint64_t since_ms; /* in that phase */
    uint64_t deadline_ms;
    bool cut;
};

struct guard {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    pthread_t thread;
    TAILQ_HEAD(, guarded) connections; /* those not cut, longest in their phase first */
    uint64_t count;
    uint64_t cut_count;
    uint64_t max_connections;
    uint64_t request_timeout_ms;
    uint64_t wake_at_ms;
    bool stopping;
};

/* The connection's own thread then finds it closed. */
static void cut(struct guard *guard, struct guarded *connection)
{
    /* Or the kernel would go on holding megabytes of a response that can never be whole. */
    if (BIT(connection->phase) & ANY_SENDING)
        setsockopt(connection->fd, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1},
                   sizeof(struct linger));
    shutdown(connection->fd, SHUT_RDWR);
    TAILQ_REMOVE(&guard->connections, connection, link);
    connection->cut = true;
    guard->count--;
    guard->cut_count++;
}

static void *watch_deadlines(void *argument)
{
    struct guard *guard = argument;

    pthread_mutex_lock(&guard->lock);
    while (!guard->stopping) {
        uint64_t now_ms = clock_now_ms();

        guard->wake_at_ms = NEVER;
        for (struct guarded *one = TAILQ_FIRST(&guard->connections), *next; one; one = next) {
            next = TAILQ_NEXT(one, link);
            if (one->deadline_ms <= now_ms)
                cut(guard, one);
            else
                guard->wake_at_ms = MIN(guard->wake_at_ms, one->deadline_ms);
        }
        if (guard->wake_at_ms == NEVER)
            pthread_cond_wait(&guard->changed, &guard->lock);
        else
            thread_cond_wait_until(&guard->changed, &guard->lock, guard->wake_at_ms * NS_PER_MS);
    }
    pthread_mutex_unlock(&guard->lock);
    return NULL;
}

struct guard *guard_new(void)
{
    struct guard *guard = mem_alloc(1, sizeof(*guard));

    pthread_mutex_init(&guard->lock, NULL);
    thread_cond_init(&guard->changed);
    TAILQ_INIT(&guard->connections);
    if (thread_start(&guard->thread, "ibwatch-guard", watch_deadlines, guard) == 0)
        return guard;
    free(guard);
    return NULL;
}

void guard_free(struct guard *guard)
{
    if (!guard)
        return;
    pthread_mutex_lock(&guard->lock);
    guard->stopping = true;
    pthread_cond_signal(&guard->changed);
    pthread_mutex_unlock(&guard->lock);
    pthread_join(guard->thread, NULL);
    pthread_cond_destroy(&guard->changed);
    pthread_mutex_destroy(&guard->lock);
    free(guard);
}

void guard_set_limits(struct guard *guard, uint64_t max_connections, uint64_t request_timeout_ms)
{
    pthread_mutex_lock(&guard->lock);
    guard->max_connections = max_connections;
    guard->request_timeout_ms = request_timeout_ms;
    pthread_mutex_unlock(&guard->lock);
}

static void append_in_phase(struct guard *guard, struct guarded *connection, enum guard_phase phase)
{
    const uint64_t allowed_ms[] = {
        [PHASE_FIRST_REQUEST] = guard->request_timeout_ms,
        [PHASE_NEXT_REQUEST] = KEEP_ALIVE_MS,
        [PHASE_SENDING] = SENDING_MS,
        [PHASE_SENDING_LARGE] = SENDING_MS,
    };

    connection->phase = phase;
    connection->since_ms = clock_now_ms();
    connection->deadline_ms =
        phase == PHASE_WORKING ? NEVER : connection->since_ms + allowed_ms[phase];
    TAILQ_INSERT_TAIL(&guard->connections, connection, link);
    if (connection->deadline_ms < guard->wake_at_ms) {
        guard->wake_at_ms = connection->deadline_ms;
        pthread_cond_signal(&guard->changed);
    }
}

/* For its request, or for room to send more. */
static uint64_t kept_us_waiting_ms(const struct guarded *connection, uint64_t now_ms)
{
    uint64_t in_phase_ms = now_ms - connection->since_ms;
    struct tcp_info tcp;
    socklen_t size = sizeof(tcp);

    if ((BIT(connection->phase) & ANY_SENDING) &&
        getsockopt(connection->fd, IPPROTO_TCP, TCP_INFO, &tcp, &size) == 0)
        return MIN(in_phase_ms, tcp.tcpi_last_data_sent);
    return in_phase_ms;
}

/* Of the connections in these phases. */
static void cut_slowest(struct guard *guard, uint64_t phases)
{
    uint64_t now_ms = clock_now_ms();
    uint64_t longest_ms = 0;
    struct guarded *slowest = NULL;
    struct guarded *one;

    TAILQ_FOREACH(one, &guard->connections, link) {
        if (!(BIT(one->phase) & phases))
            continue;

        uint64_t waited_ms = kept_us_waiting_ms(one, now_ms);
        if (!slowest || waited_ms > longest_ms) {
            slowest = one;
            longest_ms = waited_ms;
        }
    }
    if (slowest)
        cut(guard, slowest);
}

static bool has_too_many_large_responses(const struct guard *guard)
{
    const struct guarded *one;
    uint64_t count = 0;

    TAILQ_FOREACH(one, &guard->connections, link)
        count += one->phase == PHASE_SENDING_LARGE;
    return count > MAX(USUAL_LARGE_RESPONSES, guard->max_connections / 4);
}

struct guarded *guard_admit(struct guard *guard, int fd)
{
    struct guarded *connection = mem_alloc(1, sizeof(*connection));

    connection->guard = guard;
    connection->fd = fd;
    pthread_mutex_lock(&guard->lock);
    append_in_phase(guard, connection, PHASE_FIRST_REQUEST);

    bool is_full = ++guard->count > guard->max_connections;
    if (is_full)
        cut_slowest(guard, ~BIT(PHASE_WORKING));
    pthread_mutex_unlock(&guard->lock);
    if (is_full)
        clock_sleep_ms(PAUSE_AFTER_CUT_MS);
    return connection;
}

void guard_enter_phase(struct guarded *connection, enum guard_phase phase)
{
    struct guard *guard = connection->guard;

    pthread_mutex_lock(&guard->lock);
    if (!connection->cut) {
        TAILQ_REMOVE(&guard->connections, connection, link);
        append_in_phase(guard, connection, phase);
    }
    if (phase == PHASE_SENDING_LARGE && has_too_many_large_responses(guard))
        cut_slowest(guard, BIT(PHASE_SENDING_LARGE));
    pthread_mutex_unlock(&guard->lock);
}

bool guard_awaits_first_request(struct guard *guard, uint64_t admitted_by_ms)
{
    const struct guarded *one;

    pthread_mutex_lock(&guard->lock);
    TAILQ_FOREACH(one, &guard->connections, link)
        if (one->phase == PHASE_FIRST_REQUEST && one->since_ms <= admitted_by_ms)
            break;
    pthread_mutex_unlock(&guard->lock);
    return one != NULL;
}

void guard_leave(struct guarded *connection)
{
    struct guard *guard = connection->guard;

    pthread_mutex_lock(&guard->lock);
    if (!connection->cut) {
        TAILQ_REMOVE(&guard->connections, connection, link);
        guard->count--;
    }
    pthread_mutex_unlock(&guard->lock);
    free(connection);
}

void guard_describe(struct guard *guard, struct row row)
{
    pthread_mutex_lock(&guard->lock);
    row_set(row, HTTP_CONNECTIONS, guard->count);
    row_set(row, HTTP_CONNECTIONS_CUT, guard->cut_count);
    pthread_mutex_unlock(&guard->lock);
}
