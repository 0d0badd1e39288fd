/* Hostlists, with the names that `scontrol show hostnames` gives, and the hosts of a fabric. */
#include "collectors/fabric/hosts.h"
#include "collectors/targets/hostlist.h"
#include "collectors/targets/target.h"
#include "tests/unit/unit.h"

static const struct {
    const char *list;
    const char *names; /* NULL if it is refused */
    const char *folded;
} lists[] = {
    {"", "", ""},
    {"n[08-11],m7", "n08 n09 n10 n11 m7 ", "m7,n[08-11]"},
    {"n[8-11]", "n8 n9 n10 n11 ", "n[8-9],n[10-11]"},
    {"n[098-101]", "n098 n099 n100 n101 ", "n[098-101]"},
    {"r[1-2]n[01-02]", "r1n01 r1n02 r2n01 r2n02 ", "r1n[01-02],r2n[01-02]"},
    {"n[1-2]-ib", "n1-ib n2-ib ", "n1-ib,n2-ib"},
    {"n[5],n[1,3-4],n5", "n5 n1 n3 n4 n5 ", "n[1,3-5]"},
    {.list = "n[3-1]"},
    {.list = "n[1-2"},
    {.list = "n1]"},
    {.list = "n[]"},
    {.list = "n[1,a]"},
    {.list = "n[1-[2]]"},
    {.list = "n[1-9]"},
    {.list = "a[1-3]b[1-3]"},
    {.list = "n[0-999999999999999999]"},
    {.list = "n[1234567890123456789]"},
};

TEST_EACH(a_hostlist_is_expanded_and_folded, lists)
{
    struct names names = {0};
    struct buf text = {0};

    ck_assert_int_eq(hostlist_expand(lists[_i].list, 8, &names), lists[_i].names != NULL);
    for (size_t i = 0; i < names.count; i++)
        buf_printf(&text, "%s ", names.items[i].text);
    if (lists[_i].names) {
        ck_assert_str_eq(buf_str(&text), lists[_i].names);
        text.length = 0;
        hostlist_fold(&names, &text);
        ck_assert_str_eq(buf_str(&text), lists[_i].folded);
    }
    buf_fini(&text);
    names_fini(&names);
}

TEST(a_name_has_a_limit_however_it_is_made)
{
    struct names names = {0};
    struct buf list = {0};

    for (int i = 0; i < LONGEST_HOST_NAME; i++)
        buf_put_str(&list, "[1]");
    ck_assert(hostlist_expand(buf_str(&list), 1, &names));
    buf_put_str(&list, "[100000000000000000]");
    ck_assert(!hostlist_expand(buf_str(&list), 1, &names));
    buf_fini(&list);
    names_fini(&names);
}

static const struct {
    char *name;
    const char *host;
} adapters[] = {
    {"node007 mlx5_0", "node007"},
    {"Node007.example.org HCA-1", "node007"},
    {"node007:mlx5_1", "node007"},
    {"node007", "node007"},
    {"MT4123 ConnectX6   Mellanox Technologies", ""},
    {" mlx5_0", ""},
};

TEST_EACH(the_host_of_an_adapter_is_a_target_for_it, adapters)
{
    struct topology_node node = {.info.type = NODE_ADAPTER, .name = adapters[_i].name};
    struct hosts hosts = hosts_of(&(struct topology){.nodes = &node, .node_count = 1});
    struct target target = target_parse("NODE007", strlen("NODE007"));
    bool has_host = *adapters[_i].host;

    ck_assert_uint_eq(hosts.count, has_host);
    ck_assert_str_eq(has_host ? hosts.adapters->host : "", adapters[_i].host);
    ck_assert_int_eq(target_matches_node(&target, node.name, ""), has_host);
    ck_assert_uint_eq(hosts_find(&hosts, "NODE007.cluster").count, has_host);
    ck_assert_uint_eq(hosts_find(&hosts, "node00").count + hosts_find(&hosts, "node0070").count, 0);
    target_fini(&target);
    hosts_fini(&hosts);
}
