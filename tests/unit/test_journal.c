/* The journal's thread. */
#include "alerts/journal/journal.h"
#include "collectors/base/clock.h"
#include "tests/unit/unit.h"

static void ignore_change(void *context)
{
    (void)context;
}

TEST_TIMES(a_reader_that_comes_before_the_first_look_waits_for_it, 20)
{
    const struct journal_config config = {.folder.path = "", .heartbeat_ms = MINUTE_MS};
    struct journal *journal;
    struct database *database;
    struct error error;

    ck_assert_int_eq(journal_start(&config, ignore_change, NULL, &journal), 0);
    ck_assert_msg(journal_borrow(journal, &database, &error) == 0, "%s", error.text);
    journal_give_back(journal, database);
    journal_stop(journal);
}
