/* What the unit tests share. */
#pragma once

#include "collectors/base/buf.h"
#include "collectors/registry/snapshot.h"
#include "tests/unit/scratch.h"

#include <check.h>

/* A test that adds itself to the suite of its file. With TEST_EACH, `_i` counts through `cases`. */
#define TEST(name) TEST_TIMES(name, 1)
#define TEST_EACH(name, cases) TEST_TIMES(name, COUNT_OF(cases))
#define TEST_TIMES(name, times)                                                                    \
    static void name##_body(int _i);                                                               \
    __attribute__((constructor)) static void name##_add(void)                                      \
    {                                                                                              \
        static const TTest test = {#name, name##_body, __FILE__, __LINE__};                        \
        unit_add(&test, (int)(times));                                                             \
    }                                                                                              \
    static void name##_body(int _i __attribute__((unused)))

void unit_add(const TTest *test, int times);

/* The snapshot as Prometheus text, valid until the next call. */
const char *render(const struct snapshot *snapshot);

#define assert_contains(text, part)                                                                \
    ck_assert_msg(strstr(text, part), "\"%s\" is missing from: %.3000s", part, text)
#define assert_lacks(text, part)                                                                   \
    ck_assert_msg(!strstr(text, part), "\"%s\" is in: %.3000s", part, strstr(text, part))
