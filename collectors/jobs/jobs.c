#include "collectors/jobs/jobs.h"

#include <stdlib.h>

void job_fini(struct job *job)
{
    free(job->user);
    free(job->name);
    free(job->hosts);
}

const struct jobs *jobs_acquire(const struct jobs *jobs)
{
    if (jobs)
        ((struct jobs *)jobs)->references++;
    return jobs;
}

void jobs_release(const struct jobs *jobs)
{
    if (!jobs || --((struct jobs *)jobs)->references > 0)
        return;
    for (size_t i = 0; i < jobs->count; i++)
        job_fini(&jobs->items[i]);
    for (enum host_absence absence = 0; absence < ABSENCES; absence++)
        free(jobs->absent[absence]);
    free(jobs->items);
    free((void *)jobs);
}
