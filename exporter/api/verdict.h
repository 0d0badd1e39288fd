/* The "verdict" of a trace or of an explanation. */
#pragma once

/* In the order of the exit codes. */
enum verdict { VERDICT_OK, VERDICT_WARNING, VERDICT_CRITICAL, VERDICT_UNKNOWN };

/* Ended by NULL. */
extern const char *const verdict_names[];
