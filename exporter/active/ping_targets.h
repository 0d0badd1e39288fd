/* The ports that the targets of `ibwatch ping` stand for, and the targets that stand for none. */
#pragma once

#include "exporter/commands/support/results.h"
#include "exporter/commands/support/survey.h"

/* Whether it is a host's port that is named, or whose switch is. So is a switch's port whose far
 * end has never answered, since that may be a host. */
bool ping_targets_include(const struct reach *reach, const struct topology_port *port);

/* Adds an unknown result for each target that matches no host or lists names that match none, and
 * for each pattern that may match a host in a part of the fabric that could not be seen. */
void ping_targets_note_gaps(struct survey *survey, struct results *results);
