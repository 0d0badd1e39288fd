#include "alerts/tracked.h"

#include "collectors/base/mem.h"

#include <search.h>

static int compare_alerts(const void *left, const void *right)
{
    const struct alert *one = left;
    const struct alert *other = right;

    return one->subject == other->subject ? strcmp(one->identity, other->identity)
                                          : strcmp(one->subject->name, other->subject->name);
}

struct tracked *tracked_find(const struct alerts_of_rule *alerts, const struct alert *like)
{
    struct tracked **found = tfind(like, &alerts->by_identity, compare_alerts);

    return found ? *found : NULL;
}

struct tracked *tracked_add(struct alerts_of_rule *alerts, const struct alert *like)
{
    struct tracked *entry = mem_alloc(1, sizeof(*entry));

    entry->alert = *like;
    entry->alert.identity = mem_strdup(like->identity);
    if (!tsearch(entry, &alerts->by_identity, compare_alerts))
        abort(); /* out of memory */
    TAILQ_INSERT_TAIL(&alerts->entries, entry, link);
    return entry;
}

void tracked_remove(struct alerts_of_rule *alerts, struct tracked *entry)
{
    tdelete(entry, &alerts->by_identity, compare_alerts);
    TAILQ_REMOVE(&alerts->entries, entry, link);
    json_decref(entry->alert.labels);
    for (enum alert_text text = 0; text < ALERT_TEXTS; text++)
        free(entry->alert.texts[text]);
    job_list_fini(&entry->jobs.displaced);
    free(entry->alert.identity);
    free(entry->alert.silence.reason);
    free(entry);
}

bool step_may_be_torn(const struct step *step, const struct subject *subject)
{
    return subject->scope == SCOPE_FABRIC && !step->rule->memory && step->engine->has_seen_fabric &&
           !step->input->is_last;
}

uint64_t step_evidence(const struct step *step, const struct table *table)
{
    const struct topology *topology = step->view.topology;

    return topology && table == snapshot_table(topology->tables, table_schema(table))
               ? topology->sweep
               : table_serial(table);
}

bool step_may_miss_rows(struct step *step, const struct subject *subject)
{
    return step->input->awaited[subject->scope] ||
           (subject->awaits_sweep && step->input->awaited[SCOPE_FABRIC]) ||
           view_is_failing(&step->view, subject->collector) ||
           view_awaits(&step->view, subject->collector) ||
           view_lacks_baseline(&step->view, subject);
}
