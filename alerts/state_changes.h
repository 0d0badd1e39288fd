/* Brings the lists of alerts.json up to date with the lines of alerts.json.changes. A change has
 * the file's shape, with objects in place of the lists of alerts and of events: each member is an
 * item by its key, or null for one that has gone. */
#pragma once

#include <jansson.h>

/* The key of an item of the list `firing`. The caller frees it. */
char *stored_alert_key(json_t *item);

/* Applies the root's list `changes` to its other lists. Any JSON is safe to pass. */
void state_changes_apply(json_t *root);
