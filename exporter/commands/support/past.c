#include "exporter/commands/support/past.h"

#include "collectors/base/json.h"
#include "collectors/state/folder.h"
#include "exporter/bundle/bundle.h"
#include "exporter/commands/support/remote.h"

int past_read_request(const struct invocation *invocation, struct event_request *request,
                      struct error *error)
{
    static const enum option_id options[] = {OPTION_SINCE, OPTION_UNTIL, OPTION_KIND};
    uint64_t now_ms = invocation->bundle ? invocation->bundle->time_ms : clock_wall_ms();

    *request = (struct event_request){0};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        const char *value = invocation->options[options[i]];

        if (value &&
            event_request_take(request, all_options[options[i]].name, value, now_ms, error))
            return error_set(error, "--%s", error->text);
    }
    for (size_t i = 0; i < invocation->operand_count; i++)
        if (event_request_take(request, "target", invocation->operands[i], now_ms, error))
            return -EINVAL;
    return 0;
}

static int blame_file(const struct past *past, struct error *error)
{
    return error_set(error, "cannot read %s/" JOURNAL_FILE ": %s",
                     past->invocation->settings.baseline.folder.path, error->text);
}

int past_open(const struct invocation *invocation, struct past *past, struct error *error)
{
    const char *folder = invocation->settings.baseline.folder.path;

    *past = (struct past){.invocation = invocation};
    if (invocation->bundle)
        past->database = invocation->bundle->journal;
    if (invocation->bundle || invocation->options[OPTION_URL])
        return 0;
    if (!state_folder_may_hold(folder, JOURNAL_FILE))
        return error_set(error,
                         "there is no " JOURNAL_FILE " that can be read in \"%s\". Give the "
                         "agent's path.state, or ask the agent with --url",
                         folder);
    return database_open(folder, DATABASE_READ, &past->database, error) ? blame_file(past, error)
                                                                        : 0;
}

void past_close(struct past *past)
{
    if (!past->invocation->bundle)
        database_close(past->database);
}

int past_get_page(const struct past *past, const struct event_request *request, json_t **page,
                  struct error *error)
{
    const struct invocation *invocation = past->invocation;
    struct buf text = {0};
    int err = 0;

    if (!past->database) {
        event_request_put(request, &text);
        err = remote_get(&invocation->settings, invocation->options[OPTION_URL],
                         (struct remote_route){"events", "events"}, buf_str(&text), page, error);
    } else if (events_put_page(past->database, request, &text, error) ||
               !(*page = json_parse(text.data, text.length, 0, error))) {
        err = blame_file(past, error);
    }
    buf_fini(&text);
    return err;
}
