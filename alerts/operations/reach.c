#include "alerts/operations/reach.h"

#include "alerts/policy.h"
#include "collectors/base/mem.h"
#include "collectors/base/parse.h"
#include "collectors/schema/adapter.h"
#include "collectors/schema/fabric.h"
#include "collectors/schema/port.h"

#include <limits.h>
#include <unistd.h>

static int compare_spots(const void *left, const void *right)
{
    const struct spot *one = left;
    const struct spot *other = right;

    if (one->kind != other->kind)
        return one->kind - other->kind;
    if (one->id != other->id)
        return one->id < other->id ? -1 : 1;
    return one->port - other->port;
}

static void add(struct spots *spots, struct spot spot)
{
    spots->items = mem_grow(spots->items, &spots->capacity, spots->count + 1, sizeof(spot));
    spots->items[spots->count++] = spot;
}

static void sort(struct spots *spots)
{
    size_t kept = 0;

    if (spots->count)
        qsort(spots->items, spots->count, sizeof(struct spot), compare_spots);
    for (size_t i = 0; i < spots->count; i++)
        if (!kept || compare_spots(&spots->items[kept - 1], &spots->items[i]))
            spots->items[kept++] = spots->items[i];
        else
            spots->items[kept - 1].is_far_end &= spots->items[i].is_far_end;
    spots->count = kept;
}

static const struct spot *find(const struct spots *spots, struct spot spot)
{
    return spots->count ? bsearch(&spot, spots->items, spots->count, sizeof(spot), compare_spots)
                        : NULL;
}

static struct spot spot_of_end(const struct topology_port *port)
{
    return (struct spot){port->node->info.guid, .kind = SPOT_END, .port = port->number};
}

static void add_far_end(struct spots *spots, const struct topology_port *port)
{
    struct spot spot = spot_of_end(port);

    spot.is_far_end = true;
    add(spots, spot);
}

/* The port where a moved cable belongs is part of it, unless another cable is there now. */
static void add_cable(struct spots *spots, const struct topology_port *port)
{
    const struct topology_port *usual = port->usual_peer;

    add(spots, spot_of_end(port));
    if (port->peer && (port->is_linked || !port_is_up(port->peer) || port_partner(port)))
        add_far_end(spots, port->peer);
    if (usual && usual != port->peer && !port_is_up(usual))
        add_far_end(spots, usual);
}

/* A pattern that is meant for names must not match a GUID by chance. */
static bool names_guid(const struct target *target, uint64_t guid)
{
    return guid && text_after(target->name, "0x") &&
           target_matches(&(struct target){target->name, NULL}, text_of_guid(guid).text, "");
}

static bool takes_port(const struct target *target, const char *number)
{
    return !target->port || pattern_matches(target->port, number, strlen(number));
}

static void add_node_if_named(struct spots *spots, const struct topology_node *node,
                              const struct target *target)
{
    bool is_named = names_guid(target, node->info.guid) ||
                    target_matches_node(&(struct target){target->name, NULL}, node->name, "");

    if (is_named && !target->port)
        add(spots, (struct spot){node->info.guid, .kind = SPOT_NODE});
    if (!is_named && node->info.type == NODE_SWITCH)
        return;
    for (const struct topology_port *port = node->ports; port < node->ports + node->port_count;
         port++)
        if ((is_named || names_guid(target, port->guid)) &&
            takes_port(target, text_of_number(port->number).text))
            add_cable(spots, port);
}

static void pin_if_named(struct spots *pinned, const struct event_end *end,
                         const struct target *target)
{
    uint64_t guid;

    if (end->name && target_matches_node(&(struct target){target->name, NULL}, end->name, "") &&
        takes_port(target, text_of_number(end->port).text) && parse_u64(end->guid, &guid))
        add(pinned, target->port ? (struct spot){guid, .kind = SPOT_END, .port = end->port}
                                 : (struct spot){guid, .kind = SPOT_NODE});
}

void reach_pin(struct reach *reach, const struct event *earlier, const struct names *targets)
{
    for (size_t i = 0; i < targets->count; i++) {
        struct target target = target_parse(targets->items[i].text, SIZE_MAX);

        for (size_t place = 0; place < earlier->place_count; place++)
            for (size_t end = 0; end < COUNT_OF(earlier->places->ends); end++)
                pin_if_named(&reach->pinned, &earlier->places[place].ends[end], &target);
        target_fini(&target);
    }
    sort(&reach->pinned);
}

static void add_pinned(struct spots *spots, const struct topology *topology, struct spot pin)
{
    const struct topology_node *node = topology_find_node(topology, pin.id);

    if (node && pin.kind == SPOT_NODE)
        add(spots, pin);
    for (size_t i = 0; node && i < node->port_count; i++)
        if (pin.kind == SPOT_NODE || node->ports[i].number == pin.port)
            add_cable(spots, &node->ports[i]);
}

static void find_in_fabric(struct reach *reach, const struct topology *topology,
                           const struct names *targets)
{
    struct spots *spots = &reach->named_in_fabric;

    for (size_t i = 0; i < reach->pinned.count; i++)
        add_pinned(spots, topology, reach->pinned.items[i]);
    for (size_t i = 0; i < targets->count; i++) {
        struct target target = target_parse(targets->items[i].text, SIZE_MAX);

        for (size_t node = 0; node < topology->node_count; node++)
            add_node_if_named(spots, &topology->nodes[node], &target);
        target_fini(&target);
    }
    sort(spots);

    const size_t sorted_count = spots->count;
    for (size_t i = 0; i < topology->manager_count; i++) {
        const struct topology_manager *manager = &topology->managers[i];

        if (manager->subnet && find(&(struct spots){spots->items, sorted_count, 0},
                                    (struct spot){manager->node->info.guid, .kind = SPOT_NODE}))
            add(spots, (struct spot){manager->subnet->id, .kind = SPOT_SUBNET});
    }
    sort(spots);
}

void reach_node(struct reach *reach, const struct topology *topology, uint64_t guid)
{
    reach->named_in_fabric.count = reach->others.count = reach->pinned.count = 0;
    reach->sweep = 0;
    add(&reach->pinned, (struct spot){guid, .kind = SPOT_NODE});
    if (topology)
        find_in_fabric(reach, topology, &(struct names){0});
}

static bool names_this_host(const struct view *view, const struct target *target)
{
    const struct target whole = {target->name, NULL};
    char host[HOST_NAME_MAX + 1] = "";

    gethostname(host, sizeof(host) - 1);
    return target_matches_node(&whole, host, "") ||
           target_matches_node(&whole, view->policy->instance, "");
}

/* A missing device has no ports, so a port of it names the whole device. */
static void add_devices(struct spots *spots, struct view *view, const struct target *target,
                        bool names_host, const struct table_schema *schema)
{
    struct place at = {view, snapshot_table(view->snapshot, schema), 0, 0};

    for (; at.row < table_row_count(at.table); at.row++) {
        const char *name = label_at(&at, 0);
        bool is_missing = schema == &missing_device_schema;

        if (is_missing && !value_at(&at, DEVICE_MISSING))
            continue;
        if ((is_missing || !target->port) &&
            (names_host || target_matches(&(struct target){target->name, NULL}, name, "")))
            add(spots, (struct spot){text_hash(name), (uint32_t)at.row, SPOT_DEVICE,
                                     .is_missing = is_missing});
    }
}

static struct spot spot_of_port(const struct place *port)
{
    return (struct spot){text_hash(label_at(port, PORT_LABEL_DEVICE)), (uint32_t)port->row,
                         SPOT_PORT,
                         .port = (uint8_t)strtoul(label_at(port, PORT_LABEL_PORT), NULL, 10)};
}

/* NULL if the fabric collector does not know the port. */
static const struct topology_port *end_of_port(const struct place *port)
{
    uint64_t guid;

    return parse_u64(label_at(port, PORT_LABEL_GUID), &guid)
               ? topology_find_port(port->view->topology, guid)
               : NULL;
}

static void find_on_host(struct spots *spots, struct view *view, const struct target *target)
{
    struct place port = {view, snapshot_table(view->snapshot, &port_schema), 0, 0};
    bool names_host = names_this_host(view, target);

    if (names_host && !target->port)
        add(spots, (struct spot){.kind = SPOT_HOST});
    add_devices(spots, view, target, names_host, &device_schema);
    add_devices(spots, view, target, names_host, &missing_device_schema);
    for (; port.row < table_row_count(port.table); port.row++) {
        const char *number = label_at(&port, PORT_LABEL_PORT);

        if (names_host ? !takes_port(target, number)
                       : !target_matches(target, label_at(&port, PORT_LABEL_DEVICE), number))
            continue;
        add(spots, spot_of_port(&port));
        if (end_of_port(&port))
            add_cable(spots, end_of_port(&port));
    }
}

/* A host knows the far end of each of its cables, even without the fabric collector. */
static bool names_far_end(const struct target *target, const struct place *port)
{
    const char *number = label_at(port, PORT_LABEL_PEER_PORT);

    return target_matches_node(target, label_at(port, PORT_LABEL_PEER_NODE), number) ||
           (text_after(target->name, "0x") &&
            target_matches(target, label_at(port, PORT_LABEL_PEER_GUID), number));
}

static void add_own_cables(struct reach *reach, struct view *view, const struct target *target)
{
    struct place port = {view, snapshot_table(view->snapshot, &port_schema), 0, 0};

    for (; port.row < table_row_count(port.table); port.row++)
        if (end_of_port(&port)
                ? find(&reach->named_in_fabric, spot_of_end(end_of_port(&port))) != NULL
                : names_far_end(target, &port))
            add(&reach->others, spot_of_port(&port));
}

void reach_follow(struct reach *reach, struct view *view, const struct names *targets)
{
    const struct table *ends = view->topology ? snapshot_table(view->snapshot, &end_schema) : NULL;
    uint64_t sweep = ends ? table_serial(ends) : 0;

    if (sweep != reach->sweep) {
        reach->named_in_fabric.count = 0;
        if (ends)
            find_in_fabric(reach, view->topology, targets);
        reach->sweep = sweep;
    }
    reach->others.count = 0;
    for (size_t i = 0; i < targets->count; i++) {
        struct target target = target_parse(targets->items[i].text, SIZE_MAX);

        find_on_host(&reach->others, view, &target);
        add_own_cables(reach, view, &target);
        target_fini(&target);
    }
    sort(&reach->others);

    size_t kept = 0;
    for (size_t i = 0; i < reach->others.count; i++)
        if (!find(&reach->named_in_fabric, reach->others.items[i]))
            reach->others.items[kept++] = reach->others.items[i];
    reach->others.count = kept;
}

void reach_fini(struct reach *reach)
{
    free(reach->named_in_fabric.items);
    free(reach->others.items);
    free(reach->pinned.items);
    *reach = (struct reach){0};
}

const struct spot *reach_find(const struct reach *reach, enum spot_kind kind, uint64_t id,
                              unsigned port)
{
    const struct spot spot = {id, .kind = (uint8_t)kind, .port = (uint8_t)port};
    const struct spot *found = find(&reach->named_in_fabric, spot);

    return found ? found : find(&reach->others, spot);
}

const struct spot *reach_spot(const struct reach *reach, size_t index)
{
    return index < reach->others.count ? &reach->others.items[index]
                                       : &reach->named_in_fabric.items[index - reach->others.count];
}

static bool place_at(struct view *view, const struct table_schema *schema, size_t row,
                     struct place *place)
{
    *place = (struct place){view, snapshot_table(view->snapshot, schema), row, 0};
    return true;
}

bool spot_place(const struct spot *spot, struct view *view, struct place *place)
{
    const struct topology_node *node = topology_find_node(view->topology, spot->id);
    const struct topology_port *end = node_port(node, spot->port);

    switch (spot->kind) {
    case SPOT_DEVICE:
        return place_at(view, spot->is_missing ? &missing_device_schema : &device_schema, spot->row,
                        place);
    case SPOT_PORT:
        return place_at(view, &port_schema, spot->row, place);
    case SPOT_NODE:
        return node->is_published && place_at(view, &node_schema, node->row, place);
    case SPOT_END:
        return place_of_port(view, end, place);
    case SPOT_SUBNET:
        return view_find(view, &subnet_schema, KEY(text_of_guid(spot->id).text), 1, place);
    default:
        return false;
    }
}

bool target_names_a_device(const char *text, struct view *view)
{
    struct target target = target_parse(text, SIZE_MAX);
    const struct target whole = {target.name, NULL};
    struct spots devices = {0};

    add_devices(&devices, view, &whole, false, &device_schema);
    add_devices(&devices, view, &whole, false, &missing_device_schema);
    target_fini(&target);
    free(devices.items);
    return devices.count > 0;
}
