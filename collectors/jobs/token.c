#include "collectors/jobs/token.h"

#include "collectors/base/clock.h"
#include "collectors/base/json.h"
#include "collectors/base/text.h"
#include "collectors/client/client.h"

#define BASE64URL "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"

/* The part between the two dots. NULL if it is not JSON. */
static json_t *claims_of(const char *token)
{
    const char *dot = strchr(token, '.');
    struct buf text = {0};
    unsigned bits = 0;
    unsigned count = 0;

    for (size_t i = 1, last = dot ? strspn(dot + 1, BASE64URL) : 0; i <= last; i++) {
        bits = (bits & 0xff) << 6 | (unsigned)strcspn(BASE64URL, (char[]){dot[i], '\0'});
        count += 6;
        if (count >= 8) {
            count -= 8;
            buf_put_char(&text, (char)(bits >> count));
        }
    }

    json_t *claims = json_loads(buf_str(&text), 0, NULL);
    buf_fini(&text);
    return claims;
}

static void read_claims(struct token *token)
{
    json_t *claims = claims_of(token->secret.data);
    const char *user = json_text(claims, *json_text(claims, "sun") ? "sun" : "username");
    json_int_t expiry = json_integer_value(json_object_get(claims, "exp"));

    /* The name goes into a header, where a line break would start another. */
    if (!user[text_plain_length(user)])
        COPY_TEXT(token->user, user);
    token->expiry_ms = expiry > 0 && expiry <= UINT32_MAX ? (uint64_t)expiry * SECOND_MS : 0;
    json_decref(claims);
}

int token_read(const char *path, struct token *token, struct error *error)
{
    struct buf *secret = &token->secret;
    int err = client_read_secret(path, "a token of Slurm", secret, error);
    const char *bare = text_after(buf_str(secret), "SLURM_JWT=");

    if (err)
        return err;
    if (bare) {
        secret->length = strlen(bare);
        memmove(secret->data, bare, secret->length + 1);
    }
    if (!secret->length || strspn(secret->data, BASE64URL ".=+/") != secret->length)
        return error_set(error, "%s: expected a token, as scontrol token prints it", path);
    read_claims(token);
    return 0;
}

void token_fini(struct token *token)
{
    if (token->secret.data)
        explicit_bzero(token->secret.data, token->secret.capacity);
    buf_fini(&token->secret);
}
