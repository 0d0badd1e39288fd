#include "exporter/trace/ends.h"

#include "alerts/operations/reach.h"
#include "alerts/policy.h"
#include "collectors/base/mem.h"
#include "collectors/base/parse.h"

#include <limits.h>

enum { MOST_SUGGESTED = 3, MOST_PORTS_OF_HOST = 256 };

void trace_put_end(struct buf *out, const struct topology_port *port)
{
    buf_put_str(out, port->node->name);
    if (!port_is_on_switch(port))
        buf_printf(out, " port %u", port->number);
}

/* A switch has one address, so one of its ports stands for all. */
static void add_named(struct trace_end *end, const struct topology_port *port)
{
    const struct topology_port **last = end->named + end->named_count - (end->named_count > 0);

    if (!end->named_count || !port_is_on_switch(port) || (*last)->node != port->node)
        end->named[end->named_count++] = port;
    else if (!(*last)->lid)
        *last = port;
}

/* A switch's port has no address of its own, so it means the adapter that is cabled there. */
static void add_spots(struct trace_end *end, const struct topology *topology,
                      const struct spots *spots)
{
    bool names_whole_nodes = spots->count && spots->items[0].kind == SPOT_NODE;

    for (const struct spot *spot = spots->items; spots->count && spot < spots->items + spots->count;
         spot++) {
        const struct topology_port *port =
            spot->kind == SPOT_END && !spot->is_far_end
                ? node_port(topology_find_node(topology, spot->id), spot->port)
                : NULL;

        if (port)
            add_named(end, !names_whole_nodes && port_is_on_switch(port) && port->peer &&
                                   !port_is_on_switch(port->peer)
                               ? port->peer
                               : port);
    }
}

static void add_lid_owners(struct trace_end *end, const struct topology *topology, const char *text)
{
    uint64_t lid;

    if (strncasecmp(text, "lid", 3) == 0)
        text += 3 + (text[3] == ' ');
    if (!parse_u64(text, &lid) || !lid_is_unicast(lid))
        return;
    end->lid = (uint16_t)lid;
    for (size_t i = 0; i < topology->port_count; i++)
        if (topology->ports[i].lid && lid - topology->ports[i].lid < BIT(topology->ports[i].lmc))
            add_named(end, &topology->ports[i]);
}

static int compare_named(const void *left, const void *right)
{
    const struct topology_port *one = *(const struct topology_port *const *)left;
    const struct topology_port *other = *(const struct topology_port *const *)right;
    int order = text_compare_index(one->node->name, other->node->name);

    return order ? order : (one > other) - (one < other);
}

/* What follows the host's name in an adapter's description, such as " mlx5_0". */
static const char *rail_of(const struct topology_port *port)
{
    return strchrnul(port->node->name, ' ');
}

static bool are_of_one_host(const struct topology_port *one, const struct topology_port *other)
{
    size_t length = strcspn(one->node->name, " .");

    if (one->node == other->node)
        return true;
    /* Of two adapters with one name, an adapter that is down has most likely been replaced. */
    return !port_is_on_switch(one) && !port_is_on_switch(other) &&
           length == strcspn(other->node->name, " .") &&
           strncasecmp(one->node->name, other->node->name, length) == 0 &&
           (strcmp(rail_of(one), rail_of(other)) != 0 || !one->lid || !other->lid);
}

static bool is_ambiguous(const struct trace_end *end)
{
    if (end->named_count > MOST_PORTS_OF_HOST)
        return true;
    for (size_t i = 0; i < end->named_count; i++)
        for (size_t j = 0; j < i; j++)
            if (!are_of_one_host(end->named[i], end->named[j]))
                return true;
    return false;
}

static int refuse_ambiguous(const struct trace_end *end, const char *text, struct error *error)
{
    struct buf list = {0};

    for (size_t i = 0; i < MIN(end->named_count, MOST_SUGGESTED); i++)
        buf_printf(&list, "%s%.64s (%s)", i ? ", " : "", end->named[i]->node->name,
                   text_of_guid(end->named[i]->node->info.guid).text);
    if (end->named_count > MOST_SUGGESTED)
        buf_printf(&list, " and %zu more", end->named_count - MOST_SUGGESTED);
    error_format(error, "\"%.80s\" names more than one host or switch: %s; give one name or GUID",
                 text, buf_str(&list));
    buf_fini(&list);
    return -EINVAL;
}

/* Adds the names that are nearest to what was typed, without their domains and devices. */
static void find_near_names(const struct topology *topology, const char *typed, struct names *near)
{
    unsigned least = UINT_MAX;

    for (size_t i = 0; i < topology->node_count; i++) {
        const char *name = topology->by_name[i]->name;
        const char *start = text_after(name, "MF0;") ? text_after(name, "MF0;") : name;
        char *word = mem_strndup(start, strcspn(start, strchr(typed, ' ') ? ":" : " .:"));

        if (text_is_nearer(typed, word, &least))
            names_fini(near);
        if (near->count < MOST_SUGGESTED && text_distance(typed, word) == least &&
            text_is_near(typed, word) && !names_contain(near, word))
            names_add(near, word, 0);
        free(word);
    }
}

static int refuse_unmatched(const struct topology *topology, const char *text, struct error *error)
{
    struct target target = target_parse(text, SIZE_MAX);
    struct names near = {0};
    struct buf advice = {0};

    /* The descriptions of most adapters lack their host's domain. */
    if (!strchr(target.name, ' '))
        target.name[strcspn(target.name, ".")] = '\0';
    find_near_names(topology, target.name, &near);
    for (size_t i = 0; i < near.count; i++)
        buf_printf(&advice, "%s%.64s%s", i ? " or " : "; did you mean ", near.items[i].text,
                   i + 1 == near.count ? "?" : "");
    error_format(error, "\"%.80s\" matches no host, switch or cabled port in the %s%s", text,
                 topology_is_complete(topology) ? "fabric" : "part of the fabric that was seen",
                 buf_str(&advice));
    buf_fini(&advice);
    names_fini(&near);
    target_fini(&target);
    return -ENOENT;
}

static int find_named(struct trace_end *end, const struct alert_input *input, const char *text,
                      struct error *error)
{
    const struct topology *topology = input->topology;
    struct alert_policy policy = {.instance = ""};
    struct view view = {.snapshot = input->snapshot, .topology = topology, .policy = &policy};
    struct names targets = {0};
    struct reach reach = {0};

    if (strlen(text) > LONGEST_TRACE_TARGET)
        return error_set(error, "a target is longer than the limit of %d bytes",
                         LONGEST_TRACE_TARGET);
    names_add(&targets, text, 0);
    reach_follow(&reach, &view, &targets);
    end->named = mem_alloc(reach_size(&reach) + topology->port_count, sizeof(void *));
    add_spots(end, topology, &reach.named_in_fabric);
    if (!reach_size(&reach))
        add_lid_owners(end, topology, text);
    qsort(end->named, end->named_count, sizeof(void *), compare_named);

    int err = is_ambiguous(end) ? refuse_ambiguous(end, text, error) : 0;
    /* This host's own adapters belong together, whatever their descriptions say. */
    add_spots(end, topology, &reach.others);
    reach_fini(&reach);
    names_fini(&targets);
    return end->named_count ? err : refuse_unmatched(topology, text, error);
}

/* 0 if no route can join the two ports. Working ports count most, and then the same rail. */
static unsigned merit_of(const struct topology_port *one, const struct topology_port *other)
{
    if (one == other || (one->node == other->node && port_is_on_switch(one)) ||
        (one->subnet && other->subnet && one->subnet != other->subnet))
        return 0;
    return 1U + 2U * port_takes_packets(one) + 2U * port_takes_packets(other) +
           (strcmp(rail_of(one), rail_of(other)) == 0);
}

static bool choose_pair(struct trace_end ends[2])
{
    unsigned best = 0;

    for (size_t i = 0; i < ends[0].named_count; i++) {
        for (size_t j = 0; j < ends[1].named_count; j++) {
            unsigned merit = merit_of(ends[0].named[i], ends[1].named[j]);

            if (merit <= best)
                continue;
            best = merit;
            ends[0].port = ends[0].named[i];
            ends[1].port = ends[1].named[j];
        }
    }
    return best > 0;
}

int trace_ends_find(struct trace_end ends[2], const struct alert_input *input,
                    const char *const targets[2], struct error *error)
{
    int err = 0;

    ends[0] = ends[1] = (struct trace_end){0};
    for (size_t i = 0; i < 2 && !err; i++)
        err = find_named(&ends[i], input, targets[i], error);
    if (err)
        return err;
    if (!choose_pair(ends))
        return error_set(error, "\"%.80s\" and \"%.80s\" %s", targets[0], targets[1],
                         ends[0].named[0]->subnet == ends[1].named[0]->subnet
                             ? "are the same place; a trace needs two"
                             : "share no subnet, and a trace does not follow routers");
    for (size_t i = 0; i < 2; i++)
        if (!ends[i].lid || !ends[i].port->lid)
            ends[i].lid = ends[i].port->lid;
    return 0;
}

void trace_ends_fini(struct trace_end ends[2])
{
    free(ends[0].named);
    free(ends[1].named);
}
