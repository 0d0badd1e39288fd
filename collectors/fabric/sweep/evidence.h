/* What follows from a sweep and the baseline together. Nothing here is stored. */
#pragma once

#include "collectors/fabric/sweep/model.h"

/* Whose word the current sweep has for the state of this port's link: its own, or its far end's.
 * NULL if neither could be asked, which is not the same as down. */
const struct end *end_witness(const struct model *model, const struct end *end);
bool end_is_up(const struct model *model, const struct end *end);

/* The port, or the far end that it had in the baseline, is linked elsewhere. */
bool end_is_recabled(const struct model *model, const struct end *end);

bool end_has_silent_peer(const struct model *model, const struct end *end);

/* Unknown if the link has never been seen up. */
struct link_mode end_expected_mode(const struct model *model, const struct end *end);
bool end_is_limited(const struct model *model, const struct end *end);

enum presence { NODE_UNSEEN, NODE_ANSWERS, NODE_SILENT, NODE_IS_LOST };

enum presence node_presence(const struct model *model, const struct node *node);
