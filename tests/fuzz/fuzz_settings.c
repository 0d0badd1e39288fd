/* Settings from all three origins: a line that starts with "-" holds arguments, one that starts
 * with IBWATCH_ is a variable, and the others are the file. */
#include "collectors/base/mem.h"
#include "collectors/base/text.h"
#include "exporter/command.h"
#include "tests/fuzz/rig/promises.h"
#include "tests/fuzz/rig/target.h"
#include "tests/unit/scratch.h"

enum { MOST_WORDS = 16 };

struct words {
    char *items[MOST_WORDS + 1]; /* ended by NULL */
    size_t count;
};

static void add_word(struct words *words, char *word)
{
    if (words->count < MOST_WORDS)
        words->items[words->count++] = word;
}

/* Our own flag comes last, so that the input cannot name another file. */
static int load(struct settings *settings, struct buf *file, struct setting_flags flags,
                char *const *environment, struct error *error)
{
    struct setting_flag all[MOST_WORDS + 1];

    for (size_t i = 0; i < flags.count; i++)
        all[i] = flags.items[i];
    all[flags.count] = (struct setting_flag){setting_find("config.file"),
                                             scratch_write("ibwatch.conf", buf_str(file))};
    return settings_load(settings, &(struct setting_flags){all, flags.count + 1}, environment,
                         error);
}

/* Printed as a file, they load to the same. `ibwatch config` prints that, but hides URLs first. */
static void require_printable(const struct settings *settings)
{
    struct buf printed = {0};
    struct settings again;
    struct error error;

    settings_format(settings, &printed);
    require_clean_text(buf_str(&printed), printed.length);
    REQUIRE_EXPLAINED(load(&again, &printed, (struct setting_flags){0}, (char *[]){NULL}, &error) ==
                          0,
                      error.text);
    for (const struct setting *setting = all_settings; setting->name; setting++)
        REQUIRE_EXPLAINED(!setting_differs(settings, &again, setting), setting->name);
    settings_fini(&again);
    buf_fini(&printed);
}

void fuzz(char *input, size_t length)
{
    struct words arguments = {{"ibwatch"}, 1};
    struct words environment = {0};
    struct invocation invocation;
    struct buf file = {0};
    struct error error;

    (void)length;
    while (input) {
        char *line = take_piece(&input, "\n");

        if (text_after(line, "IBWATCH_"))
            add_word(&environment, line);
        else if (*line != '-')
            buf_printf(&file, "%s\n", line);
        else
            while (line)
                add_word(&arguments, take_piece(&line, "\t"));
    }
    if (command_line_parse(&invocation, arguments.items, &error) == 0) {
        if (load(&invocation.settings, &file, invocation.flags, environment.items, &error) == 0) {
            require_printable(&invocation.settings);
            /* It takes on trust that each item has passed its check. */
            policy_free(policy_new(&invocation.settings.alerts.policy));
        }
        settings_fini(&invocation.settings);
    }
    invocation_fini(&invocation);
    buf_fini(&file);
}
