/* Listening sockets. */
#pragma once

#include "collectors/base/error.h"

#include <netinet/in.h>
#include <stdbool.h>

struct listen_address {
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    };
    bool all_families; /* no host was named */
};

/* ":10315", "127.0.0.1:10315", "localhost:10315" or "[::1]:10315". Port 0 takes a free one. */
MUST_CHECK bool listen_address_parse(const char *text, struct listen_address *address);

/* Whether two spellings mean the same. */
bool listen_addresses_equal(const char *one, const char *other);

/* Returns the socket, or -errno. */
MUST_CHECK int listener_open(const char *text, struct error *error);

/* Where a socket listens, as it would stand in a URL. */
struct listener_name {
    char text[INET6_ADDRSTRLEN + 16];
};

struct listener_name listener_name(int fd);
