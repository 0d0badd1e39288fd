#include "collectors/fabric/sweep/model.h"

#include "collectors/base/mem.h"

struct model *model_new(void)
{
    struct model *model = mem_alloc(1, sizeof(*model));

    model->bucket_count = 64;
    model->buckets = mem_alloc(model->bucket_count, sizeof(void *));
    return model;
}

void end_unlink(struct end *end)
{
    if (end->peer)
        end->peer->peer = NULL;
    end->peer = NULL;
}

void end_note_duplicate(struct end *near, struct end *far)
{
    end_unlink(near);
    near->duplicate_of = far;
    far->node->found.is_duplicate = true;
}

void end_forget_cable(struct end *end)
{
    struct cable *cable = end->cable;

    if (cable)
        cable->ends[0]->cable = cable->ends[1]->cable = NULL;
    free(cable);
}

void end_renew(struct model *model, struct end *end)
{
    end->generation = ++model->generations;
    if (end->peer)
        end->peer->generation = end->generation;
}

static void free_node(struct model *model, struct node *node)
{
    for (unsigned number = 0; number < node->end_slots; number++) {
        struct end *end = node->ends[number];

        if (!end)
            continue;
        end_unlink(end);
        end_forget_cable(end);
        counter_reading_release(end->counters);
        free(end->address);
        free(end);
        model->end_count--;
    }
    free(node->ends);
    free(node->predecessor);
    free(node);
}

void model_free(struct model *model)
{
    if (!model)
        return;
    for (size_t i = 0; i < model->node_count; i++)
        free_node(model, model->nodes[i]);
    for (struct subnet *subnet = model->subnets, *next; subnet; subnet = next) {
        next = subnet->next;
        free(subnet);
    }
    free(model->nodes);
    free(model->buckets);
    free(model);
}

static void begin_pass_at(struct end *end, bool is_full)
{
    struct address *address = end->address;

    end->waited = end->found.tried ? 0 : MIN(end->waited + 1, UINT16_MAX);
    end->before = end->found;
    end->found = (struct end_findings){0};
    end->candidate.walk = 0;
    if (end->polled_state == end->state)
        end->polled_state = 0;
    if (!address)
        return;
    address->before = address->found;
    address->found = (struct address_findings){0};
    optionals_begin_pass(&address->optionals, is_full);
}

void model_begin_pass(struct model *model, bool is_full)
{
    for (size_t i = 0; i < model->node_count; i++) {
        struct node *node = model->nodes[i];
        struct end *end;

        node->before = node->found;
        node->found = (struct node_findings){0};
        FOR_EACH_PORT(end, node)
            begin_pass_at(end, is_full);
    }
    for (struct subnet *subnet = model->subnets; subnet; subnet = subnet->next) {
        subnet->before = subnet->found;
        subnet->found = (struct subnet_findings){0};
    }
}

/* GUIDs differ in a few bits in the middle, which this spreads over the upper half. */
static uint32_t scatter(uint64_t number)
{
    number = (number ^ number >> 31) * UINT64_C(0x9e3779b97f4a7c15);
    return (uint32_t)((number ^ number >> 29) * UINT64_C(0xbf58476d1ce4e5b9) >> 32);
}

static struct node **bucket_of(const struct model *model, uint64_t guid)
{
    return &model->buckets[scatter(guid) % model->bucket_count];
}

static void file_node(struct model *model, struct node *node)
{
    struct node **bucket = bucket_of(model, node->info.guid);

    node->next_in_bucket = *bucket;
    *bucket = node;
}

static void refile_nodes(struct model *model)
{
    free(model->buckets);
    model->bucket_count = MAX(2 * model->node_count, 64);
    model->buckets = mem_alloc(model->bucket_count, sizeof(void *));
    for (size_t i = 0; i < model->node_count; i++)
        file_node(model, model->nodes[i]);
}

struct node *model_find(const struct model *model, uint64_t guid)
{
    struct node *node = *bucket_of(model, guid);

    while (node && node->info.guid != guid)
        node = node->next_in_bucket;
    return node;
}

struct node *model_node(struct model *model, uint64_t guid, enum node_type type)
{
    struct node *node = model_find(model, guid);

    if (node || model->node_count >= MAX_NODES || model->end_count >= MAX_ENDS)
        return node;
    if (model->node_count >= model->bucket_count)
        refile_nodes(model);
    node = mem_alloc(1, sizeof(*node));
    node->info = (struct node_info){.guid = guid, .type = (uint8_t)type};
    node->first_seen = model->clock.now;
    model->nodes =
        mem_grow(model->nodes, &model->node_capacity, model->node_count + 1, sizeof(void *));
    model->nodes[model->node_count++] = node;
    model->unsorted = true;
    file_node(model, node);
    if (type == NODE_SWITCH)
        model_end(model, node, 0);
    return node;
}

struct end *model_end(struct model *model, struct node *node, uint8_t number)
{
    if (number >= node->end_slots) {
        unsigned slots = MAX(number, node->info.port_count) + 1U;

        node->ends = mem_resize(node->ends, slots, sizeof(void *));
        memset(node->ends + node->end_slots, 0, (slots - node->end_slots) * sizeof(void *));
        node->end_slots = slots;
    }
    if (!node->ends[number]) {
        struct end *end = node->ends[number] = mem_alloc(1, sizeof(*end));

        end->node = node;
        end->number = number;
        if (end_home(end) == end)
            end->address = mem_alloc(1, sizeof(struct address));
        model->end_count++;
    }
    return node->ends[number];
}

struct subnet *model_subnet(struct model *model, uint64_t id)
{
    struct subnet *subnet = model->subnets;

    while (subnet && subnet->id != id)
        subnet = subnet->next;
    if (!subnet) {
        subnet = mem_alloc(1, sizeof(*subnet));
        *subnet = (struct subnet){.next = model->subnets, .id = id};
        model->subnets = subnet;
    }
    return subnet;
}

static bool is_needed(const struct node *node)
{
    const struct end *end;

    FOR_EACH_PORT(end, node)
        if (end_is_cabled(end))
            return true;
    return node->found.entered || node->found.is_duplicate;
}

static void drop_empty_subnets(struct model *model)
{
    for (struct subnet **link = &model->subnets; *link;) {
        struct subnet *subnet = *link;
        const struct end *end;

        FOR_EACH_END(end, model)
            if (end->subnet == subnet || end->home_subnet == subnet)
                break;
        *link = end ? subnet : subnet->next;
        if (end)
            link = &subnet->next;
        else
            free(subnet);
    }
}

static int compare_nodes(const void *left, const void *right)
{
    uint64_t one = (*(const struct node *const *)left)->info.guid;
    uint64_t other = (*(const struct node *const *)right)->info.guid;

    return (one > other) - (one < other);
}

void model_tidy(struct model *model)
{
    size_t kept = 0;
    struct end *end;

    FOR_EACH_END(end, model)
        if (end->duplicate_of && !is_needed(end->duplicate_of->node))
            end->duplicate_of = NULL;
    for (size_t i = 0; i < model->node_count; i++) {
        struct node *node = model->nodes[i];

        if (node->found.way_in && !is_needed(node->found.way_in->node))
            node->found.way_in = NULL;
    }
    for (size_t i = 0; i < model->node_count; i++) {
        if (is_needed(model->nodes[i]))
            model->nodes[kept++] = model->nodes[i];
        else
            free_node(model, model->nodes[i]);
    }
    if (kept < model->node_count) {
        model->node_count = kept;
        refile_nodes(model);
    }
    if (model->unsorted && kept > 0)
        qsort(model->nodes, kept, sizeof(void *), compare_nodes);
    model->unsorted = false;
    drop_empty_subnets(model);
}

bool node_route(const struct node *node, struct mad_path *path)
{
    *path = (struct mad_path){0};
    for (; !node->found.is_local; node = node->found.way_in->node)
        if (!node->found.way_in || !mad_path_prepend(path, node->found.way_in->number))
            return false;
    return true;
}

uint32_t end_scatter(const struct end *end)
{
    return scatter(end->node->info.guid) + end->number;
}

/* A cable goes with its leading end, so a switch's port stays with its shard whichever host is
 * plugged into it. */
bool shard_owns(struct shard shard, const struct end *end)
{
    if (shard.count <= 1)
        return true;

    const struct end *far = end->duplicate_of ? NULL : end_far(end);
    if (far && !node_port_leads(&end->node->info, end->number, &far->node->info, far->number))
        end = far;
    return end_scatter(end) % shard.count == shard.index;
}
