/* What a sweep shows of each subnet as a whole, which is noted in the model. */
#pragma once

#include "collectors/fabric/sweep/model.h"

/* Sets `duplicate` in each address whose LIDs overlap another's in its subnet. Only a
 * `full` sweep, one that has asked every port for its LID, takes a verdict back. */
void mark_duplicate_lids(struct model *model, bool full);

/* Sets `walked_whole`. Only in such a subnet is something that nobody saw really gone. */
void mark_whole_subnets(struct model *model);

/* Sets `is_managed`. Where nothing is, a link in Init is no fault of its own. */
void mark_managed_subnets(struct model *model);

/* Counts a change of master in each subnet that has had one. */
void follow_masters(struct model *model);
