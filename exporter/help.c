#include "collectors/base/text.h"
#include "exporter/command.h"

enum { WIDTH = 80, INDENT = 6 };

void option_synopsis(const struct option *option, struct buf *out)
{
    buf_printf(out, "--%s", option->name);
    if (option->placeholder)
        buf_printf(out, " %s", option->placeholder);
}

void command_synopsis(const struct command *command, struct buf *out)
{
    buf_put_str(out, command->name);
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        if (command->options & BIT(id)) {
            buf_put_str(out, " [");
            option_synopsis(&all_options[id], out);
            buf_put_char(out, ']');
        }
    }
    if (command->operand)
        buf_printf(out, " %s", command->operand);
}

/* A long synopsis is wrapped before an opening bracket. */
static void put_synopsis(const char *lead, const struct command *command, struct buf *out)
{
    struct buf text = {0};
    size_t column = strlen(lead) + 1;

    command_synopsis(command, &text);
    buf_put_str(out, lead);
    for (const char *at = buf_str(&text); *at;) {
        const char *next = strstr(at + 1, " [");
        size_t length = next ? (size_t)(next - at) : strlen(at);

        if (column + length >= WIDTH) {
            buf_put_str(out, "\n   ");
            column = 3;
        }
        buf_printf(out, "%s%.*s", *at == ' ' ? "" : " ", (int)length, at);
        column += length;
        at += length;
    }
    buf_put_char(out, '\n');
    buf_fini(&text);
}

void setting_synopsis(const struct setting *setting, struct buf *out)
{
    static const char *const placeholders[] = {
        [SETTING_NUMBER] = "NUMBER", [SETTING_DURATION] = "DURATION", [SETTING_SIZE] = "SIZE"};

    buf_printf(out, "--%s%s", setting->type == SETTING_SWITCH ? "[no-]" : "", setting->name);
    if (setting->type == SETTING_CHOICE) {
        for (size_t i = 0; setting->choices[i]; i++)
            buf_printf(out, "%c%s", i ? '|' : '=', setting->choices[i]);
    } else if (setting->type != SETTING_SWITCH) {
        buf_printf(out, "=%s%s",
                   setting->placeholder ? setting->placeholder : placeholders[setting->type],
                   setting->type == SETTING_LIST ? ",..." : "");
    }
    if (*setting->fallback)
        buf_printf(out, "  (%s)", setting->fallback);
}

static void put_setting(const struct setting *setting, struct buf *out)
{
    buf_put_str(out, "  ");
    setting_synopsis(setting, out);
    buf_put_char(out, '\n');
    text_put_wrapped(out, setting->help, INDENT, WIDTH);
}

void program_help(struct buf *out)
{
    buf_put_str(out, "Usage: ibwatch [COMMAND] [--SETTING=VALUE]...\n"
                     "       ibwatch --help | --version\n\n"
                     "Watches InfiniBand and RoCE networks, for Prometheus and SNMP.\n"
                     "ibwatch COMMAND --help explains one command, with examples.\n\n"
                     "Commands:\n");
    for (const struct command *command = all_commands; command->name; command++) {
        put_synopsis(" ", command, out);
        text_put_wrapped(out, command->summary, INDENT, WIDTH);
    }
    buf_put_str(out,
                "\nSettings, with their defaults. --host.max-age=0s is IBWATCH_HOST_MAX_AGE=0s in\n"
                "the environment, and host = { max-age = \"0s\"; }; in the file. Flags win over\n"
                "variables, and variables over the file.\n");
    for (const struct setting *setting = all_settings; setting->name; setting++)
        put_setting(setting, out);
}

static void put_options(const struct command *command, struct buf *out)
{
    if (command->options)
        buf_put_str(out, "\nOptions:\n");
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        if (command->options & BIT(id)) {
            buf_put_str(out, "  ");
            option_synopsis(&all_options[id], out);
            buf_put_char(out, '\n');
            text_put_wrapped(out, all_options[id].help, INDENT, WIDTH);
        }
    }
}

void command_help(const struct command *command, struct buf *out)
{
    put_synopsis("Usage: ibwatch", command, out);
    buf_printf(out, "\n%s\n\n", command->summary);
    text_put_wrapped(out, command->details, 0, WIDTH);
    put_options(command, out);
    buf_put_str(out, "\nMain settings, with their defaults (ibwatch --help lists them all):\n");
    for (const char *const *name = command->settings; *name; name++)
        put_setting(setting_find(*name), out);
    if (command->exit_codes) {
        buf_put_str(out, "\nExit codes:\n");
        text_put_wrapped(out, command->exit_codes, 2, WIDTH);
    }
    buf_put_str(out, "\nExamples:\n");
    for (const struct example *example = command->examples; example->purpose; example++)
        buf_printf(out, "  %s\n%*sibwatch %s\n", example->purpose, INDENT, "", example->arguments);
}
