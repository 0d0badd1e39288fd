#include "collectors/jobs/slurmrestd.h"

#include "collectors/base/clock.h"
#include "collectors/base/mem.h"
#include "collectors/base/moment.h"
#include "collectors/base/text.h"
#include "collectors/jobs/token.h"

#include <sys/un.h>

#define UNIX_SCHEME "unix:"
#define LONGEST_REPLY ((size_t)2 << 30)

/* The versions of the API from Slurm 22.05 to 26.05, and room for later releases. */
enum { OLDEST_VERSION = 36, NEWEST_KNOWN_VERSION = 45, LAST_VERSION = 60 };

/* One poll. */
struct inquiry {
    struct slurmrestd *slurmrestd;
    const atomic_bool *cancelled;
    struct token token;
    struct request request;
};

struct reply {
    struct elements elements;
    int err;
    struct error *error;
    char complaint[256]; /* the first of slurmrestd's own errors */
};

const char *slurmrestd_check_address(const char *address)
{
    const char *path = text_after(address, UNIX_SCHEME);

    if (path)
        return *path && strlen(path) < sizeof(((struct sockaddr_un *)0)->sun_path)
                   ? NULL
                   : "unix: and the path of a socket, of up to 107 bytes";
    return *address
               ? client_check_url_of(address, "http",
                                     "a URL that starts with http:// or https://, or unix:PATH")
               : NULL;
}

int slurmrestd_new(const struct jobs_config *config, struct slurmrestd **slurmrestd,
                   struct error *error)
{
    struct client *client;

    *slurmrestd = NULL;
    if (!*config->address)
        return 0;
    if (client_load(error) || client_new(&config->client, "", &client, error))
        return error_set(error, JOBS_NAME ": %s", error->text);
    *slurmrestd = mem_alloc(1, sizeof(**slurmrestd));
    **slurmrestd = (struct slurmrestd){*config, client, 0};
    (*slurmrestd)->config.address = mem_strdup(config->address);
    (*slurmrestd)->config.token_file = mem_strdup(config->token_file);
    (*slurmrestd)->config.client = (struct client_config){.timeout_ms = config->client.timeout_ms};
    return 0;
}

void slurmrestd_free(struct slurmrestd *slurmrestd)
{
    if (!slurmrestd)
        return;
    client_free(slurmrestd->client);
    free(slurmrestd->config.address);
    free(slurmrestd->config.token_file);
    free(slurmrestd);
}

static int take_complaint(void *context, json_t *element, struct error *error)
{
    struct reply *reply = context;
    const char *words = json_text(element, "error");

    (void)error;
    if (!*reply->complaint)
        COPY_TEXT(reply->complaint, *words ? words : json_text(element, "description"));
    return 0;
}

static bool take_bytes(void *context, const char *data, size_t length)
{
    struct reply *reply = context;

    reply->err = elements_feed(&reply->elements, data, length, reply->error);
    return !reply->err && !reply->elements.has_ended;
}

/* A proxy may repeat the request's headers in its complaint, and the complaint may be cut. */
static bool quotes_token(const char *text, const struct buf *secret)
{
    enum { TELLING_BYTES = 12 };

    for (size_t i = 0; i + TELLING_BYTES <= secret->length; i++)
        if (memmem(text, strlen(text), secret->data + i, TELLING_BYTES))
            return true;
    return false;
}

#define fail(err, ...) (error_format(error, __VA_ARGS__), -(err))

/* Slurm 22.05 answers 500 whatever went wrong, so only the token's own expiry tells more. */
static int explain_status(const struct inquiry *inquiry, unsigned status, const char *complaint,
                          struct error *error)
{
    const char *file = inquiry->slurmrestd->config.token_file;
    uint64_t expiry_ms = inquiry->token.expiry_ms;
    uint64_t wall_ms = clock_wall_ms();

    if (status == 404)
        return -ENOENT;
    if (status / 100 == 3)
        return fail(EREMCHG, "the answer is a redirect, which ibwatch does not follow; give "
                             "slurmrestd's own address in jobs.slurmrestd");
    if (expiry_ms && expiry_ms <= wall_ms)
        return fail(EKEYEXPIRED, "the token in %s expired %s ago", file,
                    text_of_span(wall_ms - expiry_ms).text);
    if (status == 401 || status == 403 || status == 511)
        return *file ? fail(EKEYREJECTED, "Slurm refuses the token in %s", file)
                     : fail(ENOKEY, "slurmrestd wants a token; set jobs.token-file");
    if (status == 502)
        return fail(EHOSTDOWN, "slurmrestd cannot reach Slurm's controller, slurmctld");

    bool is_shown = *complaint && !quotes_token(complaint, &inquiry->token.secret);
    return fail(EREMOTEIO,
                "slurmrestd answers with HTTP status %u (%s); either slurmctld is down, or it "
                "refuses the token",
                status, is_shown ? complaint : "no cause given");
}

static int explain_silence(const struct inquiry *inquiry, struct error *error)
{
    const struct jobs_config *config = &inquiry->slurmrestd->config;

    if (inquiry->request.has_timed_out)
        return fail(ETIME, "slurmrestd has not answered in full within jobs.timeout");
    if (inquiry->request.too_large)
        return fail(EFBIG, "%s", inquiry->request.problem);

    char *shown = text_after(config->address, UNIX_SCHEME) ? mem_strdup(config->address)
                                                           : client_url_shown(config->address);
    error_format(error, "cannot ask slurmrestd at %s: %s", shown, inquiry->request.problem);
    free(shown);
    return -ECONNREFUSED;
}

static void prepare(struct inquiry *inquiry, unsigned version, const char *list)
{
    const struct slurmrestd *slurmrestd = inquiry->slurmrestd;
    const char *socket = text_after(slurmrestd->config.address, UNIX_SCHEME);
    char *path = mem_format("/slurm/v0.0.%u/%s", version, list);
    char *url = client_url_with(socket ? "http://localhost" : slurmrestd->config.address, path);

    request_reset(&inquiry->request, slurmrestd->client, url);
    if (socket)
        request_use_socket(&inquiry->request, socket);
    free(url);
    free(path);
}

/* Returns -ENOENT, without words, if slurmrestd lacks that version. */
static int get(struct inquiry *inquiry, unsigned version, struct element_list list,
               struct error *error)
{
    static const char *const words[] = {"error", "description", NULL};
    struct reply reply = {.error = error};
    struct element_list lists[] = {list, {"errors", words, take_complaint, .context = &reply}, {0}};

    reply.elements.lists = lists;
    prepare(inquiry, version, list.name);

    unsigned status =
        request_stream(&inquiry->request, (struct reply_reader){take_bytes, &reply, LONGEST_REPLY,
                                                                inquiry->cancelled});
    elements_fini(&reply.elements);
    if (!status)
        return explain_silence(inquiry, error);
    if (status != 200 || (*reply.complaint && !lists[0].count))
        return explain_status(inquiry, status, reply.complaint, error);
    if (!reply.err && !(reply.elements.has_ended && lists[0].was_found))
        return fail(EBADMSG, "the reply has no whole list of %s", list.name);
    return reply.err;
}

/* The newest version that is known to work comes first, and the unknown ones last. */
static unsigned version_after(unsigned version)
{
    if (version == OLDEST_VERSION)
        return NEWEST_KNOWN_VERSION + 1;
    return version <= NEWEST_KNOWN_VERSION ? version - 1 : version + 1;
}

static int get_nodes(struct inquiry *inquiry, struct answer *answer, struct error *error)
{
    unsigned *version = &inquiry->slurmrestd->version;
    int err = *version ? get(inquiry, *version, answer_nodes(answer), error) : -ENOENT;

    for (unsigned next = NEWEST_KNOWN_VERSION; err == -ENOENT && next <= LAST_VERSION;
         next = version_after(next)) {
        err = get(inquiry, next, answer_nodes(answer), error);
        *version = err ? 0 : next;
    }
    return err;
}

static int ask(struct inquiry *inquiry, struct answer *answer, struct error *error)
{
    int err = get_nodes(inquiry, answer, error);

    if (!err)
        err = get(inquiry, inquiry->slurmrestd->version, answer_jobs(answer), error);
    if (err == -ENOENT)
        return fail(ENOENT,
                    "the server has no /slurm/v0.0.N/nodes and jobs for any N from %d to %d; check "
                    "jobs.slurmrestd, and the plugins that slurmrestd loads",
                    OLDEST_VERSION, LAST_VERSION);
    /* Slurm lists a job for a while after its end, so an end between the requests does no harm. */
    if (!err && answer->busy_nodes && !answer->listed_jobs)
        return fail(EPERM, "Slurm lists no jobs although nodes are allocated, as it does with "
                           "PrivateData=jobs; use the token of an operator or of SlurmUser");
    return err;
}

int slurmrestd_ask(struct slurmrestd *slurmrestd, struct answer *answer,
                   const atomic_bool *cancelled, struct error *error)
{
    struct inquiry inquiry = {.slurmrestd = slurmrestd, .cancelled = cancelled};
    const char *file = slurmrestd->config.token_file;
    int err = *file && token_read(file, &inquiry.token, error) ? -EIO : 0;

    if (!err && *file)
        request_add_header(&inquiry.request, "X-SLURM-USER-TOKEN", inquiry.token.secret.data);
    if (*inquiry.token.user)
        request_add_header(&inquiry.request, "X-SLURM-USER-NAME", inquiry.token.user);
    if (!err)
        err = ask(&inquiry, answer, error);
    request_fini(&inquiry.request);
    token_fini(&inquiry.token);
    return err;
}
