/* A state file, tried as each of the seven. One that is taken is then used, and written again. */
#include "alerts/delivery/transport.h"
#include "alerts/operations/absence_file.h"
#include "collectors/base/clock.h"
#include "collectors/baseline/host_records.h"
#include "collectors/fabric/baseline/state_file.h"
#include "collectors/partitions/memory.h"
#include "collectors/phy/memory.h"
#include "tests/fuzz/rig/promises.h"
#include "tests/fuzz/rig/target.h"
#include "tests/fuzz/rig/world.h"
#include "tests/unit/scratch.h"

static bool is_second_port(void *context, const struct accepted_place *place)
{
    (void)context;
    return place->ports[0] == 2;
}

static void use_host_state(const struct buf *text)
{
    struct error error;

    scratch_write_bytes("state/host.json", text->data, text->length);
    world_read_host();
    REQUIRE_EXPLAINED(host_baseline_accept(world.host_baseline,
                                           &(struct acceptance){.names = is_second_port},
                                           &error) == 0,
                      error.text);
}

static void use_fabric_state(const struct buf *text)
{
    scratch_write_bytes("state/fabric.json", text->data, text->length);
    world_set("fabric.counters", "symbol_errors");
    world_sweep(true);
}

static void require_sendable(json_t *event)
{
    json_t *events = json_pack("[O]", event);

    for (enum sink_id id = 0; id < SINK_KINDS; id++) {
        struct buf body = {0};

        all_sink_kinds[id].put_body(events, (struct sending_time){0}, &body);
        if (all_sink_kinds[id].is_for_people)
            require_clean_text(body.data, body.length);
        if (all_sink_kinds[id].transport == &http_transport)
            require_json(json_loadb(body.data, body.length, 0, NULL));
        buf_fini(&body);
    }
    json_decref(events);
}

/* The courier is never set to work, so nothing is sent. */
static void use_alert_state(const struct buf *text)
{
    struct delivery_plan *plan;
    struct error error;
    json_t *event;
    size_t i;

    world_set("alerts.webhook", "http://receiver.invalid/");
    REQUIRE(delivery_plan_load(&world.settings.alerts.delivery, &plan, &error) == 0);
    courier_replan(world.alerts.courier, plan);
    REQUIRE(state_text_read(&alert_state_format, &world.alerts, text, &error) == 0);
    require_json(alert_engine_json(world.alerts.engine));
    world_read_host();

    json_t *undelivered = courier_undelivered(world.alerts.courier);
    json_array_foreach(json_object_get(json_array_get(undelivered, 0), "events"), i, event)
        require_sendable(event);
    json_decref(undelivered);
}

static bool selects_all(void *context, uint64_t guid, unsigned port)
{
    (void)context, (void)guid, (void)port;
    return true;
}

static void use_cable_state(const struct buf *text)
{
    const struct state_folder *folder = &world.settings.baseline.folder;
    struct error error;

    scratch_write_bytes("state/cables.json", text->data, text->length);
    REQUIRE_EXPLAINED(
        cable_memory_accept(folder, (struct port_selector){.selects = selects_all}, &error) == 0,
        error.text);
    require_loadable(folder->path, &cable_state_format);
}

static void use_pkey_state(const struct buf *text)
{
    const struct state_folder *folder = &world.settings.baseline.folder;
    struct error error;

    scratch_write_bytes("state/partitions.json", text->data, text->length);
    REQUIRE_EXPLAINED(
        pkey_memory_accept(folder, &(struct acceptance){.names = is_second_port}, &error) == 0,
        error.text);
    require_loadable(folder->path, &pkey_state_format);
}

/* A day passes, so that silences end too. */
static void use_operations(const struct buf *text)
{
    const struct state_folder *folder = &world.settings.baseline.folder;
    struct buf written = {0};
    struct error error;

    scratch_write_bytes("state/" OPERATIONS_FILE, text->data, text->length);
    world.operations = operations_read(folder);
    require_json(operations_silences_json(world.operations, 0));
    world_sweep(true);
    world_read_host();
    scripted_unlink(world.nodes[2], 3);
    world_sweep(false);
    world.now += DAY_MS / SECOND_MS;
    world_sweep(false);
    require_json(alert_engine_json(world.alerts.engine));
    state_text_write(&operations_format, world.operations, &written);
    REQUIRE_EXPLAINED(state_text_read(&operations_format, NULL, &written, &error) == 0, error.text);
    buf_fini(&written);
}

static void use_absences(const struct buf *text)
{
    struct absences *absences = &(world.operations = operations_new())->absences;
    struct buf written = {0};
    struct error error;

    REQUIRE(state_text_read(&absences_format, absences, text, &error) == 0);
    require_json(operations_silences_json(world.operations, 0));
    world_sweep(true);
    scripted_unlink(world.nodes[2], 3);
    world_sweep(false);
    require_json(alert_engine_json(world.alerts.engine));
    state_text_write(&absences_format, absences, &written);
    REQUIRE_EXPLAINED(state_text_read(&absences_format, NULL, &written, &error) == 0, error.text);
    buf_fini(&written);
}

static const struct {
    const struct state_format *format;
    void (*use)(const struct buf *text);
} files[] = {
    {&host_state_format, use_host_state},   {&fabric_state_format, use_fabric_state},
    {&alert_state_format, use_alert_state}, {&cable_state_format, use_cable_state},
    {&operations_format, use_operations},   {&pkey_state_format, use_pkey_state},
    {&absences_format, use_absences},
};

void fuzz(char *input, size_t length)
{
    struct buf text = {0};
    struct error error;

    buf_put(&text, input, length);
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (state_text_read(files[i].format, NULL, &text, &error))
            continue;
        world_begin();
        files[i].use(&text);
        world_end();
    }
    buf_fini(&text);
}
