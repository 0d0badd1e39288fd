/* Decides when alerts.json is read, amended or written whole. For one thread at a time. */
#pragma once

#include "alerts/state_file.h"
#include "collectors/state/store.h"

/* It must not move once keeper_init() has been called. */
struct keeper {
    struct alert_state_context state;
    struct state_store *store;
    bool is_unsaved; /* The file has to be written whole. */
    uint64_t saved_ms;
};

/* Borrows the engine and the courier. */
void keeper_init(struct keeper *keeper, struct alert_engine *engine, struct courier *courier);
void keeper_fini(struct keeper *keeper);

void keeper_configure(struct keeper *keeper, const struct state_folder *folder);

bool keeper_has_restored(const struct keeper *keeper);

/* Changes the engine. If the disk is slow, a later call brings the stored alerts in. */
void keeper_restore(struct keeper *keeper);

/* Stores what has changed, so that it survives a kill. */
void keeper_save(struct keeper *keeper);

/* Afterwards alerts.json alone holds everything, as an older release expects. */
void keeper_save_at_exit(struct keeper *keeper);
