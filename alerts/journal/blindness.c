/* A time in which the agent runs but does not see the fabric is a gap, and no quiet time. */
#include "alerts/journal/look.h"
#include "collectors/base/mem.h"
#include "collectors/base/moment.h"

/* A cable that is pulled during a sweep may fail that one sweep. */
#define SHORTEST_TOLD_MS (20 * SECOND_MS)

static void tell(struct look *look, uint64_t began_ms, uint64_t span_ms, bool is_ongoing)
{
    if (span_ms < SHORTEST_TOLD_MS)
        return;
    batch_add_event(look->batch,
                    (struct event){.kind = EVENT_GAP,
                                   .time_ms = began_ms,
                                   .end_ms = began_ms + span_ms,
                                   .summary = mem_format("ibwatch could not see the fabric for %s",
                                                         text_of_span(span_ms).text),
                                   .details = mem_strdup("{\"blind\":true}"),
                                   .episode = mem_strdup("blind"),
                                   .is_ongoing = is_ongoing});
}

/* A collector that is turned off for good leaves no gap, so its time is told when it is on again.
 */
static void follow_switching(struct look *look, struct blindness *blindness, uint64_t watched_ms)
{
    if (!view_runs(look->view, cable_subject.collector)) {
        blindness->off_since_ms = look->knowns->has_any[KNOWN_END] ? watched_ms : 0;
    } else if (blindness->off_since_ms) {
        tell(look, blindness->off_since_ms,
             look->wall_ms - MIN(blindness->off_since_ms, look->wall_ms), false);
        blindness->off_since_ms = 0;
    }
}

void look_for_blindness(struct look *look, struct blindness *blindness, uint64_t watched_ms)
{
    struct view *view = look->view;
    /* A sweep that ran out of time has still seen a part. */
    bool is_blind = view_is_failing(view, cable_subject.collector) &&
                    (!view->topology || topology_is_complete(view->topology));

    follow_switching(look, blindness, watched_ms);
    if (is_blind && !blindness->began_ms)
        *blindness = (struct blindness){view->now_ms, .began_wall_ms = look->wall_ms};
    if (blindness->began_ms)
        tell(look, blindness->began_wall_ms, view->now_ms - blindness->began_ms, is_blind);
    if (!is_blind)
        blindness->began_ms = 0;
}
