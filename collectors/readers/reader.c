#include "collectors/readers/reader.h"

#include "collectors/base/mem.h"
#include "collectors/readers/roster.h"

enum { LONGEST_KEY = 8, INTERVALS_SHOWN = 3, STATE_ALIGNMENT = 8 };

/* With a short interval, one time-out would otherwise make every value of a node vanish. */
#define LEAST_SHOWN_MS (5 * SECOND_MS)

/* Of the states of the readers before that one. */
static size_t size_before(const struct reader_site *site, size_t index)
{
    const struct reader_group *group = site->node->roster->group;
    size_t size = 0;

    for (size_t i = 0; i < index; i++)
        if (site->entered & BIT(i))
            size += (group->readers[i]->state_size + STATE_ALIGNMENT - 1) & -STATE_ALIGNMENT;
    return size;
}

void *site_state_at(const struct reader_site *site, size_t index)
{
    return site->entered & BIT(index) ? site->states + size_before(site, index) : NULL;
}

void *site_enter(struct reader_site *site, size_t index)
{
    if (site->entered & BIT(index))
        return site_state_at(site, index);

    size_t count = site->node->roster->group->reader_count;
    size_t start = size_before(site, index);
    size_t later = size_before(site, count) - start;

    site->entered |= BIT(index);

    size_t end = size_before(site, index + 1);
    site->states = mem_resize(site->states, end + later, 1);
    memmove(site->states + end, site->states + start, later);
    return memset(site->states + start, 0, end - start);
}

void *site_state(const struct reader_site *site, const struct reader *reader)
{
    if (!site || !site->states)
        return NULL;

    const struct reader_group *group = site->node->roster->group;
    for (size_t i = 0; i < group->reader_count; i++)
        if (group->readers[i] == reader)
            return site_state_at(site, i);
    return NULL;
}

bool site_shows(const struct reader_site *site, uint64_t read_ms)
{
    const struct roster *roster = site->node->roster;

    return site_still_has(site, read_ms) &&
           read_ms + MAX(INTERVALS_SHOWN * roster->interval_ms, LEAST_SHOWN_MS) > roster->now_ms;
}

double reading_age(uint64_t read_ms)
{
    return (double)(MAX(clock_now_ms(), read_ms) - read_ms) / SECOND_MS;
}

const struct reader_site *site_peer(const struct reader_site *site)
{
    const struct reader_site *peer =
        roster_find_port(site->node->roster, site->link.peer_guid, site->link.peer_port);

    return peer && peer->link.peer_guid == site->node->info.guid &&
                   peer->link.peer_port == site->port
               ? peer
               : NULL;
}

struct row site_add_row(const struct reader_site *site, const struct table_pair *tables,
                        const char *const *rest, struct snapshot *out)
{
    const struct reader_node *node = site->node;
    const struct table_schema *schema = node->is_of_host ? tables->of_host : tables->of_fabric;
    struct short_text guid = text_of_guid(node->info.guid);
    struct short_text port = text_of_number(site->port);
    const char *key[LONGEST_KEY];
    unsigned count = 0;

    if (!node->is_of_host)
        key[count++] = guid.text;
    key[count++] = node->name;
    if (site->port)
        key[count++] = port.text;
    while (rest && count < schema->key_count)
        key[count++] = *rest++;
    return snapshot_add_row(out, schema, key);
}

void row_set_detail(struct row row, unsigned detail, const char *text)
{
    row_set_label(row, table_schema(row.table)->key_count + detail, text);
}
