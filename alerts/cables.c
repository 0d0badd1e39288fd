#include "alerts/cables.h"

#include "alerts/history.h"
#include "collectors/base/parse.h"
#include "collectors/base/text.h"
#include "collectors/schema/port.h"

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

uint64_t cable_repaired_ms(struct view *view, const struct alert *alert)
{
    struct place at;
    bool is_found =
        alert->subject == &cable_subject
            ? place_of_port(view, cable_named_port(view, alert->identity), &at)
            : view_find(view, &port_schema,
                        KEY(alert_label(alert, "device"), alert_label(alert, "port")), 2, &at);

    return is_found && history_follows(&at) ? history_repaired_ms(&at) : 0;
}
