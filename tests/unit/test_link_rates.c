/* When a slow link is a fault, and when it is only a remark. */
#include "collectors/base/mem.h"
#include "tests/unit/alert_rig.h"

enum { HOSTS = 8, WIDTH_1X = 1, WIDTH_4X = 2, WIDTH_2X = 16, SDR = 0, EDR = 2, HDR = 4 };

/* Both ends can do 2X and 4X, up to HDR. */
static void train(unsigned host, uint8_t width, uint8_t extended_speed)
{
    struct scripted_link link = {
        .width = {width, 19, 19}, .speed = {1, 7, 7}, .extended = {extended_speed, 7, 7}};

    rig.hosts[host]->ports[1].link = rig.leaves[0]->ports[host + 1].link = link;
}

static void build(unsigned on_edr_cables)
{
    rig_build(1, 1, HOSTS);
    alerts_begin();
    for (unsigned i = 0; i < HOSTS; i++)
        train(i, WIDTH_4X, i < on_edr_cables ? EDR : HDR);
}

TEST(older_cables_on_all_hosts_are_a_remark)
{
    build(HOSTS);
    settle();
    ck_assert_uint_eq(count_faults(), 0);
    ck_assert_uint_eq(count_firing("LinkUnderused"), HOSTS);
    assert_contains(firing(),
                    " runs at 4X EDR (100 Gb/s), though both ports could run at 4X HDR\n");

    struct error error;
    ck_assert_int_eq(sweeper_accept(rig.sweeper, &(struct acceptance){0}, &error), 0);
    settle();
    ck_assert_uint_eq(count_firing("LinkUnderused"), 0);
}

/* The first host's cable is made for HDR, the second's for EDR, and the others are not known. */
static uint16_t speeds_of_cable(void *context, uint64_t guid, unsigned port)
{
    (void)context;
    if (guid != rig.leaves[0]->guid || port > 2)
        return 0;
    return BIT(SPEED_SDR) | BIT(SPEED_EDR) | (port == 1 ? BIT(SPEED_HDR) : 0);
}

TEST(a_link_is_degraded_if_its_cable_allows_more)
{
    build(HOSTS);
    rig.cables.speeds = speeds_of_cable;
    settle();
    ck_assert_uint_eq(count_firing("LinkDegraded"), 1);
    ck_assert_uint_eq(count_firing("LinkUnderused"), HOSTS - 1);
    assert_contains(firing(), " runs at 4X EDR (100 Gb/s), expected 4X HDR (200 Gb/s)\n");
}

static const uint8_t faults[][2] = {
    {WIDTH_1X, EDR}, {WIDTH_2X, EDR}, {WIDTH_2X, HDR}, {WIDTH_4X, SDR}};

TEST_EACH(narrow_links_and_sdr_are_faults_however_many_there_are, faults)
{
    build(0);
    for (unsigned i = 0; i < HOSTS; i++)
        train(i, faults[_i][0], faults[_i][1]);
    settle();
    ck_assert_uint_eq(count_firing("LinkDegraded"), HOSTS);
    ck_assert_uint_eq(count_firing("LinkUnderused"), 0);
}

TEST(links_that_fell_are_faults_even_after_a_restart)
{
    build(0);
    sweep();
    for (unsigned i = 0; i < HOSTS; i++)
        train(i, WIDTH_4X, EDR);
    alerts_restart();
    settle();
    ck_assert_uint_eq(count_firing("LinkDegraded"), HOSTS);
    ck_assert_uint_eq(count_firing("LinkUnderused"), 0);
}

TEST_TIMES(a_link_that_is_slower_than_most_of_its_kind_is_a_fault, HOSTS)
{
    unsigned slow = (unsigned)_i + 1;

    build(slow);
    settle();
    ck_assert_uint_eq(count_firing(slow <= HOSTS / 2 ? "LinkDegraded" : "LinkUnderused"), slow);
}

TEST(another_kind_of_adapter_is_no_measure)
{
    build(2);
    rig.hosts[0]->device_id = rig.hosts[1]->device_id = 0x101b;
    settle();
    ck_assert_uint_eq(count_firing("LinkUnderused"), 2);
    ck_assert_uint_eq(count_faults(), 0);
}

static const struct {
    uint8_t width;
    uint8_t speed;
    char saved[8];
    unsigned faults;
} saved_modes[] = {{WIDTH_1X, HDR, "1xHDR", 1},
                   {WIDTH_2X, HDR, "2xHDR", 1},
                   {WIDTH_4X, SDR, "4xSDR", 1},
                   {WIDTH_4X, EDR, "4xEDR", 0}};

TEST_EACH(a_topology_file_makes_no_fault_normal, saved_modes)
{
    build(0);
    train(2, saved_modes[_i].width, saved_modes[_i].speed);

    char *text = mem_format("Switch 11 \"S-%lx\"\n[3] \"H-%lx\"[1] # \"host\" lid 4 %s\n",
                            rig.leaves[0]->guid, rig.hosts[2]->guid, saved_modes[_i].saved);
    rig.config.topology = mem_strdup(scratch_write("topology", text));
    free(text);
    settle();
    ck_assert_uint_eq(count_faults(), saved_modes[_i].faults);
    ck_assert_uint_eq(count_firing("LinkUnderused"), 0);
    accept_by_name();
    alerts_restart();
    settle();
    ck_assert_uint_eq(count_faults(), 0);
}
