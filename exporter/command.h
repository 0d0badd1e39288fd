/* The command line: the table of commands, their options, and the help. */
#pragma once

#include "exporter/config/load.h"

enum exit_status { EXIT_OK = 0, EXIT_FAILED = 1, EXIT_USAGE = 2, EXIT_UNKNOWN = 3 };

/* Flags that belong to a command rather than to the settings. Two may have one name, if they
 * belong to different commands and both take a value or both take none. */
enum option_id {
    OPTION_HELP,
    OPTION_VERSION,
    OPTION_OUTPUT,
    OPTION_INVENTORY_FORMAT,
    OPTION_INVENTORY_JSON,
    OPTION_INVENTORY_SCOPE,
    OPTION_VERIFY_FORMAT,
    OPTION_VERIFY_JSON,
    OPTION_VERDICT_JSON,
    OPTION_JOB,
    OPTION_PINGS,
    OPTION_DURATION,
    OPTION_MIN_RATE,
    OPTION_RESULTS_JSON,
    OPTION_REPORT_FORMAT,
    OPTION_SINCE,
    OPTION_UNTIL,
    OPTION_KIND,
    OPTION_FOLLOW,
    OPTION_EVENTS_JSON,
    OPTION_FOR,
    OPTION_REASON,
    OPTION_ALERT,
    OPTION_LIST,
    OPTION_END,
    OPTION_SILENCES_JSON,
    OPTION_DRY_RUN,
    OPTION_ACCEPT_SCOPE,
    OPTION_CHECK_SCOPE,
    OPTION_CHECK,
    OPTION_FORMAT,
    OPTION_JSON,
    OPTION_URL,
    OPTION_BUNDLE,
    OPTION_SAMPLE,
    OPTION_SCOPE,
    OPTION_SORT,
    OPTION_FILTER,
    OPTION_ERRORS_ONLY,
    OPTION_DELAY,
    OPTION_BATCH,
    OPTION_TABLES,
    OPTION_LIMIT,
    OPTION_COUNT
};

_Static_assert(OPTION_COUNT <= 64, "each option is a bit in a command's mask");

struct option {
    const char *name;
    const char *placeholder; /* NULL if it takes no value */
    const char *help;
};

struct invocation {
    const struct command *command;
    bool command_is_default;           /* no command was named */
    const char *options[OPTION_COUNT]; /* NULL if not given */
    const char **operands;
    size_t operand_count;
    struct setting_flags flags;
    struct settings settings;
    struct bundle *bundle; /* NULL without --bundle */
};

enum { MAX_COMMAND_SETTINGS = 6, MAX_EXAMPLES = 3, MAX_RESULT_LISTS = 2 };

struct example {
    const char *purpose;
    const char *arguments; /* what follows "ibwatch " */
};

struct command {
    const char *name;
    enum exit_status (*run)(const struct invocation *invocation);
    uint64_t options;    /* a bit for each option that it takes, besides --help and --version */
    const char *operand; /* as the synopsis shows it, in brackets if optional; NULL if none */
    bool repeats_operand;

    const char *summary; /* one line */
    const char *details;
    const char *exit_codes; /* NULL if there is nothing to add to enum exit_status */
    const char *settings[MAX_COMMAND_SETTINGS + 1]; /* those that matter most; ended by NULL */
    struct example examples[MAX_EXAMPLES + 1];      /* ended by an empty entry */

    /* Optional: reports a wrong flag or setting in its own way. */
    enum exit_status (*refuse)(const struct invocation *invocation, const struct error *error);
    const char *lists[MAX_RESULT_LISTS]; /* that its JSON always has, for verdict_refuse() */
};

/* The first is the default; ended by an entry without a name. */
extern const struct command all_commands[];
extern const struct option all_options[OPTION_COUNT];

/* Points into `argv`. It needs invocation_fini(), whatever the result. */
MUST_CHECK int command_line_parse(struct invocation *invocation, char *const *argv,
                                  struct error *error);

void invocation_fini(struct invocation *invocation);

/* Appends "dump [--output FILE]". */
void command_synopsis(const struct command *command, struct buf *out);

/* Appends "--output FILE". */
void option_synopsis(const struct option *option, struct buf *out);

/* Appends "--host.interval=DURATION  (15s)". */
void setting_synopsis(const struct setting *setting, struct buf *out);

/* The text of `ibwatch --help`, which lists every command and setting. */
void program_help(struct buf *out);

/* The text of `ibwatch COMMAND --help`. */
void command_help(const struct command *command, struct buf *out);
