/* One event for each subnet that the routes collector has seen rerouted. */
#include "alerts/journal/look.h"
#include "collectors/base/json.h"
#include "collectors/base/mem.h"
#include "collectors/base/moment.h"
#include "collectors/schema/routes.h"

enum { MOST_SWITCHES = 64 };

struct change {
    size_t row;
    uint64_t entries;
};

static int compare_changes(const void *left, const void *right)
{
    const struct change *one = left;
    const struct change *other = right;

    if (one->entries != other->entries)
        return one->entries < other->entries ? 1 : -1;
    return (one->row > other->row) - (one->row < other->row);
}

static void name_switch(const struct place *at, struct event *event, json_t *list)
{
    const struct event_place place = place_of_row(at);

    event_add_place(event, &place);
    json_array_append_new(list,
                          json_pack("{ss so sI}", "guid", label_at(at, REROUTE_LABEL_GUID), "node",
                                    json_of_printable(label_at(at, REROUTE_LABEL_NODE)), "entries",
                                    (json_int_t)value_at(at, 0)));
}

/* The switch with the most changes comes first. */
static void tell(struct look *look, const struct table *switches, const struct change *changes,
                 size_t count)
{
    const struct place first = {look->view, switches, changes->row, 0};
    struct event event = {.kind = EVENT_ROUTES_CHANGED, .time_ms = look->wall_ms};
    json_t *list = json_array();
    char *words = words_for(&first, count == 1 ? "subnet ${subnet_name}, on ${name}"
                                               : "subnet ${subnet_name}, most on ${name}");
    uint64_t entries = 0;

    for (size_t i = 0; i < count; i++) {
        entries += changes[i].entries;
        if (i < MOST_SWITCHES)
            name_switch(&(struct place){look->view, switches, changes[i].row, 0}, &event, list);
    }

    json_t *details =
        json_pack("{ss sI sI so}", "subnet", label_at(&first, REROUTE_LABEL_SUBNET), "entries",
                  (json_int_t)entries, "switches", (json_int_t)count, "changed", list);
    event.summary = mem_format("%s %s of %s %s changed in %s", text_of_count(entries).text,
                               entries == 1 ? "entry" : "entries", text_of_count(count).text,
                               count == 1 ? "forwarding table" : "forwarding tables", words);
    event.details = json_dumps(details, JSON_COMPACT);
    notes_add(look->notes, event, NULL);
    json_decref(details);
    free(words);
}

void look_at_reroutes(struct look *look, const struct table *switches)
{
    struct change *changes = mem_alloc(table_row_count(switches), sizeof(*changes));

    for (struct place at = {look->view, switches, 0, 0}; at.row < table_row_count(switches);) {
        size_t count = 0;

        do
            changes[count++] = (struct change){at.row, value_at(&at, 0)};
        while (place_next_alike(&at));
        qsort(changes, count, sizeof(*changes), compare_changes);
        tell(look, switches, changes, count);
    }
    free(changes);
}
