#include "collectors/host/ethtool_ioctl.h"

#include "collectors/base/text.h"

#include <errno.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

/* Room for 32,767 names. Both are multiples of any page size. */
enum { REPLY_ROOM = 1024 * 1024, GUARD_SIZE = 64 * 1024 };

int ethtool_socket(void)
{
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);

    return fd < 0 ? -errno : fd;
}

static int request(int fd, const char *netdev, unsigned long command, struct ifreq *arguments)
{
    if (strlen(netdev) >= sizeof(arguments->ifr_name))
        return -ENODEV;
    COPY_TEXT(arguments->ifr_name, netdev);
    return ioctl(fd, command, arguments) == 0 ? 0 : -errno;
}

static int ask_ethtool(int fd, const char *netdev, void *command)
{
    struct ifreq arguments = {.ifr_data = command};

    return request(fd, netdev, SIOCETHTOOL, &arguments);
}

int ethtool_check_identity(int fd, const char *netdev, uint64_t index, const char *address)
{
    struct ifreq arguments = {0};
    struct short_text own;

    if (request(fd, netdev, SIOCGIFINDEX, &arguments) || (uint64_t)arguments.ifr_ifindex != index ||
        request(fd, netdev, SIOCGIFHWADDR, &arguments))
        return -ENODEV;

    const uint8_t *mac = (const uint8_t *)arguments.ifr_hwaddr.sa_data;
    snprintf(own.text, sizeof(own.text), "%02x:%02x:%02x:%02x:%02x:%02x", mac[0], mac[1], mac[2],
             mac[3], mac[4], mac[5]);
    return strcmp(own.text, address) == 0 ? 0 : -ENODEV;
}

int ethtool_get_pause(int fd, const char *netdev, bool *receive, bool *transmit)
{
    struct ethtool_pauseparam pause = {.cmd = ETHTOOL_GPAUSEPARAM};
    int err = ask_ethtool(fd, netdev, &pause);

    *receive = pause.rx_pause;
    *transmit = pause.tx_pause;
    return err;
}

/* The kernel writes as many names or values as the driver has at that moment, whatever room we say
 * there is, and a change of the queue count changes that. So a reply gets room for the limit, which
 * costs nothing until it is touched, and then a page that turns an overrun into EFAULT. */
static void *map_reply_area(void)
{
    void *area = mmap(NULL, REPLY_ROOM + GUARD_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (area == MAP_FAILED)
        return NULL;
    if (mprotect(area, REPLY_ROOM, PROT_READ | PROT_WRITE) == 0)
        return area;
    munmap(area, REPLY_ROOM + GUARD_SIZE);
    return NULL;
}

static void unmap_reply_area(void *area)
{
    if (area)
        munmap(area, REPLY_ROOM + GUARD_SIZE);
}

static int fetch_statistics(int fd, const char *netdev, struct ethtool_gstrings *names,
                            struct ethtool_stats *values)
{
    *names = (struct ethtool_gstrings){.cmd = ETHTOOL_GSTRINGS, .string_set = ETH_SS_STATS};

    int err = ask_ethtool(fd, netdev, names);
    if (err)
        return err;
    *values = (struct ethtool_stats){.cmd = ETHTOOL_GSTATS, .n_stats = names->len};
    err = ask_ethtool(fd, netdev, values);
    return !err && values->n_stats != names->len ? -EAGAIN : err;
}

int ethtool_get_statistics(int fd, const char *netdev,
                           void (*each)(void *context, const char *name, uint64_t value),
                           void *context)
{
    struct ethtool_gstrings *names = map_reply_area();
    struct ethtool_stats *values = map_reply_area();
    int err = names && values ? fetch_statistics(fd, netdev, names, values) : -ENOMEM;

    for (size_t i = 0; !err && i < names->len; i++) {
        char name[ETH_GSTRING_LEN + 1] = {0};

        memcpy(name, names->data + i * ETH_GSTRING_LEN, ETH_GSTRING_LEN);
        each(context, name, values->data[i]);
    }
    unmap_reply_area(names);
    unmap_reply_area(values);
    return err;
}
