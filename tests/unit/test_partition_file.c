/* What OpenSM makes of good files is compared in tests/integration/test_partitions.py. */
#include "collectors/partitions/declared.h"
#include "tests/unit/unit.h"

static struct error error;

static struct declared *load(const char *text)
{
    struct declared *declared = NULL;

    return declared_load(scratch_write("partitions", text), &declared, &error) ? NULL : declared;
}

static const struct {
    const char *text;
    const char *message;
} mistakes[] = {
    {"\n# a comment\nstorage=0x10 ALL ;", ":3: expected NAME=KEY, any flags and \":\" on one line"},
    {"a=0x10000 : ALL ;", ":1: expected a P_Key of up to 0xffff, but got \"0x10000\""},
    {"a=-1 : ALL ;", "expected a P_Key"},
    {"a=1 : 0x71,\nnode007 ;", ":2: expected a port's GUID, a keyword such as ALL"},
    {"a=1 : 0x10000000000000000 ;", "expected a port's GUID"},
    {"a=1 : 0x71 0x81 ;", "but got \"0x71 0x81\""},
    {"a=1 : 0x71\nb=2 : 0x81 ;", ":2: a rule starts before the last one has ended"},
    {"a=1 : 0x71=fulll ;", "expected full, limited or both, but got \"fulll\""},
    {"a=1, defmember : 0x71 ;", "expected full, limited or both"},
    {"a=1, defmembr=full : 0x71 ;", "the nearest is defmember"},
    {"a=1, mtu=4096 : 0x71 ;", "mtu takes a code from 0 to 5, but got \"4096\""},
    {"a=1, rate=100 : 0x71 ;", "rate takes a code"},
    {"a=1 :\nmgid=fe80::1\n;", ":2: expected a multicast GID"},
};

TEST_EACH(a_mistake_is_refused_with_its_line_and_cause, mistakes)
{
    ck_assert_ptr_null(load(mistakes[_i].text));
    assert_contains(error.text, mistakes[_i].message);
}

static const char *const spellings[] = {
    "a=0x10 : 0x71=full ;",
    "\xef\xbb\xbf\r\na=0X8010:\r\n\t0X71 = FULL,\r\n;\r\n",
    "16, DefMember=Full, a_vendor_flag=7 : 113",
    "a=020 : ALL ; a : 0x71=both ;;",
};

TEST_EACH(a_rule_reads_the_same_however_it_is_saved, spellings)
{
    struct declared *declared = load(spellings[_i]);

    ck_assert_msg(declared, "%s", error.text);

    struct pkeys keys = declared_keys(declared, 0x71, false);
    ck_assert(pkeys_equal(&keys, &(struct pkeys){(uint16_t[]){0x8010, 0x7fff}, 2}));
    pkeys_fini(&keys);
    declared_free(declared);
}

TEST(the_line_to_change_is_the_one_that_makes_the_group)
{
    struct declared *declared = load("a=1 : ALL ;\nb=1, ipoib : ;\nc=1, ipoib : ;\n");

    ck_assert_uint_eq(declared_partition(declared, 1)->line, 2);
    ck_assert_str_eq(declared_partition(declared, 1)->name, "a");
    ck_assert_uint_eq(declared_partition(declared, DEFAULT_PARTITION)->line, 0);
    declared_free(declared);
}

/* The default partition's implied rule counts too. */
static const struct {
    const char *start;
    const char *repeated;
    unsigned most;
    const char *message;
} limits[] = {
    {"", ":;", 4095, "limit of 4096 partitions"},
    {"", "1:;", 65535, "limit of 65536 rules"},
    {"1:", "7,", 1048574, "limit of 1048576 members"},
    {"1:", "ALL,", 1022, "limit of 1024 uses of ALL"},
};

TEST_EACH(a_file_is_taken_at_each_limit_and_refused_past_it, limits)
{
    struct buf text = {0};

    buf_put_str(&text, limits[_i].start);
    for (unsigned i = 0; i < limits[_i].most; i++)
        buf_put_str(&text, limits[_i].repeated);

    struct declared *declared = load(buf_str(&text));
    ck_assert_msg(declared, "%s", error.text);
    declared_free(declared);
    buf_put_str(&text, limits[_i].repeated);
    ck_assert_ptr_null(load(buf_str(&text)));
    assert_contains(error.text, limits[_i].message);
    buf_fini(&text);
}
