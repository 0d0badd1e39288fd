#include "exporter/api/verdict.h"

#include <stddef.h>

const char *const verdict_names[] = {"ok", "warning", "critical", "unknown", NULL};
