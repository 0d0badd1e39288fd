#include "collectors/phy/memory.h"

#include "collectors/base/clock.h"
#include "collectors/base/json.h"
#include "collectors/base/mem.h"
#include "collectors/base/parse.h"
#include "collectors/state/store.h"

#include <math.h>
#include <search.h>

enum {
    READINGS_LEARNED = 12, /* an hour, at the usual interval */
    DAYS_KEPT = 90,
    MOST_PORTS = 400000, /* so that the file stays within JSON_MEMORY_MIB */
};

/* A reading that is this far from the normal so far is a fault, and is not learned. */
#define LEAST_USUAL_LIGHT 0.8
#define MOST_USUAL_RATIO 10

struct cable_memory {
    pthread_mutex_t *lock;
    struct state_store *store;
    void *ports; /* a tree */
    size_t count;
    bool is_unsaved;
    uint64_t saved_ms;
};

static uint16_t today(void)
{
    return (uint16_t)(clock_wall_ms() / DAY_MS);
}

static int compare_ports(const void *left, const void *right)
{
    const struct remembered_port *one = left;
    const struct remembered_port *other = right;

    return one->guid == other->guid ? one->port - other->port : one->guid > other->guid ? 1 : -1;
}

static struct remembered_port *find(const struct cable_memory *memory, uint64_t guid, uint8_t port)
{
    struct remembered_port **found =
        tfind(&(struct remembered_port){.guid = guid, .port = port}, &memory->ports, compare_ports);

    return found ? *found : NULL;
}

static struct remembered_port *add(struct cable_memory *memory, const struct remembered_port *like)
{
    struct remembered_port *port = mem_alloc(1, sizeof(*port));

    *port = *like;
    if (!tsearch(port, &memory->ports, compare_ports))
        abort(); /* out of memory */
    memory->count++;
    return port;
}

static float mean_with(float mean, unsigned readings, double value)
{
    return (float)(mean + (value - mean) / (readings + 1));
}

/* Returns whether the normal is new or has become final. */
static bool learn_light(struct normals *normals, const struct module *module)
{
    const struct monitor *monitors = &module->monitors[RECEIVE_POWER];
    bool has_light = false;

    for (size_t way = 0; way < 2; way++) {
        for (size_t lane = 0; lane < PORT_LANES_MOST; lane++) {
            float watts = monitors[way].values[lane];

            if (watts < monitors[way].low || watts > monitors[way].high ||
                watts < LEAST_USUAL_LIGHT * normals->light[way][lane])
                return false;
            has_light |= !isnan(watts);
        }
    }
    if (!has_light || normals->light_readings == READINGS_LEARNED)
        return false;
    for (size_t way = 0; way < 2; way++) {
        for (size_t lane = 0; lane < PORT_LANES_MOST; lane++) {
            float *normal = &normals->light[way][lane];

            if (!isnan(monitors[way].values[lane]))
                *normal = mean_with(*normal, *normal > 0 ? normals->light_readings : 0,
                                    monitors[way].values[lane]);
        }
    }
    return ++normals->light_readings % (READINGS_LEARNED - 1) == 1;
}

static bool learn_ratio(struct normals *normals, const struct reader_site *site, double ratio)
{
    uint8_t speed = site->link.active.speed;

    if (normals->speed != speed)
        normals->ratio_readings = 0;
    normals->speed = speed;
    if (normals->ratio_readings == READINGS_LEARNED ||
        (raw_ratio_limit(site) && ratio >= raw_ratio_limit(site)) ||
        (normals->ratio_readings && ratio > MOST_USUAL_RATIO * normal_raw_ratio(normals)))
        return false;
    normals->raw_ratio = mean_with(normals->raw_ratio, normals->ratio_readings, ratio);
    return ++normals->ratio_readings % (READINGS_LEARNED - 1) == 1;
}

/* What arrives depends on the module at the far end too. */
static void follow_far_module(struct cable_memory *memory, struct remembered_port *port,
                              const struct reader_site *site)
{
    const struct module *far = module_in(site_peer(site));
    uint32_t hash = far ? text_hash(far->identity.serial) : 0;

    if (!far || hash == port->normals.far_module)
        return;
    if (port->normals.far_module)
        port->normals = (struct normals){0};
    port->normals.far_module = hash;
    memory->is_unsaved = true;
}

struct remembered_port *cable_memory_learn(struct cable_memory *memory,
                                           const struct reader_site *site)
{
    struct remembered_port *port = find(memory, site->node->info.guid, site->port);
    struct module *module = module_in(site);
    double ratio;

    if (!module || (!port && memory->count == MOST_PORTS))
        return port;
    if (!port)
        port = add(memory,
                   &(struct remembered_port){.guid = site->node->info.guid, .port = site->port});
    if (!is_same_module(&port->identity, &module->identity)) {
        port->identity = module->identity;
        port->normals = (struct normals){0};
        port->suspicion = NOT_SUSPECT;
        memory->is_unsaved = true;
    }
    follow_far_module(memory, port, site);
    if (take_new_raw_ratio(site, &ratio))
        memory->is_unsaved |= learn_ratio(&port->normals, site, ratio);
    if (!module->is_new)
        return port;
    module->is_new = false;
    if (port->suspicion == AWAITS_SECOND_LOOK)
        port->suspicion = LOOKED_AGAIN;
    if (site->link.is_up)
        memory->is_unsaved |= learn_light(&port->normals, module);
    /* A coarse date spares the disk a write each day. */
    if (abs(today() - port->seen_day) > DAYS_KEPT / 3) {
        port->seen_day = today();
        memory->is_unsaved = true;
    }
    return port;
}

void cable_memory_describe(const struct cable_memory *memory, const struct reader_site *site,
                           json_t *out)
{
    const struct remembered_port *port = find(memory, site->node->info.guid, site->port);
    json_t *errors = json_object_get(out, "errors");

    if (port && site->link.is_known && !json_object_get(out, "module"))
        module_identity_describe(&port->identity, json_member(out, "last_module"));
    if (port && errors && port->normals.ratio_readings)
        json_set_real(errors, "normal_raw_bit_error_ratio", port->normals.raw_ratio);
}

/* Light is stored in nanowatts. */
static json_t *json_of_normals(const struct normals *normals)
{
    json_t *light = json_array();

    for (size_t i = 0; normals->light_readings && i < 2 * (size_t)PORT_LANES_MOST; i++)
        json_array_append_new(
            light,
            json_integer(llround(normals->light[i / PORT_LANES_MOST][i % PORT_LANES_MOST] * 1e9)));
    return json_pack("[I io if s]", (json_int_t)normals->far_module, normals->light_readings, light,
                     normals->ratio_readings, normals->raw_ratio, link_speed_name(normals->speed));
}

static void save_port(const void *node, VISIT which, void *writer)
{
    const struct remembered_port *port = *(const struct remembered_port *const *)node;
    const struct module_identity *identity = &port->identity;

    if ((which != postorder && which != leaf) || today() - port->seen_day > DAYS_KEPT)
        return;
    state_put_item(writer,
                   json_pack("[si i oooo si o]", text_of_guid(port->guid).text, port->port,
                             port->seen_day, json_of_bytes(identity->vendor),
                             json_of_bytes(identity->part), json_of_bytes(identity->serial),
                             json_of_bytes(identity->revision), module_type_names[identity->type],
                             identity->decimeters, json_of_normals(&port->normals)));
}

static void save(void *context, struct state_writer *writer)
{
    state_begin_list(writer, "ports");
    twalk_r(((struct cable_memory *)context)->ports, save_port, writer);
}

static bool is_within(json_int_t number, json_int_t most)
{
    return number >= 0 && number <= most;
}

static bool load_normals(json_t *record, struct normals *normals)
{
    json_int_t far_module;
    int readings[2];
    json_t *light;
    double ratio;
    const char *speed;

    if (json_unpack(record, "[I io iF s]", &far_module, &readings[0], &light, &readings[1], &ratio,
                    &speed) != 0 ||
        !is_within(far_module, UINT32_MAX) || !is_within(readings[0], READINGS_LEARNED) ||
        !is_within(readings[1], READINGS_LEARNED) || ratio < 0 || ratio > 1)
        return false;
    *normals = (struct normals){.raw_ratio = (float)ratio,
                                .light_readings = (uint8_t)readings[0],
                                .ratio_readings = (uint8_t)readings[1],
                                .speed = link_speed_by_name(speed),
                                .far_module = (uint32_t)far_module};
    for (size_t i = 0; i < 2 * (size_t)PORT_LANES_MOST; i++)
        normals->light[i / PORT_LANES_MOST][i % PORT_LANES_MOST] =
            (float)fmax(json_number_value(json_array_get(light, i)) / 1e9, 0);
    return true;
}

static bool load_port(void *context, json_t *record)
{
    struct remembered_port port = {0};
    struct module_identity *identity = &port.identity;
    const char *guid;
    const char *type_name;
    int number;
    int day;
    int decimeters;
    unsigned type;
    json_t *texts[4];
    json_t *normals;

    if (json_unpack(record, "[si i oooo si o]", &guid, &number, &day, &texts[0], &texts[1],
                    &texts[2], &texts[3], &type_name, &decimeters, &normals) != 0 ||
        !parse_u64(guid, &port.guid) || !is_within(number, UINT8_MAX) ||
        !is_within(day, UINT16_MAX) || !is_within(decimeters, UINT16_MAX) ||
        !parse_choice(type_name, module_type_names, &type) ||
        !bytes_of_json(texts[0], identity->vendor, sizeof(identity->vendor)) ||
        !bytes_of_json(texts[1], identity->part, sizeof(identity->part)) ||
        !bytes_of_json(texts[2], identity->serial, sizeof(identity->serial)) ||
        !bytes_of_json(texts[3], identity->revision, sizeof(identity->revision)) ||
        !load_normals(normals, &port.normals) || find(context, port.guid, (uint8_t)number))
        return false;
    port.port = (uint8_t)number;
    port.seen_day = (uint16_t)day;
    identity->type = (uint8_t)type;
    identity->decimeters = (uint16_t)decimeters;
    add(context, &port);
    return true;
}

static int load(void *context, json_t *root, struct error *error)
{
    struct cable_memory *memory = context;
    struct cable_memory stored = {0};
    int err = state_read_list(root, "ports", load_port, &stored, error);

    if (!err && memory) {
        void *replaced = memory->ports;

        if (memory->lock)
            pthread_mutex_lock(memory->lock);
        memory->ports = stored.ports;
        memory->count = stored.count;
        if (memory->lock)
            pthread_mutex_unlock(memory->lock);
        stored.ports = replaced;
    }
    tdestroy(stored.ports, free);
    return err;
}

const struct state_format cable_state_format = {"cables.json", "the cables' history", 1, load,
                                                save};

struct cable_memory *cable_memory_new(pthread_mutex_t *lock)
{
    struct cable_memory *memory = mem_alloc(1, sizeof(*memory));

    memory->lock = lock;
    memory->store = state_store_new(&cable_state_format, memory);
    return memory;
}

void cable_memory_free(struct cable_memory *memory)
{
    if (!memory)
        return;
    if (memory->is_unsaved)
        state_store_save(memory->store);
    state_store_free(memory->store);
    tdestroy(memory->ports, free);
    free(memory);
}

void cable_memory_configure(struct cable_memory *memory, const struct state_folder *folder)
{
    memory->is_unsaved |= state_store_configure(memory->store, folder) && memory->count;
}

void cable_memory_refresh(struct cable_memory *memory)
{
    memory->is_unsaved |= state_store_refresh(memory->store);
}

void cable_memory_save(struct cable_memory *memory, uint64_t now_ms, uint64_t pause_ms,
                       struct snapshot *out)
{
    if (memory->is_unsaved && (!memory->saved_ms || now_ms - memory->saved_ms >= pause_ms)) {
        memory->is_unsaved = !state_store_save(memory->store);
        memory->saved_ms = now_ms;
    }
    state_store_describe(memory->store, out);
}

struct acceptance {
    struct cable_memory *memory;
    struct port_selector selector;
    bool has_changed;
};

static void accept_port(const void *node, VISIT which, void *context)
{
    struct remembered_port *port = *(struct remembered_port *const *)node;
    struct acceptance *acceptance = context;

    if ((which == postorder || which == leaf) &&
        acceptance->selector.selects(acceptance->selector.context, port->guid, port->port)) {
        port->normals = (struct normals){0};
        acceptance->has_changed = true;
    }
}

static bool accept_ports(void *context)
{
    struct acceptance *acceptance = context;

    twalk_r(acceptance->memory->ports, accept_port, acceptance);
    return acceptance->has_changed;
}

int cable_memory_accept(const struct state_folder *folder, struct port_selector selector,
                        struct error *error)
{
    if (!state_folder_may_hold(folder->path, cable_state_format.name))
        return 0;

    struct acceptance acceptance = {cable_memory_new(NULL), selector, false};
    cable_memory_configure(acceptance.memory, folder);

    int err = state_store_change(acceptance.memory->store, accept_ports, &acceptance, error);
    cable_memory_free(acceptance.memory);
    return err;
}
