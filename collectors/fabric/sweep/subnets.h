/* What a sweep shows of each subnet as a whole, which is noted in the model. */
#pragma once

#include "collectors/fabric/sweep/model.h"

/* Puts the ports that the last walk has seen into one subnet, and returns it. A walk that got
 * nowhere cannot tell the subnet: it returns NULL, and leaves its ports in the one they had. */
struct subnet *claim_for_subnet(struct model *model, bool got_anywhere);

/* Sets `is_duplicate` in each address whose LIDs overlap another's in its subnet. Only a `full`
 * pass, one that has asked every port for its LID, takes a verdict back. */
void mark_duplicate_lids(struct model *model, bool full);

/* Sets `is_whole`. Only in such a subnet is something that nobody saw really gone. */
void mark_whole_subnets(struct model *model);

/* After that, sets `may_hide_manager` and `is_managed`, and counts each change of master. Without
 * a master, neither a link in Init nor a missing route is a fault of its own. */
void follow_managers(struct model *model);

/* Whether the sweep would have heard from a subnet manager on this port. */
bool manager_was_looked_for(const struct end *end);
