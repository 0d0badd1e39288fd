#include "tests/unit/routes_rig.h"

#include "alerts/journal/chronicle.h"

enum { FORWARDING_TABLE = 0x19 };

struct routes_rig routes_rig;

static struct chronicle *chronicle;
static void (*evaluate)(int result);

static void note_reroutes(void)
{
    struct journal_batch batch;

    chronicle_deliver(chronicle, rig.now * SECOND_MS, &batch);
    for (size_t i = 0; i < batch.event_count; i++) {
        if (batch.events[i].kind != EVENT_ROUTES_CHANGED)
            continue;
        buf_printf(&routes_rig.reroutes, "%s %s\n", batch.events[i].summary,
                   batch.events[i].details);
        routes_rig.reroute_count++;
    }
    batch_fini(&batch);
}

static void read_and_evaluate(int result)
{
    const struct snapshot *parts[] = {
        rig.view, scripted_read_routes(rig.fabric, &routes_rig.roster, rig.topology)};

    rig.view = snapshot_merge(parts, COUNT_OF(parts));
    snapshot_release(parts[0]);
    snapshot_release(parts[1]);
    evaluate(result);
    note_reroutes();
    routes_rig.blocks += rig.fabric->by_attribute[1][FORWARDING_TABLE];
    routes_rig.most_faults =
        MAX(routes_rig.most_faults, count_firing("RouteBroken") + count_firing("CreditLoop"));
}

void routes_begin(void)
{
    scripted_roster_init(&routes_rig.roster, rig.mad_ports, rig.fabric->now_ms);
    chronicle = chronicle_new();
    chronicle_take_past(chronicle, &(struct journal_past){0});
    alerts_begin();
    alerts_set_witness((struct engine_witness){chronicle_look, chronicle});
    evaluate = rig.after_sweep;
    rig.after_sweep = read_and_evaluate;
}

void pass_sweeps(unsigned count)
{
    while (count-- > 0)
        sweep();
}

static int64_t value_by_key(const struct table_schema *schema, const char *const *key,
                            unsigned key_count, unsigned column)
{
    const struct table *table = snapshot_table(rig.view, schema);
    uint64_t value;
    size_t row;

    return table_find(table, key, key_count, &row) && table_get(table, row, column, &value)
               ? (int64_t)value
               : ABSENT;
}

int64_t pairs_value(enum pairs_column column)
{
    return value_by_key(&pairs_schema, KEY(text_of_guid(rig.topology->subnets->id).text), 1,
                        column);
}

int64_t routing_value(const struct scripted_node *node, enum routing_column column)
{
    return value_by_key(&routing_schema, KEY(text_of_guid(node->guid).text), 1, column);
}

int64_t port_routes(const struct scripted_node *node, unsigned port)
{
    return value_by_key(
        &port_routes_schema,
        KEY(text_of_guid(node->guid).text, node->description, text_of_number(port).text), 3,
        PORT_ROUTES);
}
