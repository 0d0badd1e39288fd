/* Every setting, stated once. One dotted name is the flag, the libconfig path and the variable. */
#pragma once

#include "alerts/service.h"
#include "collectors/base/buf.h"
#include "collectors/base/error.h"
#include "collectors/fabric/plan.h"
#include "collectors/jobs/slurmrestd.h"
#include "collectors/readers/service.h"
#include "collectors/runner/runner.h"
#include "exporter/http/server.h"
#include "snmp/subagent.h"

enum { MAX_SETTINGS = 128, MAX_VALUE_LENGTH = 4096, MAX_LIST_ITEMS = 1024 };

enum setting_type {
    SETTING_SWITCH,   /* bool */
    SETTING_NUMBER,   /* uint64_t */
    SETTING_DURATION, /* uint64_t, in ms */
    SETTING_SIZE,     /* uint64_t, in bytes */
    SETTING_CHOICE,   /* unsigned */
    SETTING_TEXT,     /* char * */
    SETTING_LIST,     /* struct names */
};

struct setting {
    const char *name;
    enum setting_type type;
    bool needs_restart;
    bool may_hold_secret; /* so an error does not quote it */
    size_t offset;        /* in struct settings */
    const char *fallback;
    const char *help;
    const char *placeholder; /* for a text or a list, in --help */
    uint64_t minimum;
    uint64_t maximum;
    const char *const *choices;
    /* For a text or each item of a list: NULL if it is good, or else what is expected. */
    const char *(*check)(const char *value);
};

enum setting_origin { FROM_DEFAULT, FROM_FILE, FROM_VARIABLE, FROM_FLAG };

struct settings {
    char *config_file;
    unsigned log_level;
    struct http_config web;
    struct runner_config runner;
    uint64_t mad_timeout_ms;
    struct fabric_config fabric;
    struct reader_config readers[READER_GROUPS];
    struct jobs_config jobs;
    struct baseline_config baseline;
    struct alert_config alerts;
    struct client_config client;
    char *client_credentials_file;
    struct snmp_config snmp;
    enum setting_origin origins[MAX_SETTINGS];
};

/* Grouped by the first part of the name, and ended by an entry without one. */
extern const struct setting all_settings[];

void settings_init(struct settings *settings);
void settings_fini(struct settings *settings);

/* In any case, and with _ for -. NULL if there is none. */
const struct setting *setting_find(const char *name);

/* The setting that a wrong name may have meant. NULL if none is near. */
const struct setting *setting_nearest(const char *name);

/* A list takes commas, and grows with each assignment from the same origin. The error says what
 * is wrong with the value; the caller knows where it came from. */
MUST_CHECK int setting_assign(struct settings *settings, const struct setting *setting,
                              const char *value, enum setting_origin origin, struct error *error);

/* An item of a list in the file, whose commas are its own. */
MUST_CHECK int setting_add_item(struct settings *settings, const struct setting *setting,
                                const char *item, struct error *error);

enum setting_origin setting_origin(const struct settings *settings, const struct setting *setting);

/* The value as libconfig text. */
void setting_format(const struct settings *settings, const struct setting *setting,
                    struct buf *out);

/* What a number, a duration or a size may be: "100ms to 1d". */
void setting_format_range(const struct setting *setting, struct buf *out);

bool setting_differs(const struct settings *left, const struct settings *right,
                     const struct setting *setting);

/* Appends IBWATCH_ and the name in capitals. */
void setting_variable(const struct setting *setting, struct buf *out);
