#include "collectors/host/addresses.h"

#include "collectors/base/file.h"
#include "collectors/base/mem.h"
#include "collectors/base/parse.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

enum { FILE_LIMIT = 4 * 1024 * 1024, LINK_LOCAL_PREFIX = 169 << 8 | 254 };

struct interface_name {
    char text[64];
};

/* "ib0 0002000A 00000000 ...", with the destination in the byte order of the network. */
static bool parse_route(const char *line, struct interface_name *name)
{
    char destination[16];
    const char *digits = destination;
    uint64_t address;

    return sscanf(line, "%63s %15s", name->text, destination) == 2 &&
           strlen(destination) == 2 * sizeof(uint32_t) && parse_digits(&digits, 16, &address) &&
           ntohl((uint32_t)address) >> 16 != LINK_LOCAL_PREFIX;
}

/* Address, index, prefix length, scope, flags and interface. */
static bool parse_ipv6_address(const char *line, struct interface_name *name)
{
    char scope[4];

    return sscanf(line, "%*s %*s %*s %3s %*s %63s", scope, name->text) == 2 &&
           strcmp(scope, "00") == 0;
}

static bool read_list(const char *folder, const char *file,
                      bool (*parse)(const char *line, struct interface_name *name),
                      struct names *interfaces)
{
    char *path = mem_format("%s/%s", folder, file);
    struct buf text = {0};
    bool is_read = file_read(path, FILE_LIMIT, &text) == 0;
    struct interface_name name;

    for (char *rest = is_read ? buf_str(&text) : NULL; rest;)
        if (parse(strsep(&rest, "\n"), &name))
            names_add(interfaces, name.text, 0);
    buf_fini(&text);
    free(path);
    return is_read;
}

bool addresses_list_interfaces(const char *folder, struct names *interfaces)
{
    /* A kernel without IPv6 lacks this file. */
    read_list(folder, "if_inet6", parse_ipv6_address, interfaces);
    return read_list(folder, "route", parse_route, interfaces);
}
