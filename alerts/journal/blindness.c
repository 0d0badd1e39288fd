/* A time in which the agent runs but cannot see the fabric is a gap, and no quiet time. */
#include "alerts/journal/look.h"
#include "collectors/base/mem.h"
#include "collectors/base/moment.h"

/* A cable that is pulled during a sweep may fail that one sweep. */
#define SHORTEST_TOLD_MS (20 * SECOND_MS)

void look_for_blindness(struct look *look, struct blindness *blindness)
{
    struct view *view = look->view;
    /* A sweep that ran out of time has still seen a part. */
    bool is_blind = view_is_failing(view, cable_subject.collector) &&
                    (!view->topology || topology_is_complete(view->topology));

    if (is_blind && !blindness->began_ms)
        *blindness = (struct blindness){view->now_ms, look->wall_ms};

    uint64_t span_ms = blindness->began_ms ? view->now_ms - blindness->began_ms : 0;
    if (span_ms >= SHORTEST_TOLD_MS)
        batch_add_event(look->batch, (struct event){.kind = EVENT_GAP,
                                                    .time_ms = blindness->began_wall_ms,
                                                    .end_ms = blindness->began_wall_ms + span_ms,
                                                    .summary = mem_format(
                                                        "ibwatch could not see the fabric for %s",
                                                        text_of_span(span_ms).text),
                                                    .details = mem_strdup("{\"blind\":true}"),
                                                    .episode = mem_strdup("blind"),
                                                    .is_ongoing = is_blind});
    if (!is_blind)
        *blindness = (struct blindness){0};
}
