/* An alert on a cable is named after one of its ports, but cables are moved and ends replaced. */
#pragma once

#include "alerts/alert.h"

/* Whether the cable in the alert's port now joins other nodes than the alert's labels say. */
bool cable_is_another(const struct alert *alert, const struct topology_port *port);

/* The port that a cable is named after, or NULL. */
const struct topology_port *cable_named_port(const struct view *view, const char *cable);

/* Whether a cable has no row only because it is not in the baseline and its switch is not seen. */
bool cable_is_hidden(const struct view *view, const char *cable);

/* When the cable of an alert on a link was last repaired, by the wall clock; else 0. */
uint64_t cable_repaired_ms(struct view *view, const struct alert *alert);
