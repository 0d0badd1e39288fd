/* Patterns and targets. The regular expressions for Prometheus must agree with the matcher. */
#include "collectors/base/mem.h"
#include "collectors/targets/target.h"
#include "tests/unit/unit.h"

#include <fnmatch.h>
#include <regex.h>
#include <stdio.h>

static bool matches(const char *pattern, const char *text)
{
    return pattern_matches(pattern, text, strlen(text));
}

static const struct {
    const char *pattern;
    const char *matched;
    const char *unmatched;
} patterns[] = {
    {"mlx5_[8-11]", "mlx5_8 mlx5_9 mlx5_10 MLX5_11", "mlx5_1 mlx5_7 mlx5_12 mlx5_08 mlx5_"},
    {"node000[16-47]", "node00016 node00020 node00047", "node0001 node0007 node00015 node00048"},
    {"node[001-032,040]", "node001 node032 node040", "node1 node33 node033 node0 node0001"},
    {"node[008-11,]", "node008 node011", "node1 node8 node012"},
    {"mlx5_[01-3]", "mlx5_0 mlx5_3", "mlx5_01"},
    {"r[1-2]n[08-10]", "r1n08 r2n10", "r3n08 r1n8"},
    {"n[1-12]*", "n1 n13 n9x", "n0 n"},
    {"mlx5_[02]", "mlx5_0 mlx5_2 mlx5_02", "mlx5_1"},
    {"mlx5_[0-24-7]", "mlx5_0 mlx5_5", "mlx5_3 mlx5_24"},
    {"mlx5_[14-7]", "mlx5_1 mlx5_7", "mlx5_2 mlx5_14"},
    {"*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*b", "aaaaaaaaaaaaaaab",
     "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"},
};

static void assert_each(const char *pattern, const char *texts, bool expected)
{
    struct names names = {0};

    names_split(&names, texts, " ");
    for (size_t i = 0; i < names.count; i++)
        ck_assert_msg(matches(pattern, names.items[i].text) == expected, "%s on %s", pattern,
                      names.items[i].text);
    names_fini(&names);
}

TEST_EACH(a_hostlist_matches_its_names, patterns)
{
    assert_each(patterns[_i].pattern, patterns[_i].matched, true);
    assert_each(patterns[_i].pattern, patterns[_i].unmatched, false);
}

static const char *const shell_patterns[] = {
    "*",     "mlx5_?",       "mlx5_[0-3]", "mlx5_[!0-3]*", "*[a-f]*[13]",
    "[]x]*", "*[[:digit:]]", "mlx5_[",     "*_[4,5]",
};

TEST_EACH(a_shell_pattern_matches_as_in_the_shell, shell_patterns)
{
    static const char *const texts[] = {"",  "mlx5_0", "mlx5_4",  "mlx5_10",
                                        "]", "mlx5_[", "mlx5_41", "ibp3s0f1"};

    for (size_t i = 0; i < COUNT_OF(texts); i++)
        ck_assert_msg(matches(shell_patterns[_i], texts[i]) ==
                          (fnmatch(shell_patterns[_i], texts[i], 0) == 0),
                      "%s on %s", shell_patterns[_i], texts[i]);
}

static const struct {
    unsigned low;
    unsigned high;
    int width;
} ranges[] = {{0, 11, 1}, {0, 1200, 1}, {0, 999, 3},   {7, 1093, 2}, {16, 47, 2},
              {1, 32, 3}, {99, 101, 4}, {100, 999, 3}, {0, 99, 1},   {5, 5, 2}};

TEST_EACH(a_range_and_its_regular_expression_take_just_its_numbers, ranges)
{
    char *pattern = mem_format("[%0*u-%0*u]", ranges[_i].width, ranges[_i].low, ranges[_i].width,
                               ranges[_i].high);
    struct buf expression = {0};
    regex_t compiled;

    buf_put_char(&expression, '^');
    pattern_put_regex(pattern, ".", &expression);
    buf_put_char(&expression, '$');
    ck_assert_int_eq(regcomp(&compiled, buf_str(&expression), REG_EXTENDED | REG_NOSUB), 0);
    for (unsigned trial = 0; trial < 1300 * 4; trial++) {
        unsigned number = trial / 4;
        char text[16];
        char listed[16];

        snprintf(text, sizeof(text), "%0*u", (int)(trial % 4) + 1, number);
        snprintf(listed, sizeof(listed), "%0*u", ranges[_i].width, number);

        bool expected =
            number >= ranges[_i].low && number <= ranges[_i].high && strcmp(text, listed) == 0;
        if (matches(pattern, text) != expected ||
            (regexec(&compiled, text, 0, NULL, 0) == 0) != expected)
            ck_abort_msg("%s as %s on %s", pattern, buf_str(&expression), text);
    }
    regfree(&compiled);
    buf_fini(&expression);
    free(pattern);
}

static const struct {
    const char *target;
    const char *node;
    const char *port;
    bool matches;
} nodes[] = {
    {"node007", "node007 mlx5_0", "1", true},
    {"NODE[001-010]", "node007.example.org HCA-1", "1", true},
    {"node007 mlx5_0", "node007 mlx5_0", "1", true},
    {"node007 mlx5_0", "node007 mlx5_1", "1", false},
    {"node00", "node007 mlx5_0", "1", false},
    {"leaf02:03", "MF0;leaf02:MQM8700/U1", "3", true},
    {"leaf02:[1-12]", "MF0;leaf02:MQM8700/U1", "13", false},
    {"leaf02:*", "leaf02", "", false},
    {"MF0;leaf02:MQM8700/U1", "MF0;leaf02:MQM8700/U1", "", true},
    {"MT4129", "MT4129 ConnectX7 Mellanox Technologies", "1", false},
    {"0X2C9030000abcd:7", "0x0002c9030000abcd", "7", true},
};

TEST_EACH(a_node_goes_by_its_whole_name_or_its_short_one, nodes)
{
    struct target target = target_parse(nodes[_i].target, SIZE_MAX);

    ck_assert(target_matches_node(&target, nodes[_i].node, nodes[_i].port) == nodes[_i].matches);
    target_fini(&target);
}

TEST(only_a_finite_hostlist_has_a_list_of_names)
{
    struct names names = {0};

    ck_assert(!pattern_list_names("mlx5_[0-7]", 100, &names));
    ck_assert(!pattern_list_names("mlx5_[0-11]*", 100, &names));
    ck_assert(!pattern_list_names("n[0-999999999999]", 100, &names));
    ck_assert(pattern_list_names("r[1-2]n[09-10]", 100, &names));
    ck_assert_uint_eq(names.count, 4);
    ck_assert_str_eq(names.items[2].text, "r2n09");
    names_fini(&names);
}
