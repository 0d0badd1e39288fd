#include "collectors/fabric/baseline/state_file.h"

#include "collectors/base/json.h"
#include "collectors/base/mem.h"
#include "collectors/base/parse.h"
#include "collectors/fabric/baseline/baseline.h"
#include "collectors/state/folder.h"

static const char *const origins[] = {"learned", "declared", "pinned"};

static json_t *json_of_guid(uint64_t guid)
{
    return json_string(text_of_guid(guid).text);
}

static json_t *json_of_subnet(const struct end *end)
{
    return json_of_guid(end->home_subnet ? end->home_subnet->id : 0);
}

static json_t *cable_record(const struct cable *cable)
{
    const struct end *one = cable->ends[0];
    const struct end *other = cable->ends[1];

    return json_pack("[oi oi o s sb I]", json_of_guid(one->node->info.guid), one->number,
                     json_of_guid(other->node->info.guid), other->number,
                     json_of_subnet(one->home_subnet ? one : other),
                     link_mode_text(cable->best).text, origins[cable->declared + cable->pinned],
                     cable->accepted, (json_int_t)cable->gone_since);
}

static void save_spares(const struct model *model, struct state_writer *writer)
{
    state_begin_list(writer, "spares");
    for (size_t i = 0; i < model->node_count; i++) {
        const struct predecessor *old = model->nodes[i]->predecessor;

        if (old)
            state_put_item(writer, json_pack("[ooo]", json_of_guid(model->nodes[i]->info.guid),
                                             json_of_guid(old->guid),
                                             json_of_bytes(old->description.text)));
    }
}

static void save(void *context, struct state_writer *writer)
{
    const struct model *model = context;
    const struct end *end;

    state_put_member(writer, "declared_from", json_integer(model->declared_from));
    state_begin_list(writer, "nodes");
    for (size_t i = 0; i < model->node_count; i++) {
        const struct node *node = model->nodes[i];

        state_put_item(writer, json_pack("[osiIo]", json_of_guid(node->info.guid),
                                         node_kind(node->info.type), node->info.port_count,
                                         (json_int_t)node->first_seen,
                                         json_of_bytes(node->description.text)));
    }
    state_begin_list(writer, "cables");
    FOR_EACH_END(end, model)
        if (end->cable && end->cable->ends[0] == end)
            state_put_item(writer, cable_record(end->cable));
    state_begin_list(writer, "managers");
    FOR_EACH_END(end, model)
        if (end->address && end->address->manager.known)
            state_put_item(writer, json_pack("[oioIb]", json_of_guid(end->node->info.guid),
                                             end->number, json_of_subnet(end),
                                             (json_int_t)end->address->manager.gone_since,
                                             end->address->manager.stood_by));
    save_spares(model, writer);
}

static bool load_node(void *context, json_t *record)
{
    const char *guid_text;
    const char *kind;
    int ports;
    json_int_t first_seen;
    json_t *description;
    uint64_t guid;
    enum node_type type = NODE_ADAPTER;

    if (json_unpack(record, "[ssiIo]", &guid_text, &kind, &ports, &first_seen, &description) != 0 ||
        !parse_u64(guid_text, &guid) || ports < 0 || ports >= UINT8_MAX || first_seen < 0 ||
        model_find(context, guid))
        return false;
    while (type <= NODE_ROUTER && strcmp(kind, node_kind(type)) != 0)
        type++;

    struct node *node = type <= NODE_ROUTER ? model_node(context, guid, type) : NULL;
    if (!node)
        return false;
    node->info.port_count = (uint8_t)ports;
    node->first_seen = (uint64_t)first_seen;
    return bytes_of_json(description, node->description.text, sizeof(node->description.text));
}

static struct end *load_end(struct model *model, const char *guid_text, int port,
                            const char *subnet_text)
{
    uint64_t guid;
    uint64_t subnet;

    if (!parse_u64(guid_text, &guid) || !parse_u64(subnet_text, &subnet) || port < 0 ||
        port >= UINT8_MAX)
        return NULL;

    struct node *node = model_find(model, guid);
    struct end *end = node ? model_end(model, node, (uint8_t)port) : NULL;
    if (end && subnet)
        end->home_subnet = model_subnet(model, subnet);
    return end;
}

static bool load_cable(void *context, json_t *record)
{
    const char *guids[2];
    int ports[2];
    const char *subnet;
    const char *mode;
    const char *origin;
    int accepted;
    json_int_t gone_since;

    if (json_unpack(record, "[si si s s sb I]", &guids[0], &ports[0], &guids[1], &ports[1], &subnet,
                    &mode, &origin, &accepted, &gone_since) != 0)
        return false;

    struct end *one = load_end(context, guids[0], ports[0], subnet);
    struct end *other = load_end(context, guids[1], ports[1], subnet);
    struct cable cable = {
        .best = link_mode_parse(mode),
        .declared = strcmp(origin, origins[0]) != 0,
        .pinned = strcmp(origin, origins[2]) == 0,
        .accepted = accepted,
        .gone_since = (uint64_t)gone_since,
    };
    if (!one || !other || !one->number || !other->number || one->cable || other->cable ||
        gone_since < 0 || (*mode && !cable.best.lanes) ||
        strcmp(origin, origins[cable.declared + cable.pinned]) != 0)
        return false;
    baseline_add_cable(one, other, cable);
    return true;
}

static bool load_manager(void *context, json_t *record)
{
    const char *guid;
    const char *subnet;
    int port;
    json_int_t gone_since;
    int stood_by;

    if (json_unpack(record, "[sisIb]", &guid, &port, &subnet, &gone_since, &stood_by) != 0 ||
        gone_since < 0)
        return false;

    struct end *end = load_end(context, guid, port, subnet);
    if (!end || !end->address)
        return false;
    end->address->manager.known = true;
    end->address->manager.stood_by = stood_by;
    end->address->manager.gone_since = (uint64_t)gone_since;
    return true;
}

static bool load_spare(void *context, json_t *record)
{
    const char *guid_texts[2];
    json_t *description;
    struct predecessor old;
    uint64_t guid;

    if (json_unpack(record, "[sso]", &guid_texts[0], &guid_texts[1], &description) != 0 ||
        !parse_u64(guid_texts[0], &guid) || !parse_u64(guid_texts[1], &old.guid) ||
        !bytes_of_json(description, old.description.text, sizeof(old.description.text)))
        return false;

    struct node *node = model_find(context, guid);
    if (!node || node->predecessor)
        return false;
    node->predecessor = mem_alloc(1, sizeof(old));
    *node->predecessor = old;
    return true;
}

static int load(void *context, json_t *root, struct error *error)
{
    struct model *stored = model_new();
    int err = 0;

    stored->declared_from = (uint32_t)json_integer_value(json_object_get(root, "declared_from"));
    if (state_read_list(root, "nodes", load_node, stored, error) ||
        state_read_list(root, "cables", load_cable, stored, error) ||
        state_read_list(root, "managers", load_manager, stored, error) ||
        (json_object_get(root, "spares") &&
         state_read_list(root, "spares", load_spare, stored, error)))
        err = -EINVAL;
    else if (context)
        baseline_adopt(context, stored);
    model_free(stored);
    return err;
}

const struct state_format fabric_state_format = {"fabric.json", "the baseline", 1, load, save};

bool fabric_state_exists(const char *folder)
{
    return state_folder_may_hold(folder, fabric_state_format.name);
}
