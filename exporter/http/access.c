#include "exporter/http/access.h"

#include "collectors/base/file.h"

#include <gnutls/gnutls.h>
#include <gnutls/x509.h>

enum { PEM_LIMIT = 1024 * 1024 };

static int read_pem(const char *setting, const char *path, struct buf *out, struct error *error)
{
    if (!*path)
        return 0;
    if (file_read_text(path, PEM_LIMIT, out, error))
        return error_set(error, "%s: %s", setting, error->text);
    buf_str(out);
    return 0;
}

static gnutls_datum_t datum_of(const struct buf *text)
{
    return (gnutls_datum_t){(unsigned char *)text->data, (unsigned)text->length};
}

/* libmicrohttpd would only say that it failed to start. */
static int check_pem(const struct access *access, const struct http_config *config,
                     struct error *error)
{
    gnutls_datum_t certificate = datum_of(&access->certificate);
    gnutls_datum_t key = datum_of(&access->key);
    gnutls_datum_t authorities = datum_of(&access->client_authorities);
    gnutls_certificate_credentials_t trial;
    int err = 0;

    if (gnutls_certificate_allocate_credentials(&trial) != 0)
        return error_set(error, "cannot set up TLS");

    int result =
        gnutls_certificate_set_x509_key_mem(trial, &certificate, &key, GNUTLS_X509_FMT_PEM);
    if (result < 0)
        err = error_set(error, "cannot use the certificate %s with the key %s: %s",
                        config->certificate_file, config->key_file, gnutls_strerror(result));
    else if (authorities.size &&
             gnutls_certificate_set_x509_trust_mem(trial, &authorities, GNUTLS_X509_FMT_PEM) <= 0)
        err = error_set(error, "web.tls-client-ca-file: %s holds no PEM certificate",
                        config->client_ca_file);
    gnutls_certificate_free_credentials(trial);
    return err;
}

int access_load(struct access *access, const struct http_config *config, struct error *error)
{
    bool tls = *config->certificate_file || *config->key_file || *config->client_ca_file;

    *access = (struct access){0};
    if (tls && (!*config->certificate_file || !*config->key_file))
        return error_set(error, "TLS needs both web.tls-cert-file and web.tls-key-file");
    if (read_pem("web.tls-cert-file", config->certificate_file, &access->certificate, error) ||
        read_pem("web.tls-key-file", config->key_file, &access->key, error) ||
        read_pem("web.tls-client-ca-file", config->client_ca_file, &access->client_authorities,
                 error) ||
        (tls && check_pem(access, config, error)))
        return -EINVAL;
    if (*config->users_file && users_load(config->users_file, &access->users, error))
        return error_set(error, "web.users: %s", error->text);
    return 0;
}

void access_fini(struct access *access)
{
    if (access->key.data)
        explicit_bzero(access->key.data, access->key.capacity);
    buf_fini(&access->certificate);
    buf_fini(&access->key);
    buf_fini(&access->client_authorities);
    users_free(access->users);
    access->users = NULL;
}

static bool same_text(const struct buf *one, const struct buf *other)
{
    return one->length == other->length &&
           (one->length == 0 || memcmp(one->data, other->data, one->length) == 0);
}

bool access_equals(const struct access *one, const struct access *other)
{
    return same_text(&one->certificate, &other->certificate) && same_text(&one->key, &other->key) &&
           same_text(&one->client_authorities, &other->client_authorities) &&
           users_equal(one->users, other->users);
}

/* libmicrohttpd asks for a certificate, but lets in clients without one or with any. */
static bool has_trusted_certificate(struct MHD_Connection *connection)
{
    const union MHD_ConnectionInfo *info =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION);
    gnutls_typed_vdata_st purpose = {
        .type = GNUTLS_DT_KEY_PURPOSE_OID,
        .data = (unsigned char *)GNUTLS_KP_TLS_WWW_CLIENT,
    };
    unsigned status;

    return info && gnutls_certificate_verify_peers(info->tls_session, &purpose, 1, &status) == 0 &&
           status == 0;
}

static enum login log_in(struct users *users, struct MHD_Connection *connection)
{
#if MHD_VERSION >= 0x00097704
    struct MHD_BasicAuthInfo *given = MHD_basic_auth_get_username_password3(connection);
    enum login login = given && given->password
                           ? users_check(users, given->username, given->password)
                           : LOGIN_WRONG;

    MHD_free(given);
#else
    char *password = NULL;
    char *name = MHD_basic_auth_get_username_password(connection, &password);
    enum login login = name && password ? users_check(users, name, password) : LOGIN_WRONG;

    MHD_free(name);
    MHD_free(password);
#endif
    return login;
}

unsigned access_decide(const struct access *access, struct MHD_Connection *connection)
{
    static const unsigned status_of_login[] = {
        [LOGIN_OK] = MHD_HTTP_OK,
        [LOGIN_WRONG] = MHD_HTTP_UNAUTHORIZED,
        [LOGIN_TOO_MANY] = MHD_HTTP_TOO_MANY_REQUESTS,
    };

    if (access->client_authorities.length && !has_trusted_certificate(connection))
        return MHD_HTTP_FORBIDDEN;
    return access->users ? status_of_login[log_in(access->users, connection)] : MHD_HTTP_OK;
}
