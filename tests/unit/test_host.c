#include "collectors/base/clock.h"
#include "collectors/base/mem.h"
#include "collectors/host/ethtool_names.h"
#include "collectors/host/rate.h"
#include "collectors/host/sysfs.h"
#include "collectors/schema/network.h"
#include "tests/unit/unit.h"

#include <stdio.h>
#include <unistd.h>

static const struct {
    const char *text;
    bool infiniband;
    struct port_rate rate;
} rates[] = {
    {"2.5 Gb/sec (1X SDR)", true, {1, 250000000, "SDR"}},
    {"10 Gb/sec (4X)", true, {4, 1000000000, "SDR"}},
    {"20 Gb/sec (4X DDR)", true, {4, 2000000000, "DDR"}},
    {"40 Gb/sec (4X QDR)", true, {4, 4000000000, "QDR"}},
    {"120 Gb/sec (12X QDR)", true, {12, 12000000000, "QDR"}},
    {"40 Gb/sec (4X FDR10)", true, {4, 5000000000, "FDR10"}},
    {"56 Gb/sec (4X FDR)", true, {4, 6818181818, "FDR"}},
    {"100 Gb/sec (4X EDR)", true, {4, 12500000000, "EDR"}},
    {"100 Gb/sec (2X HDR)", true, {2, 12500000000, "HDR"}},
    {"104 Gb/sec (4X HDR)", true, {4, 25000000000, "HDR"}}, /* as ibsim has it */
    {"400 Gb/sec (4X NDR)", true, {4, 50000000000, "NDR"}},
    {"800 Gb/sec (4X XDR)", true, {4, 100000000000, "XDR"}},
    {"1600 Gb/sec (4X GDR)", true, {4, 200000000000, "GDR"}},
    {"40 Gb/sec (4X QDR)", false, {4, 5000000000, "40GbE"}},
    {"400 Gb/sec (4X NDR)", false, {4, 50000000000, "400GbE"}},
    {"2.5 Gb/sec (1X SDR)", false, {1, 312500000, "2.5GbE"}},
    {"104 Gb/sec (4X)", true, {4, 0, ""}},
    {"0 GB/sec", true, {0}},
    {"0 Gb/sec (0X SDR)", true, {0}},
    {"", true, {0}},
    {"fast", false, {0}},
};

TEST_EACH(rates_are_data_rates, rates)
{
    struct port_rate rate = rate_parse(rates[_i].text, rates[_i].infiniband);

    ck_assert_uint_eq(rate.lanes, rates[_i].rate.lanes);
    ck_assert_uint_eq(rate.bytes_per_second, rates[_i].rate.bytes_per_second);
    ck_assert_str_eq(rate.speed, rates[_i].rate.speed);
}

static struct sysfs *sysfs;
static unsigned failures;

static int64_t read_count(uint64_t now_ms, enum sysfs_flags flags)
{
    uint64_t value;

    if (!sysfs)
        sysfs = sysfs_new(scratch_folder());
    sysfs_begin_pass(sysfs, now_ms);
    bool found = sysfs_number(sysfs_folder(sysfs, "counters"), "count", flags, &value);
    failures += sysfs_end_pass(sysfs);
    return found ? (int64_t)value : -1;
}

/* The loopback interface has no speed, and says so with EINVAL. */
static void make_count_fail(void)
{
    const char *path = scratch_write("counters/count", "");

    ck_assert(unlink(path) == 0 && symlink("/sys/class/net/lo/speed", path) == 0);
}

TEST(a_constant_is_read_again_only_each_minute)
{
    scratch_write("counters/count", "1\n");
    usleep(30 * 1000); /* a folder is believed once its time has settled */
    read_count(1, SYSFS_CONSTANT);
    read_count(HOUR_MS, SYSFS_CONSTANT);
    scratch_write("counters/count", "2\n");
    ck_assert_int_eq(read_count(HOUR_MS + 15 * SECOND_MS, SYSFS_CONSTANT), 1);
    ck_assert_int_eq(read_count(HOUR_MS + MINUTE_MS, SYSFS_CONSTANT), 2);
}

TEST(a_counter_that_gives_einval_is_retried_rarely)
{
    make_count_fail();
    for (uint64_t now_ms = 1; now_ms < DAY_MS; now_ms += 15 * SECOND_MS)
        ck_assert_int_eq(read_count(now_ms, SYSFS_COUNTER), -1);
    ck_assert_uint_ge(failures, 24);
    ck_assert_uint_le(failures, 30);

    char *path = mem_format("%s/counters/count", scratch_folder());
    unlink(path);
    free(path);
    scratch_write("counters/count", "7\n");
    ck_assert_int_eq(read_count(DAY_MS + HOUR_MS, SYSFS_COUNTER), 7);
}

TEST(a_state_that_gives_einval_is_retried_every_time)
{
    make_count_fail();
    for (uint64_t now_ms = 1; now_ms <= 10; now_ms++)
        read_count(now_ms, SYSFS_PLAIN);
    ck_assert_uint_eq(failures, 10);
}

/* With room to keep the descriptor, and without. */
TEST_TIMES(a_file_is_read_afresh_however_it_changes, 2)
{
    sysfs_set_descriptor_budget((unsigned)_i);
    ck_assert_int_eq(read_count(1, SYSFS_PLAIN), -1);

    char *path = mem_strdup(scratch_write("counters/count", "100\n"));
    ck_assert_int_eq(read_count(1, SYSFS_PLAIN), 100);
    scratch_write("counters/count", "2");
    ck_assert_int_eq(read_count(1, SYSFS_PLAIN), 2);
    rename(scratch_write("counters/new", "3\n"), path);
    ck_assert_int_eq(read_count(1, SYSFS_PLAIN), 3);
    unlink(path);
    ck_assert_int_eq(read_count(1, SYSFS_PLAIN), -1);
    ck_assert_uint_eq(failures, 0);
    free(path);
}

#define ETHERNET(name) "infiniband_ethernet_" name "{device=\"d\",port=\"1\",netdev=\"e\""

static const struct {
    const char *statistic;
    const char *series; /* NULL if it is not published */
} statistics[] = {
    {"rx_crc_errors_phy", ETHERNET("crc_errors_total") "} 1500000\n"},
    {"rx_symbol_err_phy", ETHERNET("symbol_errors_total") "} 1500000\n"},
    {"tx_pause_ctrl_phy", ETHERNET("transmit_pause_frames_total") "} 1500000\n"},
    {"rx_discards_phy", ETHERNET("receive_discards_total") "} 1500000\n"},
    {"rx_fec_uncorrectable_blocks", ETHERNET("fec_uncorrectable_blocks_total") "} 1500000\n"},
    {"rx_prio3_pause",
     ETHERNET("priority_receive_pause_frames_total") ",priority=\"3\"} 1500000\n"},
    {"tx_prio3_pause_duration",
     ETHERNET("priority_transmit_pause_seconds_total") ",priority=\"3\"} 1.5\n"},
    {"tx_pfc_ena_frames_pri7",
     ETHERNET("priority_transmit_pause_frames_total") ",priority=\"7\"} 1500000\n"},
    {"rx_priority_0_xoff.nic",
     ETHERNET("priority_receive_pause_frames_total") ",priority=\"0\"} 1500000\n"},
    {"rx_prio3_pause_transition", NULL},
    {"rx_prio8_pause", NULL},
    {"rx_prio#_pause", NULL},
    {"rx12_packets", NULL},
    {"", NULL},
};

static const char *publish(const struct ethtool_counters *counters)
{
    struct snapshot *snapshot = snapshot_new();
    const char *const *key = KEY("d", "1", "e");

    ethtool_counters_publish(counters, snapshot_add_row(snapshot, &ethernet_schema, key), key,
                             snapshot);
    snapshot_seal(snapshot);

    const char *text = render(snapshot);
    snapshot_release(snapshot);
    return text;
}

TEST_EACH(each_driver_s_names_give_the_same_series, statistics)
{
    struct ethtool_counters counters = {0};

    ethtool_counters_add(&counters, statistics[_i].statistic, 1500000);

    const char *text = publish(&counters);
    if (statistics[_i].series)
        assert_contains(text, statistics[_i].series);
    else
        ck_assert_str_eq(text, "");
}

TEST_TIMES(the_port_s_own_statistic_wins_in_any_order, 2)
{
    static const char *const names[] = {"port.rx_crc_errors", "rx_crc_errors"};
    struct ethtool_counters counters = {0};

    ethtool_counters_add(&counters, names[_i], (uint64_t)_i);
    ethtool_counters_add(&counters, names[!_i], !_i);

    const char *text = publish(&counters);
    assert_contains(text, ETHERNET("crc_errors_total") "} 0\n");
}
