#include "collectors/fabric/pace.h"

#include "collectors/base/clock.h"

/* Polls, and the walks that follow their changes, take at most these parts of the time, as their
 * SMPs compete with the subnet manager's. A link that flaps must not keep the walks going. */
enum { SHARE_OF_POLLS = 5, SHARE_OF_WALKS = 2 };

struct pace pace_of_plan(const struct fabric_plan *plan)
{
    return (struct pace){
        .interval_ns = plan->interval_ms * NS_PER_MS,
        .discovery_interval_ns = plan->discovery_interval_ms * NS_PER_MS,
        .state_interval_ns = plan->state_interval_ms * NS_PER_MS,
    };
}

enum walk_depth pace_begin_sweep(struct pace *pace, uint64_t now_ns)
{
    pace->sweep_due_ns = now_ns + pace->interval_ns;
    pace->poll_due_ns = pace->state_interval_ns ? now_ns + pace->state_interval_ns : UINT64_MAX;
    if (now_ns < pace->full_walk_due_ns)
        return WALK_STEADY;
    pace->full_walk_due_ns = now_ns + pace->discovery_interval_ns;
    return WALK_FULL;
}

void pace_note_poll(struct pace *pace, uint64_t began_ns, uint64_t ended_ns)
{
    pace->poll_due_ns =
        began_ns + MAX(pace->state_interval_ns, SHARE_OF_POLLS * (ended_ns - began_ns));
}

void pace_note_walk(struct pace *pace, uint64_t began_ns, uint64_t ended_ns)
{
    pace->poll_due_ns = MAX(pace->poll_due_ns, began_ns + SHARE_OF_WALKS * (ended_ns - began_ns));
}
