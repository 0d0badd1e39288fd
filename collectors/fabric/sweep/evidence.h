/* What the current pass proves of a port or a node. Nothing here is stored. */
#pragma once

#include "collectors/fabric/sweep/model.h"

/* Whose word the pass has for the state of this port's link: its own, or its far end's. NULL if
 * neither could be asked, which is not the same as down. */
const struct end *end_witness(const struct end *end);
bool end_is_up(const struct end *end);

/* Up, and its far end has said who it is. */
bool end_is_linked(const struct end *end);

/* The port, or the far end that it had in the baseline, is linked elsewhere. */
bool end_is_recabled(const struct end *end);

bool end_has_silent_peer(const struct end *end);

/* It gave its LID by directed route, but no counters by that LID, and is not itself to blame: the
 * subnet has no master to route to it, or this host is a limited member of the partition. */
bool end_is_out_of_reach(const struct end *end);

enum presence node_presence(const struct node *node);
