#include "exchange.h"

#include "addresses.h"
#include "latency.h"
#include "request_log.h"
#include "state_table.h"
#include "wide_errors.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/param.h>

/* What ibsim is asked for. Two reserved bytes of the header, which it echoes, hold this above the
 * flight's number. */
enum query { QUERY_ITSELF = 1, QUERY_NODE = 2, QUERY_NARROW_ERRORS = 4, QUERY_PORT = 8 };
enum { AT_TAG = 18, NUMBER_BITS = 12, AT_NODE_GUID = AT_SMP_DATA + 12 };

static typeof(umad_send) *real_send;

__attribute__((constructor)) static void find_real_send(void)
{
    real_send = dlsym(RTLD_NEXT, "umad_send");
}

unsigned exchange_kinds(const uint8_t *mad)
{
    unsigned attribute = wire_attribute(mad);
    bool is_smp = wire_is_smp(mad);
    bool is_vendor = is_smp ? attribute >= FIRST_VENDOR_SMP && attribute != SMP_EXTENDED_PORT_INFO
                            : mad[AT_CLASS] == CLASS_VENDOR;

    if (mad[AT_METHOD] & METHOD_RESPONSE)
        return 0;
    return (is_vendor ? KIND_VENDOR : 0) | (model && is_smp ? KIND_SMP : 0) |
           (model && mad[AT_CLASS] == CLASS_PERFORMANCE ? KIND_PMA : 0);
}

static bool asks_for(const struct flight *flight, enum kind kind, unsigned attribute)
{
    return flight->kinds & kind && wire_attribute(flight->request) == attribute;
}

static bool is_answered_here(const struct flight *flight)
{
    return flight->kinds & KIND_VENDOR || asks_for(flight, KIND_SMP, SMP_STATE_TABLE);
}

static void turn_into_get(uint8_t *mad, unsigned attribute, unsigned modifier)
{
    mad[AT_METHOD] = METHOD_GET;
    wire_put(mad + AT_ATTRIBUTE, 2, attribute);
    wire_put(mad + AT_MODIFIER, 4, modifier);
}

static int ask(struct flight *flight, enum query query)
{
    union umad_buffer message = {.bytes = {0}};
    uint8_t *mad = umad_get_mad(&message);

    message.header.addr = flight->destination;
    memcpy(mad, flight->request, MAD_BYTES);
    if (query == QUERY_NODE && !wire_is_smp(mad)) {
        mad[AT_CLASS] = CLASS_SMP;
        mad[AT_CLASS_VERSION] = 1;
        memset(mad + HEADER_BYTES, 0, MAD_BYTES - HEADER_BYTES);
        message.header.addr.qpn = 0;
    }
    if (query == QUERY_NODE)
        turn_into_get(mad, ATTRIBUTE_NODE_INFO, 0);
    else if (query == QUERY_PORT)
        turn_into_get(mad, SMP_PORT_INFO, flight->next_port);
    else if (query == QUERY_NARROW_ERRORS)
        turn_into_get(mad, PMA_COUNTERS, 0);
    wire_put(mad + AT_TAG, 2, query << NUMBER_BITS | flight_number(flight));
    flight->awaited |= query;
    if (model)
        model->counts[COUNT_SIMULATOR_QUERIES]++;
    return real_send(flight->fd, flight->agent, &message, MAD_BYTES, flight->timeout_ms, 0);
}

static uint64_t timeout_ns(const struct flight *flight)
{
    bool is_timed = model && model->is_timed && flight->timeout_ms > 0;

    return is_timed ? flight->attempt_ns + (uint64_t)flight->timeout_ms * NS_PER_MS : NEVER;
}

static void count_attempt(const struct flight *flight)
{
    model->counts[COUNT_PMA_QUERIES] += (flight->kinds & KIND_PMA) != 0;
    if (!(flight->kinds & KIND_SMP))
        return;
    model->counts[COUNT_SMPS]++;
    model->counts[COUNT_SMP_HOPS] += wire_hops(flight->request);
    model->counts[COUNT_TABLE_READS] += asks_for(flight, KIND_SMP, SMP_STATE_TABLE);
    model_note_most(MOST_SMPS, flight_crowd(flight, KIND_SMP));
}

int exchange_attempt(struct flight *flight, uint64_t at_ns)
{
    int result = 0;

    flight->attempt_ns = at_ns;
    flight->due_ns = timeout_ns(flight);
    flight->awaited = flight->next_port = 0;
    flight->reply = (struct reply){.size = MAD_BYTES};
    if (model)
        count_attempt(flight);
    if (is_answered_here(flight))
        return ask(flight, QUERY_NODE);

    flight->guid = address_find(flight);
    if (!flight->guid && !asks_for(flight, KIND_SMP, ATTRIBUTE_NODE_INFO))
        result = ask(flight, QUERY_NODE);
    if (result == 0 && model->has_wide_errors && asks_for(flight, KIND_PMA, PMA_COUNTERS_EXTENDED))
        result = ask(flight, QUERY_NARROW_ERRORS);
    return result ? result : ask(flight, QUERY_ITSELF);
}

static void make_reply(struct flight *flight, const struct node *node)
{
    struct reply *reply = &flight->reply;

    if (flight->kinds & KIND_VENDOR) {
        reply_make(reply, flight->guid, flight->request);
    } else if (is_answered_here(flight)) {
        memcpy(reply->mad, flight->request, MAD_BYTES);
        wire_turn_into_reply(reply->mad, state_table_answer(node, reply->mad));
    } else if (wire_status(reply->mad) != 0) {
        return;
    } else if (asks_for(flight, KIND_SMP, SMP_PORT_INFO) && node) {
        if (flight->request[AT_METHOD] != METHOD_GET)
            model->reconfigured_ns = now_ns();
        state_table_see_port(node, reply->mad, flight->attempt_ns);
    } else if (model->has_wide_errors && asks_for(flight, KIND_PMA, ATTRIBUTE_CLASS_PORT_INFO)) {
        wide_errors_announce(reply->mad);
    } else if (model->has_wide_errors && asks_for(flight, KIND_PMA, PMA_COUNTERS_EXTENDED)) {
        wide_errors_fill(reply->mad, flight->narrow_errors);
    }
}

static void conclude(struct flight *flight, struct node *node)
{
    struct reply *reply = &flight->reply;
    uint64_t back_ns = 0;

    if (!reply->is_lost)
        make_reply(flight, node);
    if (node && flight->kinds & KIND_SMP)
        model_note_most(MOST_SMPS_TO_NODE, flight_crowd_at_node(flight, KIND_SMP));
    if (node && !reply->is_lost)
        back_ns = latency_of_reply(node, flight->request, flight->attempt_ns);
    reply->is_lost |= back_ns == NEVER;

    uint64_t now = now_ns();
    if (!reply->is_lost)
        flight->due_ns = MAX(back_ns, now) + (uint64_t)reply->delay_ms * NS_PER_MS;
    else if (flight->due_ns == NEVER)
        flight->due_ns = now + (uint64_t)reply->delay_ms * NS_PER_MS;
    if (flight->kinds & KIND_VENDOR)
        request_log(flight);
}

static void take_answer(struct flight *flight, enum query query, uint8_t *mad)
{
    if (query == QUERY_ITSELF) {
        memcpy(flight->reply.mad, mad, MAD_BYTES);
        wire_put(flight->reply.mad + AT_TAG, 2, 0);
    } else if (query == QUERY_NARROW_ERRORS) {
        memcpy(flight->narrow_errors, mad + AT_PMA_DATA, sizeof flight->narrow_errors);
    } else if (query == QUERY_PORT) {
        state_table_see_port(model_node(flight->guid), mad, flight->attempt_ns);
        flight->next_port++;
    }
    if (wire_is_smp(mad) && wire_attribute(mad) == ATTRIBUTE_NODE_INFO) {
        flight->guid = wire_get(mad + AT_NODE_GUID, 8);
        if (model)
            address_learn(flight);
    }
}

bool exchange_take(union umad_buffer *message)
{
    uint8_t *mad = umad_get_mad(message);
    unsigned tag = (unsigned)wire_get(mad + AT_TAG, 2);
    enum query query = tag >> NUMBER_BITS;
    struct flight *flight = flight_by_number(tag % (1 << NUMBER_BITS));

    if (!query || !(mad[AT_METHOD] & METHOD_RESPONSE || umad_status(message)))
        return false;
    /* The upper half of the transaction's number belongs to the kernel. */
    if (!flight || !(flight->awaited & query) ||
        memcmp(flight->request + AT_TRANSACTION + 4, mad + AT_TRANSACTION + 4, 4) != 0)
        return true;
    memcpy(flight->request + AT_TRANSACTION, mad + AT_TRANSACTION, 4);
    flight->source = message->header.addr;
    flight->source.qpn = htobe32(!wire_is_smp(flight->request));
    flight->awaited &= ~query;
    if (!umad_status(message))
        take_answer(flight, query, mad);
    else if (query != QUERY_NODE || is_answered_here(flight))
        flight->reply.is_lost = true;
    if (flight->awaited)
        return true;

    struct node *node = model_node(flight->guid);
    int port = asks_for(flight, KIND_SMP, SMP_STATE_TABLE) && !flight->reply.is_lost
                   ? state_table_doubtful_port(node, flight->next_port)
                   : -1;
    if (port < 0) {
        conclude(flight, node);
    } else {
        flight->next_port = (unsigned)port;
        ask(flight, QUERY_PORT);
    }
    return true;
}
