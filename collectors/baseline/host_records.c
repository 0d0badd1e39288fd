#include "collectors/baseline/host_records.h"

#include "collectors/base/json.h"
#include "collectors/base/mem.h"

#include <stddef.h>
#include <string.h>

#define TEXT_FIELD(name, field)                                                                    \
    {                                                                                              \
        name, offsetof(struct port_record, field), sizeof(((struct port_record *)NULL)->field)     \
    }

static const struct text_field {
    const char *name;
    size_t offset;
    size_t size;
} text_fields[] = {
    TEXT_FIELD("device", device),     TEXT_FIELD("port", port),
    TEXT_FIELD("guid", guid),         TEXT_FIELD("pci_address", pci_address),
    TEXT_FIELD("link", link),         TEXT_FIELD("peer_guid", peer[0]),
    TEXT_FIELD("peer_node", peer[1]), TEXT_FIELD("peer_port", peer[2]),
};

void port_records_fini(struct port_records *records)
{
    free(records->items);
    names_fini(&records->unused);
}

struct port_record *port_records_find(const struct port_records *records, const char *device,
                                      const char *port)
{
    for (size_t i = 0; i < records->count; i++)
        if (strcmp(records->items[i].device, device) == 0 &&
            strcmp(records->items[i].port, port) == 0)
            return &records->items[i];
    return NULL;
}

struct port_record *port_records_add(struct port_records *records)
{
    records->items = mem_grow(records->items, &records->capacity, records->count + 1,
                              sizeof(struct port_record));
    records->items[records->count] = (struct port_record){0};
    records->changed = true;
    return &records->items[records->count++];
}

void port_records_remove(struct port_records *records, struct port_record *record)
{
    *record = records->items[--records->count];
    records->changed = true;
}

void port_records_set_unused(struct port_records *records, const char *function, bool is_unused)
{
    if (names_contain(&records->unused, function) == is_unused)
        return;
    if (is_unused)
        names_add(&records->unused, function, 0);
    else
        names_remove(&records->unused, function);
    records->changed = true;
}

const char *record_function(const struct port_record *record)
{
    return *record->pci_address ? record->pci_address : record->device;
}

bool record_is_of_cable(const struct port_record *record)
{
    return !*record->role || strcmp(record->role, port_role_names[ROLE_CABLE]) == 0;
}

enum link_layer record_link_layer(const struct port_record *record)
{
    return strstr(record->link, "GbE") ? LAYER_ETHERNET : LAYER_INFINIBAND;
}

static void save(void *context, struct state_writer *writer)
{
    const struct port_records *records = context;

    state_begin_list(writer, "ports");
    for (size_t i = 0; i < records->count; i++) {
        const struct port_record *record = &records->items[i];
        json_t *item = json_object();

        for (const struct text_field *field = text_fields;
             field < text_fields + COUNT_OF(text_fields); field++)
            json_object_set_new(item, field->name,
                                json_of_bytes((const char *)record + field->offset));
        if (*record->role)
            json_object_set_new(item, "role", json_of_bytes(record->role));
        json_object_set_new(item, "bytes_per_second", json_integer((json_int_t)record->rate));
        json_object_set_new(item, "accepted", json_boolean(record->accepted));
        json_object_set_new(item, "gone_since", json_integer((json_int_t)record->gone_since));
        state_put_item(writer, item);
    }
    state_begin_list(writer, "unused");
    for (size_t i = 0; i < records->unused.count; i++)
        state_put_item(writer, json_of_bytes(records->unused.items[i].text));
}

static bool load_port(void *context, json_t *item)
{
    struct port_record *record = port_records_add(context);
    json_t *role = json_object_get(item, "role");
    json_int_t rate;
    json_int_t gone_since;
    int accepted;

    for (const struct text_field *field = text_fields; field < text_fields + COUNT_OF(text_fields);
         field++)
        if (!bytes_of_json(json_object_get(item, field->name), (char *)record + field->offset,
                           field->size))
            return false;
    if (role && !bytes_of_json(role, record->role, sizeof(record->role)))
        return false;
    if (json_unpack(item, "{sIsbsI}", "bytes_per_second", &rate, "accepted", &accepted,
                    "gone_since", &gone_since) != 0)
        return false;
    record->rate = (uint64_t)rate;
    record->accepted = accepted;
    record->gone_since = (uint64_t)gone_since;
    return rate >= 0 && gone_since >= 0;
}

static bool load_unused(void *context, json_t *item)
{
    char function[sizeof(((struct port_record *)NULL)->device)];
    bool is_text = bytes_of_json(item, function, sizeof(function));

    if (is_text)
        names_add(&((struct port_records *)context)->unused, function, 0);
    return is_text;
}

static int load(void *context, json_t *root, struct error *error)
{
    struct port_records *records = context;
    struct port_records stored = {0};
    int err = state_read_list(root, "ports", load_port, &stored, error);

    if (!err && json_object_get(root, "unused"))
        err = state_read_list(root, "unused", load_unused, &stored, error);
    if (err || !records) {
        port_records_fini(&stored);
        return err;
    }
    port_records_fini(records);
    *records = stored;
    records->changed = false;
    return 0;
}

const struct state_format host_state_format = {"host.json", "the baseline", 1, load, save};
