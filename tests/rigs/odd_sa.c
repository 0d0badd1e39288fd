/* For LD_PRELOAD, before ibsim's library: changes the SA's replies as the file ODD_SA says.
 *
 *     long    as the kernel hands over what it has put together from several MADs: a buffer that is
 *             too small gets ENOSPC and the length, and the reply stays at the head of the queue
 *     cut     ends within the record
 *     other   is about another group
 *     lost    never arrives
 *
 * Any request to the SA that is no Get, or has a key, aborts the program. */
#include <dlfcn.h>
#include <errno.h>
#include <infiniband/umad.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAD_BYTES = 256, LONG_BYTES = 5000, SA_CLASS = 3, GET = 1, AT_KEY = 36, AT_RECORD = 56 };

/* Only one thread receives at a time. */
static char queued[sizeof(ib_user_mad_t) + LONG_BYTES];
static int queued_agent = -1;

static bool is_ordered(const char *fault)
{
    FILE *file = fopen(getenv("ODD_SA"), "r");
    char order[16] = "";

    if (!file || !fgets(order, sizeof(order), file))
        order[0] = '\0';
    if (file)
        fclose(file);
    return strcmp(order, fault) == 0;
}

int umad_send(int portid, int agentid, void *umad, int length, int timeout_ms, int retries)
{
    typeof(umad_send) *real = dlsym(RTLD_NEXT, "umad_send");
    const uint8_t *mad = umad_get_mad(umad);

    if (mad[1] == SA_CLASS && (mad[3] != GET || memcmp(mad + AT_KEY, (char[8]){0}, 8) != 0))
        abort();
    if (mad[1] == SA_CLASS && is_ordered("lost"))
        return 0;
    return real(portid, agentid, umad, length, timeout_ms, retries);
}

static int deliver_queued(void *umad, int *length)
{
    int agent = queued_agent;
    bool fits = *length >= LONG_BYTES;

    memcpy(umad, queued, umad_size() + (fits ? LONG_BYTES : MAD_BYTES));
    *length = LONG_BYTES;
    if (!fits)
        return -(errno = ENOSPC);
    queued_agent = -1;
    return agent;
}

int umad_recv(int portid, void *umad, int *length, int timeout_ms)
{
    typeof(umad_recv) *real = dlsym(RTLD_NEXT, "umad_recv");

    if (queued_agent >= 0)
        return deliver_queued(umad, length);

    int agent = real(portid, umad, length, timeout_ms);
    uint8_t *mad = umad_get_mad(umad);
    if (agent < 0 || mad[1] != SA_CLASS)
        return agent;
    if (is_ordered("cut"))
        *length = AT_RECORD + 40;
    if (is_ordered("other"))
        mad[AT_RECORD + 5]++;
    if (!is_ordered("long"))
        return agent;
    memcpy(queued, umad, umad_size() + (size_t)*length);
    queued_agent = agent;
    return deliver_queued(umad, length);
}
