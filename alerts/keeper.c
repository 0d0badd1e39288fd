#include "alerts/keeper.h"

#include "collectors/base/clock.h"

enum { SAVE_PAUSE_MS = 5000 }; /* between attempts */

void keeper_init(struct keeper *keeper, struct alert_engine *engine, struct courier *courier)
{
    *keeper = (struct keeper){.state = {.engine = engine, .courier = courier}};
    keeper->store = state_store_new_exclusive(&alert_state_format, &keeper->state);
}

void keeper_fini(struct keeper *keeper)
{
    state_store_free(keeper->store);
}

void keeper_configure(struct keeper *keeper, const struct state_folder *folder)
{
    keeper->is_unsaved |= state_store_configure(keeper->store, folder);
}

bool keeper_has_restored(const struct keeper *keeper)
{
    return keeper->state.is_running;
}

void keeper_restore(struct keeper *keeper)
{
    keeper->is_unsaved |= state_store_refresh(keeper->store);
    keeper->state.is_running = state_store_has_looked(keeper->store);
}

static void save(struct keeper *keeper, bool may_retry)
{
    json_t *change = alert_state_take_change(&keeper->state);

    if (keeper_has_restored(keeper) && (keeper->is_unsaved ? may_retry : change != NULL)) {
        state_store_refresh(keeper->store);
        keeper->is_unsaved =
            !(keeper->is_unsaved ? state_store_save(keeper->store)
                                 : state_store_amend(keeper->store, json_incref(change)));
        keeper->saved_ms = clock_now_ms();
    } else {
        keeper->is_unsaved |= change != NULL;
    }
    json_decref(change);
}

/* After a failure, a mere receipt is not worth another attempt before the pause is over. */
void keeper_save(struct keeper *keeper)
{
    save(keeper, keeper->state.changed || !state_store_has_looked(keeper->store) ||
                     clock_now_ms() - keeper->saved_ms >= SAVE_PAUSE_MS);
}

void keeper_save_at_exit(struct keeper *keeper)
{
    keeper->is_unsaved |= state_store_is_amended(keeper->store);
    save(keeper, true);
}
