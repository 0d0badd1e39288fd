#include "tests/fuzz/rig/tree.h"

#include "collectors/base/mem.h"
#include "tests/fuzz/rig/target.h"
#include "tests/unit/scratch.h"

#include <unistd.h>

#define BRIDGE "sys/devices/pci0000:00/0000:00:01.0/"
#define CARD BRIDGE "0000:01:00.0/"
#define DEVICE CARD "infiniband/hca/"
#define PORT DEVICE "ports/1/"
#define ROCE DEVICE "ports/2/"
#define IPOIB CARD "net/ib0/"
#define BOND "sys/class/net/bond0/bonding/"

/* The two GIDs are those of the scripted fabric's first two adapters. */
static const char *const files[][2] = {
    {CARD "current_link_speed", "16.0 GT/s PCIe"},
    {CARD "current_link_width", "16"},
    {CARD "max_link_speed", "16.0 GT/s PCIe"},
    {CARD "max_link_width", "16"},
    {CARD "aer_dev_correctable", "RxErr 0\nTOTAL_ERR_COR 0"},
    {CARD "aer_dev_fatal", "DLP 0\nTOTAL_ERR_FATAL 0"},
    {CARD "hwmon/hwmon0/temp1_label", "asic"},
    {CARD "hwmon/hwmon0/temp1_input", "51000"},
    {CARD "hwmon/hwmon0/temp1_crit", "105000"},
    {BRIDGE "current_link_speed", "16.0 GT/s PCIe"},
    {BRIDGE "current_link_width", "16"},
    {BRIDGE "max_link_speed", "16.0 GT/s PCIe"},
    {BRIDGE "max_link_width", "16"},
    {DEVICE "node_type", "1: CA"},
    {DEVICE "node_guid", "0000:0000:0000:0100"},
    {DEVICE "node_desc", "host hca"},
    {DEVICE "fw_ver", "20.1.2"},
    {DEVICE "board_id", "board"},
    {PORT "state", "4: ACTIVE"},
    {PORT "phys_state", "5: LinkUp"},
    {PORT "link_layer", "InfiniBand"},
    {PORT "rate", "200 Gb/sec (4X HDR)"},
    {PORT "lid", "0x1"},
    {PORT "sm_lid", "0x2"},
    {PORT "cap_mask", "0xa651e848"},
    {PORT "gids/0", "fe80:0000:0000:0000:0000:0000:0000:0101"},
    {PORT "counters/symbol_error", "0"},
    {PORT "counters/link_downed", "0"},
    {PORT "counters/port_rcv_data", "1000"},
    {PORT "counters/unicast_rcv_packets", "10"},
    {PORT "hw_counters/out_of_buffer", "0"},
    {ROCE "state", "4: ACTIVE"},
    {ROCE "link_layer", "Ethernet"},
    {ROCE "rate", "100 Gb/sec (4X EDR)"},
    {ROCE "gid_attrs/ndevs/0", "ens3"},
    {IPOIB "type", "32"},
    {IPOIB "ifindex", "7"},
    {IPOIB "iflink", "7"},
    {IPOIB "address", "00:00:10:87:fe:80:00:00:00:00:00:00:00:00:00:00:00:00:01:01"},
    {IPOIB "broadcast", "00:ff:ff:ff:ff:12:40:1b:ff:ff:00:00:00:00:00:00:ff:ff:ff:ff"},
    {IPOIB "dev_port", "0"},
    {IPOIB "dev_id", "0x0"},
    {IPOIB "flags", "0x1003"},
    {IPOIB "carrier", "1"},
    {IPOIB "mode", "datagram"},
    {IPOIB "mtu", "4092"},
    {IPOIB "pkey", "0xffff"},
    {IPOIB "parent", ""},
    {IPOIB "speed", "200000"},
    {IPOIB "statistics/rx_bytes", "1000"},
    {IPOIB "bonding_slave/state", "active"},
    {IPOIB "bonding_slave/mii_status", "up"},
    {IPOIB "bonding_slave/link_failure_count", "0"},
    {IPOIB "bonding_slave/ad_aggregator_id", "1"},
    {BOND "mode", "802.3ad 4"},
    {BOND "slaves", "ib0"},
    {BOND "active_slave", ""},
    {BOND "mii_status", "up"},
    {BOND "ad_aggregator", "1"},
    {"sys/class/net/ens3/speed", "100000"},
    {"sys/class/infiniband/hcb/ports/1/gids/0", "fe80:0000:0000:0000:0000:0000:0000:0201"},
    {"proc/net/bonding/bond1", "Bonding Mode: fault-tolerance (active-backup)"},
};

static const char *const links[][2] = {
    {"sys/class/infiniband/hca", DEVICE},
    {"sys/class/net/ib0", IPOIB},
    {DEVICE "device", CARD},
    {IPOIB "device", CARD},
};

static bool is_intact[COUNT_OF(files)];

static void make_links(void)
{
    for (size_t i = 0; i < COUNT_OF(links); i++) {
        char *target = mem_strdup(scratch_path(links[i][1]));

        target[strlen(target) - 1] = '\0';
        REQUIRE(symlink(target, scratch_path(links[i][0])) == 0);
        free(target);
    }
}

void tree_reset(void)
{
    static bool has_links;

    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (!is_intact[i])
            scratch_write(files[i][0], files[i][1]);
        is_intact[i] = true;
    }
    if (!has_links)
        make_links();
    has_links = true;
}

void tree_change(const char *ending, const char *contents, size_t length)
{
    for (size_t i = 0; *ending && i < COUNT_OF(files); i++) {
        const char *path = files[i][0];

        if (strcmp(path + strlen(path) - MIN(strlen(ending), strlen(path)), ending) != 0)
            continue;
        is_intact[i] = false;
        if (contents)
            scratch_write_bytes(path, contents, length);
        else
            unlink(scratch_path(path));
        return;
    }
}
