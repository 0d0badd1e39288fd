/* Which optional attributes a PMA has. A refusal holds until the next full walk.
 *
 * A time-out is no refusal. But some PMAs ignore what they do not know, and each such question
 * costs a whole time-out: so an attribute that has never been answered, and has timed out in two
 * passes, counts as refused too. */
#pragma once

#include "collectors/base/macros.h"

#include <errno.h>
#include <stdbool.h>

enum optional_attribute {
    OPTIONAL_RECEIVE_DETAILS,
    OPTIONAL_DISCARD_DETAILS,
    OPTIONAL_FEC_COUNTERS,
    OPTIONAL_FDR10,
    OPTIONAL_FEC_MODE,
};

/* A bit for each attribute. Zeroed is ready. */
struct optionals {
    uint8_t answered;
    uint8_t refused;
    uint8_t missed;
    uint8_t missed_before;
};

static inline bool optional_may_ask(const struct optionals *optionals, enum optional_attribute id)
{
    return !(optionals->refused & BIT(id));
}

static inline void optional_note_reply(struct optionals *optionals, enum optional_attribute id,
                                       int error)
{
    optionals->answered |= error == 0 ? BIT(id) : 0;
    optionals->refused |= error == -EOPNOTSUPP ? BIT(id) : 0;
    optionals->missed |= error == -ETIMEDOUT ? BIT(id) : 0;
}

static inline void optionals_begin_pass(struct optionals *optionals, bool is_full)
{
    optionals->refused |= optionals->missed & optionals->missed_before & ~optionals->answered;
    optionals->missed_before |= optionals->missed;
    optionals->missed = 0;
    if (is_full)
        optionals->refused = 0;
}
