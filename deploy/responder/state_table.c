#include "state_table.h"

#include "wire.h"

#include <string.h>

enum { MAX_PORTS = 256, BLOCKS = 2, STATE_DOWN = 1, STATE_ACTIVE = 4 };
enum { AT_CAPABILITIES = 20, AT_STATE = 32, AT_CAPABILITIES_2 = 60 };
enum { HAS_CAPABILITIES_2 = 1 << 15, HAS_STATE_TABLE = 1 << 3 };

static struct states {
    bool has_been_read;
    uint8_t table[BLOCKS * SMP_DATA_BYTES]; /* as it was last read */
    uint8_t of_port[MAX_PORTS];
    uint64_t asked_ns[MAX_PORTS];
} * all_states;

static struct states *states_of(const struct node *node)
{
    if (!all_states)
        all_states = model_room_for_nodes(sizeof *all_states);
    return &all_states[node - model->nodes];
}

static bool serves_table(const struct node *node)
{
    return node && node->table != TABLE_NONE && node->table != TABLE_REFUSED;
}

void state_table_see_port(const struct node *node, uint8_t *port_info_mad, uint64_t asked_ns)
{
    uint8_t *data = port_info_mad + AT_SMP_DATA;
    uint8_t port = (uint8_t)wire_modifier(port_info_mad);

    if (node->table == TABLE_NONE)
        return;
    states_of(node)->of_port[port] = data[AT_STATE] & 0xf;
    states_of(node)->asked_ns[port] = asked_ns;
    if (port == 0) {
        wire_set_bits(data + AT_CAPABILITIES, 4, HAS_CAPABILITIES_2);
        wire_set_bits(data + AT_CAPABILITIES_2, 2, HAS_STATE_TABLE);
    }
}

int state_table_doubtful_port(const struct node *node, unsigned first)
{
    for (unsigned port = first; serves_table(node) && port <= node->ports; port++) {
        const struct states *states = states_of(node);
        bool is_settled =
            states->of_port[port] == STATE_DOWN || states->of_port[port] == STATE_ACTIVE;

        if (!is_settled || states->asked_ns[port] <= node->changed_ns ||
            states->asked_ns[port] <= model->reconfigured_ns)
            return (int)port;
    }
    return -1;
}

unsigned state_table_answer(const struct node *node, uint8_t *mad)
{
    if (!serves_table(node))
        return STATUS_NO_ATTRIBUTE;

    struct states *states = states_of(node);
    size_t high = node->table == TABLE_SWAPPED;

    if (node->table != TABLE_FROZEN || !states->has_been_read)
        for (size_t i = 0; i < sizeof states->table; i++)
            states->table[i] =
                (uint8_t)(states->of_port[2 * i + high] << 4 | states->of_port[2 * i + !high]);
    states->has_been_read = true;
    memcpy(mad + AT_SMP_DATA, states->table + (size_t)(wire_modifier(mad) & 1) * SMP_DATA_BYTES,
           SMP_DATA_BYTES);
    return 0;
}
