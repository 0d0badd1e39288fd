/* Has the blocks that are wanted read again, soon but within an allowance, so that a fabric that
 * keeps changing is neither flooded nor left unread. */
#pragma once

#include "collectors/routes/watch.h"

void orders_give(struct watch *watch, const struct roster *roster);
