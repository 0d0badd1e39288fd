/* Where the state files are kept, and how this process uses them. */
#pragma once

#include <stdbool.h>

/* A disk that has not answered for this long hangs. */
enum { STATE_HANG_S = 10 };

/* How long a caller waits for the disk. */
enum state_patience {
    PATIENCE_OF_COMMAND, /* until it hangs */
    PATIENCE_OF_THREAD,  /* for a daemon's thread that stores before it publishes or sends */
    PATIENCE_OF_SCRAPE,
};

struct state_folder {
    char *path;  /* empty: memory only */
    bool create; /* it was named on purpose; the default is left to the package */
    bool read_only;
    enum state_patience patience;
};

void state_folder_copy(struct state_folder *copy, const struct state_folder *folder);
void state_folder_fini(struct state_folder *folder);

/* For commands. A folder that hangs may hold the file, so that too is true. */
bool state_folder_may_hold(const char *path, const char *name);
