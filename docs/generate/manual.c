/* Writes the man page, the bash completion and the sample configuration file. */
#include "collectors/base/text.h"
#include "docs/generate/generate.h"
#include "exporter/command.h"

#define GENERATED "Generated from the tables of commands and settings by the docs target of CMake."

/* Frees `text`. */
static void put_roff(const char *macro, struct buf *text, struct buf *out)
{
    buf_printf(out, "%s\\&", macro);
    for (const char *at = buf_str(text); *at; at++)
        buf_printf(out, *at == '-' ? "\\%c" : "%c", *at);
    buf_put_char(out, '\n');
    buf_fini(text);
}

static void put_text(const char *macro, const char *lead, const char *text, struct buf *out)
{
    struct buf line = {0};

    buf_printf(&line, "%s%s", lead, text);
    put_roff(macro, &line, out);
}

/* Frees `term`. */
static void put_definition(struct buf *term, const char *help, struct buf *out)
{
    put_roff(".TP\n.B ", term, out);
    put_text("", "", help, out);
}

static void put_command(const struct command *command, struct buf *out)
{
    struct buf text = {0};

    command_synopsis(command, &text);
    put_definition(&text, command->summary, out);
    put_text("", "", command->details, out);
    buf_put_str(out, ".RS\n");
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        if (command->options & BIT(id)) {
            option_synopsis(&all_options[id], &text);
            put_definition(&text, all_options[id].help, out);
        }
    }
    for (const char *const *name = command->settings; *name; name++)
        buf_printf(&text, "%s%s", *name, name[1] ? ", " : ".");
    put_roff(".PP\nMain settings:\n", &text, out);
    if (command->exit_codes)
        put_text(".PP\n", "Exit codes: ", command->exit_codes, out);
    for (const struct example *example = command->examples; example->purpose; example++) {
        put_text(".PP\n", "", example->purpose, out);
        put_text(".br\n.B ", "ibwatch ", example->arguments, out);
    }
    buf_put_str(out, ".RE\n");
}

void write_man_page(struct buf *out)
{
    struct buf term = {0};

    buf_put_str(out,
                ".\\\" " GENERATED "\n"
                ".TH IBWATCH 8 \"\" \"ibwatch " IBWATCH_VERSION "\"\n.nh\n.ad l\n"
                ".SH NAME\nibwatch \\- watch an InfiniBand or RoCE network\n"
                ".SH SYNOPSIS\n.B ibwatch\n[\\fICOMMAND\\fP] "
                "[\\fB\\-\\-\\fP\\fISETTING\\fP=\\fIVALUE\\fP]...\n"
                ".SH DESCRIPTION\n"
                "ibwatch reads a host's RDMA ports and, if asked, the whole fabric. It serves\n"
                "Prometheus, SNMP managers and a status page, and raises alerts that name the\n"
                "cable, switch or card at fault.\n"
                ".SH COMMANDS\n");
    for (const struct command *command = all_commands; command->name; command++)
        put_command(command, out);
    buf_put_str(out,
                ".SH SETTINGS\n"
                "Defaults are in parentheses.\n"
                "\\-\\-host.max\\-age=0s is IBWATCH_HOST_MAX_AGE=0s in the\n"
                "environment, and host = { max\\-age = \"0s\"; }; in the file. Flags win over\n"
                "variables, and variables over the file.\n");
    for (const struct setting *setting = all_settings; setting->name; setting++) {
        setting_synopsis(setting, &term);
        put_definition(&term, setting->help, out);
    }
    buf_put_str(out, ".SH SIGNALS\n"
                     "SIGHUP reads the settings again; if any is wrong, the old settings stay.\n"
                     "SIGTERM and SIGINT stop the agent.\n"
                     ".SH EXIT STATUS\n"
                     "0 for success, 1 for a failure, and 2 for a wrong command, flag or setting.\n"
                     ".B check\nhas its own exit codes, which are listed above.\n"
                     ".SH FILES\n.TP\n.I /etc/ibwatch/ibwatch.conf\nThe settings.\n"
                     ".TP\n.I /var/lib/ibwatch\nThe baseline and the firing alerts.\n"
                     ".SH SEE ALSO\n.BR ibstat (8),\n.BR perfquery (8),\n.BR snmpd (8),\n"
                     "and the manual in\n.IR share/doc/ibwatch .\n");
}

/* Frees `words`. */
static void put_words(struct buf *words, struct buf *out)
{
    buf_put_str(out, "'\n");
    text_put_wrapped(out, text_trim(buf_str(words)), 8, 100);
    buf_put_str(out, "    '\n");
    buf_fini(words);
}

static void put_options(struct buf *out)
{
    struct buf words = {0};

    buf_put_str(out, "    local commands=");
    for (const struct command *command = all_commands; command->name; command++)
        buf_printf(&words, "%s ", command->name);
    put_words(&words, out);
    for (const struct command *command = all_commands; command->name; command++) {
        for (enum option_id id = 0; id < OPTION_COUNT; id++)
            if (command->options & BIT(id))
                buf_printf(&words, " --%s%s", all_options[id].name,
                           all_options[id].placeholder ? "=" : "");
        buf_printf(out, "    options[%s]='%s'\n", command->name, text_trim(buf_str(&words)));
        buf_fini(&words);
    }
    buf_put_str(out, "    local settings=");
    for (const struct setting *setting = all_settings; setting->name; setting++)
        buf_printf(&words, setting->type == SETTING_SWITCH ? "--%1$s --no-%1$s " : "--%1$s= ",
                   setting->name);
    put_words(&words, out);
}

/* Commands can have different choices under one name. */
static void put_own_choices(const struct command *command, struct buf *out)
{
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        const struct option *option = &all_options[id];

        if (!(command->options & BIT(id)) || !option->placeholder ||
            !strchr(option->placeholder, '|'))
            continue;
        buf_printf(out, "    choices['%s --%s']='", command->name, option->name);
        for (const char *at = option->placeholder; *at; at++)
            buf_put_char(out, (char)(*at == '|' ? ' ' : *at));
        buf_put_str(out, "'\n");
    }
}

static void put_choices(struct buf *out)
{
    for (const struct command *command = all_commands; command->name; command++)
        put_own_choices(command, out);
    for (const struct setting *setting = all_settings; setting->name; setting++) {
        if (!setting->choices)
            continue;
        buf_printf(out, "    choices[--%s]='", setting->name);
        for (size_t i = 0; setting->choices[i]; i++)
            buf_printf(out, "%s%s", i ? " " : "", setting->choices[i]);
        buf_put_str(out, "'\n");
    }
}

void write_completion(struct buf *out)
{
    buf_put_str(out, "# shellcheck shell=bash\n# " GENERATED
                     "\n\n_ibwatch() {\n    local -A options choices\n");
    put_options(out);
    put_choices(out);
    buf_put_str(
        out,
        "\n    # To bash, --flag=value is three words.\n"
        "    local word=${COMP_WORDS[COMP_CWORD]} flag='' command='' earlier words\n"
        "    [[ $word != = ]] || flag=${COMP_WORDS[COMP_CWORD - 1]} word=''\n"
        "    [[ ${COMP_WORDS[COMP_CWORD - 1]} != = ]] || flag=${COMP_WORDS[COMP_CWORD - 2]}\n"
        "    for earlier in \"${COMP_WORDS[@]:1:COMP_CWORD-1}\"; do\n"
        "        [[ -n $command || -z $earlier || -z ${options[$earlier]+set} ]] || "
        "command=$earlier\n"
        "    done\n"
        "    if [[ -n $flag ]]; then\n        words=${choices[$command $flag]-${choices[$flag]-}}\n"
        "    elif [[ -z $command && $word != -* ]]; then\n        words=$commands\n"
        "    else\n        words=\"--help --version ${options[${command:-serve}]} "
        "$settings\"\n    fi\n"
        "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
        "    [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace 2>/dev/null || true\n"
        "}\n\ncomplete -o default -F _ibwatch ibwatch\n");
}

static void put_comment(const char *text, struct buf *out)
{
    struct buf lines = {0};
    char *rest;

    text_put_wrapped(&lines, text, 0, 92);
    rest = text_trim(buf_str(&lines));
    for (const char *line; (line = strsep(&rest, "\n"));)
        buf_printf(out, "    # %s\n", line);
    buf_fini(&lines);
}

void write_sample_config(struct buf *out)
{
    struct settings defaults;

    settings_init(&defaults);
    buf_put_str(
        out,
        "# The settings of ibwatch, with their defaults. To change a setting, remove the # before "
        "it.\n"
        "# `ibwatch config --check` validates this file, and `systemctl reload ibwatch` applies "
        "it.\n");
    for (const struct setting *setting = setting_find("config.file") + 1; setting->name;
         setting++) {
        size_t group = strcspn(setting->name, ".") + 1;

        if (strncmp(setting[-1].name, setting->name, group) != 0)
            buf_printf(out, "\n%.*s = {", (int)group - 1, setting->name);
        buf_put_char(out, '\n');
        put_comment(setting->help, out);
        buf_printf(out, "    #%s = ", setting->name + group);
        setting_format(&defaults, setting, out);
        buf_put_str(out, setting[1].name && strncmp(setting[1].name, setting->name, group) == 0
                             ? ";\n"
                             : ";\n};\n");
    }
    settings_fini(&defaults);
}
