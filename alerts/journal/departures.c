/* Links that have left the tables: with a device of the host, or from the fabric's baseline. */
#include "alerts/journal/look.h"
#include "collectors/schema/adapter.h"

#include <stdlib.h>

static void tell_of_missing_port(struct look *look, const struct place *device, struct known *known)
{
    struct tale tale = {EVENT_LINK_DOWN, place_of_row(device), "links went down",
                        .was_stopped = known->is_restored};
    char *name = words_for(device, "${host} ${device}");

    tale.place.ends[0].port = known->port;
    /* The fabric collector has told of the cable, if it knows the far end. */
    if (!known_find(look->knowns, KNOWN_END, known->other, known->other_port))
        look_tell(look, tale, "%s port %u went down\t, as its device is missing", name,
                  known->port);
    free(name);
    free(known->tallies);
    known->tallies = NULL;
    known->since_ms = known->is_restored ? 0 : look->wall_ms;
    known->state = SEEN_DOWN;
    known->is_restored = false;
    known_save(known, NULL, look->batch);
}

void look_for_missing_devices(struct look *look)
{
    struct place at = {look->view, snapshot_table(look->view->snapshot, &missing_device_schema), 0,
                       0};

    for (; at.row < table_row_count(at.table); at.row++) {
        uint64_t id = text_hash(label_at(&at, MISSING_LABEL_DEVICE));

        for (unsigned port = 1; value_at(&at, DEVICE_MISSING) && port <= UINT8_MAX; port++) {
            struct known *known = known_find(look->knowns, KNOWN_PORT, id, port);

            if (known && known->state == SEEN_UP)
                tell_of_missing_port(look, &at, known);
        }
    }
}

static bool has_spare(const struct topology *topology, uint64_t guid)
{
    for (size_t i = 0; i < topology->node_count; i++)
        if (topology->nodes[i].replaced_guid == guid)
            return true;
    return false;
}

void look_for_forgotten_links(struct look *look)
{
    const struct topology *topology = look->view->topology;

    for (size_t i = 0; i < look->knowns->sorted_count; i++) {
        const struct known *known = &look->knowns->items[i];

        if (known->sort != KNOWN_END || known->is_listed || !known->leads ||
            known->state != SEEN_DOWN || !known->other || has_spare(topology, known->id))
            continue;

        const struct short_text guids[] = {text_of_guid(known->id), text_of_guid(known->other)};
        const struct node_words names[] = {look_name(look, known->id),
                                           look_name(look, known->other)};
        look_tell(look,
                  (struct tale){EVENT_FORGOTTEN,
                                {{{guids[0].text, names[0].text, known->port},
                                  {guids[1].text, names[1].text, known->other_port}},
                                 0},
                                .crowd = "cables that were down are no longer expected"},
                  "%s port %u to %s port %u was down, and is no longer expected", names[0].text,
                  known->port, names[1].text, known->other_port);
    }
}
