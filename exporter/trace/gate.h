/* Bounds what requests for traces cost the fabric and the daemon. One trace runs at a time, and the
 * fabric then rests for as long as the trace took, and for a millisecond for each SMP at least. */
#pragma once

#include <stdbool.h>

enum { MOST_WAITING_TRACES = 4, LONGEST_TRACE_WAIT_MS = 2000 };

struct trace_gate *trace_gate_new(void);
void trace_gate_free(struct trace_gate *gate);

/* False at once if too many wait already, or after the longest wait. Any thread may call it. */
bool trace_gate_enter(struct trace_gate *gate);
void trace_gate_leave(struct trace_gate *gate, unsigned smps);
