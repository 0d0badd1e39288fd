#include "collectors/routes/collector.h"

#include "collectors/schema/routes.h"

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

const struct reader_group routes_group = {
    .name = ROUTES_NAME,
    .needs_topology = true,
    .configure = configure,
    .close = close_own,
    .conclude = conclude,
};

const struct routes *routes_last_read(struct roster *roster)
{
    (void)roster;
    return NULL;
}
