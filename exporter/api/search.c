#include "exporter/api/search.h"

#include "collectors/base/json.h"
#include "collectors/base/mem.h"
#include "collectors/base/parse.h"

#include <arpa/inet.h>
#include <endian.h>

enum match { MATCHES_NOT, MATCHES_PART_OF_GUID, MATCHES_PART_OF_NAME, MATCHES_WHOLE };
enum { LEAST_GUID_DIGITS = 4 };

/* Each way to read the text. Those that do not apply are 0 or empty. */
struct search {
    struct target target;
    struct names names; /* the target's list, each name with and without its domain */
    char digits[LONGEST_SEARCH + 1];
    uint64_t guid;
    uint64_t lid;
};

/* Without the 0x, ibnetdiscover's H- or S-, and sysfs's colons. */
static void take_digits(const char *text, char *digits)
{
    if (strncasecmp(text, "0x", 2) == 0 || (*text && text[1] == '-'))
        text += 2;
    for (; *text; text++)
        if (*text != ':')
            *digits++ = *text;
    *digits = '\0';
}

/* A GID ends in the port's GUID. */
static uint64_t guid_in(const char *text, const char *digits)
{
    uint64_t halves[2];
    uint64_t guid;

    if (inet_pton(AF_INET6, text, halves) == 1)
        return be64toh(halves[1]);
    return parse_digits(&digits, 16, &guid) && !*digits ? guid : 0;
}

static void take_names(const char *list, struct names *names)
{
    patterns_split(names, list);
    for (size_t i = 0, count = names->count; i < count; i++) {
        char *host = mem_strndup(names->items[i].text, strcspn(names->items[i].text, "."));

        /* Without its domain, *.example.org would match every node. */
        if (host[strspn(host, "*?")] && !names_contain(names, host))
            names_add(names, host, 0);
        free(host);
    }
}

static void search_init(struct search *search, const char *typed)
{
    char text[LONGEST_SEARCH + 1];

    COPY_TEXT(text, typed);

    char *start = text_trim(text);
    char *port = strcasestr(start, " port ");
    const char *lid = strncasecmp(start, "lid", 3) == 0 ? start + 3 + (start[3] == ' ') : start;
    /* In a GID or a GUID with colons, the last group is no port. */
    bool is_address = !port && strchr(start, ':') != strrchr(start, ':') &&
                      !start[strspn(start, "0123456789abcdefABCDEF:")];

    if (port) {
        *port = ':';
        memmove(port + 1, port + strlen(" port "), strlen(port + strlen(" port ")) + 1);
    }
    *search = (struct search){.target = is_address ? (struct target){mem_strdup(start), NULL}
                                                   : target_parse(start, SIZE_MAX)};
    take_names(search->target.name, &search->names);
    take_digits(search->target.name, search->digits);
    search->guid = guid_in(search->target.name, search->digits);
    if (!parse_u64(lid, &search->lid))
        search->lid = 0;
}

static bool has_address(const struct topology_node *node, const struct search *search)
{
    for (const struct topology_port *port = node->ports; port < node->ports + node->port_count;
         port++)
        if ((search->guid && port->guid == search->guid) ||
            (port->last_lid && search->lid - port->last_lid < BIT(port->lmc)))
            return true;
    return node->info.guid == search->guid;
}

static bool has_name(const struct topology_node *node, const struct names *names)
{
    for (size_t i = 0; i < names->count; i++) {
        const struct target target = {names->items[i].text, NULL};

        if (target_matches_node(&target, node->name, "") ||
            target_matches_node(&target, node->description.text, ""))
            return true;
    }
    return false;
}

/* A shard shows the nodes at the ends of its cables too. */
static bool is_shown(const struct topology_node *node)
{
    for (size_t i = 0; i < node->port_count; i++)
        if (node->ports[i].is_published)
            return true;
    return node->is_published;
}

static enum match match_of(const struct topology_node *node, const struct search *search)
{
    if (has_address(node, search) || has_name(node, &search->names))
        return MATCHES_WHOLE;
    if (strcasestr(node->name, search->target.name) ||
        strcasestr(node->description.text, search->target.name))
        return MATCHES_PART_OF_NAME;
    if (strlen(search->digits) < LEAST_GUID_DIGITS)
        return MATCHES_NOT;
    for (size_t i = 0; i < node->port_count; i++)
        if (node->ports[i].guid &&
            strcasestr(text_of_guid(node->ports[i].guid).text, search->digits))
            return MATCHES_PART_OF_GUID;
    return strcasestr(text_of_guid(node->info.guid).text, search->digits) ? MATCHES_PART_OF_GUID
                                                                          : MATCHES_NOT;
}

/* Returns how many there are, which may be more than were added. */
static size_t add_node(json_t *found, const struct topology_node *node, const char *wanted_port)
{
    size_t count = 0;

    for (size_t i = 0; i < (wanted_port ? node->port_count : 1); i++) {
        struct short_text number = text_of_number(wanted_port ? node->ports[i].number : 0);

        if (wanted_port && !(node->ports[i].is_published &&
                             pattern_matches(wanted_port, number.text, strlen(number.text))))
            continue;
        count++;
        if (json_array_size(found) < MOST_FOUND)
            json_array_append_new(
                found, json_pack("{ss so so*}", "guid", text_of_guid(node->info.guid).text, "node",
                                 json_of_printable(node->name), "port",
                                 wanted_port ? json_integer(node->ports[i].number) : NULL));
    }
    return count;
}

json_t *search_fabric(const struct topology *topology, const char *text)
{
    enum match best = MATCHES_PART_OF_GUID;
    json_t *found = json_array();
    struct search search;
    size_t total = 0;

    search_init(&search, text);
    for (size_t i = 0; topology && *search.target.name && i < topology->node_count; i++) {
        const struct topology_node *node = &topology->nodes[i];
        enum match match = is_shown(node) ? match_of(node, &search) : MATCHES_NOT;

        if (match > best) {
            best = match;
            total = 0;
            json_array_clear(found);
        }
        if (match == best)
            total += add_node(found, node, search.target.port);
    }
    names_fini(&search.names);
    target_fini(&search.target);
    return json_pack("{sI so}", "total", (json_int_t)total, "found", found);
}
