#include "request_log.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

/* The ways in which a mere Get changes a node. */
static const struct {
    uint16_t subject;
    uint8_t offset; /* in the register */
    uint8_t bits;   /* zero if every request counts */
} side_effects[] = {
    {PPCNT, 4, 0x80}, /* clears the counters */
    {MTMP, 8, 0xc0},  /* starts or resets the peak temperature */
    {MCIA, 0, 0x80},  /* locks the page */
    {ATTRIBUTE_RESET, 0, 0},   {ATTRIBUTE_CONFIGURATION, 0, 0},
    {SMP_CONFIGURATION, 0, 0}, {SMP_SEMAPHORE, 0, 0},
};

static bool is_write(const uint8_t *mad)
{
    for (size_t i = 0; i < sizeof side_effects / sizeof *side_effects; i++) {
        uint8_t bits = side_effects[i].bits;

        if (side_effects[i].subject == wire_subject(mad) &&
            (!bits || mad[AT_REGISTER + side_effects[i].offset] & bits))
            return true;
    }
    return mad[AT_METHOD] != METHOD_GET;
}

void request_log(const struct flight *flight)
{
    const char *path = getenv("RESPONDER_LOG");
    const uint8_t *mad = flight->request;
    bool is_register = wire_asks_for_register(mad);
    size_t data_at = is_register ? AT_REGISTER : wire_is_smp(mad) ? AT_SMP_DATA : AT_VENDOR_DATA;
    char status[16] = "lost";
    struct timespec now;

    int fd = path ? open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0644) : -1;
    if (fd < 0)
        return;
    clock_gettime(CLOCK_REALTIME, &now);
    if (!flight->reply.is_lost)
        snprintf(status, sizeof status, "%04x", flight->reply.status);
    dprintf(fd, "%lld.%06ld %s %s 0x%016" PRIx64 " %04x %x %016" PRIx64 " %s %u %u\n",
            (long long)now.tv_sec, now.tv_nsec / 1000, is_write(mad) ? "WRITE" : "read",
            wire_is_smp(mad) ? "smp" : "gmp", flight->guid, wire_subject(mad),
            is_register ? (uint32_t)wire_get(mad + AT_VENDOR_DATA, 2) : wire_modifier(mad),
            wire_get(mad + data_at, 8), status, flight_crowd_at_node(flight, KIND_VENDOR),
            flight_crowd(flight, KIND_VENDOR));
    close(fd);
}
