/* The `partitions` collector: each adapter port's P_Keys, and the IPoIB broadcast groups. */
#pragma once

#include "collectors/readers/roster.h"

extern const struct reader_group partitions_group;

/* Ends a reading that is under way, and all later ones. Any thread may call it. */
void partitions_interrupt(struct roster *roster);
