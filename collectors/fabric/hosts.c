#include "collectors/fabric/hosts.h"

#include "collectors/base/mem.h"
#include "collectors/targets/target.h"

#include <ctype.h>
#include <strings.h>

bool node_put_host(const struct topology_node *node, struct buf *out)
{
    size_t length = target_host_length(node->name);

    if (node->info.type != NODE_ADAPTER || node_is_aggregator(node) ||
        strstr(node->name, FACTORY_NAME))
        return false;
    for (size_t i = 0; i < length; i++)
        buf_put_char(out, (char)tolower((unsigned char)node->name[i]));
    return length > 0;
}

static int compare_adapters(const void *left, const void *right)
{
    const struct host_adapter *one = left;
    const struct host_adapter *other = right;
    int order = strcmp(one->host, other->host);

    return order ? order : strcmp(one->node->name, other->node->name);
}

struct hosts hosts_of(const struct topology *topology)
{
    size_t nodes = topology ? topology->node_count : 0;
    struct hosts hosts = {mem_alloc(nodes, sizeof(*hosts.adapters)), 0};
    struct buf host = {0};

    for (size_t i = 0; i < nodes; i++, host.length = 0)
        if (node_put_host(&topology->nodes[i], &host))
            hosts.adapters[hosts.count++] =
                (struct host_adapter){mem_strdup(buf_str(&host)), &topology->nodes[i]};
    buf_fini(&host);
    qsort(hosts.adapters, hosts.count, sizeof(*hosts.adapters), compare_adapters);
    return hosts;
}

void hosts_fini(struct hosts *hosts)
{
    for (size_t i = 0; i < hosts->count; i++)
        free(hosts->adapters[i].host);
    free(hosts->adapters);
    *hosts = (struct hosts){0};
}

static int compare_with_name(const char *host, const char *name)
{
    size_t length = target_host_length(name);
    int order = strncasecmp(host, name, length);

    return order ? order : host[length] != '\0';
}

struct hosts hosts_find(const struct hosts *hosts, const char *name)
{
    size_t low = 0;
    size_t end;

    for (size_t high = hosts->count; low < high;) {
        size_t middle = (low + high) / 2;

        if (compare_with_name(hosts->adapters[middle].host, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    for (end = low; end < hosts->count; end++)
        if (compare_with_name(hosts->adapters[end].host, name) != 0)
            break;
    return (struct hosts){hosts->adapters + low, end - low};
}
