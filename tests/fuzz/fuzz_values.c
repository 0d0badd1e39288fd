/* One value, to each small parser: numbers, durations, times, rates, link modes, hostlists,
 * targets and untrusted text. */
#include "collectors/base/link.h"
#include "collectors/base/moment.h"
#include "collectors/base/parse.h"
#include "collectors/host/ethtool_names.h"
#include "collectors/host/rate.h"
#include "collectors/targets/hostlist.h"
#include "collectors/targets/target.h"
#include "tests/fuzz/rig/promises.h"
#include "tests/fuzz/rig/target.h"

#include <stdlib.h>

enum { MOST_NAMES = 64 };

/* Against the C library. It also takes signs and spaces, so it judges only plain digits. */
static void try_numbers(const char *text)
{
    bool is_hexadecimal = text_after(text, "0x") || text_after(text, "0X");
    const char *digits = text + (is_hexadecimal ? 2 : 0);
    bool is_plain =
        *digits &&
        !digits[strspn(digits, is_hexadecimal ? "0123456789abcdefABCDEF" : "0123456789")];
    uint64_t number;
    int64_t signed_number;

    errno = 0;
    uint64_t expected = strtoull(text, NULL, is_hexadecimal ? 16 : 10);
    bool is_number = is_plain && errno == 0;
    REQUIRE(parse_u64(text, &number) ? is_number && number == expected : !is_number);
    if (parse_i64(text, &signed_number))
        REQUIRE(signed_number == strtoll(text, NULL, strpbrk(text, "xX") ? 16 : 10));
    if (parse_guid(text, &expected))
        REQUIRE(parse_guid(text_of_guid(expected).text + 2, &number) && number == expected);
}

static void try_duration(const char *text)
{
    struct buf printed = {0};
    uint64_t duration_ms;
    uint64_t again_ms;

    if (!parse_duration(text, &duration_ms))
        return;
    format_duration(&printed, duration_ms);
    REQUIRE_EXPLAINED(parse_duration(buf_str(&printed), &again_ms) && again_ms == duration_ms,
                      buf_str(&printed));
    buf_fini(&printed);
}

static void try_moment(const char *text)
{
    const uint64_t now_ms = 1800000000000;
    uint64_t wall_ms;

    if (parse_moment(text, now_ms, &wall_ms))
        REQUIRE(wall_ms <= INT64_MAX && *text_of_moment(wall_ms).text);
}

static void try_hostlist(const char *text)
{
    struct names names = {0};
    struct names again = {0};
    struct buf folded = {0};

    if (hostlist_expand(text, MOST_NAMES, &names)) {
        REQUIRE(names.count <= MOST_NAMES);
        hostlist_fold(&names, &folded);
        REQUIRE_EXPLAINED(hostlist_expand(buf_str(&folded), MOST_NAMES, &again), buf_str(&folded));
        for (size_t i = 0; i < names.count; i++)
            REQUIRE_EXPLAINED(names_contain(&again, names.items[i].text), buf_str(&folded));
    }
    names_fini(&names);
    names_fini(&again);
    buf_fini(&folded);
}

/* A pattern matches each name that it expands to. */
static void try_target(const char *text)
{
    struct target target = target_parse(text, strlen(text));
    struct names names = {0};
    struct buf regex = {0};

    if (pattern_expand(target.name, MOST_NAMES, &names))
        for (const struct name *name = names.items; name < names.items + names.count; name++)
            REQUIRE_EXPLAINED(pattern_matches(target.name, name->text, strlen(name->text)),
                              name->text);
    target_matches_node(&target, "MF0;leaf02:MQM8700/U1", "12");
    target_matches_node(&(struct target){"node[001-032]", NULL}, text, "1");
    pattern_has_falling_range(target.name);
    pattern_put_regex(target.name, ".", &regex);
    target_put_short_name_regex(&target, &regex);
    patterns_split(&names, text);
    assignments_find(&names, "mlx5_0", "1", true);
    buf_fini(&regex);
    names_fini(&names);
    target_fini(&target);
}

static void try_link(const char *text)
{
    struct link_mode mode = link_mode_parse(text);
    struct link_mode again = link_mode_parse(link_mode_text(mode).text);

    REQUIRE(again.lanes == mode.lanes && again.speed == mode.speed);
    for (int infiniband = 0; infiniband <= 1; infiniband++) {
        struct port_rate rate = rate_parse(text, infiniband);

        /* A state file holds it as a signed number. */
        REQUIRE(rate.bytes_per_second <= INT64_MAX && memchr(rate.speed, 0, sizeof(rate.speed)));
    }
}

static void try_text(const char *text)
{
    struct buf once = {0};
    struct buf twice = {0};

    text_put_printable(&once, text);
    text_put_printable(&twice, buf_str(&once));
    REQUIRE(strcmp(buf_str(&once), buf_str(&twice)) == 0);
    text_put_quoted(&once, text);
    require_clean_text(buf_str(&once), once.length);
    REQUIRE(!strchr(buf_str(&once), '\n'));
    buf_fini(&once);
    buf_fini(&twice);
}

void fuzz(char *input, size_t length)
{
    (void)length;
    try_numbers(input);
    try_duration(input);
    try_moment(input);
    try_hostlist(input);
    try_target(input);
    try_link(input);
    try_text(input);
    ethtool_counters_add(&(struct ethtool_counters){0}, input, 1);
}
