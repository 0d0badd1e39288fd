#include "collectors/fabric/publish.h"

#include "collectors/fabric/sweep/evidence.h"
#include "collectors/schema/fabric.h"

static const char *name_of(const struct publication *publication, const struct node *node)
{
    const char *name = name_map_find(publication->names, node->info.guid);

    return name ? name : node->description.text;
}

static struct short_text subnet_label(const struct subnet *subnet)
{
    return subnet ? text_of_guid(subnet->id) : (struct short_text){""};
}

/* Three labels in a row: GUID, node and port. */
static void set_end_labels(const struct publication *publication, struct row row, unsigned first,
                           const struct end *end)
{
    row_set_label(row, first, text_of_guid(end->node->info.guid).text);
    row_set_label(row, first + 1, name_of(publication, end->node));
    row_set_label(row, first + 2, text_of_number(end->number).text);
}

/* A cable is named after its side a. The old place of one that has moved stands for itself. */
static void set_cable_labels(struct row row, const struct end *end)
{
    const struct end *leading = end_leading(end);
    char name[2 * sizeof(struct short_text)];

    if (end_far(leading) != end || leading->duplicate_of)
        leading = end;
    text_copy(stpcpy(stpcpy(name, text_of_guid(leading->node->info.guid).text), ":"),
              sizeof(struct short_text), text_of_number(leading->number).text);
    row_set_label(row, END_LABEL_CABLE, name);
    row_set_label(row, END_LABEL_SIDE, leading == end ? "a" : "b");
}

static void set_link(struct row row, const struct end *end, const struct end *witness)
{
    const struct address *address = end_home(end)->address;
    struct link_mode mode = witness->link.active;

    row_set(row, PORT_STATE, witness->state);
    if (witness == end || witness->state > LINK_DOWN)
        row_set(row, PORT_PHYSICAL_STATE, witness->physical_state);
    if (lid_is_unicast(address->lid) &&
        (witness->state > LINK_DOWN || (witness == end && is_switch(end->node)))) {
        row_set_label(row, END_LABEL_LID, text_of_number(address->lid).text);
        if (address->lmc)
            row_set_label(row, END_LABEL_LMC, text_of_number(address->lmc).text);
    }
    if (witness->state <= LINK_DOWN)
        return;
    row_set_label(row, END_LABEL_SPEED, link_speed_name(mode.speed));
    if (mode.lanes)
        row_set(row, PORT_LANES, mode.lanes);
    if (link_mode_rate(mode))
        row_set(row, PORT_RATE, link_mode_rate(mode));
}

static bool is_on_lost_switch(const struct model *model, const struct end *end)
{
    return end && is_switch(end->node) && node_presence(model, end->node) == NODE_IS_LOST;
}

/* A subnet manager cannot activate the links of a node that does not answer. */
static bool should_be_active(const struct model *model, const struct end *end)
{
    const struct end *far = end_far(end);

    return end->subnet && end->subnet->is_managed && !end_has_silent_peer(model, end) &&
           !(far && end_has_silent_peer(model, far));
}

static void set_verdicts(const struct publication *publication, struct row row,
                         const struct end *end, enum link_state state)
{
    const struct model *model = publication->model;
    struct link_mode expected = end_expected_mode(model, end);
    bool recabled = end_is_recabled(model, end);

    if (link_mode_rate(expected))
        row_set(row, PORT_EXPECTED_RATE, link_mode_rate(expected));
    row_set_label(row, END_LABEL_EXPECTED_LINK, link_mode_text(expected).text);
    row_flag(row, PORT_LIMITED, end_is_limited(model, end));
    row_flag(row, PORT_CABLING_CHANGED, recabled);
    row_flag(row, PORT_PEER_UNRESPONSIVE, end_has_silent_peer(model, end));
    row_flag(row, PORT_PEER_DUPLICATE, end->duplicate_of != NULL);
    row_flag(row, PORT_SWITCH_LOST,
             state == LINK_DOWN &&
                 (is_on_lost_switch(model, end) || is_on_lost_switch(model, end_far(end))));
    row_flag(row, PORT_UNCONFIGURED,
             (state == LINK_INIT || state == LINK_ARMED) && should_be_active(model, end));
    if (recabled && end->cable)
        set_end_labels(publication, row, END_LABEL_EXPECTED_PEER, cable_other_end(end));
}

/* A port that is down counts nothing, so its last reading still holds. Any other is dropped. */
static void set_counters(const struct publication *publication, struct row row,
                         const struct end *end, bool down)
{
    const struct counters *counters = end->counters;
    bool out_of_reach = down && end->seen != publication->model->sweep;

    if (!counters || (counters->sweep != publication->model->sweep && !out_of_reach))
        return;
    for (uint64_t left = counters->present & publication->counters; left; left &= left - 1) {
        unsigned i = (unsigned)__builtin_ctzll(left);

        row_set_register(row, i, counters->values[i], counters->wide & BIT(i));
    }
    if (counters->fell_wall_ms)
        row_set(row, PORT_DISCONTINUITY, counters->fell_wall_ms);
    if (counters->outside_clears)
        row_set(row, PORT_CLEARS, counters->outside_clears);
}

static void add_end(const struct publication *publication, const struct end *end,
                    const char *const *node_key)
{
    const struct end *witness = end_witness(publication->model, end);
    const struct end *far = end_far(end);
    struct row row =
        snapshot_add_row(publication->out, &end_schema,
                         KEY(node_key[0], node_key[1], text_of_number(end->number).text));

    row_set(row, PORT_INFO, 1);
    row_set_label(row, END_LABEL_SUBNET, subnet_label(end->subnet).text);
    row_set_label(row, END_LABEL_LINK_LAYER, "InfiniBand");
    if (end->address && end->address->port_guid)
        row_set_label(row, END_LABEL_PORT_GUID, text_of_guid(end->address->port_guid).text);
    if (far) {
        set_end_labels(publication, row, END_LABEL_PEER_GUID, far);
        row_set_label(row, END_LABEL_PEER_KIND, node_kind(far->node->info.type));
    }
    set_cable_labels(row, end);
    if (witness)
        set_link(row, end, witness);
    set_verdicts(publication, row, end, witness ? witness->state : 0);
    set_counters(publication, row, end, witness && witness->state <= LINK_DOWN);
}

static void add_node(const struct publication *publication, const struct node *node,
                     const struct end *first, const char *const *key)
{
    const struct model *model = publication->model;
    enum presence presence = node_presence(model, node);
    struct row row = snapshot_add_row(publication->out, &node_schema, key);
    const struct end *end;

    row_set(row, NODE_INFO, 1);
    row_set_label(row, NODE_LABEL_SUBNET, subnet_label(first->subnet).text);
    row_set_label(row, NODE_LABEL_KIND, node_kind(node->info.type));
    row_set_label(row, NODE_LABEL_DESCRIPTION, node->description.text);
    if (node->info.port_guid) {
        row_set_label(row, NODE_LABEL_VENDOR, text_of_hex(node->info.vendor_id, 1).text);
        row_set_label(row, NODE_LABEL_DEVICE_ID, text_of_hex(node->info.device_id, 1).text);
        row_set_label(row, NODE_LABEL_SYSTEM_GUID, text_of_guid(node->info.system_guid).text);
    }
    if (node->visited)
        row_set_label(row, NODE_LABEL_PORT_ZERO, node->enhanced_port_zero ? "enhanced" : "base");
    if (node->info.port_count)
        row_set(row, NODE_PORTS, node->info.port_count);
    if (presence == NODE_ANSWERS || presence == NODE_SILENT)
        row_set(row, NODE_RESPONSIVE, presence == NODE_ANSWERS);
    row_flag(row, NODE_LOST, presence == NODE_IS_LOST);
    row_flag(row, NODE_DUPLICATE_GUID, node->duplicate == model->sweep);
    FOR_EACH_PORT(end, node)
        row_flag(row, NODE_DUPLICATE_LID, end->address && end->address->duplicate);
}

/* A node goes with the shard that has its first cable, and so reads its counters. */
static void add_node_and_ends(const struct publication *publication, const struct node *node)
{
    struct short_text guid = text_of_guid(node->info.guid);
    const char *const key[] = {guid.text, name_of(publication, node)};
    const struct end *first = NULL;
    const struct end *end;

    FOR_EACH_PORT(end, node) {
        if (!end_is_cabled(end))
            continue;
        if (!first)
            first = end;
        if (shard_owns(publication->shard, end))
            add_end(publication, end, key);
    }
    if (!first && is_switch(node))
        first = node->ends[0];
    if (first && shard_owns(publication->shard, first))
        add_node(publication, node, first, key);
}

/* Returns whether it may be there, but behind a silent switch. */
static bool add_manager(const struct publication *publication, const struct end *end,
                        uint64_t *counts)
{
    const struct address *address = end->address;
    bool answered = address->sm_answered == publication->model->sweep;
    bool hidden = !end->subnet->walked_whole && !end_witness(publication->model, end);
    struct row row = snapshot_add_row(
        publication->out, &manager_schema,
        KEY(subnet_label(end->subnet).text, text_of_guid(end->node->info.guid).text,
            name_of(publication, end->node), text_of_number(end->number).text));

    counts[SUBNET_STANDBY_KNOWN] |= address->sm_stood_by;
    row_set(row, MANAGER_INFO, 1);
    if (address->port_guid)
        row_set_label(row, MANAGER_LABEL_PORT_GUID, text_of_guid(address->port_guid).text);
    if (lid_is_unicast(address->lid))
        row_set_label(row, MANAGER_LABEL_LID, text_of_number(address->lid).text);
    if (end->subnet->collected == publication->model->sweep && !hidden)
        row_set(row, MANAGER_UP, answered);
    if (!answered)
        return hidden;
    row_set(row, MANAGER_STATE, address->sm.state);
    row_set(row, MANAGER_PRIORITY, address->sm.priority);
    row_set(row, MANAGER_ACTIVITY, address->sm.activity);
    counts[SUBNET_MASTERS] += address->sm.state == SM_MASTER;
    counts[SUBNET_STANDBYS] += address->sm.state == SM_STANDBY;
    return false;
}

static void count_link(const struct model *model, const struct end *end, uint64_t *counts)
{
    const struct end *far = end_far(end);
    const struct end *witness = end_witness(model, end);

    /* The old place of a cable that has moved is no cable of its own. */
    if (!end->peer && far && end_far(far) != end && !end->duplicate_of)
        return;
    if (end_leading(end) != end)
        return;
    if (!witness)
        counts[SUBNET_LINKS_UNKNOWN]++;
    else
        counts[witness->state > LINK_DOWN ? SUBNET_LINKS_UP : SUBNET_LINKS_DOWN]++;
}

static void add_subnet(const struct publication *publication, const struct subnet *subnet)
{
    static const enum subnet_column column_of_type[] = {[NODE_ADAPTER] = SUBNET_ADAPTERS,
                                                        [NODE_SWITCH] = SUBNET_SWITCHES,
                                                        [NODE_ROUTER] = SUBNET_ROUTERS};
    const struct model *model = publication->model;
    uint64_t counts[SUBNET_COLUMNS] = {
        [SUBNET_INFO] = 1, [SUBNET_MASTER_CHANGES] = subnet->master_changes};
    const struct node *counted = NULL;
    bool has_cables = false;
    bool hides_manager = false;
    const struct end *end;

    FOR_EACH_END(end, model) {
        if (end->subnet != subnet)
            continue;
        if (end->address && end->address->sm_known)
            hides_manager |= add_manager(publication, end, counts);
        if (!end_is_cabled(end))
            continue;
        has_cables = true;
        count_link(model, end, counts);
        if (end->node != counted && end_is_up(model, end)) {
            counted = end->node;
            counts[column_of_type[counted->info.type]]++;
        }
    }
    counts[SUBNET_COLLECTED] = subnet->collected == model->sweep;
    if (!has_cables && !counts[SUBNET_COLLECTED])
        return;

    struct row row =
        snapshot_add_row(publication->out, &subnet_schema, KEY(subnet_label(subnet).text));
    for (unsigned i = 0; i < SUBNET_COLUMNS; i++) {
        bool in_doubt =
            hides_manager && !counts[i] && (i == SUBNET_MASTERS || i == SUBNET_STANDBYS);

        if ((counts[SUBNET_COLLECTED] && !in_doubt) || i <= SUBNET_COLLECTED ||
            i >= SUBNET_STANDBY_KNOWN)
            row_set(row, i, counts[i]);
    }
    if (!counts[SUBNET_COLLECTED])
        return;
    row_set_label(row, SUBNET_LABEL_PREFIX, text_of_guid(subnet->prefix).text);
    row_set_label(row, SUBNET_LABEL_DEVICE, subnet->device);
    row_set_label(row, SUBNET_LABEL_PORT, text_of_number(subnet->port).text);
}

void publish_fabric(const struct publication *publication)
{
    const struct model *model = publication->model;

    for (size_t i = 0; i < model->node_count; i++)
        add_node_and_ends(publication, model->nodes[i]);
    for (const struct subnet *subnet = model->subnets; subnet && publication->shard.index == 0;
         subnet = subnet->next)
        add_subnet(publication, subnet);
}
