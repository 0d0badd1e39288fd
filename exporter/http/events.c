/* The routes that read the journal. */
#include "exporter/api/events.h"
#include "exporter/http/routes.h"

struct parsing {
    struct event_request request;
    uint64_t now_ms;
    struct error error;
    int err;
};

static enum MHD_Result take_parameter(void *context, enum MHD_ValueKind kind, const char *name,
                                      const char *value)
{
    struct parsing *parsing = context;

    (void)kind;
    /* A form leaves the fields that were not filled in empty. */
    if (value && *value)
        parsing->err =
            event_request_take(&parsing->request, name, value, parsing->now_ms, &parsing->error);
    return parsing->err ? MHD_NO : MHD_YES;
}

static struct reply refuse(unsigned status, const char *lead, struct error *error)
{
    error_format(error, "%s%s\n", lead, error->text);
    return reply_text(status, error->text);
}

static struct reply reply_with_page(struct site *site, const struct event_request *request,
                                    struct MHD_Connection *connection)
{
    struct database *database;
    struct buf text = {0};
    struct error error;
    int err = site_borrow_journal(site, &database, &error);

    if (!err) {
        err = events_put_page(database, request, &text, &error);
        site_give_journal_back(site, database);
    }
    if (!err)
        return reply_with_long_json(text_source_of(&text), connection);
    buf_fini(&text);
    return refuse(MHD_HTTP_SERVICE_UNAVAILABLE, "cannot read the journal: ", &error);
}

struct reply answer_events(struct site *site, struct MHD_Connection *connection)
{
    struct parsing parsing = {.now_ms = site_now_ms(site)};

    MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, take_parameter, &parsing);

    struct reply reply = parsing.err ? refuse(MHD_HTTP_BAD_REQUEST, "", &parsing.error)
                                     : reply_with_page(site, &parsing.request, connection);
    event_request_fini(&parsing.request);
    return reply;
}
