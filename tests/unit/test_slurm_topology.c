/* The topology as Slurm's topology.conf. tests/slow/test_slurm.py gives such files to slurmctld. */
#include "exporter/topology/text.h"
#include "tests/unit/sweep_rig.h"

#include <inttypes.h>

static void join(struct scripted_node *one, struct scripted_node *other)
{
    struct scripted_node *ends[] = {one, other};
    uint8_t ports[] = {1, 1};

    for (size_t i = 0; i < COUNT_OF(ends); i++)
        while (ends[i]->ports[ports[i]].peer)
            ports[i]++;
    scripted_link(one, ports[0], other, ports[1]);
}

/* A name that starts with "n" is an adapter's. */
static struct scripted_node *node_called(const char *name)
{
    for (struct scripted_node *node = rig.fabric->nodes; node; node = node->next)
        if (strcmp(node->description, name) == 0)
            return node;
    return scripted_add(rig.fabric, *name == 'n' ? NODE_ADAPTER : NODE_SWITCH,
                        *name == 'n' ? 2 : 12, name);
}

/* Each item is a switch and what is cabled to it: "a:n1,n2;top:a". Our host is n1. */
static void lay(const char *cabling)
{
    struct names items = {0};

    rig_begin();
    COPY_TEXT(rig.fabric->host->description, "n1");
    names_split(&items, cabling, ";");
    for (size_t i = 0; i < items.count; i++) {
        struct names nodes = {0};

        names_split(&nodes, items.items[i].text, ":,");
        for (size_t j = 1; j < nodes.count; j++)
            join(node_called(nodes.items[0].text), node_called(nodes.items[j].text));
        names_fini(&nodes);
    }
    names_fini(&items);
    scripted_set_master(rig.fabric, rig.fabric->host, 1);
}

static void rename_node(const char *name, const char *description)
{
    COPY_TEXT(node_called(name)->description, description);
}

static struct buf file;

/* The file's lines without the comments, and without "SwitchName=". */
static const char *switches(void)
{
    static struct buf kept;
    struct names lines = {0};

    sweep();
    text_source_drain(topology_text_new(rig.topology, TOPOLOGY_SLURM), &file);
    names_split(&lines, buf_str(&file), "\n");
    for (size_t i = 0; i < lines.count; i++) {
        const char *rest = text_after(lines.items[i].text, "SwitchName=");

        ck_assert(rest || *lines.items[i].text == '#');
        if (rest)
            buf_printf(&kept, "%s\n", rest);
    }
    names_fini(&lines);
    return buf_str(&kept);
}

static const char *const shapes[][2] = {
    {"a:n1,n2,n3,n5", "a Nodes=n[1-3,5]\n"},
    /* Parallel cables, and a leaf without hosts. */
    {"l1:n1;l2:n2;s1:l1,l1,l2,l3;s2:l1,l2,l3",
     "l1 Nodes=n1\nl2 Nodes=n2\ns1 Switches=l[1-2]\ns2 Switches=l[1-2]\n"},
    /* Three tiers. */
    {"l1:n1;l2:n2;l3:n3;s1:l1,l2;s2:l3;core:s1,s2",
     "l1 Nodes=n1\nl2 Nodes=n2\nl3 Nodes=n3\ns1 Switches=l[1-2]\ns2 Switches=l3\n"
     "core Switches=s[1-2]\n"},
    /* Two rails, whose second leaves and their spine are left with no host. */
    {"a1:n1,n2;b1:n1 b,n2 b;a2:n3;b2:n3 b;sa:a1,a2;sb:b1,b2;core:sa,sb",
     "a1 Nodes=n[1-2]\na2 Nodes=n3\nsa Switches=a[1-2]\n"},
    /* Both rails on one leaf. */
    {"a:n1,n1 b,n2,n2", "a Nodes=n[1-2]\n"},
    /* A spine with a host. */
    {"l1:n1;l2:n2;s:l1,l2,n9",
     "l1 Nodes=n1\nl2 Nodes=n2\ns_hosts Nodes=n9\ns Switches=l[1-2],s_hosts\n"},
    /* A spine that lacks a leaf. */
    {"l1:n1;l2:n2;s1:l1;s2:l1,l2", "l1 Nodes=n1\nl2 Nodes=n2\ns1 Switches=l1\ns2 Switches=l[1-2]\n"
                                   "top_1 Switches=s[1-2]\n"},
    /* A ring, and two switches side by side. */
    {"r1:n1,r2;r2:n2,r3;r3:n3,r1",
     "r1 Nodes=n1\nr2 Nodes=n2\nr3 Nodes=n3\ntop_1 Switches=r[1-3]\n"},
    {"a:n1,b;b:n2", "a Nodes=n1\nb Nodes=n2\ntop_1 Switches=a,b\n"},
    /* Spines that are cabled to each other, as in Dragonfly+. */
    {"l1:n1;l2:n2;s1:l1,s2;s2:l2",
     "l1 Nodes=n1\nl2 Nodes=n2\ns1 Switches=l1\ns2 Switches=l2\ntop_1 Switches=s[1-2]\n"},
};

TEST_EACH(each_shape_becomes_a_tree, shapes)
{
    lay(shapes[_i][0]);
    ck_assert_str_eq(switches(), shapes[_i][1]);
}

TEST(subnets_stay_apart_and_a_host_on_two_goes_to_the_larger)
{
    lay("storage:n1,n2,n7;compute:n1 b,n2 b,n3,n4");
    rig_add_local_port(1, node_called("n1 b"));
    scripted_set_master(rig.fabric, node_called("n3"), 1);
    ck_assert_str_eq(switches(), "compute Nodes=n[1-4]\nstorage Nodes=n7\n");
}

TEST(hosts_on_two_equal_subnets_all_go_to_the_same)
{
    lay("a:n1,n2 b;b:n1 b,n2");
    rig_add_local_port(1, node_called("n1 b"));
    scripted_set_master(rig.fabric, node_called("n2"), 1);
    ck_assert_str_eq(switches(), "a Nodes=n[1-2]\n");
}

TEST(switch_names_are_plain_and_unique)
{
    struct buf expected = {0};

    lay("a:n1;b:n2;c:n3;d:n4;e:n5;top:a,b,c,d,e");
    buf_printf(&expected,
               "ib-1 Nodes=n1\nrack-7-SwitchName-x Nodes=n5\nswitch_%016" PRIx64 " Nodes=n4\n"
               "twin_%016" PRIx64 " Nodes=n2\nTWIN_%016" PRIx64 " Nodes=n3\n",
               node_called("d")->guid, node_called("b")->guid, node_called("c")->guid);
    rename_node("a", "MF0;ib_1:MQM8700/U1");
    rename_node("b", "twin");
    rename_node("c", "TWIN");
    rename_node("d", "Quantum Mellanox Technologies");
    rename_node("e", " rack #7\xff\nSwitchName=[x],\\");
    assert_contains(switches(), buf_str(&expected));
    assert_contains(buf_str(&file), "# \"MF0;ib_1:MQM8700/U1\" 0x");
    assert_lacks(buf_str(&file), "\\\n");
    buf_fini(&expected);
}

TEST(a_name_does_not_end_in_a_number_that_slurm_cannot_hold)
{
    lay("sw99999999999999999999:n1");
    assert_contains(switches(), "sw99999999999999999999_");
}

TEST(adapters_without_a_host_name_are_counted)
{
    struct names warnings = {0};
    struct error error;

    lay("a:n1,n2,n3,n4,n5,n6");
    rename_node("n2", "Node02.example.org mlx5_0");
    rename_node("n3", "MT4123 ConnectX6 Mellanox Technologies");
    rename_node("n4", "localhost mlx5_0");
    rename_node("n5", "a[1-9],b=c mlx5_0");
    rename_node("n6", "Mellanox Technologies Aggregation Node");
    ck_assert_str_eq(switches(), "a Nodes=n1,Node02\n");
    ck_assert_int_eq(topology_format_review(TOPOLOGY_SLURM, rig.topology, &warnings, &error), 0);
    ck_assert_uint_eq(warnings.count, 1);
    assert_contains(warnings.items->text, "host name: 3");
    assert_contains(buf_str(&file), warnings.items->text);
    names_fini(&warnings);
}

static const char *const useless[][3] = {{"n1:n2", "n1", "has no switch"},
                                         {"a:n1", "localhost", "no adapter on a switch has"}};

TEST_EACH(a_file_without_a_switch_is_refused, useless)
{
    struct names warnings = {0};
    struct error error;

    lay(useless[_i][0]);
    rename_node("n1", useless[_i][1]);
    sweep();
    ck_assert_int_ne(topology_format_review(TOPOLOGY_SLURM, rig.topology, &warnings, &error), 0);
    assert_contains(error.text, useless[_i][2]);
    names_fini(&warnings);
}
