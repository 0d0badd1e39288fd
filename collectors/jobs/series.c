#include "collectors/jobs/series.h"

#include "collectors/base/text.h"
#include "collectors/schema/jobs.h"
#include "collectors/targets/hostlist.h"

/* What belongs to no adapter is the first shard's. */
static bool is_first_shard(const struct topology *topology)
{
    return !topology || topology->shard.index == 0;
}

static void add_job(const struct job *job, const struct topology *topology,
                    const struct hosts *hosts, struct snapshot *out)
{
    struct short_text id = text_of_number(job->id);
    struct names names = {0};
    bool is_good = hostlist_expand(job->hosts, MOST_JOB_HOSTS, &names);

    for (size_t i = 0; is_good && i < names.count; i++) {
        struct hosts own = hosts_find(hosts, names.items[i].text);

        if (own.count ? !own.adapters->node->is_published : !is_first_shard(topology))
            continue;

        struct row row = snapshot_add_row(out, &host_job_schema, KEY(names.items[i].text, id.text));
        row_set(row, HOST_JOB_INFO, 1);
        row_set_label(row, HOST_JOB_LABEL_USER, job->user);
    }
    names_fini(&names);
}

const struct snapshot *jobs_series(const struct cluster *cluster, const struct topology *topology,
                                   struct buf *unmatched)
{
    struct snapshot *out = snapshot_new();
    struct hosts hosts = hosts_of(topology);
    struct row slurm = snapshot_add_row(out, &slurm_schema, NULL);
    bool can_match = topology && topology->node_count && topology_is_complete(topology);
    struct names strangers = {0};
    uint64_t running = 0;

    for (size_t i = 0; i < cluster->jobs->count; i++) {
        if (cluster->jobs->items[i].end_ms)
            continue;
        running++;
        add_job(&cluster->jobs->items[i], topology, &hosts, out);
    }
    for (size_t i = 0; can_match && i < cluster->present.count; i++)
        if (!hosts_find(&hosts, cluster->present.items[i].text).count)
            names_add(&strangers, cluster->present.items[i].text, 0);
    for (size_t i = 0; is_first_shard(topology) && i < strangers.count; i++)
        row_set(snapshot_add_row(out, &unmatched_host_schema, KEY(strangers.items[i].text)), 0, 1);
    if (!cluster->jobs->lacks_items) {
        row_set(slurm, SLURM_ANSWER_TIME, cluster->wall_ms);
        row_set(slurm, SLURM_RUNNING_JOBS, running);
    }
    if (can_match)
        row_set(slurm, SLURM_UNMATCHED_HOSTS, strangers.count);
    hostlist_fold(&strangers, unmatched);
    names_fini(&strangers);
    hosts_fini(&hosts);
    snapshot_seal(out);
    return out;
}
