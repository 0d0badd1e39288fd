/* Bounds what one sort of costly request takes from the daemon and the fabric. One such request
 * runs at a time. The gate then stays shut for as long as that took, and for a millisecond for each
 * SMP at least. */
#pragma once

#include <stdbool.h>

enum { MOST_WAITING_AT_GATE = 4, LONGEST_GATE_WAIT_MS = 2000 };

struct gate *gate_new(void);
void gate_free(struct gate *gate);

/* False at once if too many wait already, or after the longest wait. Any thread may call it. */
bool gate_enter(struct gate *gate);
void gate_leave(struct gate *gate, unsigned smps);
