/* The `fabric` collector: a sweeper on a thread of its own, as a sweep is too long for a scrape to
 * wait for. Any thread may call anything until fabric_service_stop(). */
#pragma once

#include "collectors/fabric/sweep/sweeper.h"
#include "collectors/runner/runner.h"

/* The groups of readers, each of which is a source too. */
enum reader_group_id { READERS_PHY, READERS_ROUTES, READERS_PARTITIONS, READER_GROUPS };

enum {
    SOURCE_FABRIC = COLLECTOR_COUNT,
    SOURCE_READERS,
    SOURCE_JOBS = SOURCE_READERS + READER_GROUPS,
    SOURCE_COUNT,
};

struct fabric_service;

/* It is off until it gets a plan. The observer is told of each sweep once it is published. */
struct fabric_service *fabric_service_new(struct registry *registry, struct mad_ports *mad_ports,
                                          struct runner_observer observer);

/* Takes over the plan, and sweeps at once if it has been started. NULL turns it off. */
void fabric_service_plan(struct fabric_service *service, struct fabric_plan *plan);

/* Starts the sweeps on the interval. Returns 0 or -errno. */
MUST_CHECK int fabric_service_start(struct fabric_service *service);

/* Instead of that: one full sweep on this thread, if it is on. Returns as sweeper_sweep(). */
MUST_CHECK int fabric_service_sweep(struct fabric_service *service, struct sweep_order order);

/* Publishes that one sweep again, with what has since been learned of the cables. */
void fabric_service_judge_again(struct fabric_service *service);

/* The sweeper of that one sweep; NULL if it is off. */
struct sweeper *fabric_service_sweeper(const struct fabric_service *service);

/* Frees it, unless it is stuck in a driver. Then it returns false, as runner_stop() does. */
bool fabric_service_stop(struct fabric_service *service);

bool fabric_service_is_on(struct fabric_service *service);
bool fabric_service_is_sweeping(struct fabric_service *service);
bool fabric_service_is_ready(struct fabric_service *service);

/* The topology of the last sweep, which the caller releases; NULL if there is none. If `all` is not
 * NULL, it gets the whole registry, with that same sweep's tables. */
const struct topology *fabric_service_topology(struct fabric_service *service,
                                               const struct snapshot **all);

/* Withdraws the last sweep if the next is long overdue. Readers of the registry call this first. */
void fabric_service_expire(struct fabric_service *service);
