/* A connection to journal.db. It is for one thread at a time.
 *
 * The first failure sticks: every later statement does nothing, until the caller has taken the
 * failure with database_result(). */
#pragma once

#include "collectors/base/error.h"

#include <sqlite3.h>
#include <stdbool.h>

#define JOURNAL_FILE "journal.db"

/* Only a time in which ibwatch was stopped, or could not write, lasts for more than a day. */
#define IS_LONG_EVENT "end_time - time > 86400000"

/* These are rare, and every view of a period needs them. */
#define IS_LAPSE "kind IN ('stopped', 'gap')"

struct database;

enum database_use { DATABASE_READ, DATABASE_WRITTEN };

/* With an empty folder, the journal is a new one in memory. Returns as database_result(). A file
 * that is not a journal of this release is left as it is. */
MUST_CHECK int database_open(const char *folder, enum database_use use, struct database **database,
                             struct error *error);

/* Takes NULL. */
void database_close(struct database *database);

bool database_is_in_memory(const struct database *database);
bool database_is_read_only(const struct database *database);

/* Whether the file has been renamed or removed since it was opened. */
bool database_has_moved(const struct database *database);

/* Returns 0, or -EBADMSG for a damaged file, -ENOENT for one that cannot be opened, and -EIO for
 * the rest. After a failure, it rolls the transaction back. */
MUST_CHECK int database_result(struct database *database, struct error *error);

/* `sql` must be a constant, as the statement is kept by its address. The values follow, with a
 * letter in `types` for each: i for a uint64_t, f for a double that may be NAN, and s for a text
 * that may be NULL. The texts must last until the last row has been read. */
sqlite3_stmt *sql_query(struct database *database, const char *sql, const char *types, ...);

/* Moves to the statement's next row. */
bool sql_next(struct database *database, sqlite3_stmt *statement);

/* Runs a statement to its end. Returns the first column of its first row, or 0. */
uint64_t sql_run(struct database *database, const char *sql, const char *types, ...);

static inline uint64_t sql_number(sqlite3_stmt *statement, int column)
{
    return (uint64_t)sqlite3_column_int64(statement, column);
}

/* Empty for NULL. */
const char *sql_text(sqlite3_stmt *statement, int column);
