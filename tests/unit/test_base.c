#include "collectors/base/file.h"
#include "collectors/base/json.h"
#include "collectors/base/parse.h"
#include "collectors/base/text.h"
#include "tests/unit/unit.h"

#include <sys/stat.h>

static struct buf out;

static const char *const quoted[][2] = {
    {"leaf 01", "\"leaf 01\""},
    {"a\"b\\c\nd", "\"a\\\"b\\\\c\\nd\""},
    {"caf\xc3\xa9 \xf0\x9f\x94\x8c", "\"caf\xc3\xa9 \xf0\x9f\x94\x8c\""},
    {"caf\xe9", "\"caf\\\\xe9\""},                   /* Latin-1 */
    {"\x1b[2J\r\t", "\"\\\\x1b[2J\\\\x0d\\\\x09\""}, /* terminal controls */
    {"\xc2\x9b", "\"\\\\xc2\\\\x9b\""},              /* the one-character form of ESC [ */
    {"\xc0\xa2", "\"\\\\xc0\\\\xa2\""},              /* an overlong quote */
    {"\xed\xa0\x80", "\"\\\\xed\\\\xa0\\\\x80\""},   /* a surrogate */
    {"\xf4\x90\x80\x80", "\"\\\\xf4\\\\x90\\\\x80\\\\x80\""},
    {"cut \xe2\x82", "\"cut \\\\xe2\\\\x82\""},
};

TEST_EACH(any_bytes_stay_text, quoted)
{
    text_put_quoted(&out, quoted[_i][0]);
    ck_assert_str_eq(buf_str(&out), quoted[_i][1]);
}

static const struct {
    int64_t value;
    unsigned decimals;
    const char *text;
} decimals[] = {
    {51500, 3, "51.5"}, {-250, 3, "-0.25"}, {7, 6, "0.000007"},
    {0, 3, "0"},        {105000, 3, "105"}, {INT64_MIN, 3, "-9223372036854775.808"},
};

TEST_EACH(decimals_are_exact, decimals)
{
    buf_put_decimal(&out, decimals[_i].value, decimals[_i].decimals);
    ck_assert_str_eq(buf_str(&out), decimals[_i].text);
}

static const char *const not_numbers[] = {"",
                                          "-1",
                                          "+1",
                                          "1 ",
                                          "1.0",
                                          "0x",
                                          "N/A (no PMA)",
                                          "18446744073709551616",
                                          "0x10000000000000000"};

TEST_EACH(numbers_are_strict, not_numbers)
{
    uint64_t value;

    ck_assert(!parse_u64(not_numbers[_i], &value));
}

TEST(a_buffer_s_contents_stay_in_place_when_they_become_a_string)
{
    for (size_t length = 1; length < 5000; length++) {
        buf_put_char(&out, 'x');

        size_t capacity = out.capacity;
        ck_assert_uint_eq(strlen(buf_str(&out)), length);
        ck_assert_uint_eq(out.capacity, capacity);
    }
}

TEST(json_has_no_control_character)
{
    json_put(&out, json_pack("{ss}", "\x7f", "a\x7f\x7f\x1b\xc2\x9bz"));
    ck_assert_str_eq(buf_str(&out), "{\"\\u007F\": \"a\\u007F\\u007F\\u001B\\u009Bz\"}");
}

TEST(numbers_reach_64_bits)
{
    uint64_t value;

    ck_assert(parse_u64("18446744073709551615", &value) && value == UINT64_MAX);
    ck_assert(parse_u64("0X3a4", &value) && value == 932);
    ck_assert(parse_u64("0660", &value) && value == 660);
}

static const struct {
    const char *text;
    uint64_t ms; /* 0 if refused */
} durations[] = {
    {"15s", 15000},
    {"250ms", 250},
    {"1.5m", 90000},
    {"1h30m", 5400000},
    {"30D", 2592000000},
    {"2 s", 2000},
    {"15", 0},
    {"s", 0},
    {"", 0},
    {"-1s", 0},
    {"1sec", 0},
    {"1m30", 0},
    {"99999999999999999d", 0},
};

TEST_EACH(durations_need_a_unit, durations)
{
    uint64_t ms = 0;

    ck_assert_int_eq(parse_duration(durations[_i].text, &ms), durations[_i].ms != 0);
    ck_assert_uint_eq(ms, durations[_i].ms);
}

static const char *const saved_forms[] = {"a\nb\n", "a\nb", "a\r\nb\r\n", "a\rb\r",
                                          "\357\273\277a\r\nb"};

TEST_EACH(text_files_read_alike_however_they_were_saved, saved_forms)
{
    struct error error;

    ck_assert_int_eq(file_read_text(scratch_write("file", saved_forms[_i]), 100, &out, &error), 0);
    ck_assert_str_eq(buf_str(&out), "a\nb\n");
}

TEST(an_endless_file_is_refused_at_the_limit)
{
    struct error error;

    ck_assert_int_eq(file_read_text("/dev/zero", 8192, &out, &error), -EFBIG);
    ck_assert_str_eq(error.text, "/dev/zero: larger than the limit of 8 KiB");
}

TEST(a_replaced_file_keeps_its_mode)
{
    const char *path = scratch_write("file", "old");
    struct stat status;

    chmod(path, 0640);
    ck_assert_int_eq(file_replace(path, "new", 3), 0);
    ck_assert_int_eq(file_read(path, 100, &out), 0);
    ck_assert_str_eq(buf_str(&out), "new");
    ck_assert(stat(path, &status) == 0 && (status.st_mode & 0777) == 0640);
}
