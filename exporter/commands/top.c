/* ibwatch top: the worst and the busiest links, live or into a pipe. */
#include "collectors/base/clock.h"
#include "collectors/base/log.h"
#include "collectors/base/moment.h"
#include "collectors/base/parse.h"
#include "exporter/bundle/bundle.h"
#include "exporter/commands/commands.h"
#include "exporter/commands/support/judge.h"
#include "exporter/commands/support/one_shot.h"
#include "exporter/commands/support/output.h"
#include "exporter/commands/support/remote.h"
#include "exporter/top/screen.h"
#include "exporter/top/terminal.h"

enum { USUAL_DELAY_MS = 2000, BATCH_LINKS = 20, DELETE = 127 };

struct top {
    const struct settings *settings;
    const char *url;
    const struct bundle *bundle;
    bool collects; /* as it has neither */
    struct agent agent;
    struct judge judge;
    struct link_query query;
    uint64_t delay_ms;
    uint64_t count;       /* of tables to print into a pipe; 0 is without end */
    bool is_typing;       /* the filter */
    struct error failure; /* of the last request, if its text is not empty */
};

static int take_options(struct top *top, const struct invocation *invocation, struct error *error)
{
    static const enum option_id of_query[] = {OPTION_SCOPE, OPTION_SORT, OPTION_FILTER,
                                              OPTION_ERRORS_ONLY, OPTION_LIMIT};
    const char *delay = invocation->options[OPTION_DELAY];
    const char *count = invocation->options[OPTION_TABLES];
    const char *complaint = top->url ? client_check_url(top->url) : NULL;

    for (size_t i = 0; i < COUNT_OF(of_query); i++) {
        const char *value = invocation->options[of_query[i]];

        if (value && link_query_set(&top->query, all_options[of_query[i]].name, value, error))
            return error_set(error, "--%s", error->text);
    }
    if (delay &&
        (!parse_duration(delay, &top->delay_ms) || top->delay_ms < 100 || top->delay_ms > HOUR_MS))
        return error_set(error, "--delay: expected a duration with a unit, from 100ms to 1h");
    if (count && !parse_u64(count, &top->count))
        return error_set(error, "--count: expected a whole number");
    return complaint ? error_set(error, "--url: expected %s", complaint) : 0;
}

static int start_collecting(struct top *top, struct error *error)
{
    const struct agent_purpose purpose = {
        .state = STATE_READ,
        .reads_afresh = true,
        .fabric = top->query.scope == LINKS_OF_FABRIC ? FABRIC_ON : FABRIC_AS_SET,
        .fabric_use.declaration = DECLARATION_TRIED,
    };

    int err = one_shot_start(&top->agent, top->settings, purpose, error);

    if (!err)
        top->judge = judge_new(top->settings);
    return err;
}

static void read_counters(struct top *top)
{
    if (!top->collects)
        return;
    if (top->query.scope != LINKS_OF_HOST &&
        fabric_service_sweep(top->agent.fabric, (struct sweep_order){0}))
        log_debug("top: the fabric cannot be seen from here");
    runner_refresh(top->agent.runner, ALL_SOURCES);
    judge_look(top->judge, &top->agent);
}

static int get_links(struct top *top, json_t **report, struct error *error)
{
    struct buf query = {0};

    if (top->bundle) {
        *report = bundle_links(top->bundle, &top->query);
        return 0;
    }
    if (!top->url) {
        *report = agent_links(&top->agent, alert_engine_json(top->judge.engine), &top->query);
        return 0;
    }
    link_query_format(&top->query, &query);

    int err = remote_get(top->settings, top->url, (struct remote_route){"links", "links"},
                         buf_str(&query), report, error);
    buf_fini(&query);
    return err;
}

/* A daemon has its rates ready; by ourselves we need a reading to compare with. */
static enum exit_status run_batch(struct top *top)
{
    enum exit_status status = EXIT_OK;

    read_counters(top);
    for (uint64_t done = 0; status == EXIT_OK && (!top->count || done < top->count); done++) {
        struct buf text = {0};
        struct error error;
        json_t *report;

        if (done || top->collects)
            clock_sleep_ms(top->delay_ms);
        read_counters(top);
        if (get_links(top, &report, &error)) {
            log_error("%s", error.text);
            return EXIT_FAILED;
        }
        buf_put_str(&text, done ? "\n" : "");
        screen_put_links(&(struct screen){.query = &top->query}, report, &text);
        json_decref(report);
        status = output_print(&text);
    }
    return status;
}

static void put_footer(const struct top *top, unsigned columns, struct buf *out)
{
    static const char sorts[] = "e errors  f flaps  c congestion  s stalled  t throughput";
    static const char others[] = "  o only errors  / filter  h host  q quit";
    size_t start = out->length;

    if (top->bundle && !top->is_typing)
        buf_printf(out, "BUNDLE of %s from %s  ", text_of_moment(top->bundle->time_ms).text,
                   top->bundle->host);
    if (!top->is_typing) {
        buf_put_str(out, out->length - start + strlen(sorts) + strlen(others) <= columns
                             ? sorts
                             : "e f c s t sort");
        buf_put_str(out, others);
        return;
    }
    buf_put_str(out, "filter: ");
    text_put_printable(out, top->query.filter);
    buf_put_str(out, "_   (Enter keeps it, Esc clears it)");
}

static void draw(struct top *top)
{
    struct terminal_size size = terminal_size();
    const char *no_colour = getenv("NO_COLOR");
    struct buf text = {0};
    json_t *report;
    unsigned lines = 0;

    top->query.limit =
        MIN(MAX(size.rows, SCREEN_HEAD_LINES + 2) - SCREEN_HEAD_LINES - 1, MOST_LINKS);
    /* A daemon that hangs must not cost its time-out at every key. */
    if (!*top->failure.text && get_links(top, &report, &top->failure) == 0) {
        screen_put_links(&(struct screen){&top->query, size.columns, !no_colour || !*no_colour},
                         report, &text);
        json_decref(report);
    } else {
        text_put_printable(&text, top->failure.text);
    }
    for (size_t i = 0; i < text.length; i++)
        lines += text.data[i] == '\n';
    for (; lines + 1 < size.rows; lines++)
        buf_put_char(&text, '\n');

    size_t footer = text.length;
    put_footer(top, size.columns, &text);
    if (!top->is_typing)
        text.length = MIN(text.length, footer + size.columns);
    terminal_show(&text);
    buf_fini(&text);
}

static void edit_filter(struct top *top, int key)
{
    char *filter = top->query.filter;
    size_t length = strlen(filter);

    if (key == DELETE || key == '\b') {
        while (length > 0 && (filter[--length] & 0xc0) == 0x80)
            continue;
    } else if (key >= ' ' && length < LONGEST_FILTER) {
        filter[length++] = (char)key;
    }
    filter[key == KEY_ESCAPE ? 0 : length] = '\0';
    top->is_typing = key != '\n' && key != '\r' && key != KEY_ESCAPE;
}

/* Returns false to quit. */
static bool obey(struct top *top, int key)
{
    struct link_query *query = &top->query;

    if (top->is_typing || key == KEY_ESCAPE) {
        edit_filter(top, key);
        return true;
    }
    for (unsigned order = 0; link_order_names[order]; order++)
        if (key == *link_order_names[order])
            query->order = order;
    if (key == 'h')
        query->scope = query->scope == LINKS_OF_HOST ? LINKS_OF_EITHER : LINKS_OF_HOST;
    query->errors_only ^= key == 'o';
    top->is_typing = key == '/';
    return key != 'q';
}

static enum exit_status run_live(struct top *top)
{
    uint64_t due_ms = 0;
    int key = KEY_TIMEOUT;

    /* The first reading's warnings stay on the ordinary screen; later ones would garble ours. */
    read_counters(top);
    log_set_level(LEVEL_ERROR);
    terminal_enter();
    while (key != KEY_QUIT && (key < 0 || obey(top, key))) {
        if (key == KEY_TIMEOUT && due_ms)
            read_counters(top);
        if (key == KEY_TIMEOUT)
            *top->failure.text = '\0';
        draw(top);
        if (key == KEY_TIMEOUT)
            due_ms = clock_now_ms() + top->delay_ms;
        key = terminal_key(due_ms);
    }
    terminal_leave();
    return EXIT_OK;
}

enum exit_status command_top(const struct invocation *invocation)
{
    const char *const *options = invocation->options;
    struct top top = {.settings = &invocation->settings,
                      .url = options[OPTION_URL],
                      .bundle = invocation->bundle,
                      .collects = !options[OPTION_URL] && !invocation->bundle,
                      .query.limit = BATCH_LINKS,
                      .delay_ms = USUAL_DELAY_MS,
                      .count = 1};
    struct error error;

    if (take_options(&top, invocation, &error) ||
        (top.collects && start_collecting(&top, &error))) {
        log_error("%s", error.text);
        return EXIT_USAGE;
    }

    bool is_live = terminal_is_usable() && !options[OPTION_BATCH] && !options[OPTION_TABLES] &&
                   !options[OPTION_LIMIT];
    enum exit_status status = is_live ? run_live(&top) : run_batch(&top);
    if (top.collects) {
        judge_free(top.judge);
        agent_fini(&top.agent);
    }
    return status;
}
