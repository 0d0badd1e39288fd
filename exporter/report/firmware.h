/* Which firmware the nodes had when the agent last read them. */
#pragma once

#include "alerts/journal/known.h"
#include "exporter/report/scan.h"

json_t *firmware_json(const struct knowns *knowns, const struct scan *scan);
