/* The rule table as a rule file for Prometheus. */
#pragma once

#include "alerts/policy.h"

void rule_file_write(const struct alert_policy *policy, struct buf *out);
