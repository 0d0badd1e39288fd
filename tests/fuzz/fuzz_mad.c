/* MAD replies, to the sweep and to the pma and sm collectors.
 *
 * Each line is a step: the first letter of its name, and numbers after the name. A step changes the
 * scripted fabric or forges its replies, or has ibwatch look at it. */
#include "collectors/base/text.h"
#include "tests/fuzz/rig/forger.h"
#include "tests/fuzz/rig/target.h"
#include "tests/fuzz/rig/world.h"

enum { MOST_STEPS = 48, ARGUMENTS = 5 };

#define NODE(number) world.nodes[(number) % WORLD_NODES]
#define PORT_OF(node, number) (uint8_t)(1 + ((number)-1) % (node)->port_count)

/* NODE PORT NODE PORT */
static void link_ports(const uint32_t *is)
{
    struct scripted_node *one = NODE(is[0]);
    struct scripted_node *other = NODE(is[2]);

    scripted_unlink(one, PORT_OF(one, is[1]));
    scripted_unlink(other, PORT_OF(other, is[3]));
    scripted_link(one, PORT_OF(one, is[1]), other, PORT_OF(other, is[3]));
}

/* NODE PORT */
static void unlink_port(const uint32_t *is)
{
    scripted_unlink(NODE(is[0]), PORT_OF(NODE(is[0]), is[1]));
}

/* NODE OTHER: takes the other's GUID. */
static void take_guid(const uint32_t *is)
{
    NODE(is[0])->guid = NODE(is[1])->guid;
}

/* NODE HABITS CAPABILITIES LOSSES ARRIVAL-PORT */
static void set_node(const uint32_t *is)
{
    struct scripted_node *node = NODE(is[0]);
    bool *const habits[] = {&node->silent, &node->pma_silent, &node->redirects,
                            &node->redirects_for_ever, &node->has_extended_info};

    for (size_t i = 0; i < COUNT_OF(habits); i++)
        *habits[i] = is[1] & BIT(i);
    node->device_id = is[1] & 32 ? 0x1003 : 0;
    node->extra_latency_ms = is[1] & 64 ? MAD_USUAL_TIMEOUT_MS + 100 : 0;
    node->pma_capabilities = is[2] << 9;
    node->lose_next = is[3] % 16;
    node->busy_next = is[3] / 16 % 16;
    node->arrival_port = (uint8_t)is[4];
}

/* NODE PORT STATE LID HABITS; the third bit up is the state of a subnet manager. */
static void set_port(const uint32_t *is)
{
    struct scripted_port *port = &NODE(is[0])->ports[is[1] % (NODE(is[0])->port_count + 1U)];

    port->state = (uint8_t)is[2];
    port->lid = (uint16_t)is[3];
    port->mute = is[4] & 1;
    port->has_sm = is[4] & 2;
    port->sm = (struct sm_info){NODE(is[0])->guid, .state = (uint8_t)(is[4] >> 2)};
}

/* NODE WIDTH SPEED EXTENDED-SPEED FEC, for all its ports; any FEC also stands for FDR10. */
static void set_mode(const uint32_t *is)
{
    for (unsigned number = 0; number <= NODE(is[0])->port_count; number++) {
        struct scripted_port *port = &NODE(is[0])->ports[number];

        port->link.width[0] = (uint8_t)is[1];
        port->link.speed[0] = (uint8_t)is[2];
        port->link.extended[0] = (uint8_t)is[3];
        port->fec_mode = (uint8_t)is[4];
        memset(port->link.fdr10, is[4] != 0, sizeof(port->link.fdr10));
    }
}

/* NODE ATTRIBUTE */
static void deny_attribute(const uint32_t *is)
{
    NODE(is[0])->refused_attribute = (uint16_t)is[1];
}

/* Takes our own adapters away, or brings them back. */
static void eject(const uint32_t *is)
{
    (void)is;
    world.fabric->unplugged = !world.fabric->unplugged;
}

/* NODE PORT COUNTER BITS */
static void set_counter(const uint32_t *is)
{
    struct scripted_port *port = &NODE(is[0])->ports[PORT_OF(NODE(is[0]), is[1])];

    port->counters[is[2] % PORT_ALL_PMA_COUNTERS] = UINT64_MAX >> (63 - (is[3] - 1) % 64);
}

/* ATTRIBUTE SKIPPED COUNT OFFSET VALUE; without a value, the reply ends at the offset. */
static void forge(const uint32_t *is)
{
    forger_add((struct forgery){(uint8_t)is[0], (uint8_t)is[1], (uint8_t)is[2], is[4] == 0,
                                (uint8_t)is[3], (uint8_t)is[4]});
}

/* FULL DAYS-BEFORE */
static void sweep(const uint32_t *is)
{
    world.now += is[1] % 64 * 86400ULL;
    world_sweep(is[0] % 2);
}

/* NODE KIND, as in enum scripted_table. */
static void give_table(const uint32_t *is)
{
    NODE(is[0])->state_table = is[1] % (TABLE_BLIND_TO_DROPS + 1);
}

/* Knocks and polls, as the agent does between sweeps. */
static void watch(const uint32_t *is)
{
    (void)is;
    if (world.sweeper && sweeper_knock(world.sweeper, NULL))
        world_follow_change();
    if (world.sweeper && sweeper_poll(world.sweeper, NULL))
        world_follow_change();
}

static void read_host(const uint32_t *is)
{
    world.now += is[0] % 1024;
    world_read_host();
}

/* SHARD SHARDS OPTIONS */
static void restart(const uint32_t *is)
{
    unsigned shards = is[1] & 3 ? is[1] & 3 : 1;
    char shard[] = {(char)('0' + is[0] % shards), '/', (char)('0' + shards), '\0'};

    world_restart();
    world_set("fabric.shard", shard);
    world.settings.fabric.reset_saturated |= is[2] & 1;
    if (is[2] & 2)
        world.fabric->doors[1].node = world.nodes[1];
    world.fabric->repeats_replies = is[2] & 4;
    world.fabric->losses = (is[2] >> 3) % LOSSES_KINDS;
}

static bool is_named(void *context, const struct accepted_place *place)
{
    const uint32_t *is = context;

    return place->guids[0] == NODE(is[0])->guid && (!is[1] || place->ports[0] == is[1]);
}

/* NODE PORT; node 0 is everything. */
static void accept_state(const uint32_t *is)
{
    struct acceptance acceptance = {is[0] ? is_named : NULL, .context = (uint32_t[]){is[0], is[1]}};
    struct error error;

    if (world.sweeper)
        REQUIRE_EXPLAINED(sweeper_accept(world.sweeper, &acceptance, &error) == 0, error.text);
}

static const struct {
    const char *name;
    void (*take)(const uint32_t *is);
} steps[] = {
    {"link", link_ports},     {"unlink", unlink_port},  {"guid", take_guid},
    {"node", set_node},       {"port", set_port},       {"counter", set_counter},
    {"forge", forge},         {"sweep", sweep},         {"host", read_host},
    {"restart", restart},     {"accept", accept_state}, {"mode", set_mode},
    {"deny", deny_attribute}, {"eject", eject},         {"table", give_table},
    {"watch", watch},
};

static void take_step(char *line)
{
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        uint32_t arguments[ARGUMENTS];

        if (*line != *steps[i].name)
            continue;
        line += text_after(line, steps[i].name) ? strlen(steps[i].name) : 1;
        for (size_t j = 0; j < ARGUMENTS; j++)
            arguments[j] = take_number(&line);
        steps[i].take(arguments);
        return;
    }
}

void fuzz(char *input, size_t length)
{
    (void)length;
    world_begin();
    world_set("fabric.counters", "*");
    forger_begin(world.fabric);
    for (unsigned count = 0; input && count < MOST_STEPS; count++)
        take_step(take_piece(&input, "\n"));
    world_sweep(false);
    world_end();
}
