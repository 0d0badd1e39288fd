/* libcurl blocks while it waits for a mail server's last replies, even under a multi handle. That
 * is why mail is sent as an errand. */
#include "alerts/delivery/plan.h"
#include "alerts/delivery/transport.h"
#include "collectors/base/clock.h"
#include "collectors/base/mem.h"
#include "collectors/base/text.h"
#include "collectors/client/libcurl.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

enum {
    LONGEST_MAILBOX = 254,
    LONGEST_SUBJECT = 200,
    ENCODED_WORD_LENGTH = 50, /* so that a line stays within the 76 of RFC 2047 */
    REPLIES_LIMIT = 64 * 1024,
    SEND_THE_TEXT = 354,
};

const char *smtp_check_url(const char *url)
{
    return client_check_url_of(url, "smtp", "a URL that starts with smtp:// or smtps://");
}

const char *smtp_check_mailbox(const char *mailbox)
{
    const char *at = strchr(mailbox, '@');
    bool is_good = at && at > mailbox && at[1] && !strchr(at + 1, '@') &&
                   strlen(mailbox) <= LONGEST_MAILBOX && !strpbrk(mailbox, "<>()[],;:\\\"");

    for (; *mailbox; mailbox++)
        is_good &= *mailbox > ' ' && *mailbox <= '~';
    return is_good ? NULL : "a plain mail address of up to 254 bytes, such as ops@example.org";
}

static void add_header(struct request *request, char *header)
{
    request->headers = curl.slist_append(request->headers, header);
    free(header);
}

/* RFC 2047. A character is never split between two words. */
static void put_encoded_words(struct buf *out, const char *text)
{
    while (*text) {
        size_t end = out->length + ENCODED_WORD_LENGTH;

        buf_put_str(out, " =?UTF-8?Q?");
        for (; *text && (out->length < end || text_continues_character(text)); text++)
            buf_printf(out, isalnum((unsigned char)*text) ? "%c" : "=%02X", (unsigned char)*text);
        buf_put_str(out, *text ? "?=\r\n" : "?=");
    }
}

/* A name that looks like an encoded word is encoded too, or else the reader would decode it. */
static char *subject_header(const char *body)
{
    char *subject = mem_strndup(body, MIN(strcspn(body, "\n"), text_fit(body, LONGEST_SUBJECT)));
    bool is_plain = !strstr(subject, "=?");
    struct buf header = {0};

    for (const char *at = subject; *at; at++)
        is_plain &= *at >= ' ' && *at <= '~';
    buf_put_str(&header, "Subject:");
    if (is_plain)
        buf_printf(&header, " %s", subject);
    else
        put_encoded_words(&header, subject);
    free(subject);
    return buf_str(&header);
}

static void add_headers(struct request *request, const char *body, const struct delivery_plan *plan)
{
    uint64_t wall_ms = clock_wall_ms();
    time_t seconds = (time_t)(wall_ms / SECOND_MS);
    struct buf to = {0};
    char date[64] = "";
    struct tm parts;

    if (gmtime_r(&seconds, &parts))
        strftime(date, sizeof(date), "%a, %d %b %Y %H:%M:%S +0000", &parts);
    for (size_t i = 0; i < plan->mail_to.count; i++) {
        request->recipients = curl.slist_append(request->recipients, plan->mail_to.items[i].text);
        buf_printf(&to, "%s %s", i ? ",\r\n" : "To:", plan->mail_to.items[i].text);
    }
    add_header(request, mem_format("Date: %s", date));
    add_header(request, mem_format("From: ibwatch <%s>", plan->mail_from));
    add_header(request, buf_str(&to));
    add_header(request, subject_header(body));
    add_header(request, mem_format("Message-ID: <%" PRIu64 ".%" PRIu64 "%s>", wall_ms,
                                   clock_now_ns(), strchr(plan->mail_from, '@')));
    add_header(request, mem_strdup("Auto-Submitted: auto-generated"));
}

static void add_text(struct request *request, const char *text)
{
    struct buf lines = {0};

    for (; *text; text++) {
        if (*text == '\n')
            buf_put_char(&lines, '\r');
        buf_put_char(&lines, *text);
    }
    request->mime = curl.mime_init(request->handle);

    curl_mimepart *part = curl.mime_addpart(request->mime);
    curl.mime_data(part, buf_str(&lines), CURL_ZERO_TERMINATED);
    curl.mime_type(part, "text/plain; charset=UTF-8");
    curl.mime_encoder(part, "quoted-printable");
    buf_fini(&lines);
}

/* Notes the reply to the text, which libcurl would replace with the reply to QUIT. */
static size_t take_reply(char *line, size_t size, size_t count, void *context)
{
    struct request *request = context;
    char digits[4] = "";

    memcpy(digits, line, MIN(size * count, 3));

    unsigned code = (unsigned)strtoul(digits, NULL, 10);
    if (request->mail_status == SEND_THE_TEXT || code == SEND_THE_TEXT)
        request->mail_status = code;
    request->header_bytes += size * count;
    return request->header_bytes > REPLIES_LIMIT ? 0 : size * count;
}

/* A mail server on this host seldom has a certificate that the system trusts. */
static long need_for_tls(const char *url, const struct client *client)
{
    if (!client_url_is_loopback(url) || client_has_password(client))
        return CURLUSESSL_ALL;
    return client_has_own_authorities(client) ? CURLUSESSL_TRY : CURLUSESSL_NONE;
}

static void prepare(struct shipment *shipment, const struct client *client,
                    const struct delivery_plan *plan)
{
    struct request *request = &shipment->request;
    const char *body = buf_str(&shipment->body);

    request_fini(request);
    request_reset(request, client, shipment->address);
    add_headers(request, body, plan);
    add_text(request, strchr(body, '\n') + 1);

    CURL *handle = request->handle;
    curl.easy_setopt(handle, CURLOPT_USE_SSL, need_for_tls(shipment->address, client));
    curl.easy_setopt(handle, CURLOPT_FORBID_REUSE, 1L);
    curl.easy_setopt(handle, CURLOPT_MAIL_FROM, plan->mail_from);
    curl.easy_setopt(handle, CURLOPT_MAIL_RCPT, request->recipients);
    curl.easy_setopt(handle, CURLOPT_HTTPHEADER, request->headers);
    curl.easy_setopt(handle, CURLOPT_MIMEPOST, request->mime);
    curl.easy_setopt(handle, CURLOPT_HEADERFUNCTION, take_reply);
#if CURL_AT_LEAST_VERSION(7, 69, 0)
    /* A mailbox that has been closed must not keep the mail from the others. */
    curl.easy_setopt(handle, CURLOPT_MAIL_RCPT_ALLLOWFAILS, 1L);
#endif
}

static void perform(void *job)
{
    struct shipment *shipment = job;
    struct request *request = &shipment->request;
    CURLcode code = curl.easy_perform(request->handle);
    unsigned status = request->mail_status;

    shipment->outcome = status / 100 == 2   ? OUTCOME_TAKEN
                        : status / 100 == 5 ? OUTCOME_REFUSED
                                            : OUTCOME_FAILED;
    if (status / 100 >= 4)
        snprintf(request->problem, sizeof(request->problem), "SMTP status %u", status);
    else if (request->header_bytes > REPLIES_LIMIT)
        snprintf(request->problem, sizeof(request->problem),
                 "the server's replies are larger than the limit of %d KiB", REPLIES_LIMIT / 1024);
    else if (!*request->problem)
        COPY_TEXT(request->problem, curl.easy_strerror(code));
}

const struct transport smtp_transport = {client_url_shown, prepare, perform};
