/* Prints how many MADs a second ibsim answers at best: to a bare libibumad loop that keeps 16 in
 * flight and does nothing with the replies. It runs only under the simulator. */
#include "collectors/base/clock.h"
#include "collectors/mad/packet.h"
#include "collectors/mad/smp.h"

#include <infiniband/mad.h>
#include <infiniband/umad.h>
#include <stdio.h>

enum { TOTAL = 40000, WINDOW = 16, TIMEOUT_MS = 1000 };

int main(void)
{
    union {
        ib_user_mad_t header;
        uint8_t bytes[sizeof(ib_user_mad_t) + MAD_SIZE];
    } request = {.bytes = {0}}, reply;
    struct mad_destination neighbour = mad_by_path(&(struct mad_path){1, {1}});
    /* Only the simulator has a device of this name, so nothing is sent to real hardware. */
    int fd = umad_open_port("ibsim0", 0);
    int agent = fd < 0 ? -1 : umad_register(fd, IB_SMI_DIRECT_CLASS, 1, 0, NULL);

    if (agent < 0)
        return EXIT_FAILURE;
    packet_build(umad_get_mad(&request), &neighbour, &QUESTION(SMP_NODE_INFO, 0), 1, 0);
    umad_set_addr(&request, neighbour.address.lid, 0, 0, 0);

    uint64_t started_ns = clock_now_ns();
    for (int turn = 0; turn < TOTAL + WINDOW; turn++) {
        int length = MAD_SIZE;

        if (turn >= WINDOW && umad_recv(fd, &reply, &length, TIMEOUT_MS) < 0)
            return EXIT_FAILURE;
        if (turn < TOTAL && umad_send(fd, agent, &request, MAD_SIZE, TIMEOUT_MS, 0) != 0)
            return EXIT_FAILURE;
    }
    printf("%.0f\n", TOTAL * 1e9 / (double)(clock_now_ns() - started_ns));
    return EXIT_SUCCESS;
}
