#include "tests/unit/phy_rig.h"

#include "collectors/base/mem.h"
#include "tests/unit/scripted.h"

#include <errno.h>

enum { QUEUE = ROUND_WINDOW, AT_METHOD = 3, AT_CAPABILITIES = 160, GENERAL_INFO = 0x17 };

struct phy_rig phy_rig;

static struct mad_ports *mad_ports;
static struct {
    uint8_t mad[MAD_SIZE];
    bool is_lost;
} queue[QUEUE];
static unsigned received;

unsigned register_of(const uint8_t mad[MAD_SIZE])
{
    return get_bits(mad, 8 * AT_ATTRIBUTE, 16) == 0x51
               ? (unsigned)get_bits(mad, 8 * AT_MODIFIER, 32)
               : 0;
}

static int send_request(struct mad_transport *self, const struct mad_address *to,
                        const uint8_t request[MAD_SIZE], unsigned attempt_ms, unsigned attempts)
{
    unsigned place = phy_rig.asked++ % QUEUE;
    uint8_t *mad = memcpy(queue[place].mad, request, MAD_SIZE);

    (void)self, (void)attempt_ms, (void)attempts;
    mad[AT_METHOD] |= 0x80;
    if (get_bits(mad, 8 * AT_ATTRIBUTE, 16) == GENERAL_INFO)
        put_bits(mad, 8 * AT_CAPABILITIES, 32, 1 << 20);
    queue[place].is_lost = phy_rig.answer && !phy_rig.answer(to->lid, mad);
    return 0;
}

static int receive_reply(struct mad_transport *self, uint8_t mad[MAD_SIZE], unsigned timeout_ms)
{
    (void)self;
    if (received == phy_rig.asked) {
        phy_rig.now_ms += MAX(timeout_ms, 1);
        return -EAGAIN;
    }

    unsigned place = received++ % QUEUE;
    phy_rig.now_ms++;
    memcpy(mad, queue[place].mad, MAD_SIZE);
    return queue[place].is_lost ? -ETIMEDOUT : MAD_SIZE;
}

static uint64_t tell_time(struct mad_transport *self)
{
    (void)self;
    return phy_rig.now_ms;
}

static void close_nothing(struct mad_transport *self)
{
    (void)self;
}

static int open_port(const struct mad_backend *self, const struct mad_port_id *id,
                     struct mad_transport **opened)
{
    static struct mad_transport transport = {.send = send_request,
                                             .receive = receive_reply,
                                             .now_ms = tell_time,
                                             .close = close_nothing};

    (void)self, (void)id;
    *opened = &transport;
    return 0;
}

static struct topology *two_switches(uint16_t device_id, uint8_t ports)
{
    const struct link_mode hdr = {4, SPEED_HDR};
    struct topology *topology = topology_new(2, 2, 1, 0);

    topology->subnets[0] = (struct topology_subnet){.port_guid = 1, .is_collected = true};
    topology->subnet_count = 1;
    topology->node_count = topology->port_count = 2;
    for (uint16_t i = 0; i < 2; i++) {
        topology->nodes[i] = (struct topology_node){
            .info = {i + 1U, i + 1U, 0, 0x0002c9, device_id, NODE_SWITCH, ports, 0},
            .name = mem_format("switch%u", i + 1),
            .ports = &topology->ports[i],
            .port_count = 1,
            .presence = NODE_ANSWERS,
            .is_published = true,
            .is_local = true};
        topology->ports[i] = (struct topology_port){.node = &topology->nodes[i],
                                                    .subnet = topology->subnets,
                                                    .peer = &topology->ports[1 - i],
                                                    .lid = i + 1,
                                                    .number = 1,
                                                    .is_published = true,
                                                    .state = LINK_ACTIVE,
                                                    .link.active = hdr,
                                                    .expected = hdr};
    }
    return topology;
}

void phy_rig_begin(uint16_t device_id, uint8_t ports, const char *state_folder)
{
    static const struct mad_backend backend = {open_port};

    phy_rig = (struct phy_rig){.topology = two_switches(device_id, ports), .now_ms = DAY_MS};
    received = 0;
    mad_ports = mad_ports_new(&backend);
    roster_init(&phy_rig.roster, &phy_group, mad_ports);
    roster_configure(&phy_rig.roster, 5 * MINUTE_MS, true, phy_rig.now_ms);
    phy_group.configure(&phy_rig.roster,
                        &(struct state_folder){.path = (char *)state_folder, .create = true});
    roster_follow_fabric(&phy_rig.roster, phy_rig.topology, phy_rig.now_ms);
}

void phy_rig_end(void)
{
    roster_fini(&phy_rig.roster);
    mad_ports_free(mad_ports);
    topology_release(phy_rig.topology);
    snapshot_release(phy_rig.view);
}

unsigned phy_rig_run(uint64_t after_ms)
{
    struct snapshot *view = snapshot_new();
    unsigned before = phy_rig.asked;

    phy_rig.now_ms += after_ms;
    roster_follow_fabric(&phy_rig.roster, phy_rig.topology, phy_rig.now_ms);
    round_run(&phy_rig.roster, &(struct round_order){.due_by_ms = phy_rig.now_ms});
    roster_publish(&phy_rig.roster, phy_rig.now_ms, view);
    snapshot_seal(view);
    snapshot_release(phy_rig.view);
    phy_rig.view = view;
    return phy_rig.asked - before;
}
