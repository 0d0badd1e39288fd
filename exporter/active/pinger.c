#include "exporter/active/pinger.h"

#include "collectors/base/clock.h"
#include "collectors/mad/packet.h"

#include <errno.h>
#include <stdio.h>

enum {
    INDEX_BITS = 20, /* of a transaction ID; the round stands above them */
    PACE_MS = 1,
};

static const struct mad_question ping_question = {0};

struct round {
    struct mad_transport *transport;
    const struct ping_order *order;
    struct ping_tally *const *tallies;
    size_t count;
    unsigned number;
    size_t awaited;
};

static uint64_t now_ms(const struct round *round)
{
    return round->transport->now_ms(round->transport);
}

static int send_ping(struct round *round, size_t index)
{
    struct ping_tally *tally = round->tallies[index];
    const struct mad_destination to = mad_by_lid(CLASS_PING, tally->lid);
    uint8_t mad[MAD_SIZE];

    packet_build(mad, &to, &ping_question, round->number << INDEX_BITS | (uint32_t)index, 0);
    tally->sent++;
    round->awaited++;
    tally->awaited_since_ns = clock_now_ns();
    return round->transport->send(round->transport, &to.address, mad, round->order->timeout_ms, 1);
}

/* Any status proves the path and the host: without a server, the kernel says "unsupported". */
static void count_reply(struct ping_tally *tally, const uint8_t *mad, size_t length, uint64_t at_ns)
{
    const struct mad_destination to = mad_by_lid(CLASS_PING, tally->lid);
    const uint64_t time_ns = at_ns - tally->awaited_since_ns;

    tally->least_ns = tally->received++ ? MIN(tally->least_ns, time_ns) : time_ns;
    tally->most_ns = MAX(tally->most_ns, time_ns);
    tally->sum_ns += time_ns;
    if (packet_check_reply(mad, length, &to, &ping_question) == 0)
        snprintf(tally->server, sizeof(tally->server), "%.*s", (int)sizeof(tally->server) - 1,
                 (const char *)mad + packet_data_offset(CLASS_PING));
}

static int receive_one(struct round *round, unsigned wait_ms)
{
    uint8_t mad[MAD_SIZE];
    const int length = round->transport->receive(round->transport, mad, wait_ms);
    const uint64_t at_ns = clock_now_ns();

    if (length < MAD_HEADER_SIZE && length != -ETIMEDOUT)
        return length < 0 && length != -EAGAIN ? length : 0;

    /* A late or repeated reply is dropped. */
    const uint32_t transaction = packet_transaction(mad);
    const size_t index = transaction & (BIT(INDEX_BITS) - 1);
    if (transaction >> INDEX_BITS != round->number || index >= round->count ||
        !round->tallies[index]->awaited_since_ns)
        return 0;
    if (length > 0)
        count_reply(round->tallies[index], mad, (size_t)length, at_ns);
    round->tallies[index]->awaited_since_ns = 0;
    round->awaited--;
    return 0;
}

static int ping_one(struct round *round, size_t index)
{
    const uint64_t sent_ms = now_ms(round);
    int err = send_ping(round, index);

    while (!err && round->tallies[index]->awaited_since_ns) {
        err = receive_one(round, PACE_MS);
        if (now_ms(round) >= sent_ms + PACE_MS)
            break;
    }
    return err;
}

static int run_round(struct round *round)
{
    const struct ping_order *order = round->order;
    const uint64_t next_ms = round->number < order->rounds ? now_ms(round) + PING_ROUND_MS : 0;
    int err = 0;

    for (size_t i = 0; i < round->count && !err; i++) {
        if (order->progress)
            order->progress(order->context, (round->number - 1) * round->count + i,
                            order->rounds * round->count);
        err = ping_one(round, i);
    }

    const uint64_t lost_ms = now_ms(round) + order->timeout_ms;
    while (!err) {
        uint64_t end_ms = round->awaited ? lost_ms : next_ms;
        uint64_t at_ms = now_ms(round);

        if (at_ms >= end_ms)
            break;
        err = receive_one(round, (unsigned)(end_ms - at_ms));
    }
    for (size_t i = 0; i < round->count; i++)
        round->tallies[i]->awaited_since_ns = 0;
    return err;
}

int ping_ports(struct mad_transport *transport, const struct ping_order *order,
               struct ping_tally *const *tallies, size_t count)
{
    int err = count < BIT(INDEX_BITS) ? 0 : -E2BIG;

    for (unsigned number = 1; number <= order->rounds && !err; number++)
        err = run_round(&(struct round){transport, order, tallies, count, number, 0});
    return err;
}
