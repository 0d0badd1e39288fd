#include "collectors/fabric/topology.h"

#include "collectors/base/mem.h"
#include "collectors/fabric/routes.h"
#include "collectors/schema/fabric.h"
#include "collectors/schema/port.h"

uint64_t topology_next_sweep(void)
{
    static _Atomic uint64_t last;

    return ++last;
}

struct topology *topology_new(size_t nodes, size_t ports, size_t subnets, size_t managers)
{
    struct topology *topology = mem_alloc(1, sizeof(*topology));

    topology->references = 1;
    topology->sweep = topology_next_sweep();
    topology->nodes = mem_alloc(nodes, sizeof(*topology->nodes));
    topology->ports = mem_alloc(ports, sizeof(*topology->ports));
    topology->subnets = mem_alloc(subnets, sizeof(*topology->subnets));
    topology->managers = mem_alloc(managers, sizeof(*topology->managers));
    topology->outline_references = 1;
    return topology;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp((*(const struct topology_node *const *)left)->name,
                  (*(const struct topology_node *const *)right)->name);
}

/* A table sorts its rows by GUID and port, which is the order of the nodes and ports too. */
const struct topology *topology_seal(struct topology *topology, const struct snapshot *tables)
{
    uint32_t node_rows = 0;
    uint32_t port_rows = 0;

    topology->tables = tables;
    topology->port_of_row = mem_alloc(topology->port_count, sizeof(void *));
    topology->node_of_row = mem_alloc(topology->node_count, sizeof(void *));
    topology->by_name = mem_alloc(topology->node_count, sizeof(void *));
    for (size_t i = 0; i < topology->port_count; i++)
        if (topology->ports[i].is_published)
            topology->port_of_row[topology->ports[i].row = port_rows++] = &topology->ports[i];
    for (size_t i = 0; i < topology->node_count; i++) {
        topology->by_name[i] = &topology->nodes[i];
        if (topology->nodes[i].is_published)
            topology->node_of_row[topology->nodes[i].row = node_rows++] = &topology->nodes[i];
    }
    qsort(topology->by_name, topology->node_count, sizeof(void *), compare_names);
    return topology;
}

const struct topology *topology_acquire(const struct topology *topology)
{
    if (topology)
        ((struct topology *)topology)->references++;
    return topology;
}

void topology_release(const struct topology *topology)
{
    if (!topology || --((struct topology *)topology)->references > 0)
        return;
    for (size_t i = 0; i < topology->port_count; i++)
        counter_reading_release(topology->ports[i].counters);
    snapshot_release(topology->tables);
    topology_release_outline(topology);
}

const struct topology *topology_acquire_outline(const struct topology *topology)
{
    if (topology)
        ((struct topology *)topology)->outline_references++;
    return topology;
}

void topology_release_outline(const struct topology *topology)
{
    if (!topology || --((struct topology *)topology)->outline_references > 0)
        return;
    routes_release(topology->routes);
    for (size_t i = 0; i < topology->node_count; i++)
        free(topology->nodes[i].name);
    free(topology->nodes);
    free(topology->ports);
    free(topology->subnets);
    free(topology->managers);
    free(topology->port_of_row);
    free(topology->node_of_row);
    free(topology->by_name);
    free((void *)topology);
}

static int compare_guid(const void *key, const void *node)
{
    uint64_t wanted = *(const uint64_t *)key;
    uint64_t guid = ((const struct topology_node *)node)->info.guid;

    return (wanted > guid) - (wanted < guid);
}

const struct topology_node *topology_find_node(const struct topology *topology, uint64_t guid)
{
    return topology ? bsearch(&guid, topology->nodes, topology->node_count,
                              sizeof(*topology->nodes), compare_guid)
                    : NULL;
}

const struct topology_port *topology_find_port(const struct topology *topology, uint64_t port_guid)
{
    for (size_t i = 0; topology && port_guid && i < topology->port_count; i++)
        if (topology->ports[i].guid == port_guid)
            return &topology->ports[i];
    return NULL;
}

const struct topology_port *node_port(const struct topology_node *node, unsigned number)
{
    /* Where all of a switch's lower ports are cabled, the first look finds it. */
    for (size_t i = node ? MIN(number, node->port_count) : 0; i-- > 0;)
        if (node->ports[i].number == number)
            return &node->ports[i];
    return NULL;
}

const struct topology_node *topology_find_name(const struct topology *topology, const char *name,
                                               bool *is_shared)
{
    const struct topology_node *wanted = &(struct topology_node){.name = (char *)name};
    const struct topology_node **found =
        topology ? bsearch(&wanted, topology->by_name, topology->node_count, sizeof(void *),
                           compare_names)
                 : NULL;

    *is_shared = found && ((found > topology->by_name && compare_names(found - 1, found) == 0) ||
                           (found + 1 < topology->by_name + topology->node_count &&
                            compare_names(found + 1, found) == 0));
    return found ? *found : NULL;
}

bool topology_route(const struct topology_node *node, struct mad_path *path)
{
    *path = (struct mad_path){0};
    for (; !node->is_local; node = node->way_in->node)
        if (!node->way_in || !mad_path_prepend(path, node->way_in->number))
            return false;
    return true;
}

struct counter_table topology_counters(const struct topology *topology)
{
    struct counter_table counters =
        counter_table_new(topology ? snapshot_table(topology->tables, &end_schema) : NULL);

    for (size_t row = 0; topology && row < table_row_count(counters.table); row++)
        counters.readings[row] = counter_reading_acquire(topology->port_of_row[row]->counters);
    return counters;
}

const char *node_kind(enum node_type type)
{
    static const char *const kinds[] = {
        [NODE_ADAPTER] = "adapter", [NODE_SWITCH] = "switch", [NODE_ROUTER] = "router"};

    return kinds[type];
}

bool node_port_leads(const struct node_info *node, unsigned port, const struct node_info *other,
                     unsigned other_port)
{
    if ((node->type == NODE_SWITCH) != (other->type == NODE_SWITCH))
        return node->type == NODE_SWITCH;
    return node->guid == other->guid ? port <= other_port : node->guid < other->guid;
}

const struct topology_port *port_leading(const struct topology_port *port)
{
    const struct topology_port *peer = port->peer;

    return !peer || port->peer_is_duplicate ||
                   node_port_leads(&port->node->info, port->number, &peer->node->info, peer->number)
               ? port
               : peer;
}

const struct topology_port *port_side_a(const struct topology_port *port)
{
    return port_partner(port) && !port->peer->peer_is_duplicate ? port_leading(port) : port;
}

struct port_text port_text(uint64_t guid, unsigned number)
{
    struct port_text name;

    text_copy(stpcpy(stpcpy(name.text, text_of_guid(guid).text), ":"), sizeof(struct short_text),
              text_of_number(number).text);
    return name;
}

const char *topology_subnet_name(const struct topology *topology, const char *id)
{
    const struct table *subnets =
        topology ? snapshot_table(topology->tables, &subnet_schema) : NULL;
    size_t row;

    return table_find(subnets, KEY(id), 1, &row) ? table_label(subnets, row, SUBNET_LABEL_NAME)
                                                 : "";
}
