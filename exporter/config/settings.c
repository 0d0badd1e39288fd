#include "exporter/config/settings.h"

#include "collectors/base/mem.h"
#include "collectors/base/parse.h"
#include "collectors/base/text.h"
#include "collectors/targets/pattern.h"

#include <ctype.h>
#include <limits.h>
#include <strings.h>

static void *field_of(const struct settings *settings, const struct setting *setting)
{
    return (char *)settings + setting->offset;
}

void settings_init(struct settings *settings)
{
    struct error error;

    *settings = (struct settings){0};
    for (const struct setting *setting = all_settings; setting->name; setting++)
        if (setting_assign(settings, setting, setting->fallback, FROM_DEFAULT, &error))
            abort(); /* a default that its own setting refuses */
}

void settings_fini(struct settings *settings)
{
    for (const struct setting *setting = all_settings; setting->name; setting++) {
        if (setting->type == SETTING_TEXT)
            free(*(char **)field_of(settings, setting));
        else if (setting->type == SETTING_LIST)
            names_fini(field_of(settings, setting));
    }
    *settings = (struct settings){0};
}

struct setting_name {
    char text[64];
};

static struct setting_name with_hyphens(const char *name)
{
    struct setting_name canonical;

    COPY_TEXT(canonical.text, name);
    for (char *at = canonical.text; (at = strchr(at, '_'));)
        *at = '-';
    return canonical;
}

const struct setting *setting_find(const char *name)
{
    struct setting_name canonical = with_hyphens(name);

    for (const struct setting *setting = all_settings; setting->name; setting++)
        if (strcasecmp(setting->name, canonical.text) == 0)
            return setting;
    return NULL;
}

/* UINT_MAX if the setting is not near. The group may be wrong or left out, but sharing a group
 * does not make two names near. */
static unsigned distance_to(const char *typed, const struct setting *setting)
{
    const char *member = strchr(setting->name, '.') + 1;
    const char *dot = strchr(typed, '.');
    unsigned whole = text_distance(typed, setting->name);

    if (dot)
        return text_is_near(dot + 1, member) ? whole : UINT_MAX;
    if (text_is_near(typed, member))
        return MIN(whole, text_distance(typed, member) + 1);
    return text_is_near(typed, setting->name) ? whole : UINT_MAX;
}

const struct setting *setting_nearest(const char *name)
{
    struct setting_name canonical = with_hyphens(name);
    const struct setting *nearest = NULL;
    unsigned least = UINT_MAX;

    for (const struct setting *setting = all_settings; setting->name; setting++) {
        unsigned distance = distance_to(canonical.text, setting);

        if (distance < least) {
            least = distance;
            nearest = setting;
        }
    }
    return nearest;
}

static const struct amount_kind {
    const char *description;
    bool (*parse)(const char *text, uint64_t *amount);
    void (*format)(struct buf *out, uint64_t amount);
} amount_kinds[] = {
    [SETTING_NUMBER] = {"a whole number", parse_u64, buf_put_u64},
    [SETTING_DURATION] = {"a duration with a unit (ms, s, m, h, d)", parse_duration,
                          format_duration},
    [SETTING_SIZE] = {"bytes, or a size with a unit (KiB, MiB, GiB),", parse_size, buf_put_u64},
};

void setting_format_range(const struct setting *setting, struct buf *out)
{
    amount_kinds[setting->type].format(out, setting->minimum);
    buf_put_str(out, " to ");
    amount_kinds[setting->type].format(out, setting->maximum);
}

/* Each of these stores a good value and returns true, or else says in `expected` what a good value
 * is. */

static bool assign_switch(const char *value, bool *field, struct buf *expected)
{
    buf_put_str(expected, "true or false");
    return parse_bool(value, field);
}

static bool assign_amount(const struct setting *setting, const char *value, uint64_t *field,
                          struct buf *expected)
{
    const struct amount_kind *kind = &amount_kinds[setting->type];
    uint64_t amount = 0;
    bool parsed = kind->parse(value, &amount);

    buf_printf(expected, "%s from ", kind->description);
    setting_format_range(setting, expected);
    if (!parsed || amount < setting->minimum || amount > setting->maximum)
        return false;
    *field = amount;
    return true;
}

static bool assign_choice(const struct setting *setting, const char *value, unsigned *field,
                          struct buf *expected)
{
    if (parse_choice(value, setting->choices, field))
        return true;
    for (unsigned i = 0; setting->choices[i]; i++)
        buf_printf(expected, "%s%s", i ? ", " : "one of ", setting->choices[i]);
    return false;
}

static bool passes_check(const struct setting *setting, const char *value, struct buf *expected)
{
    const char *complaint = setting->check ? setting->check(value) : NULL;

    if (complaint)
        buf_put_str(expected, complaint);
    return !complaint;
}

static bool assign_text(const struct setting *setting, const char *value, char **field,
                        struct buf *expected)
{
    if (!passes_check(setting, value, expected))
        return false;
    free(*field);
    *field = mem_strdup(value);
    return true;
}

static bool assign_list(const struct setting *setting, const char *value, bool is_one_item,
                        struct names *field, struct buf *expected)
{
    size_t first = field->count;

    if (is_one_item)
        names_split(field, value, "\n");
    else
        patterns_split(field, value);
    for (size_t i = first; i < field->count; i++)
        if (!passes_check(setting, field->items[i].text, expected))
            return false;
    buf_printf(expected, "at most %d items", MAX_LIST_ITEMS);
    return field->count <= MAX_LIST_ITEMS;
}

static bool assign(const struct setting *setting, const char *value, bool is_one_item, void *field,
                   struct buf *expected)
{
    switch (setting->type) {
    case SETTING_SWITCH:
        return assign_switch(value, field, expected);
    case SETTING_NUMBER:
    case SETTING_DURATION:
    case SETTING_SIZE:
        return assign_amount(setting, value, field, expected);
    case SETTING_CHOICE:
        return assign_choice(setting, value, field, expected);
    case SETTING_TEXT:
        return assign_text(setting, value, field, expected);
    case SETTING_LIST:
        return assign_list(setting, value, is_one_item, field, expected);
    }
    return false;
}

static int take_value(struct settings *settings, const struct setting *setting, const char *value,
                      bool is_one_item, enum setting_origin origin, struct error *error)
{
    struct buf expected = {0};
    int err = 0;

    if (strlen(value) > MAX_VALUE_LENGTH)
        return error_set(error, "%s: longer than the limit of %d bytes", setting->name,
                         MAX_VALUE_LENGTH);
    if (setting->type == SETTING_LIST && setting_origin(settings, setting) != origin)
        names_fini(field_of(settings, setting));
    settings->origins[setting - all_settings] = origin;

    char *copy = mem_strdup(value);
    if (!assign(setting, text_trim(copy), is_one_item, field_of(settings, setting), &expected))
        err = error_set(error, "%s: expected %s", setting->name, buf_str(&expected));
    if (err && !setting->may_hold_secret)
        error_format(error, "%s, but got \"%.80s\"", error->text, value);
    buf_fini(&expected);
    free(copy);
    return err;
}

int setting_assign(struct settings *settings, const struct setting *setting, const char *value,
                   enum setting_origin origin, struct error *error)
{
    return take_value(settings, setting, value, false, origin, error);
}

int setting_add_item(struct settings *settings, const struct setting *setting, const char *item,
                     struct error *error)
{
    return take_value(settings, setting, item, true, FROM_FILE, error);
}

enum setting_origin setting_origin(const struct settings *settings, const struct setting *setting)
{
    return settings->origins[setting - all_settings];
}

static void format_string(const char *text, struct buf *out)
{
    struct buf escaped = {0};

    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            buf_put_char(&escaped, '\\');
        buf_put_char(&escaped, *text);
    }
    buf_put_char(out, '"');
    text_put_printable(out, buf_str(&escaped)); /* libconfig reads \xNN too */
    buf_put_char(out, '"');
    buf_fini(&escaped);
}

static void format_list(const struct names *list, struct buf *out)
{
    buf_put_char(out, '[');
    for (size_t i = 0; i < list->count; i++) {
        buf_put_str(out, i ? ", " : "");
        format_string(list->items[i].text, out);
    }
    buf_put_char(out, ']');
}

void setting_format(const struct settings *settings, const struct setting *setting, struct buf *out)
{
    const void *field = field_of(settings, setting);

    switch (setting->type) {
    case SETTING_SWITCH:
        buf_put_str(out, *(const bool *)field ? "true" : "false");
        break;
    case SETTING_NUMBER:
    case SETTING_SIZE:
        buf_put_u64(out, *(const uint64_t *)field);
        break;
    case SETTING_DURATION:
        buf_put_char(out, '"');
        format_duration(out, *(const uint64_t *)field);
        buf_put_char(out, '"');
        break;
    case SETTING_CHOICE:
        format_string(setting->choices[*(const unsigned *)field], out);
        break;
    case SETTING_TEXT:
        format_string(*(char *const *)field, out);
        break;
    case SETTING_LIST:
        format_list(field, out);
        break;
    }
}

bool setting_differs(const struct settings *left, const struct settings *right,
                     const struct setting *setting)
{
    struct buf one = {0};
    struct buf other = {0};

    setting_format(left, setting, &one);
    setting_format(right, setting, &other);

    bool differs = strcmp(buf_str(&one), buf_str(&other)) != 0;
    buf_fini(&one);
    buf_fini(&other);
    return differs;
}

void setting_variable(const struct setting *setting, struct buf *out)
{
    buf_put_str(out, "IBWATCH_");
    for (const char *at = setting->name; *at; at++)
        buf_put_char(out, (char)(*at == '.' || *at == '-' ? '_' : toupper((unsigned char)*at)));
}
