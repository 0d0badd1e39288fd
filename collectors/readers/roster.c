#include "collectors/readers/roster.h"

#include "collectors/base/mem.h"
#include "collectors/readers/listing.h"

/* A first round takes this long for each site, but no more than most of an interval. */
enum { FIRST_ROUND_MS_PER_SITE = 5 };

void roster_init(struct roster *roster, const struct reader_group *group,
                 struct mad_ports *mad_ports)
{
    *roster = (struct roster){.group = group, .mad_ports = mad_ports};
    pthread_mutex_init(&roster->lock, NULL);
}

static void forget_readings(struct reader_site *site)
{
    const struct reader_group *group = site->node->roster->group;

    for (size_t i = 0; i < group->reader_count; i++)
        if ((site->entered & BIT(i)) && group->readers[i]->fini)
            group->readers[i]->fini(site_state_at(site, i));
    free(site->states);
    site->states = NULL;
    site->entered = 0;
}

static void free_node(struct reader_node *node)
{
    for (size_t i = 0; i <= node->port_count; i++)
        forget_readings(node_site(node, i));
    free(node->visit);
    free(node->ports);
    free(node->name);
    free(node);
}

void roster_fini(struct roster *roster)
{
    listing_end(&(struct listing){.roster = roster});
    roster->group->close(roster);
    topology_release_outline(roster->topology);
    pthread_mutex_destroy(&roster->lock);
}

void roster_configure(struct roster *roster, uint64_t interval_ms, bool publishes_details,
                      uint64_t now_ms)
{
    pthread_mutex_lock(&roster->lock);
    for (size_t i = 0; interval_ms < roster->interval_ms && i < roster->node_count; i++) {
        for (size_t j = 0; j <= roster->nodes[i]->port_count; j++) {
            struct reader_site *site = node_site(roster->nodes[i], j);

            site->due_ms = MIN(site->due_ms, now_ms + site_phase_ms(site, interval_ms));
            site->routine_ms = MIN(site->routine_ms, now_ms + site_phase_ms(site, interval_ms));
        }
    }
    roster->interval_ms = interval_ms;
    roster->publishes_details = publishes_details;
    pthread_mutex_unlock(&roster->lock);
}

size_t roster_position(const struct roster *roster, uint64_t guid)
{
    size_t low = 0;

    for (size_t high = roster->node_count; low < high;) {
        size_t middle = (low + high) / 2;

        if (roster->nodes[middle]->info.guid < guid)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct reader_node *find_node(const struct roster *roster, uint64_t guid)
{
    size_t at = roster_position(roster, guid);

    return at < roster->node_count && roster->nodes[at]->info.guid == guid ? roster->nodes[at]
                                                                           : NULL;
}

struct reader_site *roster_find_port(const struct roster *roster, uint64_t guid, unsigned port)
{
    const struct reader_node *node = find_node(roster, guid);

    return node && port > 0 && port <= node->port_count ? node_site(node, port) : NULL;
}

uint64_t site_phase_ms(const struct reader_site *site, uint64_t period_ms)
{
    /* Multiples of the golden ratio spread consecutive numbers evenly. */
    uint64_t hash = (site->node->info.guid * 257 + site->port) * UINT64_C(0x9e3779b97f4a7c15);

    return (hash >> 44) * period_ms >> 20;
}

void site_look_again(const struct reader_site *site)
{
    struct reader_site *own = node_site(site->node, site->port);

    own->due_ms = MIN(site->due_ms, site->node->roster->now_ms + SECOND_LOOK_MS);
}

static void publish_site(const struct reader_site *site, struct snapshot *out)
{
    const struct reader_group *group = site->node->roster->group;

    for (size_t i = 0; site->is_wanted && i < group->reader_count; i++)
        if ((site->entered & BIT(i)) && group->readers[i]->publish)
            group->readers[i]->publish(site, site_state_at(site, i), out);
}

bool roster_publish(struct roster *roster, uint64_t now_ms, struct snapshot *out)
{
    pthread_mutex_lock(&roster->lock);
    roster->now_ms = now_ms;
    pthread_mutex_unlock(&roster->lock);
    for (size_t i = 0; i < roster->node_count; i++)
        for (size_t j = 0; j <= roster->nodes[i]->port_count; j++)
            publish_site(node_site(roster->nodes[i], j), out);
    return roster->group->conclude(roster, out);
}

void site_describe(const struct reader_site *site, json_t *out)
{
    const struct reader_group *group = site->node->roster->group;

    for (size_t i = 0; i < group->reader_count; i++)
        if ((site->entered & BIT(i)) && group->readers[i]->describe)
            group->readers[i]->describe(site, site_state_at(site, i), out);
}

struct mad_engine *listing_add_engine(struct listing *listing, struct mad_port_id id)
{
    id.excluded = listing->roster->excluded;

    struct mad_engine *engine = id.guid ? mad_ports_acquire(listing->roster->mad_ports, &id) : NULL;
    if (!engine)
        return NULL;
    listing->engines = mem_resize(listing->engines, listing->engine_count + 1, sizeof(void *));
    return listing->engines[listing->engine_count++] = engine;
}

static void end_visit(struct reader_node *node)
{
    free(node->visit);
    node->visit = NULL;
}

/* All that was read of the site is void, and the site is read again at once. */
static void note_change(struct listing *listing, struct reader_site *site)
{
    if (site->node->visit && site->node->visit->site == site)
        end_visit(site->node);
    site->changed_ms = listing->now_ms;
    site->refused = 0;
    if (site->has_had_visit)
        site->due_ms = listing->now_ms;
    listing->has_news = true;
}

/* Under another LID, the node may have restarted, and its last replies may have been another's. */
static void set_way(struct listing *listing, struct reader_node *node,
                    const struct reader_node *like)
{
    if (like->lid && like->lid != node->lid) {
        node->refused = node->lost = 0;
        node->rest_ms = node->rests_until_ms = 0;
        for (size_t i = 0; i <= node->port_count; i++)
            note_change(listing, node_site(node, i));
    }
    node->engine = like->engine;
    node->lid = like->lid;
    node->has_path = like->has_path;
    node->path = like->path;
}

struct reader_node *listing_add_node(struct listing *listing, const struct reader_node *like)
{
    struct reader_node *node = find_node(listing->roster, like->info.guid);

    if (!node || node->is_of_host != like->is_of_host || node->port_count != like->port_count) {
        node = mem_alloc(1, sizeof(*node));
        node->roster = listing->roster;
        node->is_of_host = like->is_of_host;
        node->port_count = like->port_count;
        node->ports = mem_alloc(like->port_count, sizeof(*node->ports));
        for (size_t i = 0; i <= node->port_count; i++)
            *node_site(node, i) = (struct reader_site){.node = node, .port = (uint8_t)i};
    }
    if (!node->name || strcmp(node->name, like->name) != 0) {
        free(node->name);
        node->name = mem_strdup(like->name);
        listing->has_news = true;
    }
    node->info = like->info;
    node->self.is_wanted = like->self.is_wanted;
    set_way(listing, node, like);
    listing->nodes =
        mem_grow(listing->nodes, &listing->capacity, listing->count + 1, sizeof(void *));
    return listing->nodes[listing->count++] = node;
}

static bool is_same_mode(struct link_mode one, struct link_mode other)
{
    return one.lanes == other.lanes && one.speed == other.speed;
}

void listing_set_port(struct listing *listing, struct reader_site *site, bool is_wanted,
                      struct site_link link)
{
    const struct site_link *last = &site->link;

    /* A link that goes out of sight has not changed, so it keeps its last generation. */
    if (link.is_known && !link.is_up && !link.is_down) {
        link.generation = last->generation;
    } else if (link.generation != last->generation || link.is_up != last->is_up ||
               !is_same_mode(link.active, last->active)) {
        site->has_retrained |= site->has_had_visit && link.generation != last->generation;
        note_change(listing, site);
    }
    listing->has_news |= is_wanted != site->is_wanted || link.is_up != last->is_up ||
                         !is_same_mode(link.expected, last->expected) ||
                         !is_same_mode(link.unused, last->unused);
    site->link = link;
    site->is_wanted = is_wanted;
}

static int compare_nodes(const void *left, const void *right)
{
    uint64_t one = (*(struct reader_node *const *)left)->info.guid;
    uint64_t other = (*(struct reader_node *const *)right)->info.guid;

    return (one > other) - (one < other);
}

static void schedule_newcomers(const struct roster *roster, uint64_t now_ms)
{
    uint64_t count = 0;

    for (size_t i = 0; i < roster->node_count; i++)
        for (size_t j = 0; j <= roster->nodes[i]->port_count; j++)
            count += !node_site(roster->nodes[i], j)->due_ms;

    uint64_t period_ms = MIN(count * FIRST_ROUND_MS_PER_SITE, roster->interval_ms * 3 / 4);
    for (size_t i = 0; i < roster->node_count; i++) {
        for (size_t j = 0; j <= roster->nodes[i]->port_count; j++) {
            struct reader_site *site = node_site(roster->nodes[i], j);

            if (!site->due_ms)
                site->due_ms = now_ms + site_phase_ms(site, period_ms);
        }
    }
}

bool listing_end(struct listing *listing)
{
    struct roster *roster = listing->roster;
    struct reader_node **old = roster->nodes;
    size_t old_count = roster->node_count;

    if (listing->count)
        qsort(listing->nodes, listing->count, sizeof(void *), compare_nodes);
    roster->nodes = listing->nodes;
    roster->node_count = listing->count;
    for (size_t i = 0; i < old_count; i++) {
        if (find_node(roster, old[i]->info.guid) == old[i])
            continue;
        free_node(old[i]);
        listing->has_news = true;
    }
    free(old);
    for (size_t i = 0; i < roster->engine_count; i++)
        mad_ports_release(roster->mad_ports, roster->engines[i]);
    free(roster->engines);
    roster->engines = listing->engines;
    roster->engine_count = listing->engine_count;
    schedule_newcomers(roster, listing->now_ms);
    return listing->has_news;
}
