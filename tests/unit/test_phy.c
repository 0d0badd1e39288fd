/* What takes hours, or firmware that the responder does not imitate. */
#include "collectors/phy/module.h"
#include "tests/unit/phy_rig.h"
#include "tests/unit/scripted.h"
#include "tests/unit/unit.h"

enum { QUANTUM = 0xd2f0, QUANTUM_2 = 0xd2f2, SWITCH_IB_2 = 0xcf08 };
enum { PDDR = 0x5031, PPCNT = 0x5008, PLIB = 0x500a, PLLP = 0x504a, MSPS = 0x900d };

#define INTERVAL_MS (5 * MINUTE_MS)

static void put_field(uint8_t *mad, unsigned offset, unsigned bytes, uint64_t value)
{
    put_bits(mad, 8 * (AT_REGISTER + offset), 8 * bytes, value);
}

static bool refuse(uint8_t *mad)
{
    put_bits(mad, 8 * AT_STATUS, 16, 0x14);
    return true;
}

/* Of the first row; -1 if it is absent. */
static int64_t figure(const struct table_schema *schema, unsigned column)
{
    const struct table *table = snapshot_table(phy_rig.view, schema);
    uint64_t value;

    return table && table_get(table, 0, column, &value) ? (int64_t)value : -1;
}

static bool ignore_all(uint16_t lid, uint8_t *mad) // NOLINT(readability-non-const-parameter)
{
    (void)lid, (void)mad;
    return false;
}

TEST(a_node_that_never_answers_is_left_alone_for_ever_longer)
{
    static const unsigned rests[] = {10, 20, 40, 60, 60};

    phy_rig_begin(QUANTUM, 40, "");
    phy_rig.answer = ignore_all;
    ck_assert_uint_eq(phy_rig_run(SECOND_MS), 2);
    for (size_t i = 0; i < COUNT_OF(rests); i++) {
        ck_assert_uint_eq(phy_rig_run(rests[i] * MINUTE_MS - SECOND_MS), 0);
        ck_assert_uint_eq(phy_rig_run(2 * SECOND_MS), 2);
        ck_assert_int_eq(figure(&node_hardware_schema, HARDWARE_UNKNOWN), 1);
    }
    phy_rig.answer = NULL;
    phy_rig_run(HOUR_MS + SECOND_MS);
    ck_assert_int_eq(figure(&node_hardware_schema, HARDWARE_UNKNOWN), -1);
    phy_rig_end();
}

static unsigned supply_queries;

static bool refuse_supplies(uint16_t lid, uint8_t *mad)
{
    supply_queries += lid == 1 && register_of(mad) == MSPS;
    return register_of(mad) != MSPS || refuse(mad);
}

TEST(a_refusal_is_remembered_for_hours_or_until_the_node_has_been_away)
{
    phy_rig_begin(QUANTUM, 2, "");
    phy_rig.answer = refuse_supplies;
    for (unsigned round = 0; round < 71; round++)
        phy_rig_run(INTERVAL_MS);
    ck_assert_uint_eq(supply_queries, 1);
    phy_rig_run(3 * INTERVAL_MS);
    ck_assert_uint_eq(supply_queries, 2);

    phy_rig.topology->nodes[0].presence = NODE_SILENT;
    phy_rig_run(SECOND_MS);
    phy_rig.topology->nodes[0].presence = NODE_ANSWERS;
    phy_rig_run(SECOND_MS);
    ck_assert_uint_eq(supply_queries, 3);
    phy_rig_end();
}

static uint64_t age_ms, bits, raw_errors;

static bool count_errors(uint16_t lid, uint8_t *mad)
{
    (void)lid;
    if (register_of(mad) == PPCNT) {
        put_field(mad, 0x08, 8, age_ms);
        put_field(mad, 0x10, 8, bits);
        put_field(mad, 0x18, 8, 7);
        put_field(mad, 0x30, 8, raw_errors);
        put_field(mad, 0x84, 8, 9);
    }
    return true;
}

/* Returns the ratio in errors for each billion bits. */
static int64_t read_counters(uint64_t age, uint64_t gigabits, uint64_t errors)
{
    age_ms = age, bits = gigabits * 1000000000, raw_errors = errors;
    phy_rig_run(INTERVAL_MS);

    int64_t ratio = figure(&end_bit_error_schema, PHY_RAW_RATIO);
    return ratio < 0 ? ratio : (ratio + 500000000) / 1000000000;
}

TEST(a_ratio_spans_no_clear_and_no_retraining)
{
    phy_rig_begin(QUANTUM, 1, "");
    phy_rig.answer = count_errors;
    ck_assert_int_eq(read_counters(1000, 10, 1000000), -1);
    ck_assert_int_eq(read_counters(2000, 20, 1000030), 3);
    ck_assert_int_eq(read_counters(500, 30, 9000000), -1);
    ck_assert_int_eq(read_counters(1500, 40, 9000050), 5);
    phy_rig.topology->ports[0].generation++;
    ck_assert_int_eq(read_counters(2500, 50, 19000000), -1);
    ck_assert_int_eq(read_counters(3500, 60, 19000000), 0);
    ck_assert_int_eq(read_counters(4500, 70, 9000000000), -1);
    phy_rig_end();
}

TEST(an_edr_chip_has_its_effective_errors_in_another_place)
{
    static const uint16_t devices[] = {QUANTUM, SWITCH_IB_2};

    for (size_t i = 0; i < COUNT_OF(devices); i++) {
        phy_rig_begin(devices[i], 1, "");
        phy_rig.answer = count_errors;
        phy_rig_run(SECOND_MS);
        ck_assert_int_eq(figure(&end_bit_error_schema, PHY_EFFECTIVE_ERRORS), i ? 7 : 9);
        phy_rig_end();
    }
}

static bool refuse_labels(uint16_t lid, uint8_t *mad)
{
    (void)lid;
    return (register_of(mad) != PLIB && register_of(mad) != PLLP) || refuse(mad);
}

static const struct {
    uint16_t device;
    uint8_t ports;
    uint8_t port;
    const char *label;
} labels[] = {{QUANTUM, 41, 7, ""},    {QUANTUM, 81, 7, "4/1"},      {QUANTUM, 81, 80, "40/2"},
              {QUANTUM, 81, 81, ""},   {QUANTUM_2, 65, 1, "1/1"},    {QUANTUM_2, 65, 64, "32/2"},
              {QUANTUM_2, 65, 65, ""}, {QUANTUM_2, 129, 7, "2/2/1"}, {SWITCH_IB_2, 37, 7, ""}};

TEST_EACH(without_pllp_a_label_follows_the_rule_of_the_model, labels)
{
    json_t *end = json_object();

    phy_rig_begin(labels[_i].device, labels[_i].ports, "");
    phy_rig.answer = refuse_labels;
    phy_rig_run(INTERVAL_MS);
    phy_describe(roster_find_port(&phy_rig.roster, 1, labels[_i].port), end);

    const char *label = json_string_value(json_object_get(end, "label"));
    ck_assert_str_eq(label ? label : "", labels[_i].label);
    json_decref(end);
    phy_rig_end();
}

/* An optical cable that measures what it receives, and gives 0 for what it sends. */
static bool lack_transmit_monitor(uint16_t lid, uint8_t *mad)
{
    (void)lid;
    if (register_of(mad) == PDDR && mad[AT_REGISTER + 7] == 3) {
        put_field(mad, 0x0c, 1, 0x10);
        put_field(mad, 0x44, 1, 'S');
        put_field(mad, 0x58, 8, 0x0400040004000400);
        put_field(mad, 0x90, 8, 0x0f8d005b0c5a008d);
    }
    return true;
}

TEST(a_monitor_that_a_module_lacks_is_absent_and_no_fault)
{
    phy_rig_begin(QUANTUM, 1, "");
    phy_rig.answer = lack_transmit_monitor;
    for (unsigned round = 0; round < 3; round++)
        phy_rig_run(INTERVAL_MS);
    ck_assert_int_eq(figure(&end_module_schema, MODULE_RECEIVE), 1024000);
    ck_assert_int_eq(figure(&end_module_schema, MODULE_TRANSMIT), -1);
    ck_assert_int_eq(figure(&end_module_schema, MODULE_TEMPERATURE), -1);
    ck_assert_ptr_null(snapshot_table(phy_rig.view, &end_finding_schema));
    phy_rig_end();
}

TEST(a_visit_that_pauses_goes_on_where_it_stopped)
{
    phy_rig_begin(QUANTUM, 4, "");

    unsigned at_once = phy_rig_run(INTERVAL_MS);
    phy_rig_end();
    phy_rig_begin(QUANTUM, 4, "");

    const struct round_order order = {phy_rig.now_ms + SECOND_MS, .limit_ms = 3};
    unsigned slices = 0;
    while (round_run(&phy_rig.roster, &order))
        slices++;
    ck_assert_uint_gt(slices, 100);
    ck_assert_uint_eq(phy_rig.asked, at_once);
    ck_assert(round_finish(&phy_rig.roster, phy_rig.now_ms));
    phy_rig_end();
}
