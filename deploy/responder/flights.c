#include "flights.h"

enum { MAX_FLIGHTS = 1024 };

/* The lowest free one is taken, so the pages of the others are never touched. */
static struct flight flights[MAX_FLIGHTS];
static unsigned ever_used;
static unsigned vendor_crowd;
static unsigned smp_crowd;
static uint64_t events;

/* A request's node is known only from its reply, by when an earlier flight may have ended. */
static struct landing {
    unsigned kinds;
    uint64_t guid;
    uint64_t sent_at;
    uint64_t ended_at;
} landings[MAX_FLIGHTS];
static uint64_t landing_count;

struct flight *flight_start(int fd, int agent, unsigned kinds)
{
    unsigned number = 0;

    while (number < MAX_FLIGHTS && flights[number].is_used)
        number++;
    if (number == MAX_FLIGHTS)
        return NULL;
    if (number == ever_used)
        ever_used++;
    vendor_crowd += (kinds & KIND_VENDOR) != 0;
    smp_crowd += (kinds & KIND_SMP) != 0;
    flights[number] = (struct flight){.is_used = true,
                                      .fd = fd,
                                      .agent = agent,
                                      .kinds = kinds,
                                      .sent_at = ++events,
                                      .vendor_crowd = vendor_crowd,
                                      .smp_crowd = smp_crowd};
    return &flights[number];
}

void flight_end(struct flight *flight)
{
    if (flight->kinds)
        landings[landing_count++ % MAX_FLIGHTS] =
            (struct landing){flight->kinds, flight->guid, flight->sent_at, ++events};
    flight->is_used = false;
    vendor_crowd -= (flight->kinds & KIND_VENDOR) != 0;
    smp_crowd -= (flight->kinds & KIND_SMP) != 0;
}

void flights_abandon(int fd)
{
    for (unsigned i = 0; i < ever_used; i++)
        if (flights[i].is_used && flights[i].fd == fd)
            flight_end(&flights[i]);
}

unsigned flight_number(const struct flight *flight)
{
    return (unsigned)(flight - flights);
}

struct flight *flight_by_number(unsigned number)
{
    return number < ever_used && flights[number].is_used ? &flights[number] : NULL;
}

struct flight *flight_next_due(int fd)
{
    struct flight *first = NULL;

    for (struct flight *flight = flights; flight < flights + ever_used; flight++)
        if (flight->is_used && flight->fd == fd && (!first || flight->due_ns < first->due_ns))
            first = flight;
    return first;
}

bool flights_await_simulator(int fd)
{
    for (const struct flight *flight = flights; flight < flights + ever_used; flight++)
        if (flight->is_used && flight->awaited && flight->fd == fd)
            return true;
    return false;
}

unsigned flight_crowd(const struct flight *flight, enum kind kind)
{
    return kind == KIND_SMP ? flight->smp_crowd : flight->vendor_crowd;
}

unsigned flight_crowd_at_node(const struct flight *flight, enum kind kind)
{
    unsigned crowd = 1;

    if (!flight->guid)
        return crowd;
    for (const struct flight *other = flights; other < flights + ever_used; other++)
        crowd += other->is_used && other->kinds & kind && other->guid == flight->guid &&
                 other->sent_at < flight->sent_at;
    for (uint64_t age = 1; age <= landing_count && age <= MAX_FLIGHTS; age++) {
        const struct landing *other = &landings[(landing_count - age) % MAX_FLIGHTS];

        if (other->ended_at < flight->sent_at)
            break;
        crowd +=
            other->kinds & kind && other->guid == flight->guid && other->sent_at < flight->sent_at;
    }
    return crowd;
}
