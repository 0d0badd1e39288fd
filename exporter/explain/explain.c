#include "alerts/alert.h"
#include "collectors/base/json.h"
#include "collectors/base/mem.h"
#include "collectors/base/moment.h"
#include "collectors/targets/hostlist.h"
#include "exporter/api/verdict.h"
#include "exporter/explain/inquiry.h"
#include "exporter/report/figures.h"

#include <inttypes.h>

enum { LONGEST_SUBJECT = 60, MOST_DOUBTS = 5 };

static bool keep_first(void *kept, const struct job *job)
{
    struct job *copy = kept;

    *copy = *job;
    copy->user = mem_strdup(job->user);
    copy->name = mem_strdup(job->name);
    copy->hosts = mem_strdup(job->hosts);
    return false;
}

/* Narrows `asked` to the job's run. */
static int add_job(struct inquiry *inquiry, struct job_key key, struct span *asked, struct job *job,
                   struct error *error)
{
    struct database *journal = inquiry->sources->journal;
    const struct job_query query = {query_job_id(journal, key), asked->since_ms, asked->until_ms};
    struct names hosts = {0};

    if (query.id && query_jobs(journal, &query, (struct job_visitor){keep_first, job}, error))
        return -EIO;
    if (!job->id) {
        error_format(error, "the journal has no job %s%s", job_key_text(key).text,
                     asked->since_ms || asked->until_ms != UNENDED
                         ? " in that period"
                         : "; it has the jobs that ran while jobs.slurmrestd was set");
        return -ENOENT;
    }
    inquiry->job = job;
    *asked = span_shared(*asked, (struct span){job->start_ms, job->end_ms ? job->end_ms : UNENDED});

    bool is_good = hostlist_expand(job->hosts, MOST_JOB_HOSTS, &hosts) && hosts.count;
    for (size_t i = 0; is_good && i < hosts.count; i++)
        party_add_host(&inquiry->party, hosts.items[i].text);
    names_fini(&hosts);
    if (!is_good)
        error_format(error, "the hosts of job %" PRIu64 " are not known", job->id);
    return is_good ? 0 : -ENOENT;
}

/* The journal still has the name of an adapter that is gone. */
static bool has_former_host(const struct inquiry *inquiry)
{
    for (size_t i = 0; i < inquiry->scan.node_count; i++) {
        const struct spot *spot = &inquiry->scan.nodes[i];
        const struct topology_node *node = topology_find_node(inquiry->party.topology, spot->id);

        if (!(node && node->info.type == NODE_SWITCH) &&
            party_has_named(&inquiry->party, spot->name))
            return true;
    }
    return false;
}

static const char *hint_for(const struct topology *topology, const char *target)
{
    struct job_key key;
    bool is_shared;

    if (job_key_parse(target, &key))
        return "; a job's ID goes after --job";
    if (!topology->node_count)
        return ", and the fabric cannot be seen now";
    return topology_find_name(topology, target, &is_shared)
               ? "; a switch stands only for the hosts that are cabled to it"
               : "";
}

static int add_targets(struct inquiry *inquiry, const struct names *targets, struct error *error)
{
    struct party *party = &inquiry->party;

    for (size_t i = 0; i < targets->count; i++)
        if (party_add_target(party, targets->items[i].text, error))
            return -EINVAL;
    names_sort(&party->unmatched);
    if (party->chosen.count || has_former_host(inquiry))
        return 0;

    char *first = printable_copy(targets->items[0].text);
    error_format(error, "no host matches \"%.200s\"%s", first, hint_for(party->topology, first));
    free(first);
    return -ENOENT;
}

struct tally_of_faults {
    size_t count, omitted;
    const struct case_file *worst;
};

/* What says that ibwatch could not see is no finding. */
static json_t *list_findings(struct inquiry *inquiry, struct tally_of_faults *faults)
{
    json_t *findings = json_array();

    for (size_t i = 0; i < inquiry->file_count; i++) {
        const struct case_file *file = inquiry->files[i];
        enum bearing bearing = rule_bearing(file->telling.rule);
        json_t *doubts = bearing == BEARING_BLIND    ? inquiry->unknowns
                         : bearing == BEARING_REMARK ? inquiry->notes
                                                     : NULL;

        if (doubts && json_array_size(doubts) < MOST_DOUBTS) {
            json_t *finding = finding_json(inquiry, file);

            json_array_append_new(doubts, json_sprintf("ibwatch could not see everything: %s.",
                                                       json_text(finding, "summary")));
            json_decref(finding);
        }
        if (doubts)
            continue;
        if (file->severity > SEVERITY_INFO && !faults->count++)
            faults->worst = file;
        if (json_array_size(findings) < MOST_FINDINGS)
            json_array_append_new(findings, finding_json(inquiry, file));
        else
            faults->omitted++;
    }
    return findings;
}

/* The caller frees it. */
static char *subject_of(json_t *explanation)
{
    const char *hosts = json_text(explanation, "hosts");
    json_t *job = json_object_get(explanation, "job");

    if (job)
        return mem_format("job %s", job_json_name(job).text);
    return mem_strdup(*hosts && strlen(hosts) <= LONGEST_SUBJECT &&
                              !json_object_get(explanation, "unmatched")
                          ? hosts
                          : "these hosts");
}

static json_t *words_for_faults(const struct inquiry *inquiry, const struct tally_of_faults *faults,
                                const char *subject, const char *worst)
{
    const struct clue *clue = &faults->worst->telling;
    bool is_certain = clue->use >= USE_ROUTED && rule_bearing(clue->rule) != BEARING_DOUBT &&
                      clue->span.since_ms <= inquiry->asked.until_ms;
    const char *verb = is_certain ? "hit" : "may have hit";

    if (faults->count == 1)
        return json_sprintf("A network fault %s %s: %s.", verb, subject, worst);
    return json_sprintf("A network fault %s %s, the worst of %s: %s.", verb, subject,
                        text_of_count(faults->count).text, worst);
}

static void add_verdict(const struct inquiry *inquiry, const struct tally_of_faults *faults,
                        json_t *explanation)
{
    const struct period *period = &inquiry->period;
    const char *doubt = json_string_value(json_array_get(inquiry->unknowns, 0));
    char *subject = subject_of(explanation);
    enum verdict verdict;
    json_t *summary;

    if (faults->worst) {
        json_t *first = json_array_get(json_object_get(explanation, "findings"), 0);

        verdict = faults->worst->severity == SEVERITY_CRITICAL ? VERDICT_CRITICAL : VERDICT_WARNING;
        summary = words_for_faults(inquiry, faults, subject, json_text(first, "summary"));
    } else if (doubt) {
        verdict = VERDICT_UNKNOWN;
        summary = json_sprintf("Whether a network fault hit %s is not known: %s", subject, doubt);
    } else {
        verdict = VERDICT_OK;
        summary = json_sprintf("No network fault found for %s in the %s that ibwatch watched.",
                               subject, text_of_span(period_watched_ms(period, period->span)).text);
    }
    json_object_set_new(explanation, "verdict", json_string(verdict_names[verdict]));
    json_object_set_new(explanation, "summary", summary);
    free(subject);
}

static int inquire(struct inquiry *inquiry, json_t *explanation, struct error *error)
{
    const struct period *period = &inquiry->period;
    struct tally_of_faults faults = {0};

    if (period->last_id > period->first_id &&
        period->last_id - period->first_id > MOST_EVENTS_IN_PERIOD)
        return error_set(error,
                         "the period has more than the limit of %s events; ask for a "
                         "shorter one with since and until",
                         text_of_count(MOST_EVENTS_IN_PERIOD).text);
    clues_gather(inquiry);
    files_close(inquiry);
    json_object_set_new(explanation, "since", json_of_time(period->span.since_ms));
    json_object_set_new(explanation, "until", json_of_time(period->span.until_ms));
    if (inquiry->job)
        json_object_set_new(explanation, "job",
                            job_json(inquiry->job, inquiry->sources->config.shows_users));

    json_t *findings = list_findings(inquiry, &faults);
    json_object_set_new(explanation, "findings", findings);
    json_object_set_new(explanation, "omitted", json_of_count(faults.omitted));
    json_object_set(explanation, "unknowns", inquiry->unknowns);
    json_object_set(explanation, "notes", inquiry->notes);
    json_object_set_new(explanation, "unwatched", period_unwatched_json(period));
    party_describe(&inquiry->party, explanation);
    watch_add_doubts(inquiry, explanation);
    add_verdict(inquiry, &faults, explanation);
    return sharers_add(inquiry, findings, error) ? -EIO : 0;
}

int explain(const struct explain_request *request, const struct explain_sources *sources,
            json_t **explanation, struct error *error)
{
    static struct topology_node no_nodes[1]; /* bsearch() takes no NULL */
    static const struct topology unseen = {.nodes = no_nodes};
    const struct event_query *query = &request->events.query;
    struct span asked = {query->since_ms, query->until_ms ? query->until_ms : UNENDED};
    struct inquiry inquiry = {.sources = sources, .unknowns = json_array(), .notes = json_array()};
    json_t *made = json_pack("{sn sn}", "verdict", "summary");
    struct job job = {0};

    sql_run(sources->journal, "BEGIN", "");
    scan_init(&inquiry.scan, sources->journal);
    party_init(&inquiry.party, sources->topology ? sources->topology : &unseen);

    int err = request->job.id ? add_job(&inquiry, request->job, &asked, &job, error)
                              : add_targets(&inquiry, &query->targets, error);
    if (!err) {
        party_cover(&inquiry.party);
        watch_read(&inquiry, asked);
        err = inquire(&inquiry, made, error);
    }
    /* A failure has ended the transaction already. */
    if (err != -EIO)
        sql_run(sources->journal, "COMMIT", "");
    if (database_result(sources->journal, error))
        err = -EIO;
    if (!err)
        *explanation = json_incref(made);
    json_decref(made);
    json_decref(inquiry.unknowns);
    json_decref(inquiry.notes);
    job_fini(&job);
    files_fini(&inquiry);
    period_fini(&inquiry.period);
    party_fini(&inquiry.party);
    scan_fini(&inquiry.scan);
    return err;
}
