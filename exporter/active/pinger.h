/* Pings ports through one transport. The MAD engine would hide loss with its retries, and its
 * window would add the time that a reply waits behind other replies.
 *
 * In each round every port gets one ping. The next ping leaves once the last is answered or a
 * millisecond has passed without a reply, so silent ports wait out their time-outs together. */
#pragma once

#include "collectors/mad/transport.h"

enum { MOST_PING_ROUNDS = 1000, PING_ROUND_MS = 100 /* at least */ };

/* Zero all but the LID. */
struct ping_tally {
    uint16_t lid;
    unsigned sent;
    unsigned received;
    uint64_t least_ns;
    uint64_t most_ns;
    uint64_t sum_ns;
    char server[65]; /* what ibping -S calls its host: untrusted; empty if the kernel replied */

    uint64_t awaited_since_ns; /* 0 while no reply is due */
};

struct ping_order {
    unsigned rounds;
    unsigned timeout_ms;

    /* Optional: called before each ping. */
    void (*progress)(void *context, size_t sent, size_t all);
    void *context;
};

/* Returns 0, or -errno if the local port fails, and the tallies then prove nothing. */
MUST_CHECK int ping_ports(struct mad_transport *transport, const struct ping_order *order,
                          struct ping_tally *const *tallies, size_t count);
