/* The commands that do one thing and end. */
#include "collectors/base/file.h"
#include "collectors/base/log.h"
#include "exporter/agent.h"
#include "exporter/command.h"
#include "exporter/exposition.h"

#include <unistd.h>

enum exit_status command_print(struct buf *text)
{
    int err = file_write_all(STDOUT_FILENO, text->data, text->length);

    buf_fini(text);
    /* A reader that has seen enough, like head, is no cause for words. */
    if (err && err != -EPIPE)
        log_error("cannot write to standard output: %s", strerror(-err));
    return err ? EXIT_FAILED : EXIT_OK;
}

enum exit_status command_dump(struct invocation *invocation)
{
    const char *path = invocation->options[OPTION_OUTPUT];
    struct buf text = {0};
    struct agent agent;

    agent_init(&agent, &invocation->settings.runner);

    const struct snapshot *snapshot = agent_collect(&agent, ALL_SOURCES, snapshot_new());
    struct exposition *exposition = exposition_new(snapshot, FORMAT_TEXT);
    exposition_write(exposition, &text, SIZE_MAX);
    exposition_free(exposition);
    snapshot_release(snapshot);
    agent_fini(&agent);
    if (!path || strcmp(path, "-") == 0)
        return command_print(&text);

    int err = file_replace(path, text.data, text.length);
    if (err)
        log_error("cannot write %s: %s", path, strerror(-err));
    buf_fini(&text);
    return err ? EXIT_FAILED : EXIT_OK;
}

enum exit_status command_config(struct invocation *invocation)
{
    struct buf text = {0};
    struct error error;

    if (!invocation->options[OPTION_CHECK]) {
        settings_format(&invocation->settings, &text);
    } else if (http_config_check(&invocation->settings.web, &error) == 0) {
        buf_put_str(&text, "The settings are valid.\n");
    } else {
        log_error("%s", error.text);
        return EXIT_USAGE;
    }
    return command_print(&text);
}
