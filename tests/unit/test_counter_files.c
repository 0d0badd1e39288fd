/* When the PMA stands in for a file in counters/, and when it must not. */
#include "collectors/base/clock.h"
#include "collectors/host/counters.h"
#include "tests/unit/unit.h"

#include <stdio.h>

static uint64_t now_ms = 1;
static struct counter_history history;
static struct pma_counters pma = {.present = BIT(PORT_PMA_COUNTERS) - 1};

/* The port as the PMA and the files both show it. */
static void set_up(void)
{
    pma.values[PORT_RECEIVE_BYTES] = 100;
    pma.values[PORT_TRANSMIT_BYTES] = 200;
    pma.values[PORT_UNICAST_RECEIVE_PACKETS] = 5;
    scratch_write("port/counters/port_rcv_data", "100\n");
    scratch_write("port/counters/port_xmit_data", "200\n");
    scratch_write("port/counters/unicast_rcv_packets", "5\n");
    scratch_write("port/counters/symbol_error", "0\n");
}

static uint64_t read_column(enum port_column column)
{
    struct sysfs *sysfs = sysfs_new(scratch_folder());
    struct table *table = table_new(&port_schema);
    uint64_t value;

    sysfs_begin_pass(sysfs, 1);
    counters_read(&(struct device_port){"1", 1, sysfs_folder(sysfs, "port")}, &pma, &history,
                  now_ms, table_add_row(table, KEY("hca", "1")));
    ck_assert(table_get(table, 0, column, &value));
    table_release(table);
    sysfs_free(sysfs);
    return value;
}

TEST(a_twin_s_file_is_read_only_while_the_pma_is_silent)
{
    set_up();
    read_column(PORT_UNICAST_RECEIVE_PACKETS);
    pma.values[PORT_UNICAST_RECEIVE_PACKETS] = 6;
    scratch_write("port/counters/unicast_rcv_packets", "7\n");
    ck_assert_uint_eq(read_column(PORT_UNICAST_RECEIVE_PACKETS), 6);
    pma.present = 0;
    ck_assert_uint_eq(read_column(PORT_UNICAST_RECEIVE_PACKETS), 7);
}

TEST(equal_packets_prove_nothing_while_the_bytes_differ)
{
    set_up();
    pma.values[PORT_TRANSMIT_BYTES]++;
    read_column(PORT_UNICAST_RECEIVE_PACKETS);
    pma.values[PORT_UNICAST_RECEIVE_PACKETS] = 6;
    ck_assert_uint_eq(read_column(PORT_UNICAST_RECEIVE_PACKETS), 5);
}

TEST(two_zeros_hold_only_until_the_pma_counts)
{
    set_up();
    read_column(PORT_SYMBOL_ERRORS);
    scratch_write("port/counters/symbol_error", "3\n");
    ck_assert_uint_eq(read_column(PORT_SYMBOL_ERRORS), 0);
    pma.values[PORT_SYMBOL_ERRORS] = 9;
    ck_assert_uint_eq(read_column(PORT_SYMBOL_ERRORS), 3);
    pma.values[PORT_SYMBOL_ERRORS] = 0;
    ck_assert_uint_eq(read_column(PORT_SYMBOL_ERRORS), 3);
}

TEST(a_pma_that_counts_nothing_hides_no_error)
{
    set_up();
    memset(pma.values, 0, sizeof(pma.values));
    read_column(PORT_SYMBOL_ERRORS);
    scratch_write("port/counters/symbol_error", "3\n");
    ck_assert_uint_eq(read_column(PORT_SYMBOL_ERRORS), 3);
}

TEST(traffic_that_parts_from_the_pma_s_is_the_file_s_at_once)
{
    set_up();
    read_column(PORT_TRANSMIT_BYTES);
    pma.values[PORT_RECEIVE_BYTES] = 5000;
    pma.values[PORT_TRANSMIT_BYTES] = 6000;
    scratch_write("port/counters/port_rcv_data", "110\n");
    scratch_write("port/counters/port_xmit_data", "210\n");
    ck_assert_uint_eq(read_column(PORT_TRANSMIT_BYTES), 210 * 4);
    ck_assert_uint_eq(read_column(PORT_TRANSMIT_BYTES), 210 * 4);
}

TEST(a_busy_port_s_traffic_stays_with_the_pma)
{
    set_up();
    read_column(PORT_TRANSMIT_BYTES);
    for (unsigned turn = 1; turn <= 3; turn++) {
        char later[32];

        pma.values[PORT_RECEIVE_BYTES] += 1000;
        pma.values[PORT_TRANSMIT_BYTES] += 1000;
        snprintf(later, sizeof(later), "%u\n", 100 + 1000 * turn + 7);
        scratch_write("port/counters/port_rcv_data", later);
        ck_assert_uint_eq(read_column(PORT_TRANSMIT_BYTES), (200 + 1000 * turn) * 4);
    }
}

TEST(a_clear_that_misses_the_files_makes_no_count_fall)
{
    set_up();
    pma.values[PORT_SYMBOL_ERRORS] = 40;
    scratch_write("port/counters/symbol_error", "40\n");
    read_column(PORT_SYMBOL_ERRORS);
    pma.values[PORT_SYMBOL_ERRORS] = 0;
    ck_assert_uint_eq(read_column(PORT_SYMBOL_ERRORS), 40);

    /* The PMA's count of packets may be past its old one before we look again. */
    pma.values[PORT_RECEIVE_BYTES] = 1;
    pma.values[PORT_UNICAST_RECEIVE_PACKETS] = 8;
    scratch_write("port/counters/unicast_rcv_packets", "13\n");
    ck_assert_uint_eq(read_column(PORT_UNICAST_RECEIVE_PACKETS), 13);
}

TEST(an_error_that_only_the_file_counts_is_found_in_the_end)
{
    set_up();
    read_column(PORT_SYMBOL_ERRORS);
    scratch_write("port/counters/symbol_error", "3\n");
    now_ms += 10 * MINUTE_MS;
    ck_assert_uint_eq(read_column(PORT_SYMBOL_ERRORS), 3);
    ck_assert_uint_eq(read_column(PORT_SYMBOL_ERRORS), 3);
}
