#include "collectors/readers/reader.h"

#include "collectors/readers/roster.h"

enum { LONGEST_KEY = 8, INTERVALS_SHOWN = 3 };

/* With a short interval, one time-out would otherwise make every value of a node vanish. */
#define LEAST_SHOWN_MS (5 * SECOND_MS)

void *site_state(const struct reader_site *site, const struct reader *reader)
{
    if (!site || !site->states)
        return NULL;

    const struct reader_group *group = site->node->roster->group;
    for (size_t i = 0; i < group->reader_count; i++)
        if (group->readers[i] == reader)
            return site->states[i];
    return NULL;
}

bool site_shows(const struct reader_site *site, uint64_t read_ms)
{
    const struct roster *roster = site->node->roster;

    return site_still_has(site, read_ms) &&
           read_ms + MAX(INTERVALS_SHOWN * roster->interval_ms, LEAST_SHOWN_MS) > roster->now_ms;
}

double site_age(const struct reader_site *site, uint64_t read_ms)
{
    return (double)(MAX(site->node->roster->now_ms, read_ms) - read_ms) / SECOND_MS;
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
