/* ibwatch events: the journal, oldest first. */
#include "collectors/base/json.h"
#include "collectors/base/log.h"
#include "collectors/base/moment.h"
#include "exporter/commands/commands.h"
#include "exporter/commands/support/output.h"
#include "exporter/commands/support/past.h"

enum { FOLLOW_PAUSE_MS = 500, FOLLOW_STARTS_WITH = 10 };

struct listing {
    struct past past;
    struct event_request request;
    bool is_json;
    bool follows;
    uint64_t count;
    bool has_unmatched;
};

static uint64_t id_of(json_t *event)
{
    return (uint64_t)json_integer_value(json_object_get(event, "id"));
}

static void put_line(json_t *event, struct buf *out)
{
    struct buf line = {0};
    uint64_t time_ms;

    buf_printf(&line, "%s  %-16s  %s",
               parse_moment(json_text(event, "time"), 0, &time_ms) ? text_of_moment(time_ms).text
                                                                   : "?",
               json_text(event, "kind"), json_text(event, "summary"));
    if (json_is_true(json_object_get(event, "ongoing")))
        buf_put_str(&line, " (ongoing)");
    text_put_printable(out, buf_str(&line));
    buf_fini(&line);
}

/* With --follow, JSON has no end, so each event is a line of its own. */
static enum exit_status print_page(struct listing *listing, json_t *page)
{
    struct buf text = {0};
    json_t *item;
    size_t i;

    json_array_foreach(json_object_get(page, "unmatched"), i, item)
        if (!listing->has_unmatched)
            log_error("the journal knows no node or device that matches \"%.80s\"",
                      json_is_string(item) ? json_string_value(item) : "");
    listing->has_unmatched |= i > 0;
    json_array_foreach(json_object_get(page, "events"), i, item) {
        if (listing->is_json && !listing->follows)
            buf_put_str(&text, listing->count ? ",\n" : "{\"events\": [\n");
        if (listing->is_json)
            json_put_rounded(&text, json_incref(item), EVENT_DIGITS);
        else
            put_line(item, &text);
        if (!listing->is_json || listing->follows)
            buf_put_char(&text, '\n');
        listing->request.query.after = MAX(listing->request.query.after, id_of(item));
        listing->count++;
    }
    return output_print(&text);
}

/* As tail does, unless --since says where to start. */
static int skip_to_the_last(struct listing *listing, struct error *error)
{
    struct event_request last = listing->request;
    json_t *page;

    last.query.is_newest_first = true;
    last.limit = FOLLOW_STARTS_WITH + 1;
    if (past_get_page(&listing->past, &last, &page, error))
        return -EINVAL;
    listing->request.query.after =
        id_of(json_array_get(json_object_get(page, "events"), FOLLOW_STARTS_WITH));
    json_decref(page);
    return 0;
}

/* What did not match need not be searched again. An agent whose journal is in memory starts its IDs
 * afresh when it restarts. */
static void skip_to_the_latest(struct listing *listing, json_t *page, uint64_t asked_after)
{
    uint64_t latest = (uint64_t)json_integer_value(json_object_get(page, "latest"));
    uint64_t *after = &listing->request.query.after;

    *after = latest < asked_after ? 0 : MAX(*after, latest);
}

/* Prints all that there is now. A failure to print leaves `error` empty. */
static int catch_up(struct listing *listing, struct error *error)
{
    for (bool has_more = true; has_more;) {
        uint64_t before = listing->request.query.after;
        json_t *page;

        *error->text = '\0';
        if (past_get_page(&listing->past, &listing->request, &page, error))
            return -EINVAL;

        enum exit_status printed = print_page(listing, page);
        has_more =
            json_is_integer(json_object_get(page, "next")) && listing->request.query.after > before;
        if (!has_more)
            skip_to_the_latest(listing, page, before);
        json_decref(page);
        if (printed != EXIT_OK)
            return -EPIPE;
    }
    return 0;
}

/* An agent that restarts is waited for. */
static void follow(struct listing *listing)
{
    struct error error;

    for (int err = 0, last = 0; err != -EPIPE; last = err) {
        clock_sleep_ms(FOLLOW_PAUSE_MS);
        err = catch_up(listing, &error);
        if (err == -EINVAL && !last)
            log_warning("%s; trying again", error.text);
    }
}

static enum exit_status list(struct listing *listing)
{
    struct buf ending = {0};
    struct error error;
    int err = past_open(listing->past.invocation, &listing->past, &error);

    if (!err && listing->follows && !listing->request.query.since_ms)
        err = skip_to_the_last(listing, &error);
    if (!err)
        err = catch_up(listing, &error);
    if (err == -EINVAL)
        log_error("%s", error.text);
    if (!err && listing->follows && !listing->has_unmatched)
        follow(listing);
    past_close(&listing->past);
    if (err || listing->follows)
        return EXIT_FAILED;
    if (listing->is_json)
        buf_printf(&ending, "%s],\n\"next\": null}\n", listing->count ? "" : "{\"events\": [");
    return output_print(&ending) == EXIT_OK && !listing->has_unmatched ? EXIT_OK : EXIT_FAILED;
}

enum exit_status command_events(const struct invocation *invocation)
{
    struct listing listing = {.past.invocation = invocation,
                              .is_json = invocation->options[OPTION_EVENTS_JSON],
                              .follows = invocation->options[OPTION_FOLLOW]};
    struct error error;
    int err = past_read_request(invocation, &listing.request, &error);

    listing.request.limit = MOST_EVENTS;
    if (!err && listing.follows && listing.request.query.until_ms)
        err = error_set(&error, "--follow does not go with --until");
    if (err)
        log_error("%s", error.text);

    enum exit_status status = err ? EXIT_USAGE : list(&listing);
    event_request_fini(&listing.request);
    return status;
}
