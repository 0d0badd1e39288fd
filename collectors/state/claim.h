/* Which daemon keeps its alerts and its journal in a state folder: the one that locks agent.lock.
 *
 * The lock is the process's, so that all of its threads get the same answer. Each thread has a
 * claim of its own, and calls may block on the disk. */
#pragma once

#include <stdbool.h>

/* Zeroed is ready. */
struct claim {
    bool is_open;
    bool is_refused;
    int fd;
};

/* To be called before each use of the folder. False if another daemon has the folder, and from
 * then on: that daemon's files must still be its own when it has restarted. */
bool claim_renew(struct claim *claim, const char *folder, bool creates_folder);

/* Leaves it zeroed. */
void claim_fini(struct claim *claim);
