#include "exporter/config/load.h"

#include "collectors/base/file.h"
#include "collectors/base/mem.h"
#include "collectors/base/text.h"
#include "exporter/config/prescan.h"

#include <ctype.h>
#include <libconfig.h>
#include <stdio.h>

enum { FILE_LIMIT = 64 * 1024 };

static int assign_from_file(struct settings *settings, const struct setting *setting,
                            const config_setting_t *node, struct error *error)
{
    if (setting == setting_find("config.file"))
        return error_set(error, "config.file can only be a flag or a variable");
    if (setting_origin(settings, setting) == FROM_FILE)
        return error_set(error, "%s is set twice", setting->name);
    /* After the prescan, every plain value is a string. */
    if (config_setting_is_scalar(node))
        return setting_assign(settings, setting, config_setting_get_string(node), FROM_FILE, error);
    if (setting->type != SETTING_LIST || config_setting_is_group(node))
        return error_set(error, "%s takes a value, not a %s", setting->name,
                         config_setting_is_group(node) ? "group" : "list");

    int err = setting_assign(settings, setting, "", FROM_FILE, error);
    for (int i = 0; !err && i < config_setting_length(node); i++) {
        const char *item = config_setting_get_string_elem(node, i);

        err = item ? setting_add_item(settings, setting, item, error)
                   : error_set(error, "%s takes a flat list", setting->name);
    }
    return err;
}

static int read_setting(struct settings *settings, const config_setting_t *node,
                        struct error *error)
{
    const char *group = config_setting_name(config_setting_parent(node));
    char name[128];

    snprintf(name, sizeof(name), "%s%s%s", group ? group : "", group ? "." : "",
             config_setting_name(node));

    const struct setting *setting = setting_find(name);
    if (setting)
        return assign_from_file(settings, setting, node, error);
    setting = setting_nearest(name);
    if (!setting)
        return error_set(error, "unknown setting %s; ibwatch --help lists the settings", name);
    return error_set(error, "unknown setting %s; the nearest is %s", name, setting->name);
}

static int read_tree(struct settings *settings, const config_setting_t *root, unsigned *line,
                     struct error *error)
{
    int err = 0;

    for (int i = 0; !err && i < config_setting_length(root); i++) {
        const config_setting_t *top = config_setting_get_elem(root, (unsigned)i);
        bool is_group = config_setting_is_group(top);

        for (int j = 0; !err && j < (is_group ? config_setting_length(top) : 1); j++) {
            const config_setting_t *node =
                is_group ? config_setting_get_elem(top, (unsigned)j) : top;

            *line = config_setting_source_line(node);
            err = read_setting(settings, node, error);
        }
    }
    return err;
}

static int read_text(struct settings *settings, const char *text, unsigned *line,
                     struct error *error)
{
    struct buf prepared = {0};
    config_t tree;
    int err = config_prescan(text, &prepared, line, error);

    config_init(&tree);
    if (!err && !config_read_string(&tree, buf_str(&prepared))) {
        *line = (unsigned)config_error_line(&tree);
        err = error_set(error, "%s%s", config_error_text(&tree),
                        strstr(config_error_text(&tree), "duplicate")
                            ? "; a group or a setting may stand only once, so merge the two"
                            : "");
    }
    if (!err)
        err = read_tree(settings, config_root_setting(&tree), line, error);
    config_destroy(&tree);
    buf_fini(&prepared);
    return err;
}

static int read_file(struct settings *settings, const char *path, bool optional,
                     struct error *error)
{
    struct buf text = {0};
    unsigned line = 0;
    int err = file_read_text(path, FILE_LIMIT, &text, error);

    if (err == -ENOENT && optional)
        err = 0;
    else if (!err && read_text(settings, buf_str(&text), &line, error))
        err = error_set(error, "%s:%u: %s", path, line, error->text);
    buf_fini(&text);
    return err;
}

/* Kubernetes gives every pod variables such as IBWATCH_SERVICE_HOST for a Service named ibwatch. */
static bool is_service_link(const char *name, const char *value)
{
    const char *port = strstr(name, "_PORT_");

    return strstr(name, "_SERVICE_HOST") || strstr(name, "_SERVICE_PORT") ||
           (port && isdigit((unsigned char)port[strlen("_PORT_")])) ||
           text_after(value, "tcp://") || text_after(value, "udp://");
}

static int refuse_variable(const char *name, const struct setting *nearest, struct error *error)
{
    struct buf variable = {0};

    if (!nearest)
        return error_set(error, "unknown variable %.80s; unset it, as it names no setting", name);
    setting_variable(nearest, &variable);
    error_format(error, "unknown variable %.80s; the nearest is %s", name, buf_str(&variable));
    buf_fini(&variable);
    return -EINVAL;
}

static int read_variable(struct settings *settings, const char *name, const char *value,
                         struct error *error)
{
    char *dotted = mem_strdup(name + strlen("IBWATCH_"));
    char *first_gap = strchr(dotted, '_');
    int err = 0;

    if (first_gap)
        *first_gap = '.';

    const struct setting *setting = setting_find(dotted);
    if (setting) {
        if (setting_assign(settings, setting, value, FROM_VARIABLE, error))
            err = error_set(error, "%s: %s", name, error->text);
    } else if (!is_service_link(name, value)) {
        err = refuse_variable(name, setting_nearest(dotted), error);
    }
    free(dotted);
    return err;
}

static int read_overrides(struct settings *settings, const struct setting_flags *flags,
                          char *const *environment, struct error *error)
{
    int err = 0;

    for (; !err && *environment; environment++) {
        const char *equals = strchr(*environment, '=');

        if (equals && text_after(*environment, "IBWATCH_")) {
            char *name = mem_strndup(*environment, (size_t)(equals - *environment));

            err = read_variable(settings, name, equals + 1, error);
            free(name);
        }
    }
    for (size_t i = 0; !err && i < flags->count; i++)
        if (setting_assign(settings, flags->items[i].setting, flags->items[i].value, FROM_FLAG,
                           error))
            err = error_set(error, "--%s", error->text);
    return err;
}

int settings_load(struct settings *settings, const struct setting_flags *flags,
                  char *const *environment, struct error *error)
{
    struct settings early;

    /* A first pass finds out which file to read. */
    settings_init(&early);
    settings_init(settings);

    int err = read_overrides(&early, flags, environment, error);
    if (!err && *early.config_file)
        err = read_file(settings, early.config_file,
                        setting_origin(&early, setting_find("config.file")) == FROM_DEFAULT, error);
    settings_fini(&early);
    if (!err)
        err = read_overrides(settings, flags, environment, error);
    settings->baseline.folder.create =
        setting_origin(settings, setting_find("path.state")) != FROM_DEFAULT;
    settings->web.explain = (struct explain_config){
        settings->alerts.journal.retention_ms, settings->fabric.interval_ms,
        settings->readers[READERS_PHY].enabled ? settings->readers[READERS_PHY].interval_ms : 0,
        settings->jobs.interval_ms + settings->jobs.keep_ms, settings->jobs.keeps_names};
    return err;
}

void settings_format(const struct settings *settings, struct buf *out)
{
    static const char *const remarks[] = {
        [FROM_DEFAULT] = "",
        [FROM_FILE] = " # from the file",
        [FROM_VARIABLE] = " # from a variable",
        [FROM_FLAG] = " # from a flag",
    };
    const struct setting *file = setting_find("config.file");

    buf_put_str(out, "# config.file is ");
    setting_format(settings, file, out);
    buf_put_char(out, '\n');
    for (const struct setting *setting = file + 1; setting->name; setting++) {
        size_t group = strcspn(setting->name, ".") + 1;

        if (strncmp(setting[-1].name, setting->name, group) != 0)
            buf_printf(out, "%.*s = {\n", (int)group - 1, setting->name);
        buf_printf(out, "    %s = ", setting->name + group);
        setting_format(settings, setting, out);
        buf_printf(out, ";%s\n", remarks[setting_origin(settings, setting)]);
        if (!setting[1].name || strncmp(setting[1].name, setting->name, group) != 0)
            buf_put_str(out, "};\n");
    }
}

/* A URL with more than a host and a port is shown as in the log. That is no URL, so a copy of the
 * output is refused rather than sending alerts to the wrong place. */
static struct names without_secrets(const struct names *urls)
{
    struct names shown = {0};

    names_add_all(&shown, urls);
    for (size_t i = 0; i < shown.count; i++) {
        struct name *url = &shown.items[i];
        const char *scheme_end = *url->text == '/' ? NULL : strstr(url->text, "://");
        const char *rest = scheme_end ? strpbrk(scheme_end + strlen("://"), "/?#") : NULL;

        if (rest && strcmp(rest, "/") != 0) {
            char *host = client_url_shown(url->text);

            free(url->text);
            url->text = mem_format("%s/<hidden>", host);
            free(host);
        }
    }
    return shown;
}

void settings_format_without_secrets(const struct settings *settings, struct buf *out)
{
    struct settings shown = *settings;

    for (enum sink_id id = 0; id < SINK_KINDS; id++)
        shown.alerts.delivery.addresses[id] =
            without_secrets(&settings->alerts.delivery.addresses[id]);
    settings_format(&shown, out);
    for (enum sink_id id = 0; id < SINK_KINDS; id++)
        names_fini(&shown.alerts.delivery.addresses[id]);
}
