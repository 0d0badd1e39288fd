/* What each alert is about. The page, /api/v1/links and `top` take all health from here. */
#pragma once

#include "alerts/engine.h"

/* Adds "concerns" to a report with a list of alerts. Each member is named like "cable/GUID:PORT",
 * "node/GUID", "port/DEVICE:PORT", "device/NAME", "netdev/NAME" or "bond/NAME", and lists the
 * positions of the alerts about that thing. */
void concerns_add(json_t *report, const struct alert_input *input);

/* Of the gravest alert, pending or firing, about a row of the host's ports or the fabric's ends.
 * SEVERITY_OF_RULE if there is none. */
enum severity concerns_severity(json_t *report, const struct table *ports, size_t row);

/* A new report with only the alerts of one scope. Those on this host's own cables are in both.
 * Takes over a report as /api/v1/health gives it. */
json_t *concerns_narrow(json_t *health, enum scope scope);
