/* A small sysfs and procfs in the scratch folder, with a file of each kind that collectors read:
 * the adapters "hca" and "hcb", an IPoIB interface, and bonds. */
#pragma once

#include <stddef.h>

/* Makes it, or puts back what has been changed. */
void tree_reset(void);

/* Changes the first file whose path ends so, if there is one. NULL contents remove it. */
void tree_change(const char *ending, const char *contents, size_t length);
