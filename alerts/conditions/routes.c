#include "alerts/conditions/conditions.h"

const struct condition route_broken[] = {{0}};

const struct condition credit_loop[] = {{0}};

const struct condition routes_unbalanced[] = {{0}};
