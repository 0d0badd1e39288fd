#include "alerts/delivery/message.h"

#include "alerts/alert.h"
#include "collectors/base/json.h"
#include "collectors/base/moment.h"
#include "collectors/base/text.h"

#include <syslog.h>
#include <unistd.h>

enum { LISTED_IN_SLACK = 10, LISTED_IN_MAIL = 50, LISTED_IN_SYSLOG = 1, LONGEST_DATAGRAM = 2048 };

/* An alert's rank is its severity while it fires. */
enum { RANK_RESOLVED, RANKS = SEVERITY_CRITICAL + 1 };

static const struct {
    const char *word;
    int priority;
} ranks[RANKS] = {
    [RANK_RESOLVED] = {"RESOLVED", LOG_NOTICE},
    [SEVERITY_INFO] = {"INFO", LOG_INFO},
    [SEVERITY_WARNING] = {"WARNING", LOG_WARNING},
    [SEVERITY_CRITICAL] = {"CRITICAL", LOG_CRIT},
};

static unsigned rank_of(json_t *event)
{
    unsigned severity = severity_parse(json_text_under(event, "labels", "severity"));

    return event_has_resolved(event) ? RANK_RESOLVED : MAX(severity, SEVERITY_INFO);
}

/* The last change of each alert, with the worst first. A fault that stands is never RESOLVED. */
static json_t *ranked(json_t *events)
{
    json_t *latest = json_object();
    json_t *list = json_array();
    const char *key;
    json_t *event;
    size_t i;

    json_array_foreach(events, i, event) {
        struct short_text alert =
            text_of_guid(labels_fingerprint(json_object_get(event, "labels")));

        if (event_gives_way_to(event, json_array_get(events, i + 1)))
            json_object_del(latest, alert.text);
        else
            json_object_set(latest, alert.text, event);
    }
    for (unsigned rank = RANKS; rank-- > 0;) {
        json_object_foreach(latest, key, event) {
            if (rank_of(event) == rank)
                json_array_append(list, event);
        }
    }
    json_decref(latest);
    return list;
}

/* An event may come from a state file that has been edited, so each text is made printable. */
static void put_line(struct buf *out, const char *lead, const char *text)
{
    if (!*text)
        return;
    buf_put_str(out, lead);
    text_put_printable(out, text);
    buf_put_char(out, '\n');
}

static void put_alert(struct buf *out, json_t *event)
{
    buf_printf(out, "%s ", ranks[rank_of(event)].word);
    text_put_printable(out, json_text_under(event, "labels", "alertname"));
    buf_put_str(out, ": ");
    text_put_printable(out, json_text_under(event, "annotations", "summary"));
    buf_put_char(out, '\n');
    if (!event_has_resolved(event)) {
        put_line(out, "Cause: ", json_text_under(event, "annotations", "cause"));
        put_line(out, "Cable: ", json_text_under(event, "annotations", "cable"));
        put_line(out, "Jobs: ", json_text_under(event, "annotations", "jobs"));
        put_line(out, "", json_text_under(event, "annotations", "description"));
    }
    put_line(out, "Fired: ", json_text(event, "startsAt"));
    put_line(out, "Resolved: ", json_text(event, "endsAt"));
}

static void put_count(struct buf *out, json_t *alerts)
{
    size_t counts[RANKS] = {0};
    const char *separator = ": ";

    for (size_t i = 0; i < json_array_size(alerts); i++)
        counts[rank_of(json_array_get(alerts, i))]++;
    buf_printf(out, "%s InfiniBand alerts", text_of_count(json_array_size(alerts)).text);
    for (unsigned rank = RANKS; rank-- > 0;) {
        if (!counts[rank])
            continue;
        buf_printf(out, "%s%s %s", separator, text_of_count(counts[rank]).text, ranks[rank].word);
        separator = ", ";
    }
    buf_put_char(out, '\n');
}

/* The first line sums up the rest. Returns the worst rank. */
static unsigned compose(json_t *events, size_t most_listed, struct buf *out)
{
    json_t *alerts = ranked(events);
    size_t count = json_array_size(alerts);
    unsigned worst = rank_of(json_array_get(alerts, 0));

    if (count > 1)
        put_count(out, alerts);
    for (size_t i = 0; i < MIN(count, most_listed); i++) {
        buf_put_str(out, count > 1 ? "\n" : "");
        put_alert(out, json_array_get(alerts, i));
    }
    if (count > most_listed)
        buf_printf(out, "\nAnd %s more. Run ibwatch events to list them.\n",
                   text_of_count(count - most_listed).text);
    json_decref(alerts);
    return worst;
}

/* Appends the text without its last line feed. `replacements` has an entry for each ASCII code. */
static void put_replaced(struct buf *out, const struct buf *text, const char *const *replacements)
{
    for (size_t i = 0; i + 1 < text->length; i++) {
        unsigned char code = (unsigned char)text->data[i];

        if (code < 0x80 && replacements[code])
            buf_put_str(out, replacements[code]);
        else
            buf_put_char(out, text->data[i]);
    }
}

void message_for_slack(json_t *events, struct sending_time time, struct buf *out)
{
    /* Slack finds mentions between < and >. Servers that copy its webhook also take a bare
     * @channel, which a space of no width breaks up. */
    static const char *const escapes[0x80] = {
        ['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['@'] = "@\u200b"};
    struct buf text = {0};
    struct buf escaped = {0};

    (void)time;
    compose(events, LISTED_IN_SLACK, &text);
    put_replaced(&escaped, &text, escapes);
    json_put(out, json_pack("{ss sb sb sb}", "text", buf_str(&escaped), "mrkdwn", false,
                            "unfurl_links", false, "unfurl_media", false));
    buf_fini(&escaped);
    buf_fini(&text);
}

void message_for_mail(json_t *events, struct sending_time time, struct buf *out)
{
    struct buf text = {0};

    (void)time;
    compose(events, LISTED_IN_MAIL, &text);
    buf_put(out, text.data, strcspn(buf_str(&text), "\n") + 1);
    buf_put(out, text.data, text.length);
    buf_fini(&text);
}

/* The server adds the time and the host, as RFC 3164 has it do for a message without them. */
void message_for_syslog(json_t *events, struct sending_time time, struct buf *out)
{
    struct buf text = {0};
    unsigned worst = compose(events, LISTED_IN_SYSLOG, &text);
    const char *separator = ": ";
    char *rest = NULL;

    (void)time;
    buf_printf(out, "<%d>ibwatch[%d]", LOG_DAEMON | ranks[worst].priority, (int)getpid());
    for (char *line = strtok_r(buf_str(&text), "\n", &rest); line;
         line = strtok_r(NULL, "\n", &rest)) {
        buf_printf(out, "%s%s", separator, line);
        separator = " | ";
    }
    out->length = text_fit(buf_str(out), LONGEST_DATAGRAM);
    buf_fini(&text);
}
