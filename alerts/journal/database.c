#include "alerts/journal/database.h"

#include "collectors/base/mem.h"

#include <string.h>

enum {
    LOCK_PATIENCE_MS = 2000,
    MOST_PAGES_CHECKED = 16384, /* damage in a larger file shows when it is met */
};

#define APPLICATION_ID 1768060769 /* "ibwa" */
#define AS_TEXT(number) #number
#define TEXT_OF(macro) AS_TEXT(macro)

/* docs/journal.md describes each table. Each script makes the next version of the format. */
static const char *const upgrades[] = {
    "PRAGMA auto_vacuum = INCREMENTAL;"
    "PRAGMA journal_mode = WAL;"
    "BEGIN IMMEDIATE;"
    "CREATE TABLE events (id INTEGER PRIMARY KEY AUTOINCREMENT, time INTEGER NOT NULL,"
    " end_time INTEGER NOT NULL, kind TEXT NOT NULL, summary TEXT NOT NULL, places TEXT NOT NULL,"
    " details TEXT, episode TEXT);"
    "CREATE INDEX events_by_time ON events (time);"
    "CREATE INDEX long_events ON events (end_time) WHERE " IS_LONG_EVENT ";"
    "CREATE INDEX lapses ON events (id) WHERE " IS_LAPSE ";"
    "CREATE UNIQUE INDEX ongoing_events ON events (episode) WHERE episode IS NOT NULL;"
    "CREATE TABLE nodes (id INTEGER PRIMARY KEY, guid TEXT NOT NULL, name TEXT NOT NULL,"
    " UNIQUE (guid, name));"
    "CREATE TABLE mentions (node INTEGER, time INTEGER, event INTEGER, port INTEGER,"
    " PRIMARY KEY (node, time, event, port)) WITHOUT ROWID;"
    "CREATE TABLE cable_days (day INTEGER, serial TEXT, receive_watts REAL, raw_ratio REAL,"
    " PRIMARY KEY (day, serial)) WITHOUT ROWID;"
    "CREATE TABLE checkpoints (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;"
    "CREATE TABLE run (is_running INTEGER, alive INTEGER, aged INTEGER);"
    "INSERT INTO run VALUES (0, 0, 0);"
    "PRAGMA user_version = 1; PRAGMA application_id = " TEXT_OF(APPLICATION_ID) "; COMMIT",

    "BEGIN IMMEDIATE;"
    "CREATE TABLE jobs (id INTEGER NOT NULL, time INTEGER NOT NULL, end_time INTEGER,"
    " user TEXT NOT NULL, name TEXT NOT NULL, hosts TEXT NOT NULL, limit_time INTEGER,"
    " array_id INTEGER, task INTEGER, is_end_estimated INTEGER NOT NULL DEFAULT 0,"
    " UNIQUE (id, time));"
    "CREATE INDEX jobs_by_task ON jobs (array_id, task) WHERE array_id IS NOT NULL;"
    "CREATE INDEX jobs_by_end ON jobs (end_time);"
    "PRAGMA user_version = 2; COMMIT",
};

static const char tuning[] = "PRAGMA cache_size = -256; PRAGMA temp_store = MEMORY;"
                             "PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 4194304";

struct database {
    sqlite3 *connection;
    struct kept_statement {
        const char *sql;
        sqlite3_stmt *statement;
    } * kept;
    size_t kept_count;
    int failure;
    struct error cause;
};

static void check(struct database *database, int code)
{
    if (database->failure || code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE)
        return;

    int system_error = sqlite3_system_errno(database->connection);
    bool is_of_system = (code == SQLITE_CANTOPEN || code == SQLITE_IOERR) && system_error;

    /* SQLITE_ERROR is a table or a column that is missing. */
    database->failure = code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR
                            ? -EBADMSG
                        : code == SQLITE_CANTOPEN ? -ENOENT
                                                  : -EIO;
    error_format(&database->cause, "%s",
                 is_of_system ? strerror(system_error) : sqlite3_errmsg(database->connection));
}

static void refuse(struct database *database, const char *cause)
{
    if (database->failure)
        return;
    database->failure = -EBADMSG;
    error_format(&database->cause, "%s", cause);
}

static void execute(struct database *database, const char *script)
{
    if (!database->failure)
        check(database, sqlite3_exec(database->connection, script, NULL, NULL, NULL));
}

static sqlite3_stmt *prepare(struct database *database, const char *sql)
{
    sqlite3_stmt *statement = NULL;

    for (size_t i = 0; i < database->kept_count; i++)
        if (database->kept[i].sql == sql)
            return database->kept[i].statement;
    check(database, sqlite3_prepare_v2(database->connection, sql, -1, &statement, NULL));
    if (!statement)
        return NULL;
    database->kept = mem_resize(database->kept, database->kept_count + 1, sizeof(*database->kept));
    database->kept[database->kept_count++] = (struct kept_statement){sql, statement};
    return statement;
}

static sqlite3_stmt *bind_values(struct database *database, const char *sql, const char *types,
                                 va_list values)
{
    sqlite3_stmt *statement = database->failure ? NULL : prepare(database, sql);

    sqlite3_reset(statement);
    for (int i = 0; statement && types[i]; i++) {
        if (types[i] == 's') {
            sqlite3_bind_text(statement, i + 1, va_arg(values, const char *), -1, SQLITE_STATIC);
        } else if (types[i] == 'f') {
            sqlite3_bind_double(statement, i + 1, va_arg(values, double));
        } else {
            uint64_t number = va_arg(values, uint64_t);

            sqlite3_bind_int64(statement, i + 1, (int64_t)MIN(number, INT64_MAX));
        }
    }
    return statement;
}

sqlite3_stmt *sql_query(struct database *database, const char *sql, const char *types, ...)
{
    va_list values;

    va_start(values, types);
    sqlite3_stmt *statement = bind_values(database, sql, types, values);
    va_end(values);
    return statement;
}

bool sql_next(struct database *database, sqlite3_stmt *statement)
{
    int code = database->failure ? SQLITE_DONE : sqlite3_step(statement);

    check(database, code);
    return code == SQLITE_ROW;
}

uint64_t sql_run(struct database *database, const char *sql, const char *types, ...)
{
    va_list values;

    va_start(values, types);
    sqlite3_stmt *statement = bind_values(database, sql, types, values);
    va_end(values);

    if (!sql_next(database, statement))
        return 0;

    uint64_t first = sql_number(statement, 0);
    while (sql_next(database, statement))
        continue;
    return first;
}

const char *sql_text(sqlite3_stmt *statement, int column)
{
    const unsigned char *text = sqlite3_column_text(statement, column);

    return text ? (const char *)text : "";
}

int database_result(struct database *database, struct error *error)
{
    int failure = database->failure;

    /* A statement that was not read to its end would hold its view of the file. */
    for (size_t i = 0; i < database->kept_count; i++)
        sqlite3_reset(database->kept[i].statement);
    if (!failure)
        return 0;
    sqlite3_exec(database->connection, "ROLLBACK", NULL, NULL, NULL);
    *error = database->cause;
    database->failure = 0;
    return failure;
}

static void check_contents(struct database *database, enum database_use use)
{
    uint64_t application = sql_run(database, "PRAGMA application_id", "");
    uint64_t version = sql_run(database, "PRAGMA user_version", "");
    bool is_new = use == DATABASE_WRITTEN && !application && !version &&
                  !sql_run(database, "SELECT count(*) FROM sqlite_master", "");

    if (!is_new && (application != APPLICATION_ID || !version))
        refuse(database, "the file is not a journal of ibwatch");
    else if (version > COUNT_OF(upgrades))
        refuse(database, "the file was written by a later release of ibwatch");
    else if (!database_is_read_only(database) &&
             sql_run(database, "PRAGMA page_count", "") <= MOST_PAGES_CHECKED &&
             !sql_run(database, "SELECT quick_check = 'ok' FROM pragma_quick_check", ""))
        refuse(database, "the file is damaged");
    for (; !database_is_read_only(database) && version < COUNT_OF(upgrades); version++)
        execute(database, upgrades[version]);
}

int database_open(const char *folder, enum database_use use, struct database **database,
                  struct error *error)
{
    struct database *opened = mem_alloc(1, sizeof(*opened));
    /* SQLite would take a relative path that starts with "file:" for a URI. */
    char *path = *folder ? mem_format("%s%s/" JOURNAL_FILE, *folder == '/' ? "" : "./", folder)
                         : mem_strdup(":memory:");
    int flags =
        use == DATABASE_READ ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;

    check(opened, sqlite3_open_v2(path, &opened->connection, flags | SQLITE_OPEN_NOMUTEX, NULL));
    free(path);
    if (!opened->connection)
        abort(); /* out of memory */
    sqlite3_busy_timeout(opened->connection, LOCK_PATIENCE_MS);
    /* So a file that is refused stays as it is. The write-ahead log stays too, without which a user
     * who may not write to the folder could not read the journal. */
    sqlite3_db_config(opened->connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    execute(opened, tuning);
    check_contents(opened, use);

    int err = database_result(opened, error);
    if (err)
        database_close(opened);
    else
        *database = opened;
    return err;
}

void database_close(struct database *database)
{
    if (!database)
        return;
    for (size_t i = 0; i < database->kept_count; i++)
        sqlite3_finalize(database->kept[i].statement);
    sqlite3_close(database->connection);
    free(database->kept);
    free(database);
}

bool database_is_in_memory(const struct database *database)
{
    const char *path = sqlite3_db_filename(database->connection, "main");

    return !path || !*path;
}

bool database_is_read_only(const struct database *database)
{
    return sqlite3_db_readonly(database->connection, "main") == 1;
}

bool database_has_moved(const struct database *database)
{
    int has_moved = 0;

    sqlite3_file_control(database->connection, "main", SQLITE_FCNTL_HAS_MOVED, &has_moved);
    return has_moved;
}
