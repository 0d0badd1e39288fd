/* Runs a group of readers on a thread of its own, so that a slow node delays no sweep. With the
 * fabric collector it reads that collector's shard, and without it the host's own ports.
 *
 * Any thread may call anything until reader_service_free(). */
#pragma once

#include "collectors/fabric/service.h"
#include "collectors/readers/round.h"

struct reader_config {
    bool enabled;
    uint64_t interval_ms;
    bool publishes_details;
    char *file; /* that declares what is normal; NULL or empty if there is none */
};

struct reader_setting {
    const struct reader_group *group;
    unsigned source; /* in the registry */
    struct registry *registry;
    struct mad_ports *mad_ports;
    struct fabric_service *fabric;
    struct runner_observer observer; /* told of each publication */
};

struct reader_service;

/* It is off until it is configured. */
struct reader_service *reader_service_new(struct reader_setting setting);

void reader_service_configure(struct reader_service *service, struct reader_config config,
                              const struct names *excluded, const struct state_folder *state);
bool reader_service_is_on(struct reader_service *service);

/* For a daemon: the fabric or the host has been read again. The first call starts the thread. */
void reader_service_wake(struct reader_service *service);

/* For a command: reads the filter's sites on this thread, and publishes. Without a filter, it only
 * judges the last readings again. */
void reader_service_run_once(struct reader_service *service, const struct site_filter *filter);

/* The caller holds the roster's lock, and only briefly, for as long as it looks at the roster. */
struct roster *reader_service_roster(struct reader_service *service);

/* Returns false if the thread is stuck in a driver. The service must not be freed then. */
bool reader_service_stop(struct reader_service *service);
void reader_service_free(struct reader_service *service);
