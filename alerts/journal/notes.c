#include "alerts/journal/notes.h"

#include "collectors/base/json.h"
#include "collectors/base/mem.h"
#include "collectors/base/moment.h"
#include "collectors/base/names.h"

enum { MOST_SINGLE = 8, MOST_NAMED = 3 };

void notes_add(struct notes *notes, struct event event, char *crowd)
{
    notes->items = mem_grow(notes->items, &notes->capacity, notes->count + 1, sizeof(struct note));
    notes->items[notes->count].event = event;
    notes->items[notes->count++].crowd = crowd;
}

static bool is_alike(const struct note *one, const struct note *other)
{
    return one->crowd && other->crowd && strcmp(one->crowd, other->crowd) == 0;
}

static void put_whereabouts(struct names *names, struct buf *out)
{
    names_sort(names);

    size_t named = names->count > MOST_NAMED + 1 ? MOST_NAMED : names->count;
    for (size_t i = 0; i < named; i++)
        buf_printf(out, "%s%s",
                   !i                      ? ", at "
                   : i + 1 == names->count ? " and "
                                           : ", ",
                   names->items[i].text);
    if (named < names->count)
        buf_printf(out, " and %s other nodes", text_of_count(names->count - named).text);
}

/* Only what holds for each of them holds for all. */
static void keep_common(json_t **common, const char *text)
{
    json_t *details = json_parse_stored(text ? text : "{}");
    const char *name;
    json_t *value;
    void *next;

    if (!*common) {
        *common = details;
        return;
    }
    json_object_foreach_safe(*common, next, name, value)
    {
        if (!json_equal(value, json_object_get(details, name)))
            json_object_del(*common, name);
    }
    json_decref(details);
}

/* Empties the notes that are like the first. */
static struct event merge(struct note *first, const struct note *end, size_t count)
{
    const struct note like = {.crowd = mem_strdup(first->crowd)};
    struct event all = {.kind = first->event.kind, .time_ms = first->event.time_ms};
    struct names names = {0};
    struct buf summary = {0};
    json_t *details = NULL;

    for (struct note *note = first; note < end; note++) {
        if (!is_alike(note, &like))
            continue;
        if (note->event.place_count)
            names_add(&names, note->event.places->ends[0].name, 0);
        for (size_t i = 0; i < note->event.place_count; i++)
            event_add_place(&all, &note->event.places[i]);
        keep_common(&details, note->event.details);
        event_fini(&note->event);
        free(note->crowd);
        *note = (struct note){0};
    }
    buf_printf(&summary, "%s %s", text_of_count(count).text, like.crowd);
    put_whereabouts(&names, &summary);
    json_object_set_new(details, "count", json_integer((json_int_t)count));
    all.summary = buf_str(&summary);
    all.details = json_dumps(details, JSON_COMPACT);
    json_decref(details);
    names_fini(&names);
    free(like.crowd);
    return all;
}

void notes_deliver(struct notes *notes, struct journal_batch *batch)
{
    for (size_t i = 0; i < notes->count; i++) {
        struct note *note = &notes->items[i];
        const struct note *end = notes->items + notes->count;
        size_t count = 0;

        for (const struct note *later = note; note->crowd && later < end; later++)
            count += is_alike(note, later);
        if (count > MOST_SINGLE)
            batch_add_event(batch, merge(note, end, count));
        else if (note->event.summary)
            batch_add_event(batch, note->event);
        free(note->crowd);
    }
    free(notes->items);
    *notes = (struct notes){0};
}
