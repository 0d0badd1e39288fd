/* What the kernel hands to the transport, with this file in the place of libibumad's calls to it.
 * The first line has two numbers, with a bit for each of the first registrations that fails on the
 * first and the second device. Each other line is one step:
 *
 *     0 FILE TEXT                        writes a file of the port
 *     1 KIND                             sends a request of that class
 *     2 STATUS LENGTH [OFFSET VALUE]...  queues a reply to the last request, with bytes changed
 *     3                                  receives, and decodes the reply as one of the SA
 *     4                                  pings
 */
#include "collectors/base/file.h"
#include "collectors/mad/sa.h"
#include "exporter/active/pinger.h"
#include "tests/fuzz/rig/target.h"
#include "tests/unit/scratch.h"

#include <infiniband/umad.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { DEVICES = 2, MOST_STEPS = 64, LONGEST_REPLY = 1 << 17, METHOD = 3, GET_RESPONSE = 0x81 };

#define PORT_OF(device) "/sys/class/infiniband/" device "/ports/1/"
#define GID "fe80:0000:0000:0000:0000:0000:0000:0007"

static struct kernel {
    int fds[DEVICES]; /* 0 while closed */
    unsigned refusals[DEVICES];
    unsigned agents;
    uint8_t request[MAD_SIZE];
    char *replies[MOST_STEPS]; /* the rest of each step's line */
    size_t queued, taken;
    uint8_t delivered[MAD_SIZE];
    int outcome; /* that the transport has to give for it */
} kernel;

static struct mad_transport *transport;
static const struct group_id *group_id;

WRAP(file_read);
WRAP(names_read_folder);

int wrapped_file_read(const char *path, size_t limit, struct buf *out)
{
    /* The replay of a corpus reads its inputs through here too. */
    return real_file_read(strncmp(path, "/sys/", 5) == 0 ? scratch_path(path + 1) : path, limit,
                          out);
}

int wrapped_names_read_folder(struct names *names, const char *path)
{
    return real_names_read_folder(names, scratch_path(path + 1));
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,readability-non-const-parameter)
 */
struct umad_device_node *umad_get_ca_device_list(void)
{
    static struct umad_device_node second = {.ca_name = "1"};
    static struct umad_device_node first = {.next = &second, .ca_name = "0"};

    return &first;
}

void umad_free_ca_device_list(struct umad_device_node *head)
{
    (void)head;
}

int umad_open_port(const char *device, int number)
{
    REQUIRE(number == 1 && !kernel.fds[*device - '0']);
    return kernel.fds[*device - '0'] = eventfd(1, EFD_CLOEXEC);
}

static size_t device_of(int fd)
{
    REQUIRE(fd > 0 && (fd == kernel.fds[0] || fd == kernel.fds[1]));
    return fd == kernel.fds[1];
}

int umad_close_port(int fd)
{
    kernel.fds[device_of(fd)] = 0;
    return close(fd);
}

/* An agent is numbered by its class. */
int umad_register(int fd, int class, int version, uint8_t rmpp, long methods[16 / sizeof(long)])
{
    bool is_refused = kernel.refusals[device_of(fd)] & 1;

    REQUIRE(version > 0 && !methods && rmpp == (class == CLASS_ADMINISTRATION));
    kernel.refusals[device_of(fd)] >>= 1;
    kernel.agents += !is_refused;
    return is_refused ? -EPERM : class;
}

int umad_register_oui(int fd, int class, uint8_t rmpp, uint8_t oui[3],
                      long methods[16 / sizeof(long)])
{
    (void)oui;
    return umad_register(fd, class, 1, rmpp, methods);
}

int umad_unregister(int fd, int agent)
{
    (void)agent;
    device_of(fd);
    kernel.agents--;
    return 0;
}

void *umad_get_mad(void *umad)
{
    return ((ib_user_mad_t *)umad)->data;
}

int umad_send(int fd, int agent, void *umad, int length, int timeout_ms, int retries)
{
    device_of(fd);
    memcpy(kernel.request, umad_get_mad(umad), MAD_SIZE);
    REQUIRE(length == MAD_SIZE && agent == kernel.request[1] && timeout_ms > 0 && retries >= 0);
    return 0;
}

/* As in the kernel, a reply that does not fit stays at the head of the queue. */
int umad_recv(int fd, void *umad, int *room, int timeout_ms)
{
    device_of(fd);
    REQUIRE(timeout_ms > 0);
    kernel.outcome = -EAGAIN;
    if (kernel.taken == kernel.queued)
        return -ETIMEDOUT;

    char *line = kernel.replies[kernel.taken];
    uint32_t status = take_number(&line);
    int length = (int)(take_number(&line) % LONGEST_REPLY);
    bool fits = length <= *room;

    *room = length;
    if (!fits)
        return -ENOSPC;
    kernel.taken++;
    kernel.outcome = status ? -ETIMEDOUT : MIN(length, MAD_SIZE);
    memcpy(kernel.delivered, kernel.request, MAD_SIZE);
    kernel.delivered[METHOD] = GET_RESPONSE;
    while (*line) {
        uint8_t offset = (uint8_t)take_number(&line);

        kernel.delivered[offset] = (uint8_t)take_number(&line);
    }
    ((ib_user_mad_t *)umad)->status = status;
    memset(umad_get_mad(umad), 0xee, (size_t)length);
    memcpy(umad_get_mad(umad), kernel.delivered, (size_t)MIN(length, MAD_SIZE));
    return 0;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name,readability-non-const-parameter) */

static const struct {
    const char *path, *usual;
} files[] = {
    {PORT_OF("0") "state", "4: ACTIVE"},
    {PORT_OF("0") "lid", "0x5"},
    {PORT_OF("0") "pkeys/0", "0x7fff"},
    {PORT_OF("0") "pkeys/1", "0xffff"},
    {PORT_OF("0") "gids/0", GID},
    {PORT_OF("1") "gids/0", GID},
    {IB_UMAD_ABI_DIR "/" IB_UMAD_ABI_FILE, "5"},
};

static void write_file(char *line)
{
    const char *path = files[take_number(&line) % COUNT_OF(files)].path;

    scratch_write(path + 1, line);

    struct mad_local local = transport->local(transport);
    REQUIRE(local.active == (local.lid != 0) && local.lid < 0xc000);
}

static void send_request(char *line)
{
    static const enum mad_class classes[] = {CLASS_ADMINISTRATION, CLASS_SUBNET, CLASS_DIRECTED,
                                             CLASS_PERFORMANCE,    CLASS_VENDOR, CLASS_PING};
    const struct mad_destination to =
        mad_by_lid(classes[take_number(&line) % COUNT_OF(classes)], 1);
    const struct mad_question question = sa_group_question(group_id);
    uint8_t mad[MAD_SIZE];

    packet_build(mad, &to, &question, 1, 0);

    int err = transport->send(transport, &to.address, mad, 1, 1);
    REQUIRE(err ? err == -EPROTONOSUPPORT : memcmp(mad, kernel.request, MAD_SIZE) == 0);
}

static void queue_reply(char *line)
{
    kernel.replies[kernel.queued++] = line;
}

static void receive(char *line) // NOLINT(readability-non-const-parameter)
{
    const struct mad_destination to = mad_by_lid(CLASS_ADMINISTRATION, 1);
    const struct mad_question question = sa_group_question(group_id);
    const size_t next = MIN(kernel.taken + 1, kernel.queued);
    uint8_t mad[MAD_SIZE] = {0};
    struct broadcast_group group;
    int length = transport->receive(transport, mad, 0);

    (void)line;
    REQUIRE(kernel.taken == next && length == kernel.outcome);
    if (length <= 0)
        return;
    REQUIRE(memcmp(mad, kernel.delivered, (size_t)length) == 0);
    if (packet_check_reply(mad, (size_t)length, &to, &question) == 0 &&
        sa_group(mad + packet_data_offset(to.class), group_id, &group))
        REQUIRE((size_t)length >= packet_data_offset(to.class) + SA_RECORD_SIZE &&
                rate_code_mbps(group.rate) && mtu_code_bytes(group.mtu));
}

static void ping(char *line) // NOLINT(readability-non-const-parameter)
{
    struct ping_tally tally = {.lid = 1};
    const struct ping_order order = {.rounds = 1, .timeout_ms = 1};

    (void)line;
    if (ping_ports(transport, &order, &(struct ping_tally *){&tally}, 1) == 0)
        REQUIRE(tally.sent == 1 && tally.received <= 1 && tally.least_ns <= tally.most_ns);
}

void fuzz(char *input, size_t length)
{
    static void (*const steps[])(char *line) = {write_file, send_request, queue_reply, receive,
                                                ping};
    const struct mad_port_id id = {"0", 1, 7, &(struct names){0}};
    const struct group_id broadcast = sa_broadcast_id(0x7fff);
    const struct mad_backend *backend = umad_backend();
    char *line = take_piece(&input, "\n");

    (void)length;
    group_id = &broadcast;
    kernel = (struct kernel){0};
    for (size_t i = 0; i < DEVICES; i++)
        kernel.refusals[i] = take_number(&line);
    for (size_t i = 0; i < COUNT_OF(files); i++)
        scratch_write(files[i].path + 1, files[i].usual);

    bool has_refusals = kernel.refusals[0];
    if (backend->open(backend, &id, &transport) == 0) {
        for (unsigned taken = 0; input && taken < MOST_STEPS; taken++) {
            line = take_piece(&input, "\n");

            size_t step = take_number(&line) % COUNT_OF(steps);
            steps[step](line);
        }
        transport->close(transport);
    } else {
        REQUIRE(has_refusals);
    }
    REQUIRE(!kernel.fds[0] && !kernel.fds[1] && !kernel.agents);
}
