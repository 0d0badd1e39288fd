#include "alerts/conditions/conditions.h"

const struct condition slow_receiver[] = {{0}};
