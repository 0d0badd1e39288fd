#include "alerts/conditions/conditions.h"

const struct condition partition_mismatch[] = {{0}};

const struct condition ipoib_group_mismatch[] = {{0}};
