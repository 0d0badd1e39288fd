/* Brings the settings together: flags win over variables, and variables over the file. */
#pragma once

#include "exporter/config/settings.h"

struct setting_flag {
    const struct setting *setting;
    const char *value;
};

struct setting_flags {
    struct setting_flag *items;
    size_t count;
};

/* `settings` needs settings_fini() afterwards, whatever the result. */
MUST_CHECK int settings_load(struct settings *settings, const struct setting_flags *flags,
                             char *const *environment, struct error *error);

/* A libconfig file that gives these settings, with a comment on each that is not the default. */
void settings_format(const struct settings *settings, struct buf *out);

/* The same for showing to others: the paths and queries of URLs are hidden. */
void settings_format_without_secrets(const struct settings *settings, struct buf *out);
