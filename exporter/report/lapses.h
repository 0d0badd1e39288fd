/* Finds the times in which ibwatch was not watching. */
#pragma once

#include "exporter/report/scan.h"

void lapses_read(struct period *period, const struct scan *scan);
