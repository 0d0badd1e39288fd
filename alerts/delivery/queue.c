#include "alerts/delivery/queue.h"

#include "alerts/alert.h"
#include "collectors/base/mem.h"
#include "collectors/base/text.h"

#include <search.h>
#include <sys/queue.h>

enum { MOST_PASSED_OVER = 1024 }; /* in the search for one batch */

struct queued {
    uint64_t fingerprint; /* first, as the key of `latest` */
    TAILQ_ENTRY(queued) link;
    json_t *event;
    uint64_t number;
    uint64_t added_ms;
};

TAILQ_HEAD(queued_list, queued);

struct queue {
    struct queued_list batch;
    struct queued_list waiting;
    size_t batch_count;
    size_t waiting_count;
    void *latest; /* of each alert, the waiting entry that a new event may undo */
    uint64_t last_number;
    json_t *changes;
};

struct queue *queue_new(void)
{
    struct queue *queue = mem_alloc(1, sizeof(*queue));

    TAILQ_INIT(&queue->batch);
    TAILQ_INIT(&queue->waiting);
    queue->changes = json_object();
    return queue;
}

static int compare_fingerprints(const void *left, const void *right)
{
    uint64_t one = *(const uint64_t *)left;
    uint64_t other = *(const uint64_t *)right;

    return (one > other) - (one < other);
}

static struct queued *latest_of(const struct queue *queue, uint64_t fingerprint)
{
    struct queued **found = tfind(&fingerprint, &queue->latest, compare_fingerprints);

    return found ? *found : NULL;
}

/* The caller links it into `waiting`. */
static struct queued *new_entry(struct queue *queue, json_t *event, uint64_t fingerprint)
{
    struct queued *entry = mem_alloc(1, sizeof(*entry));

    entry->fingerprint = fingerprint;
    entry->event = json_incref(event);
    entry->number = ++queue->last_number;
    queue->waiting_count++;
    json_object_set(queue->changes, text_of_number(entry->number).text, event);
    return entry;
}

static void stop_waiting(struct queue *queue, struct queued *entry)
{
    if (latest_of(queue, entry->fingerprint) == entry)
        tdelete(entry, &queue->latest, compare_fingerprints);
    TAILQ_REMOVE(&queue->waiting, entry, link);
    queue->waiting_count--;
}

static void free_entry(struct queue *queue, struct queued *entry)
{
    json_object_set_new(queue->changes, text_of_number(entry->number).text, json_null());
    json_decref(entry->event);
    free(entry);
}

void queue_free(struct queue *queue)
{
    queue_end_batch(queue);
    for (struct queued *entry = TAILQ_FIRST(&queue->waiting), *next; entry; entry = next) {
        next = TAILQ_NEXT(entry, link);
        stop_waiting(queue, entry);
        free_entry(queue, entry);
    }
    json_decref(queue->changes);
    free(queue);
}

bool queue_add(struct queue *queue, json_t *event, uint64_t fingerprint, size_t limit,
               uint64_t now_ms)
{
    struct queued *before = latest_of(queue, fingerprint);

    if (queue->waiting_count >= limit && before &&
        event_has_resolved(before->event) != event_has_resolved(event)) {
        stop_waiting(queue, before);
        free_entry(queue, before);
        return false;
    }

    struct queued *entry = new_entry(queue, event, fingerprint);
    struct queued **latest = tsearch(entry, &queue->latest, compare_fingerprints);
    if (!latest)
        abort(); /* out of memory */
    *latest = entry;
    entry->added_ms = now_ms;
    TAILQ_INSERT_TAIL(&queue->waiting, entry, link);
    return true;
}

void queue_restore(struct queue *queue, json_t *events)
{
    for (size_t i = json_array_size(events); i-- > 0;) {
        json_t *event = json_array_get(events, i);
        struct queued *entry =
            new_entry(queue, event, labels_fingerprint(json_object_get(event, "labels")));

        TAILQ_INSERT_HEAD(&queue->waiting, entry, link);
    }
}

size_t queue_length(const struct queue *queue)
{
    return queue->batch_count + queue->waiting_count;
}

uint64_t queue_waiting_since_ms(const struct queue *queue)
{
    return queue->waiting_count ? TAILQ_FIRST(&queue->waiting)->added_ms : UINT64_MAX;
}

bool queue_holds(const struct queue *queue, uint64_t fingerprint)
{
    return latest_of(queue, fingerprint) != NULL;
}

static bool is_among(uint64_t fingerprint, const uint64_t *fingerprints, size_t count)
{
    while (count > 0 && fingerprints[count - 1] != fingerprint)
        count--;
    return count > 0;
}

/* An event that does not go with the first is passed over, and so is each later one of its alert.
 * Stopping at it would send a request for each event when alerts resolve and fire by turns. */
void queue_begin_batch(struct queue *queue, const struct sink_kind *kind, json_t *batch)
{
    size_t most = queue->waiting_count > kind->most_sent_singly ? kind->batch_size : 1;
    uint64_t passed[MOST_PASSED_OVER];
    size_t passed_count = 0;

    for (struct queued *entry = TAILQ_FIRST(&queue->waiting), *next;
         entry && queue->batch_count < most && passed_count < MOST_PASSED_OVER; entry = next) {
        json_t *first = json_array_get(batch, 0);

        next = TAILQ_NEXT(entry, link);
        if ((first && kind->goes_with && !kind->goes_with(first, entry->event)) ||
            is_among(entry->fingerprint, passed, passed_count)) {
            passed[passed_count++] = entry->fingerprint;
            continue;
        }
        stop_waiting(queue, entry);
        TAILQ_INSERT_TAIL(&queue->batch, entry, link);
        queue->batch_count++;
        json_array_append(batch, entry->event);
        most += most == 1 && next && event_gives_way_to(entry->event, next->event);
    }
}

void queue_end_batch(struct queue *queue)
{
    for (struct queued *entry = TAILQ_FIRST(&queue->batch), *next; entry; entry = next) {
        next = TAILQ_NEXT(entry, link);
        free_entry(queue, entry);
    }
    TAILQ_INIT(&queue->batch);
    queue->batch_count = 0;
}

void queue_save(const struct queue *queue, json_t *item)
{
    const struct queued_list *lists[] = {&queue->batch, &queue->waiting};
    json_t *events = json_array();
    json_t *numbers = json_array();
    const struct queued *entry;

    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        TAILQ_FOREACH(entry, lists[i], link) {
            json_array_append(events, entry->event);
            json_array_append_new(numbers, json_integer((json_int_t)entry->number));
        }
    }
    json_object_set_new(item, "events", events);
    json_object_set_new(item, "numbers", numbers);
}

json_t *queue_take_changes(struct queue *queue)
{
    json_t *changes = queue->changes;

    queue->changes = json_object();
    return changes;
}
