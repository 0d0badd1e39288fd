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
static int add_job(struct inquiry *inquiry, uint64_t id, struct span *asked, struct job *job,
                   struct error *error)
{
    const struct job_query query = {id, asked->since_ms, asked->until_ms};
    struct names hosts = {0};

    if (query_jobs(inquiry->sources->journal, &query, (struct job_visitor){keep_first, job}, error))
        return -EIO;
    if (!job->id) {
        error_format(error, "the journal has no job %" PRIu64 "%s", id,
                     asked->since_ms || asked->until_ms != UNENDED
                         ? " in that period"
                         : "; it has the jobs that ran while jobs.slurmrestd was set");
        return -ENOENT;
    }
    *asked = span_shared(*asked, (struct span){job->start_ms, job->end_ms ? job->end_ms : UNENDED});

    bool is_good = hostlist_expand(job->hosts, MOST_JOB_HOSTS, &hosts) && hosts.count;
    for (size_t i = 0; is_good && i < hosts.count; i++)
        party_add_host(&inquiry->party, hosts.items[i].text);
    names_fini(&hosts);
    if (!is_good)
        error_format(error, "the hosts of job %" PRIu64 " are not known", id);
    return is_good ? 0 : -ENOENT;
}

static int add_targets(struct inquiry *inquiry, const struct names *targets, struct error *error)
{
    struct party *party = &inquiry->party;

    for (size_t i = 0; i < targets->count; i++)
        if (party_add_target(party, targets->items[i].text, error))
            return -EINVAL;
    names_sort(&party->unmatched);
    for (size_t i = 0; !party->chosen.count && i < inquiry->scan.node_count; i++)
        if (party_has_named(party, inquiry->scan.nodes[i].name))
            return 0;
    if (party->chosen.count)
        return 0;

    char *first = printable_copy(targets->items[0].text);
    error_format(error, "no host matches \"%.200s\"%s", first,
                 party->topology->node_count ? "" : ", and the fabric cannot be seen now");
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
    uint64_t id = count_in(json_object_get(explanation, "job"), "id");

    if (id)
        return mem_format("job %" PRIu64, id);
    return mem_strdup(*hosts && strlen(hosts) <= LONGEST_SUBJECT &&
                              !json_object_get(explanation, "unmatched")
                          ? hosts
                          : "these hosts");
}

static json_t *words_for_faults(const struct tally_of_faults *faults, const char *subject,
                                const char *worst)
{
    enum use use = faults->worst->telling.use;
    const char *verb = use == USE_POSSIBLE || use == USE_CONCEIVABLE ? "may have hit" : "hit";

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
        summary = words_for_faults(faults, subject, json_text(first, "summary"));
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

static int inquire(struct inquiry *inquiry, const struct job *job, json_t *explanation,
                   struct error *error)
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
    if (job)
        json_object_set_new(explanation, "job",
                            job_json(job, inquiry->sources->config.shows_users));

    json_t *findings = list_findings(inquiry, &faults);
    json_object_set_new(explanation, "findings", findings);
    json_object_set_new(explanation, "omitted", json_of_count(faults.omitted));
    json_object_set(explanation, "unknowns", inquiry->unknowns);
    json_object_set(explanation, "notes", inquiry->notes);
    json_object_set_new(explanation, "unwatched", period_unwatched_json(period));
    party_describe(&inquiry->party, explanation);
    watch_add_doubts(inquiry, explanation);
    add_verdict(inquiry, &faults, explanation);
    return sharers_add(inquiry, findings, job, error) ? -EIO : 0;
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

    int err = request->job ? add_job(&inquiry, request->job, &asked, &job, error)
                           : add_targets(&inquiry, &query->targets, error);
    if (!err) {
        party_cover(&inquiry.party);
        watch_read(&inquiry, asked);
        err = inquire(&inquiry, request->job ? &job : NULL, made, error);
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
