#include "collectors/schema/routes.h"
#include "alerts/conditions/conditions.h"

static const struct subject routing_subject = {
    .name = "routing",
    .scope = SCOPE_FABRIC,
    .schema = &routing_schema,
    .collector = ROUTES_NAME,
    .identity = BIT(ROUTING_LABEL_GUID),
    .details = BIT(ROUTING_LABEL_GUID) | BIT(ROUTING_LABEL_NODE),
    .anchor = "info",
    .title = "${name}",
    .target = "${guid}",
};

static const struct subject credit_loop_subject = {
    .name = "credit_loop",
    .scope = SCOPE_FABRIC,
    .schema = &credit_loop_schema,
    .collector = ROUTES_NAME,
    .identity = BIT(CREDIT_LOOP_LABEL_SUBNET),
    .anchor = "info",
    .title = "subnet ${subnet_name}",
};

/* The collector leaves a figure out while the figure is unknown. */
static enum truth is_positive(struct place *at, unsigned column)
{
    at->value = (double)value_at(at, column);
    return has_value(at, column) ? truth_of(at->value > 0) : IS_UNKNOWN;
}

#define IS_POSITIVE(column)                                                                        \
    .promql = "${prefix}" column " > 0",                                                           \
    .holding = "(last_over_time(${prefix}" column "[1d]) > 0 or ${prefix}info * 0)\n"              \
               "and on (${on}) ${prefix}info unless on (${on}) ${prefix}" column

static enum truth cuts_pairs(struct place *at)
{
    return is_positive(at, ROUTING_PAIRS_CUT);
}

const struct condition route_broken[] = {
    {&routing_subject, "switch ${name} ${info:finding}; pairs of hosts cut: ${value}", cuts_pairs,
     IS_POSITIVE("pairs_cut")},
    {0},
};

static enum truth has_cycle(struct place *at)
{
    return is_positive(at, CREDIT_LOOP_PORTS);
}

const struct condition credit_loop[] = {
    {&credit_loop_subject, "subnet ${subnet_name} has a possible credit loop: ${info:cycle}",
     has_cycle, IS_POSITIVE("ports")},
    {0},
};

static enum truth has_excess(struct place *at)
{
    return is_positive(at, ROUTING_EXCESS);
}

const struct condition routes_unbalanced[] = {
    {&routing_subject, "switch ${name} ${info:imbalance}", has_excess,
     IS_POSITIVE("excess_routes")},
    {0},
};
