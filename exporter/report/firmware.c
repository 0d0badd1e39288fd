#include "exporter/report/firmware.h"

#include "collectors/base/json.h"
#include "collectors/base/mem.h"
#include "exporter/report/figures.h"

enum { MOST_NAMED = 4 };

struct carrier {
    const char *version;
    const char *name;
};

static int compare_carriers(const void *left, const void *right)
{
    const struct carrier *one = left;
    const struct carrier *other = right;
    int order = strverscmp(one->version, other->version);

    return order ? order : strverscmp(one->name, other->name);
}

/* NULL for a node that has left the fabric, and for an adapter that the fabric lists too. */
static const char *name_of(const struct knowns *knowns, const struct scan *scan,
                           const struct known *known)
{
    const struct known *node = known_find(knowns, KNOWN_NODE, known->id, 0);

    if (known->sort == KNOWN_DEVICE && !known_find(knowns, KNOWN_FIRMWARE, known->other, 0))
        return scan_device_name(scan, known->id);
    return known->sort != KNOWN_FIRMWARE || !node ? NULL : node->text ? node->text : "";
}

json_t *firmware_json(const struct knowns *knowns, const struct scan *scan)
{
    struct carrier *carriers = mem_alloc(knowns->count + 1, sizeof(*carriers));
    json_t *versions = json_array();
    size_t count = 0;

    for (const struct known *known = knowns->items; known < knowns->items + knowns->count;
         known++) {
        const char *name = known->text ? name_of(knowns, scan, known) : NULL;

        if (name)
            carriers[count++] = (struct carrier){known->text, name};
    }
    qsort(carriers, count, sizeof(*carriers), compare_carriers);
    for (size_t first = 0, next = 0; first < count; first = next) {
        json_t *names = json_array();

        for (; next < count && strcmp(carriers[next].version, carriers[first].version) == 0; next++)
            if (next - first < MOST_NAMED)
                json_array_append_new(names, json_of_printable(carriers[next].name));
        json_array_append_new(
            versions, json_pack("{so so so}", "version", json_of_printable(carriers[first].version),
                                "count", json_of_count(next - first), "nodes", names));
    }
    free(carriers);
    return json_pack("{so so}", "count", json_of_count(count), "versions", versions);
}
