/* absences.json: the hosts that Slurm has absent, so that a restart forgets neither their adapters
 * nor since when. The daemon writes it. For one thread. */
#pragma once

#include "alerts/operations/absences.h"
#include "collectors/state/store.h"

#define ABSENCES_FILE "absences.json"

/* Zeroed is closed, and costs nothing. */
struct absence_file {
    struct absences *absences;
    struct state_store *store;
    uint64_t saved_ms;
};

/* Its context is a struct absences, which takes in the file only while it is empty. */
extern const struct state_format absences_format;

/* Before each step: opens the file or moves it to another folder, and reads it if it is new. */
void absence_file_follow(struct absence_file *file, struct absences *absences,
                         const struct state_folder *folder);

/* Stores any change, but less often the more hosts there are, unless this is the last chance. */
void absence_file_save(struct absence_file *file, bool is_last);
void absence_file_fini(struct absence_file *file);

/* For a command: what the daemon last stored. */
void absence_file_read(struct absences *absences, const char *folder);
