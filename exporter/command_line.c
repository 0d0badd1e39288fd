#include "collectors/base/mem.h"
#include "collectors/base/text.h"
#include "exporter/command.h"

#include <limits.h>

static int take_command(struct invocation *invocation, const char *word, struct error *error)
{
    const struct command *nearest = NULL;
    unsigned least = UINT_MAX;

    if (invocation->command && invocation->command->operand &&
        (invocation->command->repeats_operand || invocation->operand_count == 0)) {
        invocation->operands[invocation->operand_count++] = word;
        return 0;
    }
    if (invocation->command)
        return error_set(
            error, "unexpected argument \"%.80s\"; an on/off flag takes its value after \"=\"",
            word);
    for (const struct command *command = all_commands; command->name; command++)
        if (text_is_nearer(word, command->name, &least))
            nearest = command;
    if (!nearest)
        return error_set(error, "unknown command \"%.80s\"; ibwatch --help lists the commands",
                         word);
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
    const char *prefix = positive && setting && setting->type == SETTING_SWITCH ? "no-" : "";
    const char *nearest = setting ? setting->name : NULL;
    unsigned least = UINT_MAX;

    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        if (text_is_nearer(name, all_options[id].name, &least)) {
            prefix = "";
            nearest = all_options[id].name;
        }
    }
    if (!nearest)
        return error_set(error, "unknown flag --%.80s; ibwatch --help lists the flags", name);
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

/* A flag is parsed as the first option of its name, as the command may come after it. */
static int sort_options(struct invocation *invocation, struct error *error)
{
    uint64_t allowed = invocation->command->options | BIT(OPTION_HELP) | BIT(OPTION_VERSION);
    int err = 0;

    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        enum option_id own = id;

        while (own < OPTION_COUNT &&
               !((allowed & BIT(own)) && strcmp(all_options[own].name, all_options[id].name) == 0))
            own++;
        if (invocation->options[id] && own < OPTION_COUNT)
            invocation->options[own] = invocation->options[id];
        else if (invocation->options[id] && !err)
            err = error_set(error, "%s takes no --%s", invocation->command->name,
                            all_options[id].name);
    }
    return err;
}

int command_line_parse(struct invocation *invocation, char *const *argv, struct error *error)
{
    size_t count = 0;
    int err = 0;

    while (argv[count])
        count++;
    *invocation = (struct invocation){.flags.items = mem_alloc(count, sizeof(struct setting_flag)),
                                      .operands = mem_alloc(count + 1, sizeof(char *))};
    for (char *const *rest = argv + (count > 0); *rest;) {
        const char *word = *rest++;

        /* Parsing goes on after the first mistake, as a later command or --json decides how
         * that mistake is reported. */
        err |= take_argument(invocation, word, &rest, err ? &(struct error){""} : error);
    }
    invocation->command_is_default = !invocation->command;
    if (invocation->command_is_default)
        invocation->command = all_commands;
    return sort_options(invocation, err ? &(struct error){""} : error) || err ? -EINVAL : 0;
}

void invocation_fini(struct invocation *invocation)
{
    free(invocation->flags.items);
    free(invocation->operands);
}
