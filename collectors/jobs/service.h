/* The `jobs` collector: a thread that polls slurmrestd, and exists only once the collector has been
 * turned on. Any thread may call anything until jobs_service_free(). */
#pragma once

#include "collectors/fabric/service.h"
#include "collectors/jobs/slurmrestd.h"

struct jobs_service;

/* The observer is told after each poll, and when an answer is withdrawn. */
struct jobs_service *jobs_service_new(struct registry *registry, struct fabric_service *fabric,
                                      struct runner_observer observer);

/* Takes over whom to ask, and gives up a poll that is under way. NULL turns the collector off. */
void jobs_service_configure(struct jobs_service *service, struct slurmrestd *slurmrestd);

/* Polls on the interval from now on, whenever the collector is on. */
void jobs_service_start(struct jobs_service *service);

/* Instead of that: one poll on this thread, if the collector is on. */
void jobs_service_poll(struct jobs_service *service);

/* Hosts that could not be matched for want of a sweep are matched now. */
void jobs_service_note_sweep(struct jobs_service *service);

/* The caller releases the list. NULL before the first answer, and once the last has expired. */
const struct jobs *jobs_service_jobs(struct jobs_service *service);
bool jobs_service_is_on(struct jobs_service *service);

/* False if the thread is stuck, and the service must not be freed. */
bool jobs_service_stop(struct jobs_service *service);
void jobs_service_free(struct jobs_service *service);
