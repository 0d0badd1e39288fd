#include "snmp/outbox.h"

#include "collectors/base/mem.h"
#include "collectors/base/text.h"

#include <sys/queue.h>

struct waiting {
    struct notification notification;
    STAILQ_ENTRY(waiting) link;
    size_t *count; /* that it is part of; NULL for a storm's */
};

struct outbox {
    STAILQ_HEAD(, waiting) queue;
    size_t firing[SEVERITY_CRITICAL + 1];
    size_t resolved;
    uint64_t unsent[STORM_RESOLVED + 1];
    json_t *unannounced; /* the fingerprints of alerts that fire unknown to the manager, as keys */
    uint64_t ready_ms;
    uint64_t storm_ready_ms;
};

struct outbox *outbox_new(void)
{
    struct outbox *outbox = mem_alloc(1, sizeof(*outbox));

    STAILQ_INIT(&outbox->queue);
    outbox->unannounced = json_object();
    return outbox;
}

void outbox_free(struct outbox *outbox)
{
    while (!STAILQ_EMPTY(&outbox->queue))
        outbox_confirm(outbox);
    json_decref(outbox->unannounced);
    free(outbox);
}

static struct waiting *waiting_new(enum notification_id id, struct table **row)
{
    struct waiting *waiting = mem_alloc(1, sizeof(*waiting));

    *row = table_new(all_notifications[id].schema);
    waiting->notification = (struct notification){&all_notifications[id], *row};
    return waiting;
}

void outbox_post(struct outbox *outbox, const struct alert *alert)
{
    struct short_text key = text_of_guid(alert->fingerprint);
    bool fires = alert->state == ALERT_FIRING;
    size_t *count = fires ? &outbox->firing[alert_severity(alert)] : &outbox->resolved;
    bool was_unannounced = !fires && json_object_del(outbox->unannounced, key.text) == 0;

    if (was_unannounced || *count >= (fires ? OUTBOX_MOST_FIRING : OUTBOX_MOST_RESOLVED)) {
        outbox->unsent[fires ? STORM_FIRED : STORM_RESOLVED]++;
        if (fires)
            json_object_set_new(outbox->unannounced, key.text, json_null());
        return;
    }

    struct table *row;
    struct waiting *waiting = waiting_new(fires ? NOTIFY_FIRING : NOTIFY_RESOLVED, &row);
    alert_describe(alert, row);
    waiting->count = count;
    ++*count;
    STAILQ_INSERT_TAIL(&outbox->queue, waiting, link);
}

static uint64_t storm_due_ms(const struct outbox *outbox)
{
    return outbox->unsent[STORM_FIRED] || outbox->unsent[STORM_RESOLVED] ? outbox->storm_ready_ms
                                                                         : OUTBOX_NEVER;
}

uint64_t outbox_due_ms(const struct outbox *outbox)
{
    uint64_t due_ms = STAILQ_EMPTY(&outbox->queue) ? storm_due_ms(outbox) : 0;

    return MAX(due_ms, outbox->ready_ms);
}

/* It goes first, so that the manager knows at once that the rest are not all. */
static void summarise(struct outbox *outbox)
{
    struct table *table;
    struct waiting *waiting = waiting_new(NOTIFY_STORM, &table);
    struct row row = table_add_row(table, NULL);

    for (unsigned column = 0; column < COUNT_OF(outbox->unsent); column++) {
        row_set(row, column, outbox->unsent[column]);
        outbox->unsent[column] = 0;
    }
    STAILQ_INSERT_HEAD(&outbox->queue, waiting, link);
}

const struct notification *outbox_next(struct outbox *outbox, uint64_t now_ms)
{
    const struct waiting *first = STAILQ_FIRST(&outbox->queue);

    if (now_ms < outbox_due_ms(outbox))
        return NULL;
    if (now_ms >= storm_due_ms(outbox) && (!first || first->count)) {
        summarise(outbox);
        outbox->storm_ready_ms = now_ms + OUTBOX_STORM_GAP_MS;
    }
    outbox->ready_ms = now_ms + OUTBOX_GAP_MS;
    return &STAILQ_FIRST(&outbox->queue)->notification;
}

void outbox_confirm(struct outbox *outbox)
{
    struct waiting *first = STAILQ_FIRST(&outbox->queue);

    STAILQ_REMOVE_HEAD(&outbox->queue, link);
    if (first->count)
        --*first->count;
    table_release(first->notification.row);
    free(first);
}
