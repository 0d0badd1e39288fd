/* Rows of raw labels and 64-bit values, each of which may be absent.
 *
 * One thread fills a table and seals it. From then on it never changes, and any thread that holds
 * a reference may read it. */
#pragma once

#include "collectors/registry/descriptor.h"

#include <stddef.h>

struct table;

/* Stays valid while more rows are added, until the table is sealed. */
struct row {
    struct table *table;
    size_t index;
};

struct table *table_new(const struct table_schema *schema);
const struct table *table_acquire(const struct table *table);
void table_release(const struct table *table);

/* The key of a row, written in place: table_add_row(table, KEY(device, port)). */
#define KEY(...) ((const char *const[]){__VA_ARGS__})

/* `key` holds the schema's `key_count` labels. */
struct row table_add_row(struct table *table, const char *const *key);
void table_add_rows(struct table *table, const struct table *more);

/* Of each row that has wide counters, only the key and a claim to them. */
void table_add_claims(struct table *table, const struct table *more);

void row_set_label(struct row row, unsigned label, const char *text);
void row_set(struct row row, unsigned column, uint64_t value);

/* For a series that is 1 while something holds, and otherwise absent. */
void row_flag(struct row row, unsigned column, bool holds);

/* Stores a hardware counter times its column's scale. `wide` says that the register has 64 bits. */
void row_set_register(struct row row, unsigned column, uint64_t count, bool wide);

/* Says that this source owns a counter that it cannot read now. The series then has a gap, rather
 * than a jump to a narrow register's different value and back, which would count as errors. */
void row_claim(struct row row, unsigned column);

/* Sorts the rows by key and folds those with equal keys into one. For each cell the earlier row
 * wins, unless only the later one has a value, or only the later one is wide. */
void table_seal(struct table *table);

const struct table_schema *table_schema(const struct table *table);

/* No two tables of a process have the same. */
uint64_t table_serial(const struct table *table);

/* 0 for NULL. */
size_t table_row_count(const struct table *table);

/* Empty if not set. */
const char *table_label(const struct table *table, size_t row, unsigned label);

/* False if the value is absent. */
bool table_get(const struct table *table, size_t row, unsigned column, uint64_t *value);

/* 0 if the value is absent. */
uint64_t table_value(const struct table *table, size_t row, unsigned column);

/* One bit for each column that has a value. */
uint64_t table_present(const struct table *table, size_t row);

/* False only if no row has a value in the column. It does not look at the rows. */
bool table_may_have(const struct table *table, unsigned column);

/* Finds the first row whose key starts so. The table may be NULL. */
bool table_find(const struct table *table, const char *const *key, unsigned key_count, size_t *row);

/* Moves `*row` of an earlier table of the schema up to the thing that `later_row` is, whatever it
 * was called then, and returns whether it was there. Ask for the later rows in order. */
bool table_catch_up(const struct table *table, size_t *row, const struct table *later,
                    size_t later_row);

/* One bit for each column whose counter is stuck at its ceiling. */
uint64_t table_saturated(const struct table *table, size_t row);
