/* What keeps a Prometheus alert from changing, as the engine does it: a silence holds a new alert
 * back, and an alert whose place cannot be seen goes on firing. */
#pragma once

#include "alerts/prometheus/expression.h"

/* The value of an alert that is held, and a template's test for that. */
#define HELD_VALUE "-Inf"
#define IS_HELD "lt $value -1e300"

/* Both lists end with an empty entry. The second needs to stand first in each group of rules, under
 * a name of that group's own, or a group could miss the moment at which its series vanish. */
extern const struct recording silence_recordings[];
extern const char *const unseen_alerts[];
void put_unseen_name(bool counting, struct buf *out);

/* Each appends a clause to an expression. */
void put_unless_silenced(const struct subject *subject, const struct rule *rule, struct buf *out);
void put_or_held(const struct alert_policy *policy, const struct rule *rule,
                 const struct condition *condition, struct buf *out);

/* For a link's tally, whose rises count only for an alert that fired before the silence. */
void put_unless_excused(const struct subject *subject, const char *rule, struct buf *out);
