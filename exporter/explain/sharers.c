/* The other jobs whose traffic used a congested link, or the root of its jam, at the same time. */
#include "collectors/base/json.h"
#include "collectors/base/parse.h"
#include "exporter/explain/inquiry.h"
#include "exporter/report/figures.h"

/* Each job's routes have to be followed, and a day can have any number of jobs. */
enum { LONGEST_SEARCH_MS = 500, MOST_SHARERS = 8 };

struct search {
    struct inquiry *inquiry;
    struct footprint *footprint;
    json_t *congested; /* those of the findings */
    uint64_t deadline_ms;
};

static enum use use_of(const struct search *search, json_t *place)
{
    struct spot end = {.port = (unsigned)count_in(place, "port")};
    const struct topology_port *port = parse_u64(json_text(place, "guid"), &end.id)
                                           ? party_port(&search->inquiry->party, &end)
                                           : NULL;

    return port ? footprint_link_use(search->footprint, port) : USE_NONE;
}

static struct span span_of(const struct inquiry *inquiry, json_t *finding)
{
    uint64_t time_ms = moment_in(finding, "time");
    uint64_t end_ms = json_object_get(finding, "ongoing") ? UNENDED : moment_in(finding, "end");

    return span_shared((struct span){time_ms, MAX(time_ms, end_ms)}, inquiry->asked);
}

static bool wants(const struct search *search, json_t *finding, const struct job *job)
{
    const struct span span = span_of(search->inquiry, finding);

    return json_array_size(json_object_get(finding, "shared_with")) < MOST_SHARERS &&
           job->start_ms <= span.until_ms && (!job->end_ms || job->end_ms >= span.since_ms);
}

static void compare(const struct search *search, json_t *finding, const struct job *job)
{
    enum use use = use_of(search, json_object_get(finding, "root"));
    json_t *place;
    size_t i;

    json_array_foreach(json_object_get(finding, "places"), i, place)
        use = MAX(use, use_of(search, place));
    if (!use)
        return;

    json_t *sharer = job_json(job, search->inquiry->sources->config.shows_users);
    json_object_set_new(sharer, "use", json_string(use_name(use)));
    if (!json_object_get(finding, "shared_with"))
        json_object_set_new(finding, "shared_with", json_array());
    json_array_append_new(json_object_get(finding, "shared_with"), sharer);
}

static bool visit(void *context, const struct job *job)
{
    struct search *search = context;
    bool is_covered = false;
    json_t *finding;
    size_t i;

    if (search->inquiry->job && job->id == search->inquiry->job->id)
        return true;
    if (clock_now_ms() > search->deadline_ms) {
        json_array_append_new(search->inquiry->notes,
                              json_string("Too many jobs ran in the period to compare them all, so "
                                          "more jobs may have shared the congested links."));
        return false;
    }
    json_array_foreach(search->congested, i, finding) {
        if (!wants(search, finding, job))
            continue;
        if (!is_covered)
            footprint_cover_list(search->footprint, &search->inquiry->party.all, job->hosts);
        is_covered = true;
        compare(search, finding, job);
    }
    return true;
}

int sharers_add(struct inquiry *inquiry, json_t *findings, struct error *error)
{
    const struct job_query query = {0, inquiry->asked.since_ms, inquiry->asked.until_ms};
    struct search search = {inquiry, footprint_new(inquiry->party.topology), json_array(),
                            clock_now_ms() + LONGEST_SEARCH_MS};
    json_t *finding;
    size_t i;
    int err = 0;

    json_array_foreach(findings, i, finding)
        if (strcmp(json_text(finding, "kind"), event_kind_names[EVENT_CONGESTION]) == 0 ||
            strcmp(json_text(finding, "alert"), RULE_PREFIX "SlowReceiver") == 0)
            json_array_append(search.congested, finding);
    if (json_array_size(search.congested))
        err =
            query_jobs(inquiry->scan.database, &query, (struct job_visitor){visit, &search}, error);
    json_decref(search.congested);
    footprint_free(search.footprint);
    return err;
}
