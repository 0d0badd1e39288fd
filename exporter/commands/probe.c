/* ibwatch probe: a container's health check, for images that have no HTTP client. */
#include "collectors/base/log.h"
#include "collectors/base/mem.h"
#include "collectors/base/text.h"
#include "exporter/commands/commands.h"

/* The caller frees it. */
static char *own_url(const struct http_config *web)
{
    const char *address = web->addresses.items[0].text;
    const char *port = strrchr(address, ':');
    const char *scheme = *web->certificate_file ? "https" : "http";

    if (port == address || text_after(address, "0.0.0.0:"))
        return mem_format("%s://127.0.0.1%s/-/healthy", scheme, port);
    if (text_after(address, "[::]:"))
        return mem_format("%s://[::1]%s/-/healthy", scheme, port);
    return mem_format("%s://%s/-/healthy", scheme, address);
}

enum exit_status command_probe(const struct invocation *invocation)
{
    const struct settings *settings = &invocation->settings;
    struct client_config trusting = settings->client;
    struct request request = {0};
    struct client *client;
    struct error error;

    /* The agent's certificate names the host, not loopback, and no secret is exchanged. */
    trusting.trusts_anyone = true;
    if (settings->web.addresses.count == 0)
        error_format(&error, "web.listen-address is empty, so there is no agent to probe");
    if (settings->web.addresses.count == 0 || client_new(&trusting, "", &client, &error)) {
        log_error("%s", error.text);
        return EXIT_USAGE;
    }

    char *url = own_url(&settings->web);
    bool is_healthy = client_get(client, url, &request) == 200;
    if (!is_healthy)
        log_error("%s: %s", url, request.problem);
    request_fini(&request);
    client_free(client);
    free(url);
    return is_healthy ? EXIT_OK : EXIT_FAILED;
}
