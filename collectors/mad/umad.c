/* The transport on libibumad. */
#include "collectors/base/clock.h"
#include "collectors/base/file.h"
#include "collectors/base/link.h"
#include "collectors/base/mem.h"
#include "collectors/base/parse.h"
#include "collectors/base/text.h"
#include "collectors/mad/packet.h"
#include "collectors/targets/target.h"

#include <fcntl.h>
#include <infiniband/mad.h>
#include <infiniband/umad.h>
#include <poll.h>
#include <stdatomic.h>
#include <unistd.h>

enum { FULL_DEFAULT_PKEY = 0xffff, LIMITED_DEFAULT_PKEY = 0x7fff, MAX_PKEYS = 256 };

/* ConnectX-8 shows one port as two devices with the same GUID: one has QP1, the other QP0. */
enum role { ROLE_GENERAL, ROLE_SUBNET, ROLES };

static const struct {
    enum mad_class class;
    enum role role;
    bool is_rare; /* registered when it is first sent */
} classes[] = {
    {CLASS_PERFORMANCE, ROLE_GENERAL, false}, {CLASS_DIRECTED, ROLE_SUBNET, false},
    {CLASS_SUBNET, ROLE_SUBNET, false},       {CLASS_VENDOR, ROLE_GENERAL, false},
    {CLASS_PING, ROLE_GENERAL, true},
};

struct umad_transport {
    struct mad_transport transport;
    int fds[ROLES]; /* mostly the same one */
    int agents[COUNT_OF(classes)];
    char *port_path; /* of the port with QP1 */
    atomic_uint lid;
    atomic_int pkey_index;
    atomic_uint pkey; /* what stood there */
};

/* Leaves room for the kernel's header, whose size libibumad only knows once a port is open. */
union umad_buffer {
    ib_user_mad_t header;
    uint8_t bytes[sizeof(ib_user_mad_t) + MAD_SIZE];
};

/* umad_get_port() would read the whole P_Key table each time, and fails on a bad `rate`. */
static bool read_attribute(const char *folder, const char *name, bool is_guid, uint64_t *value)
{
    char *path = mem_format("%s/%s", folder, name);
    struct buf text = {0};
    bool found = file_read(path, 4096, &text) == 0;
    const char *cursor = text_trim(buf_str(&text));

    if (found && is_guid)
        found = parse_guid(cursor, value);
    else if (found)
        found = parse_u64(cursor, value) || parse_digits(&cursor, 10, value);
    buf_fini(&text);
    free(path);
    return found;
}

static bool read_pkey(const char *port_path, int index, uint64_t *pkey)
{
    char *name = mem_format("pkeys/%d", index);
    bool found = read_attribute(port_path, name, false, pkey);

    free(name);
    return found;
}

/* Index 0 need not hold the default partition, which is the one that every PMA is in. */
static void find_default_pkey(struct umad_transport *umad)
{
    unsigned best = 0;
    int best_index = 0;
    uint64_t pkey;

    for (int index = 0;
         best != FULL_DEFAULT_PKEY && index < MAX_PKEYS && read_pkey(umad->port_path, index, &pkey);
         index++) {
        if ((pkey == FULL_DEFAULT_PKEY || pkey == LIMITED_DEFAULT_PKEY) && pkey > best) {
            best = (unsigned)pkey;
            best_index = index;
        }
    }
    umad->pkey = best;
    umad->pkey_index = best_index;
}

static bool pkey_has_moved(const struct umad_transport *umad)
{
    uint64_t pkey;

    return umad->pkey && read_pkey(umad->port_path, umad->pkey_index, &pkey) && pkey != umad->pkey;
}

static struct mad_local umad_local(struct mad_transport *self)
{
    struct umad_transport *umad = (struct umad_transport *)self;
    uint64_t state;
    uint64_t lid;

    if (!read_attribute(umad->port_path, "state", false, &state) || state < LINK_ACTIVE ||
        !read_attribute(umad->port_path, "lid", false, &lid) || !lid_is_unicast(lid))
        lid = 0;
    /* The SM writes the P_Key table when it brings the port up, and when partitions change. */
    bool is_new_lid = atomic_exchange(&umad->lid, (unsigned)lid) != lid;
    if (lid && (is_new_lid || pkey_has_moved(umad)))
        find_default_pkey(umad);
    return (struct mad_local){.lid = (uint16_t)lid,
                              .active = lid != 0,
                              .is_limited_member = umad->pkey == LIMITED_DEFAULT_PKEY};
}

/* With no methods, so the agent gets replies and never a request. Returns it, or -errno. */
static int register_client(int fd, enum mad_class class)
{
    uint32_t oui = mad_class_oui(class);
    uint8_t oui_bytes[] = {(uint8_t)(oui >> 16), (uint8_t)(oui >> 8), (uint8_t)oui};

    if (oui)
        return umad_register_oui(fd, (int)class, 0, oui_bytes, NULL);
    return umad_register(fd, (int)class, (int)mad_class_version(class), 0, NULL);
}

static int umad_send_request(struct mad_transport *self, const struct mad_address *to,
                             const uint8_t mad[MAD_SIZE], unsigned attempt_ms, unsigned attempts)
{
    struct umad_transport *umad = (struct umad_transport *)self;
    union umad_buffer buffer = {.bytes = {0}};
    size_t kind = 0;

    while (kind < COUNT_OF(classes) && classes[kind].class != mad[1])
        kind++;
    if (kind == COUNT_OF(classes))
        return -EPROTONOSUPPORT;
    if (umad->agents[kind] < 0 && classes[kind].is_rare)
        umad->agents[kind] = register_client(umad->fds[classes[kind].role], classes[kind].class);
    if (umad->agents[kind] < 0)
        return -EPROTONOSUPPORT;

    memcpy(umad_get_mad(&buffer), mad, MAD_SIZE);
    umad_set_addr(&buffer, to->lid, (int)to->queue_pair, to->service_level, (int)to->queue_key);
    if (classes[kind].role == ROLE_GENERAL)
        umad_set_pkey(&buffer, umad->pkey_index);
    errno = 0;
    if (umad_send(umad->fds[classes[kind].role], umad->agents[kind], &buffer, MAD_SIZE,
                  (int)attempt_ms, (int)attempts - 1) == 0)
        return 0;
    return errno ? -errno : -EIO;
}

/* The descriptor to read next, or -errno. */
static int wait_for_either(const struct umad_transport *umad, unsigned timeout_ms)
{
    struct pollfd ready[ROLES] = {{umad->fds[0], POLLIN, 0}, {umad->fds[1], POLLIN, 0}};

    if (poll(ready, ROLES, (int)timeout_ms) <= 0)
        return -EAGAIN;
    return ready[ROLE_SUBNET].revents ? umad->fds[ROLE_SUBNET] : umad->fds[ROLE_GENERAL];
}

static int umad_receive(struct mad_transport *self, uint8_t mad[MAD_SIZE], unsigned timeout_ms)
{
    const struct umad_transport *umad = (struct umad_transport *)self;
    int fd = self->has_planes ? wait_for_either(umad, timeout_ms) : umad->fds[ROLE_GENERAL];
    union umad_buffer buffer;
    int length = MAD_SIZE;

    if (fd < 0)
        return fd;
    errno = 0;

    /* libibumad skips its poll() for a time-out of 0, and ibsim cannot be read without one. */
    int result = umad_recv(fd, &buffer, &length, (int)MAX(timeout_ms, 1));
    if (result < 0)
        return result == -ETIMEDOUT || result == -EAGAIN || errno == EINTR ? -EAGAIN : -EIO;

    length = MIN(length, MAD_SIZE);
    memcpy(mad, umad_get_mad(&buffer), (size_t)MAX(length, MAD_HEADER_SIZE));
    return umad_status(&buffer) ? -ETIMEDOUT : length;
}

static uint64_t umad_now_ms(struct mad_transport *self)
{
    (void)self;
    return clock_now_ms();
}

static void umad_close(struct mad_transport *self)
{
    struct umad_transport *umad = (struct umad_transport *)self;

    /* Closing would do it for the kernel, but not for ibsim. */
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        if (umad->agents[i] >= 0)
            umad_unregister(umad->fds[classes[i].role], umad->agents[i]);
    if (umad->fds[ROLE_GENERAL] >= 0)
        umad_close_port(umad->fds[ROLE_GENERAL]);
    if (umad->fds[ROLE_SUBNET] >= 0 && umad->fds[ROLE_SUBNET] != umad->fds[ROLE_GENERAL])
        umad_close_port(umad->fds[ROLE_SUBNET]);
    free(umad->port_path);
    free(umad);
}

/* Gives the port each role that is still vacant and that it can fill. */
static int join_port(struct umad_transport *umad, const char *device, unsigned number,
                     const char *path)
{
    int fd = umad_open_port(device, (int)number);

    /* In libibumad 44, the search for a port's device file ends at umad63. */
    if (fd == -EINVAL && access(IB_UMAD_ABI_DIR "/umad64", F_OK) == 0)
        return -ERANGE;
    if (fd < 0)
        return fd == -EIO && errno ? -errno : -ENODEV;
    for (size_t i = 0; i < COUNT_OF(classes); i++) {
        int *role_fd = &umad->fds[classes[i].role];

        if (classes[i].is_rare || (*role_fd >= 0 && *role_fd != fd))
            continue;
        umad->agents[i] = register_client(fd, classes[i].class);
        if (umad->agents[i] >= 0)
            *role_fd = fd;
    }
    if (umad->fds[ROLE_GENERAL] == fd)
        umad->port_path = mem_strdup(path);
    else if (umad->fds[ROLE_SUBNET] != fd)
        umad_close_port(fd);
    return 0;
}

/* Joins the device's first port with that GUID. Returns -ENOENT if it has none. */
static int join_device(struct umad_transport *umad, const char *device, uint64_t guid)
{
    char *folder = mem_format(SYS_INFINIBAND "/%s/ports", device);
    struct names ports = {0};
    int err = -ENOENT;

    names_read_folder(&ports, folder);
    for (size_t i = 0; i < ports.count && err == -ENOENT; i++) {
        char *path = mem_format("%s/%s", folder, ports.items[i].text);
        uint64_t own_guid;
        uint64_t number;

        if (read_attribute(path, SYS_PORT_GID, true, &own_guid) && own_guid == guid &&
            parse_u64(ports.items[i].text, &number)) {
            err = join_port(umad, device, (unsigned)number, path);
            err = err == -ENOENT ? -EACCES : err; /* no device file, as in a container */
        }
        free(path);
    }
    names_fini(&ports);
    free(folder);
    return err;
}

static int join_ports(struct umad_transport *umad, const struct mad_port_id *id)
{
    int err = join_device(umad, id->device, id->guid);

    /* A device with QP0 alone is the other half of a port, and is reached through that port. */
    if (err != -ENOENT && umad->fds[ROLE_GENERAL] < 0)
        return err ? err : -ENODEV;

    struct umad_device_node *devices = umad_get_ca_device_list();
    for (const struct umad_device_node *other = devices; other; other = other->next) {
        if (umad->fds[ROLE_GENERAL] >= 0 && umad->fds[ROLE_SUBNET] >= 0)
            break;
        if (strcmp(other->ca_name, id->device) != 0 &&
            !targets_match(id->excluded, other->ca_name)) {
            int result = join_device(umad, other->ca_name, id->guid);

            err = result == -ENOENT ? err : result;
        }
    }
    umad_free_ca_device_list(devices);
    if (umad->fds[ROLE_GENERAL] >= 0)
        return 0;
    return err && err != -ENOENT ? err : -ENODEV;
}

/* Asked without the module, libibumad would remember that for the life of the process. */
static int check_kernel_support(const struct mad_port_id *id)
{
    uint64_t value;

    if (read_attribute(IB_UMAD_ABI_DIR, IB_UMAD_ABI_FILE, false, &value))
        return 0;

    char *device = mem_format(SYS_INFINIBAND "/%s", id->device);
    bool is_real = read_attribute(device, SYS_CA_NODE_GUID, true, &value);
    free(device);
    return is_real ? -EOPNOTSUPP : -ENODEV;
}

static int umad_open(const struct mad_backend *self, const struct mad_port_id *id,
                     struct mad_transport **transport)
{
    int err = check_kernel_support(id);

    (void)self;
    if (err)
        return err;

    struct umad_transport *umad = mem_alloc(1, sizeof(*umad));
    umad->transport = (struct mad_transport){
        umad_send_request, umad_receive, umad_now_ms, umad_local, umad_close, false, false,
    };
    memset(umad->fds, -1, sizeof(umad->fds));
    memset(umad->agents, -1, sizeof(umad->agents));
    err = join_ports(umad, id);
    if (err) {
        umad_close(&umad->transport);
        return err;
    }
    umad->transport.can_send_smps = umad->fds[ROLE_SUBNET] >= 0;
    umad->transport.has_planes =
        umad->transport.can_send_smps && umad->fds[ROLE_SUBNET] != umad->fds[ROLE_GENERAL];
    *transport = &umad->transport;
    return 0;
}

const struct mad_backend *umad_backend(void)
{
    static const struct mad_backend backend = {umad_open};
    uint64_t version;

    /* The first access comes before there are threads, as ibsim's library sets itself up in it. */
    read_attribute(IB_UMAD_ABI_DIR, IB_UMAD_ABI_FILE, false, &version);
    return &backend;
}
