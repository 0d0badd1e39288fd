#include "exporter/commands/support/parts_list.h"

#include "collectors/base/json.h"
#include "exporter/sheet.h"

/* Both formats show the same rows, which are flat objects with these members. */
static const char *const csv_columns[] = {
    "kind",          "node",     "port", "label",  "peer_node", "peer_port",
    "peer_label",    "vendor",   "part", "serial", "revision",  "type",
    "length_meters", "firmware", "psid", "note",   "guid",      "peer_guid"};

static const struct heading cable_headings[MOST_HEADINGS] = {
    {"CABLE AT", "node"},        {"PORT", "port"},
    {"PANEL", "label"},          {"TO", "peer_node"},
    {"PORT", "peer_port"},       {"PANEL", "peer_label"},
    {"VENDOR", "vendor"},        {"PART", "part"},
    {"SERIAL", "serial"},        {"TYPE", "type"},
    {"METERS", "length_meters"}, {"NOTE", "note"}};

#define NODE_HEADINGS(kind)                                                                        \
    {                                                                                              \
        {kind, "node"}, {"GUID", "guid"}, {"PART", "part"}, {"SERIAL", "serial"},                  \
            {"FIRMWARE", "firmware"}, {"PSID", "psid"}, {"NOTE", "note"},                          \
    }

static const struct heading switch_headings[MOST_HEADINGS] = NODE_HEADINGS("SWITCH");
static const struct heading adapter_headings[MOST_HEADINGS] = NODE_HEADINGS("ADAPTER");

static const struct section {
    const char *list;
    const char *kind;
    const struct heading *headings;
} sections[] = {
    {"cables", "cable", cable_headings},
    {"switches", "switch", switch_headings},
    {"adapters", "adapter", adapter_headings},
};

static json_t *module_of(json_t *end)
{
    json_t *module = json_object_get(end, "module");

    return module ? module : json_object_get(end, "last_module");
}

static json_t *add_row(json_t *rows, const char *kind, json_t *item)
{
    json_t *row = json_pack("{ss sO*}", "kind", kind, "node", json_object_get(item, "device"));

    json_object_update(row, item);
    json_array_append_new(rows, row);
    return row;
}

static void add_module_row(json_t *rows, json_t *end, json_t *far, json_t *holder)
{
    static const char *const of_peer[][2] = {{"node", "peer_node"},
                                             {"port", "peer_port"},
                                             {"label", "peer_label"},
                                             {"guid", "peer_guid"}};
    json_t *row = add_row(rows, "cable", end);

    for (size_t i = 0; i < COUNT_OF(of_peer); i++)
        json_object_set(row, of_peer[i][1], json_object_get(far, of_peer[i][0]));
    json_object_update(row, module_of(holder));
    if (!json_object_get(holder, "module"))
        json_object_set_new(row, "note", json_string(module_of(holder) ? "last seen" : "unknown"));
}

/* A fibre between two transceivers gives a row for each, as each has its own serial number. */
static void add_cable_rows(json_t *rows, json_t *cable)
{
    json_t *one = json_array_get(json_object_get(cable, "ends"), 0);
    json_t *other = json_array_get(json_object_get(cable, "ends"), 1);

    if (module_of(one) && module_of(other) &&
        !json_equal(json_object_get(module_of(one), "serial"),
                    json_object_get(module_of(other), "serial"))) {
        add_module_row(rows, one, other, one);
        add_module_row(rows, other, one, other);
    } else {
        add_module_row(rows, one, other,
                       json_object_get(other, "module") || !module_of(one) ? other : one);
    }
}

static int compare_rows(const void *left, const void *right)
{
    json_t *one = *(json_t *const *)left;
    json_t *other = *(json_t *const *)right;
    json_int_t port = json_integer_value(json_object_get(one, "port"));
    json_int_t other_port = json_integer_value(json_object_get(other, "port"));
    int order = strverscmp(json_text(one, "node"), json_text(other, "node"));

    if (!order)
        order = strcmp(json_text(one, "guid"), json_text(other, "guid"));
    return order ? order : (port > other_port) - (port < other_port);
}

/* By node and port. */
static json_t *rows_of(json_t *inventory, const struct section *section)
{
    json_t *rows = json_array();
    json_t *item;
    size_t i;

    json_array_foreach(json_object_get(inventory, section->list), i, item) {
        if (section->headings == cable_headings)
            add_cable_rows(rows, item);
        else if (strcmp(json_text(item, "phy"), "supported") == 0)
            add_row(rows, section->kind, item);
        else
            json_object_set(add_row(rows, section->kind, item), "note",
                            json_object_get(item, "phy"));
    }
    json_array_sort(rows, compare_rows);
    return rows;
}

void parts_list_put_table(json_t *inventory, struct buf *out)
{
    for (const struct section *section = sections; section < sections + COUNT_OF(sections);
         section++) {
        json_t *rows = rows_of(inventory, section);

        if (json_array_size(rows)) {
            buf_put_str(out, out->length ? "\n" : "");
            sheet_put_table(rows, section->headings, out);
        }
        json_decref(rows);
    }
}

void parts_list_put_csv(json_t *inventory, struct buf *out)
{
    json_t *all = json_array();

    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        json_t *rows = rows_of(inventory, &sections[i]);

        json_array_extend(all, rows);
        json_decref(rows);
    }
    sheet_put_csv(all, csv_columns, COUNT_OF(csv_columns), out);
    json_decref(all);
}
