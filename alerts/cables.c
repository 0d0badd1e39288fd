#include "alerts/cables.h"

#include "collectors/base/parse.h"
#include "collectors/base/text.h"

static bool joins(const struct topology_port *port, const char *guid)
{
    return strcmp(text_of_guid(port->node->info.guid).text, guid) == 0 ||
           strcmp(text_of_guid(port->peer->node->info.guid).text, guid) == 0;
}

bool cable_is_another(const struct alert *alert, const struct topology_port *port)
{
    const char *far = alert_label(alert, "peer_guid");

    return port && port->peer && *far &&
           !(joins(port, far) && joins(port, alert_label(alert, "guid")));
}

/* The node in "GUID:PORT", or NULL. */
static const struct topology_node *named_node(const struct view *view, const char *cable,
                                              uint64_t *number)
{
    const char *at = text_after(cable, "0x");
    uint64_t guid;

    if (!at || !parse_digits(&at, 16, &guid) || *at++ != ':' || !parse_u64(at, number))
        return NULL;
    return topology_find_node(view->topology, guid);
}

const struct topology_port *cable_named_port(const struct view *view, const char *cable)
{
    uint64_t number = 0;
    const struct topology_node *node = named_node(view, cable, &number);

    return node_port(node, (unsigned)number);
}

bool cable_is_hidden(const struct view *view, const char *cable)
{
    uint64_t number;
    const struct topology_node *node = named_node(view, cable, &number);

    return node && node->presence != NODE_ANSWERS && node->presence != NODE_OUT_OF_REACH &&
           node->info.type == NODE_SWITCH && !node_port(node, (unsigned)number);
}
