/* The numbers between the brackets of a hostlist or a pattern, such as [001-032,040]. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MOST_DIGITS = 18 };

struct range {
    uint64_t low;
    uint64_t high;
    int width; /* shorter numbers are padded with zeros */
};

/* `*cursor` starts on the opening bracket, and ends on the closing one unless the list is bad. */
bool range_next(const char **cursor, struct range *range);
