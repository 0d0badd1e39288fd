#include "collectors/base/log.h"
#include "collectors/base/moment.h"
#include "exporter/bundle/bundle.h"
#include "exporter/commands/commands.h"
#include "exporter/commands/support/output.h"

#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static enum exit_status refuse(const struct invocation *invocation, const struct error *error)
{
    if (invocation->command->refuse)
        return invocation->command->refuse(invocation, error);
    log_error("%s", error->text);
    return EXIT_USAGE;
}

/* Says whose bundle it is on standard error, so that the output stays as it is from the live
 * fabric. */
static int open_bundle(struct invocation *invocation, struct error *error)
{
    static const enum option_id only_live[] = {OPTION_URL, OPTION_SAMPLE, OPTION_FOLLOW,
                                               OPTION_INVENTORY_SCOPE, OPTION_CHECK};
    const char *path = invocation->options[OPTION_BUNDLE];

    if (!path)
        return 0;
    for (size_t i = 0; i < COUNT_OF(only_live); i++)
        if (invocation->options[only_live[i]])
            return error_set(error, "--%s does not go with --bundle",
                             all_options[only_live[i]].name);
    if (bundle_load(path, &invocation->bundle, error))
        return -EINVAL;

    const struct bundle *bundle = invocation->bundle;
    fprintf(stderr, "This is a bundle from %s, made at %s.\n", bundle->host,
            text_of_moment(bundle->time_ms).text);
    for (size_t i = 0; i < bundle->notes.count; i++)
        fprintf(stderr, "Note: %s\n", bundle->notes.items[i].text);
    return 0;
}

static enum exit_status run(struct invocation *invocation)
{
    struct settings *settings = &invocation->settings;
    enum exit_status status;
    struct buf text = {0};
    struct error error;

    if (invocation->options[OPTION_HELP]) {
        if (invocation->command_is_default)
            program_help(&text);
        else
            command_help(invocation->command, &text);
        return output_print(&text);
    }
    if (invocation->options[OPTION_VERSION]) {
        buf_put_str(&text, "ibwatch " IBWATCH_VERSION "\n");
        return output_print(&text);
    }
    if (settings_load(settings, &invocation->flags, environ, &error) ||
        open_bundle(invocation, &error)) {
        status = refuse(invocation, &error);
    } else {
        bool quiet = invocation->command->run != command_serve &&
                     setting_origin(settings, setting_find("log.level")) == FROM_DEFAULT;

        log_set_level(quiet ? LEVEL_WARNING : settings->log_level);
        status = invocation->command->run(invocation);
    }
    bundle_free(invocation->bundle);
    settings_fini(settings);
    return status;
}

int main(int argc, char **argv)
{
    enum exit_status status;
    struct invocation invocation;
    struct error error;

    (void)argc;
    log_detect_journal();
    /* A closed pipe or a file that is too large then shows as an error of write(). */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
#ifdef M_ARENA_MAX
    /* Each arena keeps its own peak of memory, and few of our threads ever run at once. */
    mallopt(M_ARENA_MAX, 1);
    /* Fixed, so that a fabric's tables go back to the system instead of fragmenting the heap. */
    mallopt(M_MMAP_THRESHOLD, 128 * 1024);
    mallopt(M_TRIM_THRESHOLD, 1024 * 1024);
#endif
    if (command_line_parse(&invocation, argv, &error))
        status = refuse(&invocation, &error);
    else
        status = run(&invocation);
    invocation_fini(&invocation);
    return (int)status;
}
