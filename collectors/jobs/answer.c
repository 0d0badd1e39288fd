#include "collectors/jobs/answer.h"

#include "collectors/base/clock.h"
#include "collectors/base/mem.h"
#include "collectors/base/text.h"
#include "collectors/targets/hostlist.h"
#include "collectors/targets/target.h"

#include <ctype.h>
#include <inttypes.h>
#include <strings.h>

#define PRESENT ABSENCES
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

struct slurm_node {
    char *name;
    char *host;
    enum host_absence absence; /* or PRESENT */
};

struct slurm_job {
    struct job job;
    uint64_t leader; /* the first component of its heterogeneous job, or 0 */
};

/* A reboot or a power-down that is only requested leaves the node at work. */
static const char *const *const absent_states[ABSENCES] = {
    [ABSENCE_POWERED_DOWN] = WORDS("POWERED_DOWN", "POWERING_DOWN", "POWERING_UP"),
    [ABSENCE_REBOOTING] = WORDS("REBOOT_ISSUED"),
    [ABSENCE_MAINTENANCE] = WORDS("MAINTENANCE", "MAINT"),
};

/* A plain number, or one wrapped as {"set", "infinite", "number"}. 0 if there is none. */
static uint64_t number_of(json_t *element, const char *name)
{
    json_t *value = json_object_get(element, name);

    if (json_is_true(json_object_get(value, "set")) &&
        !json_is_true(json_object_get(value, "infinite")))
        value = json_object_get(value, "number");

    double number = json_number_value(value);
    return number > 0 && number < 1e12 ? (uint64_t)number : 0;
}

/* The member is one word, or a list of words. */
static bool has_state(json_t *element, const char *name, const char *const *states)
{
    json_t *value = json_object_get(element, name);

    for (size_t i = 0; i < MAX(json_array_size(value), 1); i++) {
        const char *word =
            json_string_value(json_is_array(value) ? json_array_get(value, i) : value);

        for (const char *const *state = states; word && *state; state++)
            if (strcasecmp(word, *state) == 0)
                return true;
    }
    return false;
}

/* As the fabric's hosts are written. NULL for an address, and for what no host can be called. */
static char *host_of(const char *name)
{
    size_t length = target_host_length(name);
    bool is_address = strchr(name, ':') || (name[length] && !name[strspn(name, "0123456789.")]);
    bool is_plain = length && length <= LONGEST_HOST_NAME && !is_address;
    char *host = mem_strndup(name, length);

    for (char *at = host; *at; at++) {
        is_plain &= isascii(*at) && isgraph(*at) && !strchr("[],*?", *at);
        *at = (char)tolower((unsigned char)*at);
    }
    if (is_plain)
        return host;
    free(host);
    return NULL;
}

static enum host_absence absence_of(json_t *node)
{
    enum host_absence absence = 0;

    /* Slurm also calls a node powered down when it was to come up and did not. */
    if (has_state(node, "state", WORDS("DOWN")) &&
        strstr(json_text(node, "reason"), "ResumeTimeout"))
        return PRESENT;
    while (absence < ABSENCES && !has_state(node, "state", absent_states[absence]) &&
           !has_state(node, "state_flags", absent_states[absence]))
        absence++;
    return absence;
}

static int take_node(void *context, json_t *element, struct error *error)
{
    struct answer *answer = context;
    const char *name = json_text(element, "name");

    if (answer->node_count == MOST_NODES)
        return error_set(error, "Slurm has more nodes than the limit of %d", MOST_NODES);
    if (strlen(name) > LONGEST_HOST_NAME || has_state(element, "state", WORDS("FUTURE")))
        return 0;

    char *host = host_of(json_text(element, "hostname"));
    if (!host && !(host = host_of(name)))
        return 0;
    answer->busy_nodes += has_state(element, "state", WORDS("ALLOCATED", "MIXED"));
    answer->nodes = mem_grow(answer->nodes, &answer->node_capacity, answer->node_count + 1,
                             sizeof(*answer->nodes));
    answer->nodes[answer->node_count++] =
        (struct slurm_node){mem_strdup(name), host, absence_of(element)};
    return 0;
}

struct element_list answer_nodes(struct answer *answer)
{
    static const char *const members[] = {"name",        "hostname", "state",
                                          "state_flags", "reason",   NULL};

    return (struct element_list){"nodes", members, take_node, .context = answer};
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const struct slurm_node *)left)->name,
                  ((const struct slurm_node *)right)->name);
}

static char *fold(struct names *hosts)
{
    struct buf list = {0};

    hostlist_fold(hosts, &list);
    names_fini(hosts);

    char *folded = mem_strdup(buf_str(&list));
    buf_fini(&list);
    return folded;
}

/* Adds the hosts of a hostlist of Slurm's nodes. */
static bool add_hosts(struct answer *answer, const char *list, struct names *hosts)
{
    struct names nodes = {0};
    bool is_good = hostlist_expand(list, MOST_JOB_HOSTS, &nodes);

    for (size_t i = 0; is_good && i < nodes.count; i++) {
        const struct slurm_node key = {.name = nodes.items[i].text};
        const struct slurm_node *node =
            answer->node_count
                ? bsearch(&key, answer->nodes, answer->node_count, sizeof(key), compare_names)
                : NULL;
        char *host = host_of(node ? node->host : key.name);

        if (host)
            names_add(hosts, host, 0);
        free(host);
    }
    answer->placements += nodes.count;
    names_fini(&nodes);
    return is_good;
}

static char *printable_of(const char *text)
{
    char *cut = mem_strndup(text, text_fit(text, LONGEST_JOB_TEXT));
    struct buf printable = {0};

    text_put_printable(&printable, cut);
    free(cut);
    cut = mem_strdup(buf_str(&printable));
    buf_fini(&printable);
    return cut;
}

/* slurmrestd gives no name for a user that its host does not know. */
static char *user_of(json_t *element)
{
    const char *name = json_text(element, "user_name");

    return *name || !json_object_get(element, "user_id")
               ? printable_of(name)
               : mem_format("%" PRIu64, number_of(element, "user_id"));
}

static void add_job(struct answer *answer, struct slurm_job job)
{
    answer->jobs =
        mem_grow(answer->jobs, &answer->job_capacity, answer->job_count + 1, sizeof(job));
    answer->jobs[answer->job_count++] = job;
}

static int take_job(void *context, json_t *element, struct error *error)
{
    struct answer *answer = context;
    struct job job = {.id = number_of(element, "job_id"),
                      .start_ms = number_of(element, "start_time") * SECOND_MS};
    uint64_t end_ms = number_of(element, "end_time") * SECOND_MS;
    const struct job *before = jobs_find_run(answer->before, job.id, job.start_ms);
    const char *nodes = json_text(element, "nodes");
    struct names hosts = {0};

    answer->listed_jobs++;
    if (!job.id || !json_object_get(element, "job_state"))
        return error_set(error, "a job has no job_id or no job_state");
    /* While a job completes, Slurm lists only the nodes that have not finished. */
    if (!has_state(element, "job_state", WORDS("COMPLETING")))
        before = NULL;
    if (!job.start_ms || (!*nodes && !before) ||
        has_state(element, "job_state", WORDS("PENDING", "CONFIGURING")))
        return 0;
    if (answer->job_count == MOST_JOBS || answer->placements > MOST_PLACEMENTS)
        return error_set(error, "Slurm lists more than the limit of %d jobs, or of %d hosts in all",
                         MOST_JOBS, MOST_PLACEMENTS);
    if (!before && !add_hosts(answer, nodes, &hosts))
        return error_set(error, "the nodes of job %" PRIu64 " are not a hostlist of up to %d names",
                         job.id, MOST_JOB_HOSTS);
    if (has_state(element, "job_state",
                  WORDS("RUNNING", "SUSPENDED", "STOPPED", "RESIZING", "SIGNALING")))
        job.limit_ms = end_ms;
    else
        job.end_ms = MAX(end_ms, job.start_ms);
    if (number_of(element, "array_job_id"))
        job.in_array = (struct job_key){number_of(element, "array_job_id"), true,
                                        number_of(element, "array_task_id")};
    job.user = answer->keeps_names ? user_of(element) : mem_strdup("");
    job.name = printable_of(answer->keeps_names ? json_text(element, "name") : "");
    job.hosts = before ? mem_strdup(before->hosts) : fold(&hosts);
    add_job(answer, (struct slurm_job){job, number_of(element, "het_job_id")});
    return 0;
}

struct element_list answer_jobs(struct answer *answer)
{
    static const char *const members[] = {"job_id",   "het_job_id",   "job_state",     "start_time",
                                          "end_time", "nodes",        "name",          "user_name",
                                          "user_id",  "array_job_id", "array_task_id", NULL};

    answer->has_all_nodes = true;
    if (answer->node_count)
        qsort(answer->nodes, answer->node_count, sizeof(*answer->nodes), compare_names);
    return (struct element_list){"jobs", members, take_job, .context = answer};
}

void answer_replace_jobs(struct answer *answer, const struct jobs *earlier)
{
    while (answer->job_count > 0)
        job_fini(&answer->jobs[--answer->job_count].job);
    answer->lacks_jobs = !earlier;
    for (size_t i = 0; earlier && i < earlier->count; i++)
        add_job(answer, (struct slurm_job){.job = job_copy(&earlier->items[i])});
}

static uint64_t whole_id(const struct slurm_job *part)
{
    return part->leader ? part->leader : part->job.id;
}

static int compare_numbers(uint64_t one, uint64_t other)
{
    return (one > other) - (one < other);
}

static int compare_parts(const void *left, const void *right)
{
    const struct slurm_job *one = left;
    const struct slurm_job *other = right;
    int order = compare_numbers(whole_id(one), whole_id(other));

    return order ? order : compare_numbers(one->job.id, other->job.id);
}

/* Takes over the components of a heterogeneous job, which talk to each other and so are one. */
static struct job join(struct slurm_job *first, struct slurm_job *end)
{
    struct job whole = first->job;
    struct names hosts = {0};
    bool fits = true;

    whole.id = whole_id(first);
    if (end == first + 1)
        return whole;
    for (struct slurm_job *part = first; part < end; part++) {
        fits = fits && hostlist_expand(part->job.hosts, MOST_JOB_HOSTS - hosts.count, &hosts);
        whole.end_ms = whole.end_ms && part->job.end_ms ? MAX(whole.end_ms, part->job.end_ms) : 0;
        whole.limit_ms = MAX(whole.limit_ms, part->job.limit_ms);
        if (part > first)
            job_fini(&part->job);
    }
    free(whole.hosts);
    whole.hosts = fold(&hosts);
    return whole;
}

static void list_jobs(struct answer *answer, struct jobs *jobs)
{
    struct slurm_job *parts = answer->jobs;

    if (answer->job_count)
        qsort(parts, answer->job_count, sizeof(*parts), compare_parts);
    jobs->items = mem_alloc(answer->job_count, sizeof(*jobs->items));
    for (size_t first = 0, end = 0; first < answer->job_count; first = end) {
        while (end < answer->job_count && whole_id(&parts[end]) == whole_id(&parts[first]))
            end++;
        jobs->items[jobs->count++] = join(parts + first, parts + end);
    }
    answer->job_count = 0;
}

static int compare_hosts(const void *left, const void *right)
{
    const struct slurm_node *one = left;
    const struct slurm_node *other = right;
    int order = strcmp(one->host, other->host);

    return order ? order : compare_numbers(other->absence, one->absence);
}

/* Several nodes may share a host, which is absent only if they all are. */
static void list_hosts(struct answer *answer, struct jobs *jobs, struct names *present)
{
    const struct slurm_node *nodes = answer->nodes;
    struct names absent[ABSENCES] = {0};

    if (answer->node_count)
        qsort(answer->nodes, answer->node_count, sizeof(*nodes), compare_hosts);
    for (size_t i = 0; i < answer->node_count; i++)
        if (i == 0 || strcmp(nodes[i].host, nodes[i - 1].host) != 0)
            names_add(nodes[i].absence == PRESENT ? present : &absent[nodes[i].absence],
                      nodes[i].host, 0);
    for (enum host_absence absence = 0; absence < ABSENCES; absence++)
        jobs->absent[absence] = fold(&absent[absence]);
}

const struct jobs *answer_conclude(struct answer *answer, struct names *present)
{
    static _Atomic uint64_t last_generation;
    struct jobs *jobs = mem_alloc(1, sizeof(*jobs));

    jobs->references = 1;
    jobs->generation = ++last_generation;
    jobs->lacks_items = answer->lacks_jobs;
    list_jobs(answer, jobs);
    list_hosts(answer, jobs, present);
    if (!answer->before || !jobs_are_equal(jobs, answer->before))
        return jobs;
    jobs_release(jobs);
    return jobs_acquire(answer->before);
}

void answer_fini(struct answer *answer)
{
    for (size_t i = 0; i < answer->node_count; i++) {
        free(answer->nodes[i].name);
        free(answer->nodes[i].host);
    }
    for (size_t i = 0; i < answer->job_count; i++)
        job_fini(&answer->jobs[i].job);
    free(answer->nodes);
    free(answer->jobs);
}
