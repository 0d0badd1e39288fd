#include "collectors/base/mem.h"
#include "collectors/base/text.h"
#include "exporter/commands/commands.h"

const struct option all_options[OPTION_COUNT] = {
    [OPTION_HELP] = {"help", NULL},
    [OPTION_VERSION] = {"version", NULL},
    [OPTION_OUTPUT] = {"output", "FILE"},
    [OPTION_CHECK] = {"check", NULL},
    [OPTION_FORMAT] = {"format", "ibnetdiscover|json|dot"},
    [OPTION_JSON] = {"json", NULL},
    [OPTION_URL] = {"url", "URL"},
    [OPTION_SAMPLE] = {"sample", "DURATION"},
    [OPTION_SCOPE] = {"scope", "host|fabric"},
    [OPTION_SORT] = {"sort", "errors|congestion|throughput"},
    [OPTION_FILTER] = {"filter", "TEXT"},
    [OPTION_ERRORS_ONLY] = {"errors-only", NULL},
    [OPTION_DELAY] = {"delay", "DURATION"},
    [OPTION_BATCH] = {"batch", NULL},
    [OPTION_TABLES] = {"count", "TABLES"},
    [OPTION_LIMIT] = {"limit", "LINKS"},
};

/* clang-format off */
const struct command all_commands[] = {
    {"serve", "Run the daemon. This is the default.", .run = command_serve},
    {"dump", "Collect once and print Prometheus text, or replace FILE with it atomically.",
     BIT(OPTION_OUTPUT), .run = command_dump},
    {"check", "Print the alerts that hold now, collected here or asked of the daemon at URL. Exits 0 for "
              "OK, 1 warning, 2 critical, 3 unknown. --sample reads twice, that far apart, for error rates.",
     BIT(OPTION_JSON) | BIT(OPTION_URL) | BIT(OPTION_SAMPLE), .run = command_check,
     .refuse = command_check_refuse},
    {"top", "Show the worst or the busiest links, live, collected here or asked of the daemon at URL. "
            "Into a pipe, or with one of the last three, print plain tables.",
     BIT(OPTION_URL) | (BIT(OPTION_LIMIT + 1) - BIT(OPTION_SCOPE)), .run = command_top},
    {"rules", "Print the alert rules for Prometheus, with the alerts.* settings in force.",
     BIT(OPTION_OUTPUT), .run = command_rules},
    {"topology", "Discover the fabric and print it, or replace FILE with it atomically.",
     BIT(OPTION_FORMAT) | BIT(OPTION_OUTPUT), .run = command_topology},
    {"accept", "Take the present state as normal, whole or in part. A running daemon follows.",
     .run = command_accept, .operand = "GUID[:PORT] | DEVICE[:PORT]"},
    {"probe", "Exit 0 if the daemon at web.listen-address is healthy, and else 1.", .run = command_probe},
    {"config", "Print the settings in force; with --check, only validate them.",
     BIT(OPTION_CHECK), .run = command_config},
    {0},
};
/* clang-format on */

static int take_command(struct invocation *invocation, const char *word, struct error *error)
{
    const struct command *nearest = all_commands;

    if (invocation->command && invocation->command->operand && !invocation->operand) {
        invocation->operand = word;
        return 0;
    }
    if (invocation->command)
        return error_set(
            error, "unexpected argument \"%.80s\"; a switch takes its value after \"=\"", word);
    for (const struct command *command = nearest + 1; command->name; command++)
        if (text_distance(word, command->name) < text_distance(word, nearest->name))
            nearest = command;
    if (strcmp(word, nearest->name) != 0)
        return error_set(error, "unknown command \"%.80s\"; the nearest is %s", word,
                         nearest->name);
    invocation->command = nearest;
    return 0;
}

struct flag {
    const char *name;
    const char *value; /* NULL without "=" */
    char *const **rest;
};

static int need_value(struct flag *flag, struct error *error)
{
    if (!flag->value && **flag->rest && !text_after(**flag->rest, "--"))
        flag->value = *(*flag->rest)++;
    return flag->value ? 0 : error_set(error, "--%s needs a value", flag->name);
}

static int take_option(struct invocation *invocation, enum option_id id, struct flag *flag,
                       struct error *error)
{
    if (!all_options[id].placeholder && flag->value)
        return error_set(error, "--%s takes no value", flag->name);
    if (all_options[id].placeholder && need_value(flag, error))
        return -EINVAL;
    invocation->options[id] = flag->value ? flag->value : "";
    return 0;
}

static int refuse_flag(const char *name, struct error *error)
{
    const char *positive = text_after(name, "no-");
    const struct setting *setting = setting_nearest(positive ? positive : name);
    const char *prefix = positive && setting->type == SETTING_SWITCH ? "no-" : "";
    const char *nearest = setting->name;
    unsigned least = 3; /* further than this, an option is no slip of the hand */

    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        if (text_distance(name, all_options[id].name) < least) {
            least = text_distance(name, all_options[id].name);
            prefix = "";
            nearest = all_options[id].name;
        }
    }
    return error_set(error, "unknown flag --%.80s; the nearest is --%s%s", name, prefix, nearest);
}

static int take_flag(struct invocation *invocation, struct flag *flag, struct error *error)
{
    const char *negated = text_after(flag->name, "no-");
    const struct setting *setting = setting_find(negated ? negated : flag->name);

    for (enum option_id id = 0; id < OPTION_COUNT; id++)
        if (strcmp(flag->name, all_options[id].name) == 0)
            return take_option(invocation, id, flag, error);
    if (!setting || (negated && setting->type != SETTING_SWITCH))
        return refuse_flag(flag->name, error);
    if (negated && flag->value)
        return error_set(error, "--%s takes no value", flag->name);
    if (setting->type == SETTING_SWITCH && !flag->value)
        flag->value = negated ? "false" : "true";
    if (need_value(flag, error))
        return -EINVAL;
    invocation->flags.items[invocation->flags.count++] =
        (struct setting_flag){setting, flag->value};
    return 0;
}

static int take_argument(struct invocation *invocation, const char *word, char *const **rest,
                         struct error *error)
{
    if (*word != '-')
        return take_command(invocation, word, error);
    if (strcmp(word, "-h") == 0)
        word = "--help";
    word += word[1] == '-' ? 2 : 1;

    size_t length = strcspn(word, "=");
    char *name = mem_strndup(word, length);
    struct flag flag = {name, word[length] ? word + length + 1 : NULL, rest};
    int err = take_flag(invocation, &flag, error);
    free(name);
    return err;
}

int command_line_parse(struct invocation *invocation, char *const *argv, struct error *error)
{
    uint64_t allowed = BIT(OPTION_HELP) | BIT(OPTION_VERSION);
    size_t count = 0;
    int err = 0;

    while (argv[count])
        count++;
    *invocation = (struct invocation){.flags.items = mem_alloc(count, sizeof(struct setting_flag))};
    for (char *const *rest = argv + (count > 0); *rest;) {
        const char *word = *rest++;

        /* The first mistake is reported, but the words after it may say how. */
        err |= take_argument(invocation, word, &rest, err ? &(struct error){""} : error);
    }
    if (!invocation->command)
        invocation->command = all_commands;
    if (err)
        return -EINVAL;
    allowed |= invocation->command->options;
    for (enum option_id id = 0; id < OPTION_COUNT; id++)
        if (invocation->options[id] && !(allowed & BIT(id)))
            return error_set(error, "%s takes no --%s", invocation->command->name,
                             all_options[id].name);
    return 0;
}
