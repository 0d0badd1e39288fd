/* syslog(3) can neither choose its socket nor tell of a failure, so the datagram is sent here. */
#include "alerts/delivery/transport.h"
#include "collectors/base/mem.h"
#include "collectors/base/parse.h"
#include "collectors/base/text.h"

#include <netdb.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define UDP "udp://"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_"

enum { DEFAULT_PORT = 514 };

struct udp_address {
    char host[256];
    uint64_t port;
};

static bool parse_udp(const char *address, struct udp_address *udp)
{
    const char *host = text_after(address, UDP);

    if (!host)
        return false;

    bool is_ipv6 = *host == '[';
    host += is_ipv6;

    size_t length = strspn(host, is_ipv6 ? NAME_CHARACTERS ":%" : NAME_CHARACTERS);
    const char *rest = text_after(host + length, is_ipv6 ? "]" : "");
    if (!rest || !length || length >= sizeof(udp->host))
        return false;
    text_copy(udp->host, length + 1, host);
    udp->port = DEFAULT_PORT;
    return !*rest || (*rest == ':' && parse_u64(rest + 1, &udp->port) && udp->port &&
                      udp->port <= UINT16_MAX);
}

const char *syslog_check_address(const char *address)
{
    struct sockaddr_un local;
    struct udp_address udp;

    return (*address == '/' && strlen(address) < sizeof(local.sun_path)) || parse_udp(address, &udp)
               ? NULL
               : "a socket's path of up to 107 bytes, such as /dev/log, or " UDP "HOST[:PORT]";
}

static char *show(const char *address)
{
    return mem_strdup(*address == '/' ? address : address + strlen(UDP));
}

/* These return NULL, or else what went wrong. */

static const char *send_to(const struct sockaddr *address, socklen_t length, const struct buf *body)
{
    int fd = socket(address->sa_family, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    int err = fd < 0 || sendto(fd, body->data, body->length, 0, address, length) < 0 ? errno : 0;

    if (fd >= 0)
        close(fd);
    return err ? strerror(err) : NULL;
}

static const char *send_locally(const char *path, const struct buf *body)
{
    struct sockaddr_un local = {.sun_family = AF_UNIX};

    COPY_TEXT(local.sun_path, path);
    return send_to((struct sockaddr *)&local, sizeof(local), body);
}

static const char *send_by_udp(const struct udp_address *udp, const struct buf *body)
{
    struct addrinfo *found;
    int code = getaddrinfo(udp->host, text_of_number(udp->port).text,
                           &(struct addrinfo){.ai_socktype = SOCK_DGRAM}, &found);

    if (code)
        return gai_strerror(code);

    const char *problem = send_to(found->ai_addr, found->ai_addrlen, body);
    freeaddrinfo(found);
    return problem;
}

static void perform(void *job)
{
    struct shipment *shipment = job;
    struct udp_address udp;
    const char *problem = parse_udp(shipment->address, &udp)
                              ? send_by_udp(&udp, &shipment->body)
                              : send_locally(shipment->address, &shipment->body);

    shipment->outcome = problem ? OUTCOME_FAILED : OUTCOME_TAKEN;
    COPY_TEXT(shipment->request.problem, problem ? problem : "");
}

const struct transport syslog_transport = {.show = show, .perform = perform};
