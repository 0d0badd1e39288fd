/* Gets from ibsim what the reply to a request needs, and decides when that reply is due.
 * The caller makes sure that only one thread at a time is in here. */
#pragma once

#include "flights.h"

/* Room for a MAD behind its header, whose size libibumad only knows once a port is open. */
union umad_buffer {
    ib_user_mad_t header;
    uint8_t bytes[sizeof(ib_user_mad_t) + MAD_BYTES];
};

/* A set of enum kind, which is empty if the responder leaves the MAD to ibsim. */
unsigned exchange_kinds(const uint8_t *mad);

/* Sends the flight's request, as if at that time. Returns 0 or -errno. */
int exchange_attempt(struct flight *flight, uint64_t at_ns);

/* Returns false if the message from ibsim answers no query of ours. */
bool exchange_take(union umad_buffer *message);
