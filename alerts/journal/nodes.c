/* What has happened to switches, adapters and subnet managers. */
#include "alerts/journal/look.h"
#include "alerts/phy_rows.h"
#include "collectors/base/json.h"
#include "collectors/base/mem.h"
#include "collectors/base/moment.h"
#include "collectors/base/parse.h"
#include "collectors/schema/adapter.h"
#include "collectors/schema/fabric.h"
#include "collectors/schema/phy.h"
#include "collectors/schema/port.h"

static void tell_of_switch(struct look *look, const struct place *at, const struct known *known,
                           enum event_kind kind)
{
    bool is_lost = kind == EVENT_LINK_DOWN;
    bool is_timed = known->since_ms && !known->is_restored && look->wall_ms >= known->since_ms;
    struct tale tale = {kind, place_of_row(at), is_lost ? "switches were lost" : "switches came up",
                        known->state ? NULL : json_pack("{sb}", "is_new", true),
                        known->is_restored};
    char *name = words_for(at, "${name}");
    char *stranded = words_for(at, "${stranded}");

    look->switch_notes =
        mem_resize(look->switch_notes, look->switch_note_count + 1, sizeof(struct switch_note));
    look->switch_notes[look->switch_note_count++] =
        (struct switch_note){known->id, look->notes->count};
    if (is_lost)
        look_tell(look, tale, "switch %s was lost\t, with all its links%s", name, stranded);
    else if (known->state == NEVER_SEEN)
        look_tell(look, tale, "switch %s came up for the first time", name);
    else
        look_tell(look, tale, "switch %s came back%s%s", name, is_timed ? " after " : "",
                  is_timed ? text_of_span(look->wall_ms - known->since_ms).text : "");
    free(stranded);
    free(name);
}

static void tell_of_spare(struct look *look, const struct place *at)
{
    const struct topology_node *node = node_at(at);
    const struct short_text old_guid = text_of_guid(node->replaced_guid);
    const struct node_words old_name = look_name(look, node->replaced_guid);
    const struct event_place old = {{{old_guid.text, old_name.text, 0}}, 0};

    look_tell(look, (struct tale){EVENT_REPLACED, place_of_row(at), .crowd = "nodes were replaced"},
              "the %s %s (%s) has replaced %s (%s)", node_kind(node->info.type), node->name,
              label_at(at, NODE_LABEL_GUID), old_name.text, old_guid.text);
    event_add_place(&look->notes->items[look->notes->count - 1].event, &old);
}

static void register_name(struct look *look, const char *guid, const char *name)
{
    char *printable = printable_copy(name);

    batch_put_pair(&look->batch->nodes, guid, printable);
    free(printable);
}

static void look_at_node(struct look *look, const struct place *at)
{
    const struct topology_node *node = node_at(at);
    struct known *known = known_list(look->knowns, KNOWN_NODE, node->info.guid, 0);
    enum known_state state = node->presence == NODE_IS_LOST  ? SEEN_DOWN
                             : node->presence == NODE_UNSEEN ? NEVER_SEEN
                                                             : SEEN_UP;

    if (!known_has_text(known, node->name))
        free(known_swap_text(known, node->name));
    if (known->is_unsaved)
        register_name(look, label_at(at, NODE_LABEL_GUID), node->name);
    if (node->replaced_guid && node->replaced_guid != known->other) {
        tell_of_spare(look, at);
        known->other = node->replaced_guid;
        known->is_unsaved = true;
    }
    if (state && state != known->state) {
        if (node->info.type == NODE_SWITCH &&
            (known->state || (state == SEEN_UP && !look->is_first)))
            tell_of_switch(look, at, known, state == SEEN_UP ? EVENT_LINK_UP : EVENT_LINK_DOWN);
        known->since_ms = known->state && !known->is_restored ? look->wall_ms : 0;
        known->state = (uint8_t)state;
        known->is_unsaved = true;
    }
    known->is_restored = false;
}

void look_at_nodes(struct look *look)
{
    struct place at = {look->view, snapshot_table(look->view->snapshot, &node_schema), 0, 0};

    for (; at.row < table_row_count(at.table); at.row++)
        look_at_node(look, &at);
}

/* `guid` is 0 if there is no master. */
static void follow_master(struct look *look, struct known *known, uint64_t guid, const char *name,
                          struct event_place place)
{
    const struct tale tale = {EVENT_SM_CHANGED, place, .was_stopped = known->is_restored};
    bool is_news = known->state && known->other != guid;

    known->is_unsaved |= is_news || !known->state;
    if (is_news && !guid)
        look_tell(look, tale, "the master subnet manager on %s stopped answering", known->text);
    else if (is_news && known->text && !known_has_text(known, name))
        look_tell(look, tale, "the master subnet manager moved from %s to %s", known->text, name);
    else if (is_news)
        look_tell(look, tale, "the subnet manager on %s became the master", name);
    if (guid && !known_has_text(known, name))
        free(known_swap_text(known, name));
    known->other = guid;
    known->state = SEEN_UP;
    known->is_restored = false;
}

/* Of several masters, the one that is known stays. */
static const struct topology_manager *
master_of(const struct topology *topology, const struct topology_subnet *subnet, uint64_t known)
{
    const struct topology_manager *master = NULL;

    for (const struct topology_manager *manager = topology->managers;
         manager < topology->managers + topology->manager_count; manager++)
        if (manager->subnet == subnet && manager->has_answered &&
            manager->info.state == SM_MASTER && (!master || manager->node->info.guid == known))
            master = manager;
    return master;
}

void look_at_masters(struct look *look)
{
    const struct topology *topology = look->view->topology;

    for (size_t i = 0; topology->has_subnets && i < topology->subnet_count; i++) {
        const struct topology_subnet *subnet = &topology->subnets[i];
        struct known *known = known_list(look->knowns, KNOWN_MASTER, subnet->id, 0);
        const struct topology_manager *master = master_of(topology, subnet, known->other);
        uint64_t guid = master ? master->node->info.guid : known->other;
        const struct short_text guid_text = text_of_guid(guid);
        const struct node_words name = look_name(look, guid);

        if (master || (subnet->is_collected && !subnet->is_managed))
            follow_master(look, known, master ? guid : 0, name.text,
                          (struct event_place){{{guid_text.text, guid ? name.text : NULL, 0}}, 0});
        known->is_restored = false;
    }
}

static void look_at_port_master(struct look *look, const struct place *at)
{
    const struct event_place place = place_of_row(at);
    const char *name = label_at(at, *label_at(at, SM_LABEL_NODE) ? SM_LABEL_NODE : SM_LABEL_GUID);
    struct place port;
    struct place in_fabric;
    uint64_t guid;

    if (value_at(at, SM_UP) && parse_u64(label_at(at, SM_LABEL_GUID), &guid) &&
        view_find(at->view, &port_schema, KEY(label_at(at, 0), label_at(at, 1)), 2, &port) &&
        !place_is_secondary(&port) && !place_in_fabric(&port, &in_fabric))
        follow_master(
            look,
            known_list(look->knowns, KNOWN_PORT_MASTER, id_of_end(place.ends), place.ends[0].port),
            guid, name, place);
}

static void follow_firmware(struct look *look, const struct place *at, struct known *known,
                            const char *name, const char *firmware)
{
    if (!*firmware || known_has_text(known, firmware))
        return;

    char *before = known_swap_text(known, firmware);
    if (before)
        look_tell(look,
                  (struct tale){EVENT_FIRMWARE_CHANGED, place_of_row(at),
                                "nodes got other firmware",
                                json_pack("{so so}", "from", json_of_printable(before), "to",
                                          json_of_printable(firmware)),
                                known->is_restored},
                  "the firmware of %s changed from %s to %s", name, before, firmware);
    free(before);
}

/* Virtual functions come and go, with a new GUID each time. */
static void look_at_device(struct look *look, const struct place *at)
{
    const char *device = label_at(at, DEVICE_LABEL_DEVICE);
    struct place port;
    uint64_t guid;

    if (!view_find(at->view, &port_schema, KEY(device), 1, &port) ||
        !role_is_remembered(port_role_of(port.table, port.row)) ||
        !parse_u64(label_at(at, DEVICE_LABEL_GUID), &guid))
        return;

    struct known *known = known_list(look->knowns, KNOWN_DEVICE, text_hash(device), 0);
    char *name = words_for(at, "${host} ${device}");

    if (known->is_unsaved)
        register_name(look, "", device);
    if (known->other && known->other != guid)
        look_tell(
            look,
            (struct tale){EVENT_REPLACED, place_of_row(at), .was_stopped = known->is_restored},
            "%s became another adapter\t: its GUID was %s, and is %s", name,
            text_of_guid(known->other).text, label_at(at, DEVICE_LABEL_GUID));
    known->is_unsaved |= known->other != guid;
    known->other = guid;
    /* The phy collector tells of the nodes of the fabric, this host's among them. */
    if (!known_find(look->knowns, KNOWN_FIRMWARE, guid, 0))
        follow_firmware(look, at, known, name, label_at(at, DEVICE_LABEL_FIRMWARE));
    known->is_restored = false;
    free(name);
}

void look_at_host(struct look *look)
{
    struct place at = {look->view, snapshot_table(look->view->snapshot, &device_schema), 0, 0};

    for (; at.row < table_row_count(at.table); at.row++)
        look_at_device(look, &at);
    at = (struct place){look->view, snapshot_table(look->view->snapshot, &sm_schema), 0, 0};
    for (; at.row < table_row_count(at.table); at.row++)
        look_at_port_master(look, &at);
}

static void follow_uptime(struct look *look, const struct place *at, struct known *known,
                          const char *name)
{
    uint64_t uptime_ms = value_at(at, HARDWARE_UPTIME) * SECOND_MS;
    uint64_t least_ms =
        known->is_restored ? look->wall_ms - MIN(look->stopped_ms, look->wall_ms) : known->since_ms;

    if (uptime_ms < least_ms)
        look_tell(look,
                  (struct tale){EVENT_SWITCH_RESTARTED, place_of_row(at), "switches restarted",
                                .was_stopped = known->is_restored},
                  "switch %s restarted\t, and has been running for %s", name,
                  text_of_span(uptime_ms).text);
    known->since_ms = uptime_ms;
}

void look_at_firmware(struct look *look, const struct table *hardware)
{
    for (struct place at = {look->view, hardware, 0, 0}; at.row < table_row_count(hardware);
         at.row++) {
        uint64_t guid;
        const struct topology_node *node = parse_u64(label_at(&at, NODE_LABEL_GUID), &guid)
                                               ? topology_find_node(look->view->topology, guid)
                                               : NULL;

        if (!node || !has_value(&at, HARDWARE_UPTIME))
            continue;

        struct known *known = known_list(look->knowns, KNOWN_FIRMWARE, guid, 0);
        char *name = words_for(&at, "${name}");
        if (node->info.type == NODE_SWITCH)
            follow_uptime(look, &at, known, name);
        follow_firmware(look, &at, known, name, detail_at(&at, HARDWARE_LABEL_FIRMWARE));
        known->is_restored = false;
        free(name);
    }
}
