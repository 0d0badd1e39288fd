#include "exporter/explain/party.h"

#include "collectors/base/json.h"
#include "collectors/base/mem.h"
#include "collectors/jobs/jobs.h"
#include "collectors/targets/hostlist.h"

#include <ctype.h>

const char *use_name(enum use use)
{
    static const char *const names[] = {[USE_NONE] = "subnet",
                                        [USE_CONCEIVABLE] = "conceivable",
                                        [USE_POSSIBLE] = "possible",
                                        [USE_ROUTED] = "routed",
                                        [USE_OWN] = "own"};

    return names[use];
}

void party_init(struct party *party, const struct topology *topology)
{
    *party = (struct party){
        .topology = topology,
        .all = hosts_of(topology),
        .chosen.adapters = mem_alloc(topology->node_count, sizeof(struct host_adapter)),
        .footprint = footprint_new(topology),
        .is_chosen = mem_alloc(topology->node_count, sizeof(bool)),
    };
}

void party_fini(struct party *party)
{
    hosts_fini(&party->all);
    hosts_fini(&party->chosen);
    names_fini(&party->unmatched);
    footprint_free(party->footprint);
    free(party->is_chosen);
}

static void choose(struct party *party, const struct topology_node *node)
{
    bool *is_chosen = &party->is_chosen[node - party->topology->nodes];
    struct buf host = {0};

    if (*is_chosen)
        return;
    *is_chosen = true;
    party->has_local |= node->is_local;
    if (!node_put_host(node, &host))
        buf_put_str(&host, text_of_guid(node->info.guid).text);
    party->chosen.adapters[party->chosen.count++] = (struct host_adapter){buf_str(&host), node};
}

struct host_words {
    char text[256];
};

static struct host_words host_of_name(const char *name)
{
    struct host_words host = {""};

    for (size_t i = 0; i + 1 < sizeof(host.text) && !strchr(" .", name[i]); i++)
        host.text[i] = (char)tolower((unsigned char)name[i]);
    return host;
}

/* A whole description stays as it is, so that it is not taken for its host. */
static void add_unmatched(struct party *party, const char *name)
{
    const struct host_words host = host_of_name(name);

    names_add(&party->unmatched, *host.text && !strchr(name, ' ') ? host.text : name, 0);
}

void party_add_host(struct party *party, const char *name)
{
    const struct hosts found = hosts_find(&party->all, name);

    for (size_t i = 0; i < found.count; i++)
        choose(party, found.adapters[i].node);
    if (!found.count)
        add_unmatched(party, name);
}

static bool names_port(const struct target *target, const struct topology_port *port)
{
    const struct short_text number = text_of_number(port->number);

    return target_matches_node(target, port->node->name, number.text) ||
           target_matches(target, text_of_guid(port->node->info.guid).text, number.text);
}

/* Returns whether anything matches. */
static bool add_matches(struct party *party, const char *text)
{
    const struct topology *topology = party->topology;
    struct target target = target_parse(text, strlen(text));
    bool has_match = false;

    for (const struct topology_port *port = topology->ports;
         port < topology->ports + topology->port_count; port++) {
        if (port->node->info.type != NODE_ADAPTER || node_is_aggregator(port->node) ||
            !(names_port(&target, port) || (port->peer && names_port(&target, port->peer))))
            continue;
        choose(party, port->node);
        has_match = true;
    }
    target_fini(&target);
    return has_match;
}

/* "node007 mlx5_0" means one adapter, and not the whole host. */
static bool lists_hosts(const struct party *party, const char *text, const struct names *names)
{
    for (size_t i = 0; !strpbrk(text, " :") && i < names->count; i++)
        if (hosts_find(&party->all, names->items[i].text).count)
            return true;
    return false;
}

static int add_pattern(struct party *party, const char *text, struct error *error)
{
    struct names names = {0};
    bool is_list = pattern_expand(text, MOST_JOB_HOSTS, &names);
    bool is_of_hosts = lists_hosts(party, text, &names);
    int err = 0;

    if (!is_list)
        names_add(&names, text, 0);
    if (!is_of_hosts && ++party->patterns > MOST_PATTERNS)
        err = error_set(error, "more than the limit of %d targets that are not names of hosts",
                        MOST_PATTERNS);
    else if (party->unmatched.count + names.count > MOST_JOB_HOSTS)
        err = error_set(error, "more than the limit of %d hosts", MOST_JOB_HOSTS);
    else if (is_of_hosts)
        for (size_t i = 0; i < names.count; i++)
            party_add_host(party, names.items[i].text);
    else if (!add_matches(party, text))
        for (size_t i = 0; i < names.count; i++)
            add_unmatched(party, names.items[i].text);
    names_fini(&names);
    return err;
}

int party_add_target(struct party *party, const char *target, struct error *error)
{
    struct names patterns = {0};
    int err = 0;

    patterns_split(&patterns, target);
    for (size_t i = 0; !err && i < patterns.count; i++)
        err = add_pattern(party, patterns.items[i].text, error);
    names_fini(&patterns);
    return err;
}

void party_cover(struct party *party)
{
    names_sort(&party->unmatched);
    footprint_cover(party->footprint, &party->chosen);
    footprint_widen(party->footprint);
}

static int compare_with_name(const void *text, const void *name)
{
    return text_compare_index(text, ((const struct name *)name)->text);
}

bool party_has_named(const struct party *party, const char *node_name)
{
    const struct hosts found = hosts_find(&party->all, node_name);

    for (size_t i = 0; i < found.count; i++)
        if (party->is_chosen[found.adapters[i].node - party->topology->nodes])
            return true;
    return party->unmatched.count &&
           bsearch(host_of_name(node_name).text, party->unmatched.items, party->unmatched.count,
                   sizeof(struct name), compare_with_name);
}

const struct topology_port *party_port(const struct party *party, const struct spot *end)
{
    return node_port(topology_find_node(party->topology, end->id), end->port);
}

enum use party_use(const struct party *party, const struct spot *ends)
{
    enum use of_switches = USE_NONE;
    bool is_of_other_host = false;

    if (ends->is_device)
        return party->has_local ? USE_OWN : USE_NONE;
    for (const struct spot *end = ends; end < ends + 2 && end->name; end++) {
        const struct topology_node *node = topology_find_node(party->topology, end->id);
        const struct topology_port *port = node_port(node, end->port);

        /* An adapter that has left its host since is known only by the name that it had. */
        if ((node && party->is_chosen[node - party->topology->nodes]) ||
            ((!node || strcmp(node->name, end->name) != 0) && party_has_named(party, end->name)))
            return USE_OWN;
        /* The switch's port may have got one of the party's cables since. */
        is_of_other_host |= node && node->info.type == NODE_ADAPTER;
        if (port)
            of_switches = MAX(of_switches, footprint_link_use(party->footprint, port));
        else if (node && !end->port)
            of_switches = MAX(of_switches, footprint_node_use(party->footprint, node));
    }
    return is_of_other_host ? USE_NONE : of_switches;
}

static bool is_in_subnet(const struct party *party, const struct topology_subnet *subnet)
{
    for (size_t i = 0; i < party->footprint->exit_count; i++)
        if (!party->footprint->exits[i]->subnet || party->footprint->exits[i]->subnet == subnet)
            return true;
    return !subnet || !party->chosen.count;
}

bool party_shares_subnet(const struct party *party, uint64_t guid)
{
    const struct topology_node *node = topology_find_node(party->topology, guid);

    /* An adapter's ports may be in several subnets. */
    for (size_t i = 0; node && i < node->port_count; i++)
        if (is_in_subnet(party, node->ports[i].subnet))
            return true;
    return !node;
}

bool party_shares_named_subnet(const struct party *party, const char *summary, uint64_t *id)
{
    const struct topology *topology = party->topology;
    const char *named = strstr(summary, "subnet ");
    bool is_shared = false;

    *id = 0;
    for (size_t i = 0; named && i < topology->subnet_count; i++) {
        const struct topology_subnet *subnet = &topology->subnets[i];
        const char *rest = text_after(named + strlen("subnet "),
                                      *subnet->name ? subnet->name : text_of_guid(subnet->id).text);

        if (!rest || (*rest && *rest != ' '))
            continue;
        *id = subnet->id;
        is_shared |= is_in_subnet(party, subnet);
    }
    return is_shared || !*id;
}

bool party_is_one_host(const struct party *party)
{
    for (size_t i = 1; i < party->chosen.count; i++)
        if (strcmp(party->chosen.adapters[i].host, party->chosen.adapters->host) != 0)
            return false;
    return party->chosen.count && !party->unmatched.count;
}

static json_t *hostlist_json(struct names *names)
{
    struct buf text = {0};

    names_sort(names);
    hostlist_fold(names, &text);

    json_t *list = json_of_printable(buf_str(&text));
    buf_fini(&text);
    names_fini(names);
    return list;
}

static json_t *links_json(const struct footprint *footprint)
{
    json_t *links = json_array();

    for (size_t i = 0; i < footprint->exit_count; i++) {
        const struct topology_port *exit = footprint->exits[i];
        const struct topology_port *end = port_side_a(exit);
        enum use use = footprint_link_use(footprint, end);

        if (use < USE_POSSIBLE || !end->peer || (end != exit && footprint_exit_use(footprint, end)))
            continue;
        json_array_append_new(
            links,
            json_pack("{ss si ss si ss}", "guid", text_of_guid(end->node->info.guid).text, "port",
                      end->number, "peer_guid", text_of_guid(end->peer->node->info.guid).text,
                      "peer_port", end->peer->number, "use", use_name(use)));
    }
    return links;
}

void party_describe(const struct party *party, json_t *explanation)
{
    static const char *const bases[] = {[BASIS_CABLES] = "cables",
                                        [BASIS_TABLES] = "tables",
                                        [BASIS_ADAPTIVE] = "adaptive",
                                        [BASIS_UNREAD] = "unread",
                                        [BASIS_NO_TABLES] = "none"};
    json_t *adapters = json_array();
    struct names names = {0};

    for (const struct host_adapter *adapter = party->chosen.adapters;
         adapter < party->chosen.adapters + party->chosen.count; adapter++) {
        names_add(&names, adapter->host, 0);
        json_array_append_new(adapters, json_pack("{ss so so}", "guid",
                                                  text_of_guid(adapter->node->info.guid).text,
                                                  "node", json_of_printable(adapter->node->name),
                                                  "host", json_of_printable(adapter->host)));
    }
    json_object_set_new(explanation, "hosts", hostlist_json(&names));
    names_add_all(&names, &party->unmatched);
    if (names.count)
        json_object_set_new(explanation, "unmatched", hostlist_json(&names));
    json_object_set_new(explanation, "routing", json_string(bases[party->footprint->basis]));
    json_object_set_new(explanation, "adapters", adapters);
    json_object_set_new(explanation, "links", links_json(party->footprint));
}
