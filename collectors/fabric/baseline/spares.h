/* A spare is a new node in the place of one that has gone. It changes no cabling. */
#pragma once

#include "collectors/fabric/name_map.h"
#include "collectors/fabric/sweep/model.h"

/* Gives each spare that the current sweep has found the cables of the node that it replaces. */
void spares_take_over(struct model *model, const struct name_map *names);

/* From the name map; else, for a spare without a name of its own, that of the node that it
 * replaces; else the node's description. Valid until the model or the map changes. */
const char *node_name(const struct node *node, const struct name_map *names);

/* If not, it is a spare that bears the name of the node that it has replaced. */
bool node_has_own_name(const struct node *node, const struct name_map *names);
