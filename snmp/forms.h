/* The SNMP type and unit of each form that a value can take. */
#pragma once

#include "collectors/registry/descriptor.h"

enum mib_type { MIB_TEXT, MIB_INTEGER, MIB_GAUGE32, MIB_COUNTER32, MIB_COUNTER64, MIB_TIME_TICKS };

struct form {
    enum mib_type type;
    const char *syntax; /* in the MIB */
    const char *units;
    uint32_t divisor; /* 0 means 1 */
    bool zero_if_absent;
    const char *old_ending; /* of the metric's name, which in the object's is */
    const char *new_ending;
    const char *remark; /* follows the metric's help */
};

const struct form *form_of_column(const struct column *column);
const struct form *form_of_label(const struct label *label);
