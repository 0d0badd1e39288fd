/* Stands between a program and ibsim: answers NVIDIA's vendor MADs, and models a fabric's latency.
 *
 *   LD_PRELOAD="responder.so libumad2sim.so" [RESPONDER_FOLDER=FOLDER] [RESPONDER_LOG=FILE]
 *       [RESPONDER_MODEL=FILE] PROGRAM
 *
 * A request that ibsim does not know travels as a NodeInfo query to the same address, and the reply
 * tells which node it reached. So routing and dead links remain ibsim's business.
 */
#include "exchange.h"
#include "model.h"

#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <time.h>

#define EXPORTED __attribute__((visibility("default")))

enum { FIRST_SIMULATED_FD = 1024, LAST_SIMULATED_FD = 2047 };
/* By how much a sleep and ibsim's poll() may overshoot. */
enum { SLEEP_MARGIN_NS = 50 * NS_PER_US, POLL_MARGIN_NS = 200 * NS_PER_US };

static struct {
    typeof(umad_register) *add_agent;
    typeof(umad_close_port) *close_port;
    typeof(umad_send) *send;
    typeof(umad_recv) *receive;
    typeof(poll) *poll;
} real;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool has_smp_agent;

__attribute__((constructor)) static void find_real_functions(void)
{
    real.add_agent = dlsym(RTLD_NEXT, "umad_register");
    real.close_port = dlsym(RTLD_NEXT, "umad_close_port");
    real.send = dlsym(RTLD_NEXT, "umad_send");
    real.receive = dlsym(RTLD_NEXT, "umad_recv");
    real.poll = dlsym(RTLD_NEXT, "poll");
}

EXPORTED int umad_register(int portid, int mgmt_class, int mgmt_version, uint8_t rmpp_version,
                           long method_mask[16 / sizeof(long)])
{
    if (mgmt_class == CLASS_SMP)
        has_smp_agent = true;
    return real.add_agent(portid, mgmt_class, mgmt_version, rmpp_version, method_mask);
}

EXPORTED int umad_close_port(int portid)
{
    pthread_mutex_lock(&lock);
    flights_abandon(portid);
    pthread_mutex_unlock(&lock);
    return real.close_port(portid);
}

EXPORTED int umad_send(int portid, int agentid, void *umad, int length, int timeout_ms, int retries)
{
    bool is_whole = length >= HEADER_BYTES && length <= MAD_BYTES;
    unsigned kinds = is_whole ? exchange_kinds(umad_get_mad(umad)) : 0;

    if (!kinds)
        return real.send(portid, agentid, umad, length, timeout_ms, retries);
    /* ibsim's library delivers only the classes that have an agent. */
    if (!has_smp_agent)
        umad_register(portid, CLASS_SMP, 1, 0, NULL);

    pthread_mutex_lock(&lock);
    struct flight *flight = flight_start(portid, agentid, kinds);
    if (flight) {
        memcpy(flight->request, umad_get_mad(umad), (size_t)length);
        flight->destination = *umad_get_mad_addr(umad);
        flight->timeout_ms = timeout_ms;
        flight->retries = model && model->is_timed ? retries : 0;
    }
    int result = flight ? exchange_attempt(flight, now_ns()) : -(errno = ENOBUFS);
    if (flight && result < 0)
        flight_end(flight);
    pthread_mutex_unlock(&lock);
    return result;
}

/* A message that is none of our business waits among the flights, and is due at once. */
static void pass_on(int fd, union umad_buffer *message, int length)
{
    struct flight *flight = flight_start(fd, (int)message->header.agent_id, 0);

    if (!flight)
        return;
    flight->source = message->header.addr;
    flight->due_ns = now_ns();
    flight->reply.size = (unsigned)length;
    flight->reply.is_lost = umad_status(message) != 0;
    memcpy(flight->reply.is_lost ? flight->request : flight->reply.mad, umad_get_mad(message),
           MAD_BYTES);
}

/* Returns how many messages came from ibsim, which is one at most, or -errno. */
static int take_message(int fd, int wait_ms)
{
    union umad_buffer message = {.bytes = {0}};
    int length = MAD_BYTES;
    int result = real.poll(&(struct pollfd){fd, POLLIN, 0}, 1, wait_ms);

    if (result <= 0)
        return result < 0 ? -EIO : 0;
    result = real.receive(fd, &message, &length, 0);
    if (result < 0)
        return result;
    pthread_mutex_lock(&lock);
    if (!exchange_take(&message))
        pass_on(fd, &message, length);
    pthread_mutex_unlock(&lock);
    return 1;
}

static void sleep_until(uint64_t until_ns)
{
    uint64_t wake_ns = until_ns - SLEEP_MARGIN_NS;
    struct timespec wake = {(time_t)(wake_ns / NS_PER_SECOND), (long)(wake_ns % NS_PER_SECOND)};

    if (now_ns() < wake_ns) {
        prctl(PR_SET_TIMERSLACK, 1L);
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &wake, NULL);
    }
    while (now_ns() < until_ns)
        continue;
}

/* ibsim's poll() counts in milliseconds, so the last one before a reply is slept instead, unless
 * ibsim is about to answer. Returns as take_message(). */
static int wait_for_news(int fd, uint64_t due_ns, uint64_t deadline_ns, bool awaits_simulator)
{
    uint64_t now = now_ns();
    uint64_t until_ns = MIN(due_ns, deadline_ns);
    uint64_t left_ns = until_ns - MIN(now, until_ns);

    if (until_ns == NEVER)
        return take_message(fd, -1);
    if (awaits_simulator || due_ns > deadline_ns)
        return take_message(fd, (int)howmany(left_ns, NS_PER_MS));
    if (left_ns >= NS_PER_MS + POLL_MARGIN_NS)
        return take_message(fd, (int)((left_ns - POLL_MARGIN_NS) / NS_PER_MS));
    sleep_until(until_ns);
    return 0;
}

/* Meanwhile it repeats requests, as the kernel does. On success, it returns 0 and holds the lock.
 */
static int await_flight(int fd, int timeout_ms, struct flight **due)
{
    uint64_t deadline_ns = timeout_ms < 0 ? NEVER : now_ns() + (uint64_t)timeout_ms * NS_PER_MS;

    for (int taken = 1; taken >= 0;) {
        pthread_mutex_lock(&lock);
        uint64_t now = now_ns();
        struct flight *next = flight_next_due(fd);
        /* No request times out while its answer may lie unread. */
        bool is_due = next && next->due_ns <= now && !(next->awaited && taken);

        if (is_due) {
            next->reply.is_lost |= next->awaited != 0;
            *due = next;
            if (!next->reply.is_lost || next->retries-- <= 0)
                return 0;
            exchange_attempt(next, now);
        }
        uint64_t due_ns = next ? next->due_ns : NEVER;
        bool awaits_simulator = flights_await_simulator(fd);
        pthread_mutex_unlock(&lock);

        if (is_due)
            continue;
        if (!taken && now >= deadline_ns)
            return -ETIMEDOUT;
        taken = wait_for_news(fd, due_ns, deadline_ns, awaits_simulator);
    }
    return -EIO;
}

/* As from the kernel, a request comes back with a status when its reply is lost. */
static int deliver(struct flight *flight, void *umad, int *length)
{
    const struct reply *reply = &flight->reply;
    unsigned size = MIN(reply->is_lost ? MAD_BYTES : reply->size, (unsigned)*length);
    ib_user_mad_t *header = umad;

    memset(umad, 0, umad_size() + MIN(MAD_BYTES, (size_t)*length));
    header->agent_id = (uint32_t)flight->agent;
    header->status = reply->is_lost ? ETIMEDOUT : 0;
    header->length = (uint32_t)umad_size() + size;
    *umad_get_mad_addr(umad) = flight->source;
    memcpy(umad_get_mad(umad), reply->is_lost ? flight->request : reply->mad, size);
    *length = (int)size;
    if (model)
        model->counts[COUNT_TIMEOUTS] += reply->is_lost;
    flight_end(flight);
    return (int)header->agent_id;
}

EXPORTED int umad_recv(int portid, void *umad, int *length, int timeout_ms)
{
    struct flight *flight;
    int result = await_flight(portid, timeout_ms, &flight);

    if (result < 0) {
        errno = result == -ETIMEDOUT && timeout_ms == 0 ? EAGAIN : -result;
        return -errno;
    }
    result = deliver(flight, umad, length);
    pthread_mutex_unlock(&lock);
    return result;
}

/* As in ibsim's library, a set with a simulated port waits for that port alone. */
EXPORTED int poll(struct pollfd *fds, nfds_t nfds, int timeout)
{
    struct pollfd *port = fds;
    struct flight *flight;

    while (port < fds + nfds && (port->fd < FIRST_SIMULATED_FD || port->fd > LAST_SIMULATED_FD))
        port++;
    if (port == fds + nfds)
        return real.poll(fds, nfds, timeout);

    int result = await_flight(port->fd, timeout, &flight);
    for (nfds_t i = 0; i < nfds; i++)
        fds[i].revents = 0;
    if (result == -ETIMEDOUT)
        return 0;
    if (result == 0)
        pthread_mutex_unlock(&lock);
    port->revents = result == 0 ? POLLIN : POLLERR;
    return 1;
}
