#include "flights.h"

enum { MAX_FLIGHTS = 1024 };

/* The lowest free one is taken, so the pages of the others are never touched. */
static struct flight flights[MAX_FLIGHTS];
static unsigned ever_used;
static unsigned in_flight;
static uint64_t events;

/* A request's node is known only from its reply, by when an earlier flight may have ended. */
static struct landing {
    uint64_t guid;
    uint64_t sent_at;
    uint64_t ended_at;
} landings[MAX_FLIGHTS];
static uint64_t landing_count;

struct flight *flight_start(int fd, int agent)
{
    unsigned number = 0;

    while (number < MAX_FLIGHTS && flights[number].is_used)
        number++;
    if (number == MAX_FLIGHTS)
        return NULL;
    if (number == ever_used)
        ever_used++;
    flights[number] = (struct flight){
        .is_used = true, .fd = fd, .agent = agent, .crowd = ++in_flight, .sent_at = ++events};
    return &flights[number];
}

void flight_end(struct flight *flight)
{
    landings[landing_count++ % MAX_FLIGHTS] =
        (struct landing){flight->guid, flight->sent_at, ++events};
    flight->is_used = false;
    in_flight--;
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
        if (flight->is_used && flight->is_answered && flight->fd == fd &&
            (!first || flight->due_ms < first->due_ms))
            first = flight;
    return first;
}

unsigned flight_crowd_at_node(const struct flight *flight)
{
    unsigned crowd = 1;

    if (!flight->guid)
        return crowd;
    for (const struct flight *other = flights; other < flights + ever_used; other++)
        crowd += other->is_used && other->guid == flight->guid && other->sent_at < flight->sent_at;
    for (uint64_t age = 1; age <= landing_count && age <= MAX_FLIGHTS; age++) {
        const struct landing *other = &landings[(landing_count - age) % MAX_FLIGHTS];

        if (other->ended_at < flight->sent_at)
            break;
        crowd += other->guid == flight->guid && other->sent_at < flight->sent_at;
    }
    return crowd;
}
