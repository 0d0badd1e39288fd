#include "snmp/forms.h"

/* clang-format off */
static const struct form forms[FORM_COUNT] = {
    [FORM_PLAIN] = {MIB_GAUGE32, .syntax = "Gauge32"},
    [FORM_FLAG] = {MIB_GAUGE32, "Gauge32", .zero_if_absent = true, .remark = "Otherwise 0."},
    [FORM_MBPS] = {MIB_GAUGE32, "Gauge32", "Mb/s", 125000, .old_ending = "bytes_per_second", .new_ending = "mbps"},
    [FORM_MTPS] = {MIB_GAUGE32, "Gauge32", "MT/s", 1000000, .old_ending = "transfers_per_second", .new_ending = "mtps"},
    [FORM_MICROSECONDS] = {MIB_GAUGE32, "Gauge32", "microseconds", .old_ending = "seconds", .new_ending = "microseconds"},
    [FORM_MILLICELSIUS] = {MIB_INTEGER, "Integer32", "0.001 degrees Celsius",
                           .old_ending = "celsius", .new_ending = "millicelsius"},
    [FORM_UNIX_TIME] = {MIB_GAUGE32, "Unsigned32", "seconds since 1970", 1000,
                        .old_ending = "timestamp_seconds", .new_ending = "time"},
    [FORM_TIME_STAMP] = {MIB_TIME_TICKS, "TimeStamp", .zero_if_absent = true,
                         .old_ending = "timestamp_seconds", .new_ending = "time",
                         .remark =
              "The value is sysUpTime at that moment, or 0. If the value changes between two polls, discard "
              "the differences of the row's counters."},
    [FORM_IF_INDEX] = {MIB_INTEGER, "Integer32", .zero_if_absent = true, .remark = "0 if there is none."},
    [FORM_PORT_STATE] = {MIB_INTEGER, .syntax = "IbwLogicalState"},
    [FORM_PHYSICAL_STATE] = {MIB_INTEGER, .syntax = "IbwPhysicalState"},
    [FORM_SM_STATE] = {MIB_INTEGER, .syntax = "IbwManagerState"},
    [FORM_COUNTER32] = {MIB_COUNTER32, .syntax = "Counter32"},
    [FORM_NANOWATTS] = {MIB_GAUGE32, "Gauge32", "nanowatts", .old_ending = "watts", .new_ending = "nw"},
    [FORM_MILLIVOLTS] = {MIB_GAUGE32, "Gauge32", "millivolts", 10, .old_ending = "volts", .new_ending = "mv"},
    [FORM_DECIMETERS] = {MIB_GAUGE32, "Gauge32", "0.1 meters", .old_ending = "meters", .new_ending = "decimeters"},
    [FORM_PER_TRILLION] = {MIB_GAUGE32, "Gauge32", "1e-12", 1000000, .old_ending = "bit_error_ratio",
                           .new_ending = "errors_per_trillion"},
    [FORM_PER_TEN_THOUSAND] = {MIB_GAUGE32, "Gauge32", "0.01 percent", .old_ending = "ratio", .new_ending = "share"},
};
/* clang-format on */

const struct form *form_of_column(const struct column *column)
{
    static const struct form counter = {MIB_COUNTER64, "Counter64", .old_ending = "_total",
                                        .new_ending = ""};

    return column->kind == METRIC_COUNTER && !column->snmp_form ? &counter
                                                                : &forms[column->snmp_form];
}

const struct form *form_of_label(const struct label *label)
{
    static const struct form text = {MIB_TEXT, .syntax = "IbwText"};
    static const struct form number = {MIB_GAUGE32, .syntax = "Unsigned32"};

    return label->numeric ? &number : &text;
}
