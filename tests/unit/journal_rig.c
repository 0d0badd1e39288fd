#include "tests/unit/journal_rig.h"

struct journal_rig journal;

static void (*evaluate)(int result);

void journal_store(void)
{
    struct journal_batch batch;
    struct error error;

    chronicle_deliver(journal.chronicle, NOW_MS, &batch);
    journal.written += batch.event_count + batch.checkpoints.length + batch.nodes.length;
    store_batch(journal.database, &batch);
    sql_run(journal.database, "UPDATE run SET is_running = 1, alive = ?", "i", NOW_MS);
    ck_assert_msg(database_result(journal.database, &error) == 0, "%s", error.text);
    batch_fini(&batch);
}

static void evaluate_and_store(int result)
{
    evaluate(result);
    if (!journal.is_behind)
        journal_store();
}

void journal_begin(void)
{
    struct error error;

    ck_assert_int_eq(database_open("", DATABASE_WRITTEN, &journal.database, &error), 0);
    journal.chronicle = chronicle_new();
    chronicle_take_past(journal.chronicle, &(struct journal_past){0});
    alerts_begin();
    alerts_set_witness((struct engine_witness){chronicle_look, journal.chronicle});
    evaluate = rig.after_sweep;
    rig.after_sweep = evaluate_and_store;
}
