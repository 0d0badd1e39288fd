#include "collectors/base/clock.h"
#include "exporter/active/expectation.h"
#include "exporter/active/gids.h"
#include "exporter/active/isolate.h"
#include "exporter/active/pkeys.h"
#include "tests/unit/unit.h"

#include <arpa/inet.h>
#include <signal.h>

static const struct {
    struct port_capacity from;
    struct port_capacity to;
    uint64_t rate;
    enum result_status status;
} verdicts[] = {
    {{400, 504}, {400, 504}, 340, RESULT_OK},      {{400, 504}, {400, 504}, 339, RESULT_WARNING},
    {{400, 504}, {400, 504}, 170, RESULT_WARNING}, {{400, 504}, {400, 504}, 169, RESULT_CRITICAL},
    {{400, 504}, {400, 250}, 175, RESULT_OK},      {{400, 250}, {400, 504}, 174, RESULT_WARNING},
    {{400, 0}, {100, 0}, 85, RESULT_OK},           {{100, 0}, {400, 0}, 84, RESULT_WARNING},
    {{400, 504}, {0, 504}, 400, RESULT_UNKNOWN},
};

TEST_EACH(the_narrowest_part_sets_the_expectation, verdicts)
{
    struct expectation expectation = expectation_of(verdicts[_i].from, verdicts[_i].to);

    ck_assert_int_eq(expectation_judge(expectation, verdicts[_i].rate), verdicts[_i].status);
}

static void add_gid(struct gids *gids, const char *address, enum gid_kind kind)
{
    struct gid *gid = &gids->items[gids->count];

    *gid = (struct gid){.kind = kind, .index = (uint8_t)gids->count++};
    ck_assert_int_eq(inet_pton(AF_INET6, address, &gid->address), 1);
}

TEST(two_ports_use_their_gids_of_one_kind_and_subnet)
{
    struct gids from = {0};
    struct gids to = {0};
    struct gid chosen[2];

    add_gid(&from, "fe80::1", GID_LINK_LOCAL);
    add_gid(&from, "::ffff:192.0.2.1", GID_IPV4);
    add_gid(&from, "::ffff:198.51.100.1", GID_IPV4);
    add_gid(&to, "::ffff:198.51.100.2", GID_IPV4);
    add_gid(&to, "::ffff:203.0.113.2", GID_IPV4);
    ck_assert(gids_choose(&from, &to, GID_IPV4, chosen));
    ck_assert(chosen[0].index == 2 && chosen[1].index == 0);
    ck_assert(!gids_choose(&from, &to, GID_LINK_LOCAL, chosen));
}

static const struct {
    struct pkeys from;
    struct pkeys to;
    bool may_talk;
    uint16_t indexes[2];
} partitions[] = {
    {{{0xffff, 0x8005}}, {{0xffff, 0x8005}}, true, {0, 0}},
    {{{0x7fff, 0x8005}}, {{0x7fff, 0x8004, 0x8005}}, true, {1, 2}},
    {{{0x7fff, 0x0005}}, {{0x7fff, 0x8005}}, true, {1, 1}},
    {{{0x7fff, 0x8005}}, {{0x0005, 0x7fff}}, true, {1, 0}},
    {{{0x7fff, 0x8000}}, {{0x7fff, 0x8000}}, false, {0, 0}},
    {{{0x8004}}, {{0x8005}}, false, {0, 0}},
};

TEST_EACH(a_partition_needs_one_full_member, partitions)
{
    uint16_t indexes[2];

    ck_assert(pkeys_choose(&partitions[_i].from, &partitions[_i].to, indexes) ==
              partitions[_i].may_talk);
    ck_assert_mem_eq(indexes, partitions[_i].indexes, sizeof(indexes));
}

static void answer_or_signal(const void *order, void *result)
{
    if (*(const int *)order)
        raise(*(const int *)order);
    *(int *)result = 42;
}

static const struct {
    int signal;
    uint64_t limit_ms;
    int err;
} fates[] = {{0, MINUTE_MS, 0}, {SIGKILL, MINUTE_MS, -ECHILD}, {SIGSTOP, 100, -ETIME}};

TEST_EACH(isolated_work_ends_whatever_becomes_of_it, fates)
{
    int result = 0;

    ck_assert_int_eq(
        isolate(&(struct isolated_work){answer_or_signal, &fates[_i].signal, &result,
                                        sizeof(result), .limit_ms = fates[_i].limit_ms}),
        fates[_i].err);
    ck_assert_int_eq(result, fates[_i].err ? 0 : 42);
}
