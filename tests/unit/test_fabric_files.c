/* The files that the fabric's settings name: the topology, the name map and the M_Key. */
#include "collectors/base/mem.h"
#include "collectors/fabric/baseline/topology_file.h"
#include "collectors/fabric/plan.h"
#include "collectors/fabric/sweep/model.h"
#include "tests/unit/unit.h"

static struct error error;

TEST(a_topology_is_the_same_in_any_order)
{
    static const char leaf[] = "Switch 8 \"S-0000000000000010\"\n[1] \"H-0000000000000020\"[1]\n";
    static const char host[] = "Ca 1 \"H-0000000000000020\"\n[1] \"S-0000000000000010\"[1]\n";
    struct topology_file one;
    struct topology_file other;

    ck_assert_int_eq(topology_file_load(scratch_write("f", leaf), &one, &error), 0);
    ck_assert_int_eq(topology_file_load(scratch_write("f", host), &other, &error), 0);
    ck_assert_uint_eq(one.declared->declared_from, other.declared->declared_from);
    topology_file_fini(&one);
    topology_file_fini(&other);
}

#define LEAF "Switch 8 \"S-01\"\n[1] \"H-02\"[1]\n"

/* Each cable is listed once, so that the loss of any line changes the hash. */
static const char clean[] =
    "#\n# Topology file: generated on Sat Mar 14 02:00:00 2026\n#\n\n"
    "vendid=0x2c9\nswitchguid=0x10(10)\n"
    "Switch\t8 \"S-0000000000000010\"\t\t# \"leaf\" base port 0 lid 2 lmc 0\n"
    "[1]\t\"H-0000000000000020\"[1](21) \t\t# \"H-20\" lid 1 4xHDR\n"
    "[2][ext 4]\t\"S-0000000000000030\"[7]\t\t# \"spine\" lid 3 4xEDR\n\n"
    "caguid=0x40\nCa\t1 \"H-0000000000000040\"\t\t# \"host\"\n"
    "[1](41) \t\"S-0000000000000030\"[1]\t\t# lid 4 lmc 0 \"S-30\" lid 3 2xNDR\n";

static uint32_t hash_of(const char *text)
{
    struct topology_file file;

    ck_assert_msg(topology_file_load(scratch_write("f", text), &file, &error) == 0, "%s in %s",
                  error.text, text);

    uint32_t hash = file.declared->declared_from;
    topology_file_fini(&file);
    return hash;
}

static const struct {
    const char *before, *tab, *newline, *after;
} logs[] = {
    {"", "", "\n", ""},
    {"", "     ", "\r\n", ""},
    {"[root@head ~]# ibnetdiscover\n", "\t", "\n", "[root@head ~]# "},
    {"Last login: today\n[12:30] ca1:~$ sudo ibnetdiscover\n", "", "\n",
     "[1]+  Done  sleep 1\nca1:~$ exit\nlogout\n"},
    {"\033]0;head\a\033[01;32mhead\033(B\033[m$ ibnetdiscover\n", "\033[0m\t", "\033[K\n\033[1;31m",
     "\033]0;head\033\\\033[?2004h$ "},
    {"", "\t", "query_smp.c:186; umad (DR path 0,1 Attr 0x11:0) bad status 110\n\n", ""},
    {LEAF "$ ibnetdiscover -C mlx5_1\n", "\t", "\n", ""},
};

TEST_EACH(a_terminal_log_reads_as_the_clean_output, logs)
{
    char *plain = mem_format("%s%s", strstr(logs[_i].before, LEAF) ? LEAF : "", clean);
    struct buf log = {0};

    buf_put_str(&log, logs[_i].before);
    for (const char *at = clean; *at; at++)
        if (*at == '\t' || *at == '\n')
            buf_put_str(&log, *at == '\t' ? logs[_i].tab : logs[_i].newline);
        else
            buf_put_char(&log, *at);
    buf_put_str(&log, logs[_i].after);
    ck_assert_uint_eq(hash_of(buf_str(&log)), hash_of(plain));
    buf_fini(&log);
    free(plain);
}

static const char *const warnings[] = {
    "query_smp.c:186; umad (DR path slid 0; dlid 0; 0,1,1 Attr 0x11:0) bad status 110; timed out\n",
    "src/query_smp.c:197; mad (DR path slid 0; dlid 0; 0,1 Attr 0xff90:1) bad status 0xc\n",
    "./libibnetdisc/query_smp.c:186; umad\n../libibnetdisc/ibnetdisc.c:90; Failed to resolve\n",
    "/var/tmp/rdma-core-44.0/libibnetdisc/query_smp.c:186; umad\n",
    "\033[31mibwarn: [4711] mad_rpc: _do_madrpc failed; dport (Lid 3)\033[0m\n",
};

TEST_EACH(a_warning_may_break_in_at_any_byte, warnings)
{
    uint32_t expected = hash_of(clean);

    for (int at = 0; at < (int)sizeof(clean); at++) {
        char *log = mem_format("%.*s%s%s", at, clean, warnings[_i], clean + at);

        ck_assert_msg(hash_of(log) == expected, "misread: %s", log);
        free(log);
    }
}

TEST(a_warning_at_the_end_of_a_line_does_not_swallow_the_next)
{
    uint32_t expected = hash_of(LEAF "[2] \"H-03\"[1] # 4xHDR\n[3] \"H-04\"[1]\n");

    ck_assert_uint_eq(hash_of(LEAF "[2] \"H-03\"[1] # 4xHDRibwarn: [7] late\n[3] \"H-04\"[1]\n"),
                      expected);
}

TEST(a_description_does_not_make_the_file_a_plan)
{
    ck_assert_uint_eq(hash_of("#\nSwitch 8 \"S-01\" # \"a,node,port,peer_node,peer_port,z\"\n"
                              "[1] \"H-02\"[1]\n"),
                      hash_of(LEAF));
    ck_assert_uint_eq(hash_of("Switch 8 \"S-01\"\n[1] \"H-02\"[1] # \"a;node;port;z\"\n"),
                      hash_of(LEAF));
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
    {"SW 12 1 0x01 4x QDR - CA", "f:1: this is the output of ibnetdiscover -p"},
    {"$ ibnetdiscover -p\nCA     1  1 0x01 4x HDR - SW",
     "f:2: this is the output of ibnetdiscover -p"},
    {"\nnode,port\nleaf01,1", "f:2: the header has no column peer_node"},
    {"Switch\t : 0x01 ports 8 devid 0x0", "f:1: this line is not"},
    {LEAF "rubbish\n[2] \"H-03\"[1]", "f:3: this line is not ibnetdiscover's output: rubbish"},
    {LEAF "caguid=0x2\nC", "f:4: this line is not"},
    {LEAF "[2", "f:3: expected a port"},
    {LEAF "2] \"H-03\"[1]\n$ ", "f:3: a damaged line"},
    {LEAF "[x] \"H-03\"[1]", "f:3: a damaged line"},
    {LEAF "03) # \"host\" lid 4 4xHDR", "f:3: a damaged line"},
    {"witch 8 \"S-05\"\n" LEAF, "f:1: a damaged line"},
    {LEAF "caguid=0x3Ca 1 \"H-03\"", "f:3: a damaged line"},
    {LEAF "[2] \"H-03\"[1] # \"a\" 4xHDR[3] \"H-04\"[1]", "f:3: two lines have run together"},
    {LEAF "ibwarn: [7] cut short[2] \"H-03\"[1]", "f:3: a damaged line"},
    {LEAF "[2] \"H-0ibwarn: [7] lost\n[3] \"H-04\"[1]", "f:3: expected a node"},
    {LEAF "[2] \"H-0ibwarn: [7] late\n3\"[1]\n[0]", "f:5: expected a port"},
};

TEST_EACH(a_bad_topology_is_refused_with_its_line, bad_topologies)
{
    struct topology_file file;

    ck_assert_int_ne(topology_file_load(scratch_write("f", bad_topologies[_i][0]), &file, &error),
                     0);
    assert_contains(error.text, bad_topologies[_i][1]);
}

static const char *const name_lines[][2] = {
    {"0x0002c903007b78b0 \"leaf 01\"", "leaf 01"},
    {"  0X2C903007B78B0\t\" a # b \"  # rack 7", "a # b"},
    {"0002c903007b78b0 bare name # comment", "bare name"},
    {"0002:c903:007b:78b0 \"caf\xe9\"", "caf\xe9"},
    {"bad line\n0x0002c903007b78b0 \"first\"\n0x0002c903007b78b0 \"second\"", "first"},
    {"0x0002c903007b78b0 \"open # rack 7", "open"},
    {"0x0002c903007b78b0 \"leaf\" in rack \"7\"", "leaf"},
    {"0x0002c903007b78b0 \"a # b\" remark", "a # b"},
    {"0x0002c903007b78b0 19\" rack", "19\" rack"},
    {"0x0002c903007b78b0 \"\"", NULL},
    {"0x0002c903007b78b0", NULL},
    {"# 0x0002c903007b78b0 \"off\"", NULL},
};

TEST_EACH(the_name_map_takes_what_people_write, name_lines)
{
    struct name_map *map;

    ck_assert_int_eq(name_map_load(scratch_write("f", name_lines[_i][0]), &map, &error), 0);
    ck_assert_pstr_eq(name_map_find(map, 0x0002c903007b78b0), name_lines[_i][1]);
    ck_assert_int_eq(name_map_check(map, &error), name_lines[_i][1] ? 0 : -EINVAL);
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
