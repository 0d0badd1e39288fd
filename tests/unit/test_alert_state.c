/* Alerts that come back from alerts.json. */
#include "alerts/state_file.h"
#include "collectors/state/format.h"
#include "tests/unit/unit.h"

static void check_words(void *count, const struct alert *alert)
{
    ck_assert_str_eq(alert->texts[TEXT_TITLE], "a\\x7f");
    ck_assert_str_eq(alert->texts[TEXT_SUMMARY], "b\\x1b[2J \\xff");
    ++*(unsigned *)count;
}

TEST(stored_words_are_made_printable_but_only_once)
{
    struct alert_state_context state = {.engine = alert_engine_new()};
    struct buf text = {0};
    struct error error;
    unsigned count = 0;

    buf_put_str(&text,
                "{\"version\": 1, \"undelivered\": [], \"firing\": [{"
                "\"subject\": \"port\", \"identity\": \"hca/1\", \"active_ms\": 1, "
                "\"labels\": {\"alertname\": \"InfiniBandPortDown\", \"severity\": \"info\"},"
                "\"title\": \"a\\u007f\", \"summary\": \"b\\u001b[2J \\\\xff\", "
                "\"fired_ms\": 2}]}");
    ck_assert_int_eq(state_text_read(&alert_state_format, &state, &text, &error), 0);
    alert_engine_visit(state.engine, (struct alert_visitor){check_words, &count});
    ck_assert_uint_eq(count, 1);
    alert_engine_free(state.engine);
    buf_fini(&text);
}
