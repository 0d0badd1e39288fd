/* Replies to the routes and partitions collectors. Each line is one step, and a
 * blank line lets 15 s pass:
 *
 *     0 ATTRIBUTE SKIPPED COUNT OFFSET VALUE   sets a byte of some replies
 *     1 NODE LID PORT                          changes an entry of a table
 *     2 NODE PORT NODE PORT                    pulls two ports' cables, and joins the ports
 *     3 NODE LID LMC                           gives a node another address
 *     4                                        has the subnet manager route again
 */
#include "collectors/partitions/collector.h"
#include "collectors/schema/routes.h"
#include "tests/fuzz/rig/forger.h"
#include "tests/fuzz/rig/promises.h"
#include "tests/fuzz/rig/target.h"
#include "tests/fuzz/rig/world.h"
#include "tests/unit/scripted_routes.h"

enum { MOST_SWEEPS = 12, MOST_STEPS = 200 };

static struct scripted_node *take_node(char **line)
{
    return world.nodes[take_number(line) % WORLD_NODES];
}

static void forge(char **line)
{
    struct forgery forgery = {.attribute = (uint8_t)take_number(line)};

    forgery.skipped = (uint8_t)take_number(line);
    forgery.count = (uint8_t)take_number(line);
    forgery.offset = (uint8_t)take_number(line);
    forgery.value = (uint8_t)take_number(line);
    forger_add(forgery);
}

static void change_entry(char **line)
{
    struct scripted_node *node = take_node(line);
    unsigned lid = take_number(line) % SCRIPTED_LIDS;

    node->exits[lid] = (uint8_t)take_number(line);
}

static void recable(char **line)
{
    struct scripted_node *nodes[2];
    uint8_t ports[2];

    for (size_t i = 0; i < 2; i++) {
        nodes[i] = take_node(line);
        ports[i] = (uint8_t)((take_number(line) - 1) % nodes[i]->port_count + 1);
        scripted_unlink(nodes[i], ports[i]);
    }
    if (nodes[0] != nodes[1] || ports[0] != ports[1])
        scripted_link(nodes[0], ports[0], nodes[1], ports[1]);
}

static void readdress(char **line)
{
    struct scripted_node *node = take_node(line);
    struct scripted_port *port = &node->ports[node->type != NODE_SWITCH];

    port->lid = (uint16_t)(take_number(line) % (SCRIPTED_LIDS / 2) + 1);
    port->lmc = take_number(line) % 8;
}

static void reroute(char **line)
{
    (void)line;
    scripted_route(world.fabric);
}

static void require_sound_counts(const struct snapshot *series)
{
    const struct table *pairs = snapshot_table(series, &pairs_schema);

    for (size_t row = 0; row < table_row_count(pairs); row++)
        REQUIRE(table_value(pairs, row, PAIRS_UNREACHABLE) +
                    table_value(pairs, row, PAIRS_UNKNOWN) <=
                table_value(pairs, row, PAIRS_ALL));
}

static void read_partitions(struct roster *roster)
{
    struct snapshot *series = snapshot_new();

    roster_follow_fabric(roster, world.topology, world.fabric->now_ms);
    roster_publish(roster, world.fabric->now_ms, series);
    snapshot_seal(series);
    require_valid_scrape(series);
    snapshot_release(series);
}

void fuzz(char *input, size_t length)
{
    static void (*const steps[])(char **line) = {forge, change_entry, recable, readdress, reroute};
    struct roster roster;
    struct roster partitions;
    unsigned taken = 0;

    (void)length;
    world_begin();
    for (size_t i = 0; i < WORLD_NODES; i++) {
        world.nodes[i]->vendor_id = 0x0002c9;
        world.nodes[i]->ports[1].pkeys[0] = 0xffff;
    }
    scripted_route(world.fabric);
    forger_begin(world.fabric);
    scripted_roster_init(&roster, world.mad_ports, world.fabric->now_ms);
    roster_init(&partitions, &partitions_group, world.mad_ports);
    partitions.file = "";
    roster_configure(&partitions, 15 * SECOND_MS, false, world.fabric->now_ms);
    partitions_group.configure(&partitions, &(struct state_folder){.path = ""});

    struct registry_slot *slot = registry_slot_new(world.registry, COLLECTOR_COUNT + 1);
    for (unsigned sweep = 0; input && sweep < MOST_SWEEPS; sweep++) {
        for (char *line; taken++ < MOST_STEPS && *(line = take_piece(&input, "\n"));)
            steps[take_number(&line) % COUNT_OF(steps)](&line);
        world_sweep(false);

        const struct snapshot *series = scripted_read_routes(world.fabric, &roster, world.topology);
        require_valid_scrape(series);
        require_sound_counts(series);
        registry_publish(slot, series);
        read_partitions(&partitions);
    }
    roster_fini(&roster);
    roster_fini(&partitions);
    registry_slot_free(slot);
    world_end();
}
