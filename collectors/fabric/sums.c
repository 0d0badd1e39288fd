#include "collectors/fabric/sums.h"

#include "collectors/base/mem.h"
#include "collectors/fabric/stalls.h"
#include "collectors/schema/compact.h"
#include "collectors/schema/sums.h"

#include <math.h>
#include <stdio.h>

/* A topology has no reading for a port that went unread, so the last one is kept here. */
struct counted_port {
    uint64_t guid;
    const struct counter_reading *reading;
    uint8_t number;
};

struct counted_switch {
    uint64_t guid;
    uint64_t present; /* columns */
    uint64_t values[SUM_COLUMNS];
};

static const uint64_t addends[SUM_COUNTERS] = {
    [SUM_TRANSMIT_BYTES] = BIT(PORT_TRANSMIT_BYTES),
    [SUM_SYMBOL_ERRORS] = BIT(PORT_SYMBOL_ERRORS),
    [SUM_RECEIVE_ERRORS] = BIT(PORT_RECEIVE_ERRORS),
    [SUM_LINK_DOWNED] = BIT(PORT_LINK_DOWNED),
    [SUM_TRANSMIT_DISCARDS] = BIT(PORT_TRANSMIT_DISCARDS),
    [SUM_OTHER_ERRORS] = OTHER_ERRORS,
};

/* On a cable without a switch, one of the adapters takes the switch's place. */
static const struct topology_node *switch_of(const struct topology_port *port)
{
    return port_is_on_switch(port) ? port->node : port_side_a(port)->node;
}

static int compare_guids(const void *guid, const void *counted)
{
    uint64_t left = *(const uint64_t *)guid;
    uint64_t right = ((const struct counted_switch *)counted)->guid;

    return (left > right) - (left < right);
}

static struct counted_switch *find_switch(const struct sums *sums, uint64_t guid)
{
    return sums->switch_count ? bsearch(&guid, sums->switches, sums->switch_count,
                                        sizeof(*sums->switches), compare_guids)
                              : NULL;
}

/* A switch keeps its counters for as long as it is in the topology, with cables or without. */
static void carry_switches(struct sums *sums, const struct sums *last,
                           const struct topology *topology)
{
    size_t capacity = 0;

    for (size_t i = 0; i < topology->node_count; i++) {
        const struct topology_node *node = &topology->nodes[i];
        const struct counted_switch *before = find_switch(last, node->info.guid);
        bool has_sums = before != NULL;

        for (size_t j = 0; !has_sums && j < node->port_count; j++)
            has_sums = switch_of(&node->ports[j]) == node;
        if (!has_sums)
            continue;
        sums->switches =
            mem_grow(sums->switches, &capacity, sums->switch_count + 1, sizeof(*sums->switches));

        struct counted_switch *sum = &sums->switches[sums->switch_count++];
        *sum = (struct counted_switch){.guid = node->info.guid};
        if (before)
            memcpy(sum->values, before->values, SUM_COUNTERS * sizeof(*sum->values));
    }
}

/* Ask for the ports in order. */
static const struct counter_reading *last_reading(const struct sums *last, size_t *next,
                                                  const struct topology_port *port)
{
    for (; *next < last->port_count; ++*next) {
        const struct counted_port *counted = &last->ports[*next];

        if (counted->guid == port->node->info.guid && counted->number == port->number)
            return counted->reading;
        if (counted->guid > port->node->info.guid ||
            (counted->guid == port->node->info.guid && counted->number > port->number))
            break;
    }
    return NULL;
}

static void add_rises(struct counted_switch *sum, const struct counter_reading *earlier,
                      const struct counter_reading *later, uint64_t wanted)
{
    for (unsigned i = 0; i < SUM_COUNTERS; i++) {
        for (uint64_t left = addends[i] & wanted & counter_masks(later)->known; left;
             left &= left - 1) {
            unsigned column = (unsigned)__builtin_ctzll(left);

            sum->present |= BIT(i);
            sum->values[i] += counter_rise_between(earlier, later, column) *
                              MAX(end_schema.columns[column].scale, 1);
        }
    }
}

static void raise_peak(struct counted_switch *sum, enum sum_column column, double value)
{
    sum->present |= BIT(column);
    sum->values[column] = MAX(sum->values[column], (uint64_t)llround(value));
}

static void add_gauges(struct counted_switch *sum, const struct topology_port *port,
                       uint64_t wanted)
{
    uint64_t rate = link_mode_rate(port->link.active);
    double figure;

    sum->present |= BIT(SUM_FAULTY_PORTS);
    sum->values[SUM_FAULTY_PORTS] += port->is_recabled ||
                                     (port->sighting != PORT_UNSEEN && port->state < LINK_ACTIVE) ||
                                     (rate && rate < link_mode_rate(port->expected));
    if ((wanted & BIT(PORT_TRANSMIT_BYTES)) && port_sending_ratio(port, &figure))
        raise_peak(sum, SUM_PEAK_SENDING, figure * STALLED_SCALE);
    if (!(wanted & BIT(PORT_TRANSMIT_WAIT)) || !port->counters_are_current)
        return;
    if (port_stalled_ratio(port, &figure))
        raise_peak(sum, SUM_PEAK_STALLED, figure * STALLED_SCALE);
    else if (counter_rate(port->counters, BIT(PORT_TRANSMIT_WAIT), &figure))
        raise_peak(sum, SUM_PEAK_WAITING, figure);
}

static void add_row(const struct counted_switch *sum, const struct topology *topology,
                    struct snapshot *out)
{
    const struct topology_node *node = topology_find_node(topology, sum->guid);
    struct short_text subnet =
        node->subnet ? text_of_guid(node->subnet->id) : (struct short_text){""};
    struct short_text shard = {""};

    if (topology->shard.count > 1)
        snprintf(shard.text, sizeof(shard.text), "%u/%u", topology->shard.index,
                 topology->shard.count);

    struct row row = snapshot_add_row(
        out, &sum_schema, KEY(text_of_guid(sum->guid).text, node->name, subnet.text, shard.text));
    for (unsigned i = 0; i < SUM_COLUMNS; i++)
        if (sum->present & BIT(i))
            row_set(row, i, sum->values[i]);
}

void sums_publish(struct sums *sums, const struct topology *topology, struct snapshot *out)
{
    struct sums last = *sums;
    size_t next = 0;

    *sums = (struct sums){.ports = mem_alloc(topology->port_count, sizeof(*sums->ports))};
    carry_switches(sums, &last, topology);
    for (size_t i = 0; i < topology->port_count; i++) {
        const struct topology_port *port = &topology->ports[i];

        if (!port->is_published)
            continue;

        struct counted_switch *sum = find_switch(sums, switch_of(port)->info.guid);
        const struct counter_reading *earlier = last_reading(&last, &next, port);
        const struct counter_reading *later = port->counters ? port->counters : earlier;

        add_rises(sum, earlier, later, topology->counters);
        add_gauges(sum, port, topology->counters);
        sums->ports[sums->port_count++] = (struct counted_port){
            port->node->info.guid, counter_reading_acquire(later), port->number};
    }
    for (size_t i = 0; i < sums->switch_count; i++)
        if (sums->switches[i].present)
            add_row(&sums->switches[i], topology, out);
    sums_fini(&last);
}

void sums_fini(struct sums *sums)
{
    for (size_t i = 0; i < sums->port_count; i++)
        counter_reading_release(sums->ports[i].reading);
    free(sums->ports);
    free(sums->switches);
    *sums = (struct sums){0};
}
