#include "alerts/job_list.h"

#include "collectors/base/mem.h"
#include "collectors/base/parse.h"
#include "collectors/base/text.h"

#define POSSIBLY "possibly "

enum { LONGEST_NAME = 24 };

void job_list_fini(struct job_list *list)
{
    free(list->items);
    *list = (struct job_list){0};
}

void job_list_add(struct job_list *list, struct listed_job job)
{
    if (list->count && list->items[list->count - 1].id >= job.id)
        return;
    list->items = mem_grow(list->items, &list->capacity, list->count + 1, sizeof(job));
    list->items[list->count++] = job;
}

static const struct job *running(const struct jobs *jobs, uint64_t id)
{
    const struct job *job = jobs_find(jobs, id);

    return job && !job->end_ms ? job : NULL;
}

/* Its parentheses become brackets, so that a name cannot pass for further jobs. */
static void put_name(const char *name, struct buf *out)
{
    size_t length = text_fit(name, LONGEST_NAME);

    for (size_t i = 0; i < length; i++)
        buf_put_char(out, (char)(name[i] == '(' ? '[' : name[i] == ')' ? ']' : name[i]));
    buf_put_str(out, name[length] ? "..." : "");
}

static void put_job(const struct job *job, struct buf *out)
{
    buf_put_u64(out, job->id);
    if (!*job->user && !*job->name)
        return;
    buf_put_str(out, " (");
    put_name(job->user, out);
    buf_put_str(out, *job->user && *job->name ? ", " : "");
    put_name(job->name, out);
    buf_put_char(out, ')');
}

/* Takes the lowest ID off the front of two lists, of which one is not empty. */
static struct listed_job take_lowest(struct job_list lists[2])
{
    struct listed_job lowest = {UINT64_MAX, false};

    for (size_t i = 0; i < 2; i++)
        if (lists[i].count)
            lowest.id = MIN(lowest.id, lists[i].items->id);
    for (size_t i = 0; i < 2; i++) {
        if (lists[i].count && lists[i].items->id == lowest.id) {
            lowest.is_certain |= lists[i].items++->is_certain;
            lists[i].count--;
        }
    }
    return lowest;
}

void job_lists_write(const struct job_list *one, const struct job_list *other,
                     const struct jobs *jobs, struct buf *out)
{
    const char *lead = "";

    for (int are_certain = 1; are_certain >= 0; are_certain--) {
        struct job_list left[] = {*one, *other};
        size_t count = 0;

        while (left[0].count || left[1].count) {
            struct listed_job listed = take_lowest(left);
            const struct job *job =
                listed.is_certain == are_certain ? running(jobs, listed.id) : NULL;

            if (job && ++count <= MOST_JOBS_NAMED) {
                buf_put_str(out, count > 1 ? ", " : lead);
                put_job(job, out);
            }
        }
        if (count > MOST_JOBS_NAMED)
            buf_printf(out, " and %zu more", count - MOST_JOBS_NAMED);
        lead = count ? "; " POSSIBLY : POSSIBLY;
    }
}

static int compare_listed(const void *left, const void *right)
{
    uint64_t one = ((const struct listed_job *)left)->id;
    uint64_t other = ((const struct listed_job *)right)->id;

    return (one > other) - (one < other);
}

void job_list_read(struct job_list *list, const char *words)
{
    struct listed_job named[2 * MOST_JOBS_NAMED];
    char *anonymous = job_words_anonymous(words);
    const char *doubt = strstr(anonymous, POSSIBLY);
    size_t count = 0;

    for (const char *at = anonymous; count < COUNT_OF(named);) {
        at += strcspn(at, "0123456789");
        if (!parse_digits(&at, 10, &named[count].id))
            break;
        named[count].is_certain = !doubt || at < doubt;
        count += !text_after(at, " more");
    }
    qsort(named, count, sizeof(*named), compare_listed);
    for (size_t i = 0; i < count; i++)
        job_list_add(list, named[i]);
    free(anonymous);
}

char *job_words_anonymous(const char *words)
{
    struct buf out = {0};

    for (const char *name; (name = strstr(words, " (")) && strchr(name, ')');
         words = strchr(name, ')') + 1)
        buf_put(&out, words, (size_t)(name - words));
    buf_put_str(&out, words);
    return buf_str(&out);
}
