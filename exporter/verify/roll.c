#include "exporter/verify/roll.h"

#include "collectors/fabric/cabling/cabling_plan.h"

#include <stdlib.h>

/* An agent's topology also has the nodes that only its baseline remembers. */
static bool is_present(const struct topology_node *node)
{
    for (size_t i = 0; i < node->port_count; i++)
        if (port_is_up(&node->ports[i]))
            return true;
    return false;
}

struct directory roll_take(const struct topology *topology)
{
    struct directory roll = {0};

    for (size_t i = 0; i < topology->node_count; i++) {
        const struct topology_node *node = &topology->nodes[i];

        if (is_present(node))
            directory_add(&roll, roll_name(node), node->info.guid, node);
    }
    directory_sort(&roll);
    return roll;
}

const char *roll_name(const struct topology_node *node)
{
    return node->name_is_inherited ? node->description.text : node->name;
}

/* The reader of plans takes an apostrophe off only at the start of a name. */
static bool has_inner_formula(const char *name)
{
    while ((name = strchr(name, ';')))
        if (text_looks_like_formula(++name))
            return true;
    return false;
}

bool roll_name_is_enough(const struct directory *roll, const struct topology_node *node)
{
    const char *name = roll_name(node);
    char *key = name_key(name);
    struct buf printable = {0};

    text_put_printable(&printable, name);

    bool is_enough = *key && *key != '\'' && strlen(name) <= PLAN_NAME_LIMIT &&
                     printable.length == strlen(name) && !has_inner_formula(name) &&
                     namesakes_only(directory_find(roll, key)) == node;
    buf_fini(&printable);
    free(key);
    return is_enough;
}

bool roll_port_has_cable(const struct topology_port *port)
{
    const struct topology_port *far = port_partner(port);

    if (!port_is_up(port) || node_is_aggregator(port->node))
        return false;
    return !far || (!node_is_aggregator(far->node) && roll_compare_ports(port, far) <= 0);
}

int roll_compare_ports(const struct topology_port *one, const struct topology_port *other)
{
    int order = port_is_on_switch(other) - port_is_on_switch(one);

    if (!order)
        order = strverscmp(roll_name(one->node), roll_name(other->node));
    /* A topology's ports are sorted by GUID and number. */
    return order ? order : (one > other) - (one < other);
}
