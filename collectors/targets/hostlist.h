/* Slurm's hostlists, such as node[001-032,040],login1, as lists of names and back. */
#pragma once

#include "collectors/base/buf.h"
#include "collectors/base/names.h"

enum { LONGEST_HOST_NAME = 255 };

/* Adds the names. False if the list is malformed or would add more than `limit`. */
MUST_CHECK bool hostlist_expand(const char *list, size_t limit, struct names *out);

/* Sorts the names, which hold no brackets or commas, and appends their hostlist. */
void hostlist_fold(struct names *names, struct buf *out);
