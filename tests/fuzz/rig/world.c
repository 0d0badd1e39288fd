#include "tests/fuzz/rig/world.h"

#include "collectors/base/clock.h"
#include "collectors/base/mem.h"
#include "collectors/baseline/host_records.h"
#include "collectors/fabric/baseline/state_file.h"
#include "collectors/fabric/baseline/topology_file.h"
#include "collectors/runner/part.h"
#include "collectors/state/format.h"
#include "exporter/topology/text.h"
#include "tests/fuzz/rig/promises.h"
#include "tests/fuzz/rig/target.h"
#include "tests/fuzz/rig/tree.h"
#include "tests/unit/scratch.h"

#include <unistd.h>

struct world world;

static const struct state_format *const formats[] = {&host_state_format, &fabric_state_format,
                                                     &alert_state_format};

/* Node 0 is the host, node 1 its second adapter, and the last four start without a cable. */
static const struct {
    enum node_type type;
    uint8_t ports;
    const char *description;
} nodes[WORLD_NODES] = {
    [1] = {NODE_ADAPTER, 1, "second"}, {NODE_SWITCH, 4, "leaf1"},  {NODE_SWITCH, 4, "leaf2"},
    {NODE_SWITCH, 3, "spine"},         {NODE_ADAPTER, 2, "dual"},  {NODE_ADAPTER, 1, "manager"},
    {NODE_ROUTER, 1, "router"},        {NODE_SWITCH, 4, "spare"},  {NODE_SWITCH, 2, "spare"},
    {NODE_ADAPTER, 2, "spare"},        {NODE_ADAPTER, 1, "spare"},
};

/* A node and its port, twice. */
static const uint8_t cables[][4] = {{0, 1, 2, 1}, {2, 2, 3, 2}, {2, 3, 4, 1}, {3, 3, 4, 2},
                                    {5, 1, 3, 1}, {6, 1, 3, 4}, {7, 1, 4, 3}};

static void build_fabric(void)
{
    world.fabric = scripted_new();
    world.fabric->latency_ms = 1;
    world.nodes[0] = world.fabric->host;
    for (size_t i = 1; i < WORLD_NODES; i++)
        world.nodes[i] =
            scripted_add(world.fabric, nodes[i].type, nodes[i].ports, nodes[i].description);
    for (size_t i = 0; i < COUNT_OF(cables); i++)
        scripted_link(world.nodes[cables[i][0]], cables[i][1], world.nodes[cables[i][2]],
                      cables[i][3]);
    scripted_set_master(world.fabric, world.nodes[6], 1);
}

void world_set(const char *setting, const char *value)
{
    struct error error;

    REQUIRE_EXPLAINED(
        setting_assign(&world.settings, setting_find(setting), value, FROM_FLAG, &error) == 0,
        error.text);
}

static void empty_state_folder(void)
{
    for (size_t i = 0; i < 2 * COUNT_OF(formats); i++) {
        char *path = mem_format("%s/%s%s", world.settings.baseline.folder.path,
                                formats[i / 2]->name, i % 2 ? ".copy" : "");

        unlink(path);
        free(path);
    }
}

void world_begin(void)
{
    world = (struct world){.now = 1800000000, .registry = registry_new()};
    settings_init(&world.settings);
    world_set("path.sysfs", scratch_path("sys"));
    world_set("path.procfs", scratch_path("proc"));
    world_set("path.state", scratch_path("state/"));
    world_set("alerts.hold", "0s");
    tree_reset();
    empty_state_folder();
    build_fabric();
    world.mad_ports = mad_ports_new(&world.fabric->backend);
    world.fabric_slot = registry_slot_new(world.registry, COLLECTOR_COUNT);
    world.host_baseline = host_baseline_new(world.registry);
    world.policy = policy_new(&world.settings.alerts.policy);
    world.alerts =
        (struct alert_state_context){.engine = alert_engine_new(), .courier = courier_new()};
}

static void post_alert(void *courier, const struct alert *alert)
{
    require_json(alert_event(alert, world.now * SECOND_MS));
    require_clean_text(alert->texts[TEXT_SUMMARY], strlen(alert->texts[TEXT_SUMMARY]));
    courier_post(courier, alert);
}

static void evaluate_alerts(void)
{
    struct alert_input input = {registry_acquire(world.registry, ALL_SOURCES),
                                .now_ms = world.now * SECOND_MS, .wall_ms = world.now * SECOND_MS,
                                .topology = world.topology, .operations = world.operations};

    alert_engine_step(world.alerts.engine, world.policy, &input,
                      (struct alert_visitor){post_alert, world.alerts.courier});
    snapshot_release(input.snapshot);
    world.now += 15;
}

void world_restart(void)
{
    sweeper_free(world.sweeper);
    world.sweeper = NULL;
}

static void start_sweeper(void)
{
    const struct settings *settings = &world.settings;
    struct fabric_plan *plan;
    struct error error;

    REQUIRE_EXPLAINED(fabric_plan_load(&settings->fabric, &settings->runner.collectors,
                                       &settings->baseline, (struct fabric_use){0}, &plan,
                                       &error) == 0,
                      error.text);
    world.sweeper = sweeper_new(plan, world.mad_ports);
}

static void sweep(struct sweep_order order)
{
    order.wall_ms = order.monotonic_ms = world.now * SECOND_MS;
    if (!world.sweeper)
        start_sweeper();
    REQUIRE(sweeper_sweep(world.sweeper, &order) != -ECANCELED);
    sweeper_save(world.sweeper);
    topology_release(world.topology);
    world.topology = sweeper_topology(world.sweeper);
    registry_publish(world.fabric_slot,
                     sweeper_describe(world.sweeper, world.topology, snapshot_new()));
    if (order.depth != WALK_CHANGES)
        sweeper_reset_counters(world.sweeper);
    evaluate_alerts();
}

void world_sweep(bool full)
{
    sweep((struct sweep_order){.depth = full ? WALK_FULL : WALK_STEADY});
}

void world_follow_change(void)
{
    sweep((struct sweep_order){.depth = WALK_CHANGES});
}

/* Without ethtool, which would ask the real kernel about made-up interfaces. */
static void start_host(void)
{
    const struct collector_config *config = &world.settings.runner.collectors;
    struct collector_context *context = context_new(config, world.mad_ports);

    for (unsigned id = 0; id < COLLECTOR_COUNT; id++) {
        struct names names = {0};

        if (id != COLLECTOR_ETHTOOL)
            all_collectors[id]->list(config, &names);
        for (size_t i = 0; i < names.count; i++, world.part_count++) {
            REQUIRE(world.part_count < WORLD_PARTS);
            world.parts[world.part_count] =
                part_new(all_collectors[id], names.items[i].text, context);
            world.host_slots[world.part_count] = registry_slot_new(world.registry, id);
        }
        names_fini(&names);
    }
    context_release(context);
    host_baseline_configure(world.host_baseline, &world.settings.baseline, config, true);
}

void world_read_host(void)
{
    if (world.part_count == 0)
        start_host();
    for (size_t i = 0; i < world.part_count; i++)
        registry_publish(world.host_slots[i],
                         part_read(world.parts[i], world.now * SECOND_MS).snapshot);
    host_baseline_update(world.host_baseline, world.now * SECOND_MS, world.now * SECOND_MS);
    evaluate_alerts();
}

/* What `ibwatch topology` prints can be given to fabric.topology, unless it has no cable. */
static void require_valid_topology(const struct topology *topology)
{
    struct topology_file file = {0};
    struct buf text = {0};
    struct error error;

    require_clean_source(topology_text_new(topology, TOPOLOGY_DOT), &text);
    text.length = 0;
    require_clean_source(topology_text_new(topology, TOPOLOGY_SLURM), &text);
    text.length = 0;
    require_clean_source(topology_text_new(topology, TOPOLOGY_JSON), &text);
    require_json(json_loads(buf_str(&text), JSON_REJECT_DUPLICATES, NULL));
    text.length = 0;
    require_clean_source(topology_text_new(topology, TOPOLOGY_IBNETDISCOVER), &text);
    if (strstr(buf_str(&text), "\n["))
        REQUIRE_EXPLAINED(
            topology_file_load(scratch_write("printed", buf_str(&text)), &file, &error) == 0,
            error.text);
    topology_file_fini(&file);
    buf_fini(&text);
}

static void require_valid_output(void)
{
    const struct snapshot *view = registry_acquire(world.registry, ALL_SOURCES);
    struct buf alerts = {0};

    require_valid_scrape(view);
    if (world.topology)
        require_valid_topology(world.topology);
    snapshot_release(view);

    state_text_write(&alert_state_format, &world.alerts, &alerts);
    scratch_write("state/alerts.json.copy", buf_str(&alerts));
    buf_fini(&alerts);
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        require_loadable(world.settings.baseline.folder.path, formats[i]);
}

void world_end(void)
{
    require_valid_output();
    REQUIRE(world.fabric->sets == 0 || world.settings.fabric.reset_saturated);

    for (size_t i = 0; i < world.part_count; i++) {
        part_free(world.parts[i]);
        registry_slot_free(world.host_slots[i]);
    }
    world_restart();
    topology_release(world.topology);
    courier_free(world.alerts.courier);
    alert_engine_free(world.alerts.engine);
    operations_free(world.operations);
    policy_free(world.policy);
    host_baseline_free(world.host_baseline);
    registry_slot_free(world.fabric_slot);
    registry_free(world.registry);
    mad_ports_free(world.mad_ports);
    scripted_free(world.fabric);
    settings_fini(&world.settings);
}
