#include "exporter/report/changes.h"

#include "alerts/alert.h"
#include "collectors/base/json.h"
#include "collectors/base/parse.h"
#include "exporter/report/figures.h"

/* Of the links that go down and come up, only whole switches are listed. */
static const char *const titles[EVENT_KINDS] = {
    [EVENT_LINK_DOWN] = "Switch lost",
    [EVENT_LINK_UP] = "Switch came up",
    [EVENT_RATE_CHANGED] = "Rate changed",
    [EVENT_CABLING_CHANGED] = "Cable moved",
    [EVENT_REPLACED] = "Part replaced",
    [EVENT_SWITCH_RESTARTED] = "Switch restarted",
    [EVENT_FIRMWARE_CHANGED] = "Firmware changed",
    [EVENT_SM_CHANGED] = "Subnet manager changed",
    [EVENT_FORGOTTEN] = "Cable retired",
    [EVENT_SILENCED] = "Planned work",
    [EVENT_ACCEPTED] = "Change accepted",
    [EVENT_REPAIRED] = "Cable repaired",
};

const char *changes_title(const char *kind)
{
    unsigned index;

    return parse_choice(kind, event_kind_names, &index) && titles[index] ? titles[index] : kind;
}

void changes_take_event(struct changes *changes, const struct scanned *event)
{
    bool is_of_links = event->kind == EVENT_LINK_DOWN || event->kind == EVENT_LINK_UP;

    if (!titles[event->kind] || (is_of_links && !scanned_is_of_node(event)))
        return;
    /* Slurm saves power all day, which would crowd out every other change. */
    if (event->kind == EVENT_SILENCED && event->details &&
        strstr(event->details, "\"absence\":\"powered_down\""))
        return;
    changes->by_kind[event->kind] +=
        MAX(count_of_figure(detail_number(event->details, "\"count\"")), 1);
    changes->latest_ids[changes->count++ % MOST_CHANGES_LISTED] = event->id;
}

json_t *changes_json(const struct changes *changes, const struct scan *scan)
{
    json_t *kinds = json_object();
    json_t *events = json_array();
    uint64_t total = 0;
    struct scanned event;

    for (enum event_kind kind = 0; kind < EVENT_KINDS; kind++) {
        total += changes->by_kind[kind];
        if (changes->by_kind[kind])
            json_object_set_new(kinds, event_kind_names[kind],
                                json_of_count(changes->by_kind[kind]));
    }
    for (size_t i = changes->count - MIN(changes->count, MOST_CHANGES_LISTED); i < changes->count;
         i++)
        if (scan_next(scan, scan_begin_at(scan, changes->latest_ids[i % MOST_CHANGES_LISTED]),
                      &event))
            json_array_append_new(events, json_pack("{so so ss so}", "id", json_of_count(event.id),
                                                    "time", json_of_time(event.time_ms), "kind",
                                                    event_kind_names[event.kind], "summary",
                                                    json_of_printable(event.summary)));
    return json_pack("{so so so so}", "total", json_of_count(total), "kinds", kinds, "count",
                     json_of_count(changes->count), "events", events);
}
