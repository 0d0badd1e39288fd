/* A datagram of RDMA netlink, in which the reply about mlx5_0 is looked for. */
#include "collectors/base/mem.h"
#include "collectors/host/netlink.h"
#include "tests/fuzz/rig/target.h"

#include <string.h>

void fuzz(char *input, size_t length)
{
    static const char device[] = "mlx5_0";
    /* Aligned, and with nothing after its end that would hide a read too far. */
    struct nlmsghdr *datagram = memcpy(mem_alloc(MAX(length, 1), 1), input, length);
    struct netlink_reply reply;

    if (netlink_decode(datagram, length, device, &reply))
        REQUIRE(memmem(input, length, device, sizeof(device)));
    free(datagram);
}
