/* What a node sends back, with the faults that its file gives it. */
#pragma once

#include "wire.h"

struct reply {
    uint8_t mad[MAD_BYTES];
    unsigned size;
    unsigned status;
    unsigned delay_ms;
    bool is_lost;
};

/* A node without a file knows no vendor attribute. */
void reply_make(struct reply *reply, uint64_t guid, const uint8_t request[MAD_BYTES]);
