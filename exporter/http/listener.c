#include "exporter/http/listener.h"

#include "collectors/base/parse.h"
#include "collectors/base/text.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

enum { BACKLOG = 4096 };

bool listen_address_parse(const char *text, struct listen_address *address)
{
    const char *colon = strrchr(text, ':');
    char host[INET6_ADDRSTRLEN + 2];
    uint64_t port;

    if (!colon || (size_t)(colon - text) >= sizeof(host) || !parse_u64(colon + 1, &port) ||
        port > UINT16_MAX)
        return false;

    size_t length = (size_t)(colon - text);
    text_copy(host, length + 1, text);
    *address = (struct listen_address){.all_families = length == 0};
    if (length == 0 || (host[0] == '[' && host[length - 1] == ']')) {
        address->v6 =
            (struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_port = htons((uint16_t)port)};
        if (length == 0)
            return true;
        host[length - 1] = '\0';
        return inet_pton(AF_INET6, host + 1, &address->v6.sin6_addr) == 1;
    }
    address->v4 = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons((uint16_t)port)};
    return inet_pton(AF_INET, strcasecmp(host, "localhost") ? host : "127.0.0.1",
                     &address->v4.sin_addr) == 1;
}

bool listen_addresses_equal(const char *one, const char *other)
{
    struct listen_address left;
    struct listen_address right;

    if (!listen_address_parse(one, &left) || !listen_address_parse(other, &right) ||
        left.any.sa_family != right.any.sa_family)
        return false;
    if (left.any.sa_family == AF_INET)
        return left.v4.sin_port == right.v4.sin_port &&
               left.v4.sin_addr.s_addr == right.v4.sin_addr.s_addr;
    return left.v6.sin6_port == right.v6.sin6_port && left.all_families == right.all_families &&
           IN6_ARE_ADDR_EQUAL(&left.v6.sin6_addr, &right.v6.sin6_addr);
}

static int bind_and_listen(const struct listen_address *address)
{
    bool v6 = address->any.sa_family == AF_INET6;
    int fd = socket(address->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    int v6_only = !address->all_families;
    int on = 1;

    if (fd < 0)
        return -errno;
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
    if (v6)
        setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &v6_only, sizeof(v6_only));
    if (bind(fd, &address->any, v6 ? sizeof(address->v6) : sizeof(address->v4)) == 0 &&
        listen(fd, BACKLOG) == 0)
        return fd;

    int err = -errno;
    close(fd);
    return err;
}

int listener_open(const char *text, struct error *error)
{
    struct listen_address address;
    int fd = listen_address_parse(text, &address) ? bind_and_listen(&address) : -EINVAL;

    /* Many clusters boot without IPv6. */
    if (fd == -EAFNOSUPPORT && address.all_families) {
        address.v4 = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = address.v6.sin6_port};
        fd = bind_and_listen(&address);
    }
    if (fd < 0)
        error_format(error, "web.listen-address: cannot listen on %s: %s", text, strerror(-fd));
    return fd;
}

struct listener_name listener_name(int fd)
{
    struct listen_address address = {.v6 = {0}};
    socklen_t size = sizeof(address.v6);
    struct listener_name name;
    char host[INET6_ADDRSTRLEN] = "";

    getsockname(fd, &address.any, &size);
    if (address.any.sa_family == AF_INET6) {
        inet_ntop(AF_INET6, &address.v6.sin6_addr, host, sizeof(host));
        snprintf(name.text, sizeof(name.text), "[%s]:%u", host, ntohs(address.v6.sin6_port));
    } else {
        inet_ntop(AF_INET, &address.v4.sin_addr, host, sizeof(host));
        snprintf(name.text, sizeof(name.text), "%s:%u", host, ntohs(address.v4.sin_port));
    }
    return name;
}
