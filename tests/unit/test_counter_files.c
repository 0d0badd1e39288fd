/* When the PMA stands in for a file in counters/, and when it must not. */
#include "collectors/host/counters.h"
#include "tests/unit/unit.h"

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
                  table_add_row(table, KEY("hca", "1")));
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
