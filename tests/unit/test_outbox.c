#include "snmp/outbox.h"
#include "tests/unit/unit.h"

static struct outbox *outbox;
static uint64_t now_ms;
static uint64_t sent[NOTIFICATION_KINDS];
static uint64_t summarised[STORM_RESOLVED + 1];

static void post(uint64_t first, uint64_t count, enum alert_state state, const char *severity)
{
    struct alert alert = {.rule = all_rules,
                          .subject = &port_subject,
                          .state = state,
                          .texts = {"", "", "", "", ""},
                          .labels = json_pack("{ss}", "severity", severity)};

    for (alert.fingerprint = first; alert.fingerprint < first + count; alert.fingerprint++)
        outbox_post(outbox, &alert);
    json_decref(alert.labels);
}

static void drain(void)
{
    while (outbox_due_ms(outbox) != OUTBOX_NEVER) {
        now_ms = MAX(now_ms, outbox_due_ms(outbox));

        const struct notification *next = outbox_next(outbox, now_ms);
        sent[next->kind - all_notifications]++;
        for (unsigned i = 0; next->kind->schema == &storm_schema && i < COUNT_OF(summarised); i++)
            summarised[i] += table_value(next->row, 0, i);
        outbox_confirm(outbox);
    }
}

TEST(a_notification_stays_until_it_is_confirmed_and_the_next_waits_its_turn)
{
    outbox = outbox_new();
    post(1, 2, ALERT_FIRING, "warning");

    const struct notification *first = outbox_next(outbox, 0);
    ck_assert_ptr_eq(outbox_next(outbox, OUTBOX_GAP_MS), first);
    outbox_confirm(outbox);
    ck_assert_ptr_null(outbox_next(outbox, 2 * OUTBOX_GAP_MS - 1));
    ck_assert_str_eq(table_label(outbox_next(outbox, 2 * OUTBOX_GAP_MS)->row, 0, 0),
                     "0x0000000000000002");
    outbox_free(outbox);
}

TEST(in_a_storm_what_was_announced_is_also_resolved_and_the_rest_counted)
{
    outbox = outbox_new();
    post(0, 3000, ALERT_FIRING, "warning");
    post(5000, 1, ALERT_FIRING, "critical");
    drain();
    ck_assert_uint_eq(sent[NOTIFY_FIRING], OUTBOX_MOST_FIRING + 1);
    ck_assert_uint_eq(summarised[STORM_FIRED], 3000 - OUTBOX_MOST_FIRING);

    post(OUTBOX_MOST_FIRING, 3000 - OUTBOX_MOST_FIRING, ALERT_RESOLVED, "warning");
    post(0, OUTBOX_MOST_FIRING, ALERT_RESOLVED, "warning");
    drain();
    ck_assert_uint_eq(sent[NOTIFY_RESOLVED], OUTBOX_MOST_FIRING);
    ck_assert_uint_eq(summarised[STORM_RESOLVED], 3000 - OUTBOX_MOST_FIRING);
    ck_assert_uint_eq(sent[NOTIFY_STORM], 2);
    ck_assert_uint_ge(now_ms, OUTBOX_STORM_GAP_MS);
    outbox_free(outbox);
}
