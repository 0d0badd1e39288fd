#include "exporter/commands/support/remote.h"

#include "alerts/alert.h"
#include "collectors/base/clock.h"
#include "collectors/base/json.h"
#include "collectors/base/mem.h"
#include "collectors/base/text.h"

/* libmicrohttpd keeps a request and a record of each parameter in the agent's 32 KiB, and drops a
 * request without a word if they leave no room for the answer. */
enum { QUERY_ROOM = 28 * 1024, PARAMETER_RECORD = 64 };

static bool fits_in_a_request(const char *query)
{
    size_t size = strlen(query);

    for (const char *at = query; (at = strchr(at, '&')); at++)
        size += PARAMETER_RECORD;
    return size <= QUERY_ROOM;
}

static int take_reply(struct request *request, const char *list, json_t **reply,
                      struct error *error)
{
    const struct buf *text = &request->reply;

    if (json_admit(&(size_t){0}, text->data, text->length, error))
        return -EINVAL;
    *reply = json_loadb(text->data, text->length, 0, NULL);
    if (json_is_array(json_object_get(*reply, list)))
        return 0;
    json_decref(*reply);
    *reply = NULL;
    return error_set(error, "the answer is not from an ibwatch agent; check the URL");
}

/* Our own refusals are a line of text that says why. */
static int explain_status(struct request *request, unsigned status, struct error *error)
{
    const char *cause = status ? text_trim(buf_str(&request->reply)) : "";
    bool is_ours = *cause && !strpbrk(cause, "\n<{");

    return error_set(error, "%s%s%.450s", request->problem, is_ours ? ": " : "",
                     is_ours ? cause : "");
}

/* A route with a list answers into `reply`, and one without into `body`. */
static int get(const struct settings *settings, const char *base, struct remote_route route,
               const char *query, struct buf *body, json_t **reply, struct error *error)
{
    const char *complaint = client_check_url(base);
    struct request request = {0};
    struct client *client;

    if (complaint)
        return error_set(error, "--url: expected %s", complaint);
    if (!fits_in_a_request(query))
        return error_set(error, "--url: too many targets for one request, which holds about 300; "
                                "a hostlist such as node[001-512] is one");
    if (client_new(&settings->client, settings->client_credentials_file, &client, error))
        return error_set(error, "client: %s", error->text);

    char *path = mem_format("/api/v1/%s", route.name);
    char *address = client_url_with(base, path);
    char *url = mem_format("%s%s%s", address,
                           !*query                ? ""
                           : strchr(address, '?') ? "&"
                                                  : "?",
                           query);
    char *shown = client_url_shown(url);
    unsigned status = client_get(client, url, &request);
    int err = status == 200 ? 0 : explain_status(&request, status, error);
    if (!err && route.list)
        err = take_reply(&request, route.list, reply, error);
    else if (!err)
        buf_put(body, request.reply.data, request.reply.length);
    if (err)
        error_format(error,
                     status == 400 || status == 404 ? "%s answers with %s" : "cannot ask %s: %s",
                     shown, error->text);
    request_fini(&request);
    client_free(client);
    free(shown);
    free(url);
    free(address);
    free(path);
    return err;
}

int remote_get(const struct settings *settings, const char *base, struct remote_route route,
               const char *query, json_t **reply, struct error *error)
{
    return get(settings, base, route, query, &(struct buf){0}, reply, error);
}

int remote_get_bundle(const struct settings *settings, const char *base, uint64_t since_ms,
                      struct buf *file, struct error *error)
{
    struct settings patient = *settings;
    json_t *since = json_of_time(since_ms);
    char *query = mem_format("since=%s", json_string_value(since));

    /* A large fabric's bundle takes longer than any other answer. */
    if (setting_origin(settings, setting_find("client.timeout")) == FROM_DEFAULT)
        patient.client.timeout_ms = 2 * MINUTE_MS;

    int err = get(&patient, base, (struct remote_route){"bundle", NULL}, query, file, NULL, error);
    free(query);
    json_decref(since);
    return err;
}
