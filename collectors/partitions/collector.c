#include "collectors/partitions/collector.h"

#include "collectors/schema/partitions.h"

static void configure(struct roster *roster, const struct state_folder *state)
{
    (void)roster;
    (void)state;
}

static void close_own(struct roster *roster)
{
    (void)roster;
}

static bool conclude(struct roster *roster, struct snapshot *out)
{
    (void)roster;
    (void)out;
    return false;
}

const struct reader_group partitions_group = {
    .name = PARTITIONS_NAME,
    .needs_topology = true,
    .configure = configure,
    .close = close_own,
    .conclude = conclude,
};
