/* The files that the fabric's settings name: the topology, the name map and the M_Key. */
#include "collectors/fabric/plan.h"
#include "collectors/fabric/topology_file.h"
#include "tests/unit/unit.h"

static struct error error;

TEST(a_topology_is_the_same_in_any_order)
{
    static const char leaf[] = "Switch 8 \"S-0000000000000010\"\n[1] \"H-0000000000000020\"[1]\n";
    static const char host[] = "Ca 1 \"H-0000000000000020\"\n[1] \"S-0000000000000010\"[1]\n";
    struct model *one;
    struct model *other;

    ck_assert_int_eq(topology_file_load(scratch_write("f", leaf), &one, &error), 0);
    ck_assert_int_eq(topology_file_load(scratch_write("f", host), &other, &error), 0);
    ck_assert_uint_eq(one->declared_from, other->declared_from);
    model_free(one);
    model_free(other);
}

static const char *const bad_topologies[][2] = {
    {"# nothing\n", "lists no cable"},
    {"\n[1] \"S-01\"[1]", "f:2: a port before any Switch"},
    {"Switch 8 \"leaf01\"", "f:1: expected a node such as"},
    {"Switch 800 \"S-01\"", "ports up to 254"},
    {"Switch 8 \"S-01\"\n[0] \"H-02\"[1]", "f:2: expected a port from [1] to [254]"},
    {"Switch 8 \"S-01\"\n[1] \"H-02\"[", "f:2: expected the far end's port"},
    {"Switch 8 \"S-01\"\n[1] \"H-01\"[1]", "another kind of node"},
    {"Switch 8 \"S-01\"\n[1] \"H-02\"[1]\n[2] \"H-02\"[1]", "f:3: an earlier line cables"},
    {"SW 12 1 0x01 4x QDR - CA", "no line of ibnetdiscover's output"},
};

TEST_EACH(a_bad_topology_is_refused_with_its_line, bad_topologies)
{
    struct model *model;

    ck_assert_int_ne(topology_file_load(scratch_write("f", bad_topologies[_i][0]), &model, &error),
                     0);
    assert_contains(error.text, bad_topologies[_i][1]);
}

static const char *const name_lines[][2] = {
    {"0x0002c903007b78b0 \"leaf 01\"", "leaf 01"},
    {"  0X2C903007B78B0\t\" a # b \"  # rack 7", "a # b"},
    {"0002c903007b78b0 bare name # comment", "bare name"},
    {"0002:c903:007b:78b0 \"caf\xe9\"", "caf\xe9"},
    {"bad line\n0x0002c903007b78b0 \"first\"\n0x0002c903007b78b0 \"second\"", "first"},
    {"0x0002c903007b78b0 \"open", NULL},
    {"0x0002c903007b78b0 \"\"", NULL},
    {"0x0002c903007b78b0", NULL},
    {"# 0x0002c903007b78b0 \"off\"", NULL},
};

TEST_EACH(the_name_map_takes_what_people_write, name_lines)
{
    struct name_map *map;

    ck_assert_int_eq(name_map_load(scratch_write("f", name_lines[_i][0]), &map, &error), 0);
    ck_assert_pstr_eq(name_map_find(map, 0x0002c903007b78b0), name_lines[_i][1]);
    name_map_free(map);
}

TEST(an_m_key_is_read_but_never_quoted)
{
    uint64_t key;

    ck_assert_int_eq(m_key_load(scratch_write("f", "0xFEDCBA9876543210\r\n"), &key, &error), 0);
    ck_assert_uint_eq(key, 0xfedcba9876543210);
    ck_assert_int_ne(m_key_load(scratch_write("f", "m_key 0x5ec2e7"), &key, &error), 0);
    assert_lacks(error.text, "5ec2e7");
    ck_assert_int_ne(m_key_load(scratch_write("f", "0000000000000010"), &key, &error), 0);
    ck_assert_int_ne(m_key_load(scratch_write("f", "1234567890123456"), &key, &error), 0);
}
