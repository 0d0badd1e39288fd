/* What a node is, and whether its registers may be read: GeneralInfo and MSGI. */
#include "collectors/phy/readers.h"

#include <stdio.h>

enum { VENDOR_MELLANOX = 0x0002c9, ATTRIBUTE_GENERAL_INFO = 0x0017 };

struct identity {
    struct node_info own; /* of a port of the host, which no sweep has asked */
    uint64_t read_ms;
    uint64_t product_read_ms;
    uint32_t uptime;
    bool has_registers;
    char firmware[33];
    char psid[17];
    char part[21];
    char serial[25];
    char revision[5];
    char product[65];
};

static const struct node_info *info_of(const struct reader_node *node)
{
    const struct identity *identity = site_state(&node->self, &identity_reader);

    return node->is_of_host && identity ? &identity->own : &node->info;
}

/* The vendor's attributes mean something else to another maker's node. */
static bool is_mellanox(const struct reader_node *node)
{
    return info_of(node)->vendor_id == VENDOR_MELLANOX;
}

uint16_t node_device_id(const struct reader_node *node)
{
    return info_of(node)->device_id;
}

bool site_has_registers(const struct reader_site *site)
{
    const struct identity *identity = site_state(&site->node->self, &identity_reader);

    return identity && identity->has_registers && is_mellanox(site->node) && site->node->lid;
}

bool site_is_switch_with_registers(const struct reader_site *site)
{
    return site->is_wanted && site_is_on_switch(site) && site_has_registers(site);
}

bool site_has_link_and_registers(const struct reader_site *site)
{
    return site->link.is_up && site_has_registers(site);
}

bool site_needs_cable_info(const struct reader_site *site)
{
    const struct reader_node *node = site->node;
    const struct identity *identity = site_state(&node->self, &identity_reader);

    if (!is_mellanox(node) || !node->has_path)
        return false;
    /* A fabric without LIDs has a subnet manager that is starting, and needs no more SMPs. */
    if (!node->lid)
        return node->is_of_host;
    if (site_has_registers(site))
        return node->refused & BIT(QUERY_PDDR_MODULE);
    return identity && (identity->read_ms || site_refuses(&node->self, QUERY_GENERAL_INFO));
}

enum support node_support(const struct reader_node *node)
{
    const uint64_t data = ~(BIT(QUERY_NODE_INFO) | BIT(QUERY_GENERAL_INFO));

    if (!is_mellanox(node))
        return info_of(node)->port_guid ? SUPPORT_LACKING : SUPPORT_UNKNOWN;
    if (node->rest_ms || !(node->lid || node->is_of_host))
        return SUPPORT_UNKNOWN;
    if (node->answered & data)
        return SUPPORT_FOUND;
    return node->refused & BIT(QUERY_CABLE_INFO) ? SUPPORT_LACKING : SUPPORT_UNKNOWN;
}

static bool ask_node_info(struct site_visit *visit, struct reader_request *request)
{
    const struct reader_node *node = visit->site->node;

    *request =
        (struct reader_request){.class = CLASS_DIRECTED, .question = QUESTION(SMP_NODE_INFO, 0)};
    return node->is_of_host && node->has_path && !info_of(node)->port_guid;
}

static void take_node_info(struct site_visit *visit, const uint8_t *data)
{
    ((struct identity *)visit->state)->own = smp_node_info(data);
}

static bool ask_general_info(struct site_visit *visit, struct reader_request *request)
{
    *request = (struct reader_request){.class = CLASS_VENDOR,
                                       .question = QUESTION(ATTRIBUTE_GENERAL_INFO, 0)};
    return is_mellanox(visit->site->node) && visit->site->node->lid;
}

static void take_general_info(struct site_visit *visit, const uint8_t *data)
{
    struct identity *identity = visit->state;
    uint32_t uptime = (uint32_t)register_get(data, GENERAL_UPTIME);
    unsigned version[3];

    /* After a restart, it may run other firmware and have its ports split another way. */
    if (uptime < identity->uptime) {
        visit->site->changed_ms = visit->now_ms;
        visit->site->node->refused = 0;
    }
    identity->read_ms = visit->now_ms;
    identity->uptime = uptime;
    identity->has_registers = register_get(data, GENERAL_HAS_REGISTERS);
    register_text(data, GENERAL_PSID, 0, identity->psid, sizeof(identity->psid));
    for (unsigned i = 0; i < COUNT_OF(version); i++)
        version[i] = (unsigned)register_item(data, GENERAL_FIRMWARE, i);
    identity->firmware[0] = '\0';
    if (version[0])
        snprintf(identity->firmware, sizeof(identity->firmware), "%u.%u.%04u", version[0],
                 version[1], version[2]);
}

static bool ask_product(struct site_visit *visit, struct reader_request *request)
{
    const struct identity *identity = visit->state;

    return visit->site->is_wanted && site_has_registers(visit->site) &&
           !site_still_has(visit->site, identity->product_read_ms) && register_ask(visit, request);
}

static void take_product(struct site_visit *visit, const uint8_t *data)
{
    struct identity *identity = visit->state;

    identity->product_read_ms = visit->now_ms;
    register_text(data, MSGI_PART, 0, identity->part, sizeof(identity->part));
    register_text(data, MSGI_SERIAL, 0, identity->serial, sizeof(identity->serial));
    register_text(data, MSGI_REVISION, 0, identity->revision, sizeof(identity->revision));
    register_text(data, MSGI_PRODUCT, 0, identity->product, sizeof(identity->product));
}

/* A node keeps its GUID for life, so what it is stays known while it is away. */
static void publish(const struct reader_site *site, const void *state, struct snapshot *out)
{
    const struct identity *identity = state;
    struct row row = site_add_row(site, &hardware_tables, NULL, out);
    enum support support = node_support(site->node);

    row_flag(row, HARDWARE_UNSUPPORTED, support == SUPPORT_LACKING);
    row_flag(row, HARDWARE_UNKNOWN, support == SUPPORT_UNKNOWN);
    if (site_shows(site, identity->read_ms))
        row_set(row, HARDWARE_UPTIME, identity->uptime);
    if (!identity->read_ms)
        return;
    row_set(row, HARDWARE_INFO, 1);
    row_set_detail(row, HARDWARE_LABEL_FIRMWARE, identity->firmware);
    row_set_detail(row, HARDWARE_LABEL_PSID, identity->psid);
    row_set_detail(row, HARDWARE_LABEL_PART, identity->part);
    row_set_detail(row, HARDWARE_LABEL_SERIAL, identity->serial);
}

static void describe(const struct reader_site *site, const void *state, json_t *out)
{
    static const char *const words[] = {[SUPPORT_UNKNOWN] = "unknown",
                                        [SUPPORT_LACKING] = "unsupported",
                                        [SUPPORT_FOUND] = "supported"};
    const struct identity *identity = state;

    json_set_text(out, "phy", words[node_support(site->node)]);
    json_set_text(out, "firmware", identity->firmware);
    json_set_text(out, "psid", identity->psid);
    json_set_text(out, "part", identity->part);
    json_set_text(out, "serial", identity->serial);
    json_set_text(out, "revision", identity->revision);
    json_set_text(out, "product", identity->product);
    if (!site_shows(site, identity->read_ms))
        return;
    json_set_count(out, "uptime_seconds", identity->uptime);
    json_set_real(out, "age_seconds", reading_age(identity->read_ms));
}

const struct reader identity_reader = {
    .scope = READS_NODES,
    .state_size = sizeof(struct identity),
    .steps =
        (const struct reader_step[]){
            {QUERY_NODE_INFO, ask_node_info, .take = take_node_info},
            {QUERY_GENERAL_INFO, ask_general_info, .take = take_general_info},
            {QUERY_MSGI, ask_product, .take = take_product},
            {0},
        },
    .publish = publish,
    .describe = describe,
};
