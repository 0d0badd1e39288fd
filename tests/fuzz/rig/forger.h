/* Changes the scripted fabric's replies on their way in. A reply that is right but for one field
 * gets much further than random bytes do. */
#pragma once

#include "tests/unit/scripted.h"

struct forgery {
    uint8_t attribute; /* its low byte */
    uint8_t skipped;   /* replies that pass before it begins */
    uint8_t count;     /* replies that it changes */
    bool cuts;         /* at the offset, in place of setting the byte there */
    uint8_t offset;
    uint8_t value;
};

/* Steps between a fabric and its local ports, with nothing to forge yet. */
void forger_begin(struct scripted *fabric);

/* With too many, the oldest goes. */
void forger_add(struct forgery forgery);
