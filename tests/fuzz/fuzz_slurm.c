/* slurmrestd's replies for the nodes and the jobs, and a token, with a form feed between them. */
#include "collectors/base/text.h"
#include "collectors/jobs/answer.h"
#include "collectors/jobs/series.h"
#include "collectors/jobs/token.h"
#include "collectors/targets/hostlist.h"
#include "tests/fuzz/rig/target.h"
#include "tests/unit/scratch.h"

static bool feed(struct element_list list, const char *text)
{
    struct elements elements = {.lists = (struct element_list[]){list, {0}}};
    size_t half = strlen(text) / 2;
    struct error error;
    int err = elements_feed(&elements, text, half, &error);

    if (!err)
        err = elements_feed(&elements, text + half, strlen(text + half), &error);
    elements_fini(&elements);
    return !err;
}

/* What ibwatch has folded, it can expand, and folds the same again. */
static void require_sound_hostlist(const char *list)
{
    struct names names = {0};
    struct buf again = {0};

    REQUIRE_EXPLAINED(hostlist_expand(list, MOST_JOB_HOSTS, &names), list);
    hostlist_fold(&names, &again);
    REQUIRE_EXPLAINED(strcmp(buf_str(&again), list) == 0 && !list[text_plain_length(list)], list);
    buf_fini(&again);
    names_fini(&names);
}

static void conclude(struct answer *answer)
{
    struct cluster cluster = {0};
    struct buf unmatched = {0};
    const struct jobs *jobs = cluster.jobs = answer_conclude(answer, &cluster.present);

    for (const struct job *job = jobs->items; job < jobs->items + jobs->count; job++) {
        REQUIRE(job == jobs->items || job[-1].id < job->id);
        REQUIRE(job->start_ms && (!job->end_ms || job->end_ms >= job->start_ms));
        REQUIRE(!strpbrk(job->name, "\n\033") && !strpbrk(job->user, "\n\033"));
        require_sound_hostlist(job->hosts);
    }
    for (enum host_absence absence = 0; absence < ABSENCES; absence++)
        require_sound_hostlist(jobs->absent[absence]);
    snapshot_release(jobs_series(&cluster, NULL, &unmatched));
    buf_fini(&unmatched);
    names_fini(&cluster.present);
    jobs_release(jobs);
}

static void read_token(const char *text)
{
    struct token token = {0};
    struct error error;

    if (token_read(scratch_write_bytes("token", text, strlen(text)), &token, &error) == 0)
        REQUIRE(!strpbrk(token.secret.data, "\r\n") && !strpbrk(token.user, "\r\n"));
    token_fini(&token);
}

void fuzz(char *input, size_t length)
{
    struct answer answer = {.keeps_names = length % 4};
    const char *nodes = take_piece(&input, "\f");
    const char *jobs = take_piece(&input, "\f");

    if (feed(answer_nodes(&answer), nodes) && feed(answer_jobs(&answer), jobs))
        conclude(&answer);
    answer_fini(&answer);
    if (input)
        read_token(input);
}
