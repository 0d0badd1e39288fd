/* Answers NVIDIA's vendor MADs on a fabric that ibsim simulates.
 *
 *   LD_PRELOAD="responder.so libumad2sim.so" RESPONDER_FOLDER=FOLDER [RESPONDER_LOG=FILE] PROGRAM
 *
 * A vendor request travels as a NodeInfo query to the same address, and ibsim's reply tells which
 * node it reached. So routing, dead links and silent nodes remain ibsim's business.
 */
#include "flights.h"
#include "request_log.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#define EXPORTED __attribute__((visibility("default")))

/* A carrier's modifier, which ibsim ignores and echoes, holds this and the flight's number. */
enum { CARRIER_MARK = 0x7e57, AT_NODE_GUID = AT_SMP_DATA + 12 };

static struct {
    typeof(umad_register) *add_agent;
    typeof(umad_close_port) *close_port;
    typeof(umad_send) *send;
    typeof(umad_recv) *receive;
} real;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool has_smp_agent;

__attribute__((constructor)) static void find_real_functions(void)
{
    real.add_agent = dlsym(RTLD_NEXT, "umad_register");
    real.close_port = dlsym(RTLD_NEXT, "umad_close_port");
    real.send = dlsym(RTLD_NEXT, "umad_send");
    real.receive = dlsym(RTLD_NEXT, "umad_recv");
}

static uint64_t now_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

static bool is_vendor_request(const uint8_t *mad)
{
    unsigned attribute = wire_attribute(mad);

    if (mad[AT_METHOD] & METHOD_RESPONSE)
        return false;
    if (wire_is_smp(mad))
        return attribute >= FIRST_VENDOR_SMP && attribute != SMP_EXTENDED_PORT_INFO;
    return mad[AT_CLASS] == CLASS_VENDOR;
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

static void turn_into_carrier(void *umad, unsigned number)
{
    uint8_t *mad = umad_get_mad(umad);

    if (!wire_is_smp(mad)) {
        mad[AT_CLASS] = CLASS_SMP;
        mad[AT_CLASS_VERSION] = 1;
        memset(mad + HEADER_BYTES, 0, MAD_BYTES - HEADER_BYTES);
        umad_get_mad_addr(umad)->qpn = 0;
    }
    mad[AT_METHOD] = METHOD_GET;
    wire_put(mad + AT_ATTRIBUTE, 2, ATTRIBUTE_NODE_INFO);
    wire_put(mad + AT_MODIFIER, 4, (uint32_t)CARRIER_MARK << 16 | number);
}

EXPORTED int umad_send(int portid, int agentid, void *umad, int length, int timeout_ms, int retries)
{
    uint64_t carrier[(sizeof(ib_user_mad_t) + MAD_BYTES) / sizeof(uint64_t) + 1] = {0};

    if (length < HEADER_BYTES || length > MAD_BYTES || !is_vendor_request(umad_get_mad(umad)))
        return real.send(portid, agentid, umad, length, timeout_ms, retries);
    /* ibsim's library delivers only the classes that have an agent. */
    if (!has_smp_agent)
        umad_register(portid, CLASS_SMP, 1, 0, NULL);
    memcpy(carrier, umad, umad_size() + (size_t)length);

    pthread_mutex_lock(&lock);
    struct flight *flight = flight_start(portid, agentid);
    if (flight) {
        memcpy(flight->request, umad_get_mad(carrier), MAD_BYTES);
        turn_into_carrier(carrier, flight_number(flight));
    }
    int result = flight ? real.send(portid, agentid, carrier, MAD_BYTES, timeout_ms, retries)
                        : -(errno = ENOBUFS);
    if (flight && result < 0)
        flight_end(flight);
    pthread_mutex_unlock(&lock);
    return result;
}

static bool is_carrier(const uint8_t *mad)
{
    return wire_is_smp(mad) && wire_attribute(mad) == ATTRIBUTE_NODE_INFO &&
           wire_modifier(mad) >> 16 == CARRIER_MARK;
}

static void answer_carrier(void *umad)
{
    const uint8_t *mad = umad_get_mad(umad);
    struct flight *flight = flight_by_number(wire_modifier(mad) & 0xffff);

    if (!flight)
        return;
    /* The upper half of the transaction's number belongs to the kernel. */
    memcpy(flight->request + AT_TRANSACTION, mad + AT_TRANSACTION, 4);
    flight->source = *umad_get_mad_addr(umad);
    flight->source.qpn = htobe32(!wire_is_smp(flight->request));
    if (umad_status(umad)) {
        flight->reply.is_lost = true;
    } else {
        flight->guid = wire_get(mad + AT_NODE_GUID, 8);
        reply_make(&flight->reply, flight->guid, flight->request);
    }
    flight->due_ms = now_ms() + flight->reply.delay_ms;
    flight->is_answered = true;
    request_log(flight);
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
    flight_end(flight);
    return (int)header->agent_id;
}

/* A late reply is held back here, so a program that calls poll() itself does not see it coming. */
EXPORTED int umad_recv(int portid, void *umad, int *length, int timeout_ms)
{
    const uint64_t deadline = timeout_ms < 0 ? UINT64_MAX : now_ms() + (uint64_t)timeout_ms;
    const int room = *length;

    for (;;) {
        pthread_mutex_lock(&lock);
        uint64_t now = now_ms();
        struct flight *next = flight_next_due(portid);
        uint64_t until = MIN(deadline, next ? next->due_ms : UINT64_MAX);
        int result = next && next->due_ms <= now ? deliver(next, umad, length) : -1;
        pthread_mutex_unlock(&lock);
        if (result >= 0)
            return result;

        int wait_ms = until == UINT64_MAX ? -1 : (int)(until > now ? until - now : timeout_ms != 0);
        result = real.receive(portid, umad, length, wait_ms);
        if (result >= 0 && is_carrier(umad_get_mad(umad))) {
            pthread_mutex_lock(&lock);
            answer_carrier(umad);
            pthread_mutex_unlock(&lock);
        } else if (result != -ETIMEDOUT || until == deadline) {
            return result;
        }
        *length = room;
    }
}
