/* Name patterns: shell patterns whose brackets may also hold a Slurm hostlist. Case is ignored.
 *
 * Brackets that hold numbers and rising ranges, as in node[001-032,040], are a hostlist. Any other
 * brackets are a set of characters. A single number, as in mlx5_[02], is read both ways. */
#pragma once

#include "collectors/base/buf.h"
#include "collectors/base/names.h"

#define RISING_RANGES "ranges that rise, such as [8-11] or [001-032,040]"

bool pattern_matches(const char *pattern, const char *text, size_t length);

/* Whether a set has a range such as 7-1, which is most likely a hostlist with a mistake. */
bool pattern_has_falling_range(const char *pattern);

/* Appends the same pattern as a regular expression for RE2, without anchors or flags. `any` is what
 * a wildcard stands for, such as ".". */
void pattern_put_regex(const char *pattern, const char *any, struct buf *out);

/* Adds the names of a hostlist, or a plain name. False, and nothing added, if the pattern has a
 * wildcard or more than `limit` names. */
bool pattern_expand(const char *pattern, size_t limit, struct names *out);

/* The same, but also false if it means the same as a shell pattern, as mlx5_[0-7] does. */
bool pattern_list_names(const char *pattern, size_t limit, struct names *out);

/* Adds the items of a list with commas. A comma within brackets belongs to its pattern. */
void patterns_split(struct names *items, const char *list);
