#include "collectors/host/netlink.h"

#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <rdma/rdma_netlink.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

struct request {
    struct nlmsghdr header;
    struct {
        struct rtattr header;
        uint32_t value;
    } numbers[2];
};

/* An attribute of RDMA netlink has the layout of a route's, for which the kernel has macros. */
static const struct rtattr *find_attribute(const struct nlmsghdr *message, unsigned type)
{
    int left = (int)NLMSG_PAYLOAD(message, 0);

    for (const struct rtattr *at = NLMSG_DATA(message); RTA_OK(at, left); at = RTA_NEXT(at, left))
        if (at->rta_type == type)
            return at;
    return NULL;
}

static bool read_number(const struct nlmsghdr *message, unsigned type, uint32_t *value)
{
    const struct rtattr *attribute = find_attribute(message, type);
    size_t size = attribute ? RTA_PAYLOAD(attribute) : 0;

    *value = size == sizeof(uint32_t)  ? *(const uint32_t *)RTA_DATA(attribute)
             : size == sizeof(uint8_t) ? *(const uint8_t *)RTA_DATA(attribute)
                                       : 0;
    return size == sizeof(uint32_t) || size == sizeof(uint8_t);
}

static bool is_about(const struct nlmsghdr *message, const char *device)
{
    const struct rtattr *name = find_attribute(message, RDMA_NLDEV_ATTR_DEV_NAME);
    size_t size = strlen(device) + 1;

    return name && RTA_PAYLOAD(name) == size && memcmp(RTA_DATA(name), device, size) == 0;
}

bool netlink_decode(const struct nlmsghdr *first, size_t length, const char *device,
                    struct netlink_reply *reply)
{
    struct port_status *status = &reply->status;
    int64_t left = (int64_t)length;

    for (const struct nlmsghdr *at = first; NLMSG_OK(at, left); at = NLMSG_NEXT(at, left)) {
        if (at->nlmsg_type < NLMSG_MIN_TYPE || !is_about(at, device))
            continue;
        read_number(at, RDMA_NLDEV_ATTR_LID, &status->lid);
        read_number(at, RDMA_NLDEV_ATTR_SM_LID, &status->sm_lid);
        reply->has_status =
            read_number(at, RDMA_NLDEV_ATTR_PORT_STATE, &status->state) &&
            read_number(at, RDMA_NLDEV_ATTR_PORT_PHYS_STATE, &status->physical_state);
        return read_number(at, RDMA_NLDEV_ATTR_DEV_INDEX, &reply->device_index);
    }
    return false;
}

/* The kernel replies within our own calls, so there is never anything to wait for. */
static bool ask(const struct request *request, const char *device, struct netlink_reply *reply)
{
    int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_RDMA);
    union {
        struct nlmsghdr first;
        char bytes[8192];
    } datagram;
    bool found = false;

    if (fd < 0)
        return false;

    ssize_t length = send(fd, request, request->header.nlmsg_len, 0);
    while (!found && length > 0) {
        length = recv(fd, &datagram, sizeof(datagram), MSG_DONTWAIT);
        found = length > 0 && netlink_decode(&datagram.first, (size_t)length, device, reply);
    }
    close(fd);
    return found;
}

bool netlink_find_device(const char *device, uint32_t *index)
{
    const struct request request = {
        .header = {NLMSG_HDRLEN, RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, RDMA_NLDEV_CMD_GET),
                   NLM_F_REQUEST | NLM_F_DUMP, 0, 0},
    };
    struct netlink_reply reply;

    if (!ask(&request, device, &reply))
        return false;
    *index = reply.device_index;
    return true;
}

bool netlink_port_status(const char *device, uint32_t index, uint32_t port,
                         struct port_status *status)
{
    const struct request request = {
        {sizeof(request), RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, RDMA_NLDEV_CMD_PORT_GET), NLM_F_REQUEST,
         0, 0},
        {{{RTA_LENGTH(sizeof(index)), RDMA_NLDEV_ATTR_DEV_INDEX}, index},
         {{RTA_LENGTH(sizeof(port)), RDMA_NLDEV_ATTR_PORT_INDEX}, port}},
    };
    struct netlink_reply reply;

    if (!ask(&request, device, &reply) || !reply.has_status)
        return false;
    *status = reply.status;
    return true;
}
