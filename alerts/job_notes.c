/* Keeps each alert's annotation `jobs` up to date. Jobs come and go whether or not an alert's
 * condition can be judged, so this is apart from the alert's other words. */
#include "alerts/tracked.h"
#include "collectors/base/mem.h"
#include "collectors/base/parse.h"
#include "collectors/fabric/footprint.h"
#include "collectors/schema/port.h"
#include "collectors/targets/hostlist.h"

#include <strings.h>

/* An alert that asks which jobs use its place. */
struct asker {
    struct tracked *entry;
    const struct topology_node *node; /* NULL on this host */
    const struct topology_port *port; /* NULL if it is about the whole node */
    bool has_just_failed;
    struct job_list found;
    struct asker *next; /* at the same place */
};

struct inquiry {
    const struct view *view;
    struct asker *askers;
    size_t count;
    size_t capacity;
};

/* Empty unless the alert carries that label. A new alert has only its row. */
static const char *label_of(const struct tracked *entry, const char *name)
{
    const struct subject *subject = entry->alert.subject;

    if (!subject_has_label(subject, name))
        return "";
    return entry->truth == IS_TRUE
               ? label_at(&entry->place, (unsigned)schema_find_label(subject->schema, name))
               : alert_label(&entry->alert, name);
}

/* False if the alert is on nothing that a job uses, such as a subnet or a file. */
static bool find_place(const struct view *view, struct asker *asker)
{
    const struct tracked *entry = asker->entry;
    uint64_t number;

    if (entry->alert.subject->scope == SCOPE_HOST)
        return subject_serves_jobs(entry->alert.subject);
    if (!parse_u64(label_of(entry, "guid"), &number))
        return false;
    asker->node = topology_find_node(view->topology, number);
    if (!parse_u64(label_of(entry, "port"), &number))
        return asker->node != NULL;
    asker->port = node_port(asker->node, (unsigned)number);
    return asker->port != NULL;
}

static bool has_failed(const struct asker *asker)
{
    return asker->port ? asker->port->state < LINK_ACTIVE
                       : asker->node && asker->node->presence != NODE_ANSWERS;
}

static void set_words(struct tracked *entry, const char *words)
{
    free(entry->alert.texts[TEXT_JOBS]);
    entry->alert.texts[TEXT_JOBS] = mem_strdup(words);
}

static void enlist(struct inquiry *inquiry, struct tracked *entry, bool saw_sweep_before)
{
    struct job_note *note = &entry->jobs;
    struct asker asker = {.entry = entry};

    if (!inquiry->view->jobs || !find_place(inquiry->view, &asker)) {
        set_words(entry, "");
        return;
    }
    asker.has_just_failed = has_failed(&asker) && !note->has_failed && saw_sweep_before;
    note->has_failed = has_failed(&asker);
    if (!note->has_failed || asker.has_just_failed)
        job_list_fini(&note->displaced);
    inquiry->askers =
        mem_grow(inquiry->askers, &inquiry->capacity, inquiry->count + 1, sizeof(asker));
    inquiry->askers[inquiry->count++] = asker;
}

/* Both ends of a cable share a slot, and the nodes' slots follow the ports'. */
static size_t slot_of(const struct topology *topology, const struct topology_node *node,
                      const struct topology_port *port)
{
    if (!port)
        return topology->port_count + (size_t)(node - topology->nodes);
    return (size_t)((port_partner(port) ? MIN(port, port->peer) : port) - topology->ports);
}

/* For footprint_focus(). The caller frees the result. */
static bool *ports_asked_about(const struct topology *topology, struct asker *const *slots)
{
    bool *wanted = mem_alloc(topology->port_count, sizeof(bool));

    for (size_t i = 0; i < topology->port_count; i++)
        wanted[i] = slots[i] || slots[slot_of(topology, topology->ports[i].node, NULL)];
    return wanted;
}

static void tell(struct asker *asker, const struct footprint *footprint, uint64_t id,
                 bool is_former)
{
    for (; asker; asker = asker->next) {
        enum use use = asker->port ? footprint_link_use(footprint, asker->port)
                                   : footprint_node_use(footprint, asker->node);

        job_list_add(is_former ? &asker->entry->jobs.displaced : &asker->found,
                     (struct listed_job){id, use >= USE_ROUTED});
    }
}

/* Takes each job's footprint once, for all the alerts. With `is_former`, it goes by the tables of
 * before the failure, for the places that have just failed. */
static void ask_fabric(struct inquiry *inquiry, bool is_former, const struct routes *former)
{
    const struct topology *topology = inquiry->view->topology;
    const struct jobs *jobs = inquiry->view->jobs;
    struct asker **slots = NULL;

    for (struct asker *asker = inquiry->askers; asker < inquiry->askers + inquiry->count; asker++) {
        if (!asker->node || (is_former && !asker->has_just_failed))
            continue;
        if (!slots)
            slots = mem_alloc(topology->port_count + topology->node_count, sizeof(void *));
        asker->next = slots[slot_of(topology, asker->node, asker->port)];
        slots[slot_of(topology, asker->node, asker->port)] = asker;
    }
    if (!slots)
        return;

    struct hosts hosts = hosts_of(topology);
    struct footprint *footprint =
        is_former ? footprint_new_former(topology, former) : footprint_new(topology);
    bool *wanted = ports_asked_about(topology, slots);

    footprint_focus(footprint, wanted);
    for (const struct job *job = jobs->items; job < jobs->items + jobs->count; job++) {
        if (job->end_ms)
            continue;
        footprint_cover_list(footprint, &hosts, job->hosts);
        for (size_t i = 0; i < footprint->exit_count; i++)
            tell(slots[slot_of(topology, NULL, footprint->exits[i])], footprint, job->id,
                 is_former);
        for (size_t i = 0; i < footprint->node_count; i++)
            tell(slots[slot_of(topology, footprint->nodes[i], NULL)], footprint, job->id,
                 is_former);
    }
    footprint_free(footprint);
    hosts_fini(&hosts);
    free(wanted);
    free(slots);
}

static bool runs_on(const struct job *job, const char *instance)
{
    size_t length = strcspn(instance, ".:");
    struct names names = {0};
    bool is_found = false;

    if (!job->end_ms && hostlist_expand(job->hosts, MOST_JOB_HOSTS, &names))
        for (size_t i = 0; i < names.count && !is_found; i++)
            is_found = strcspn(names.items[i].text, ".") == length &&
                       strncasecmp(names.items[i].text, instance, length) == 0;
    names_fini(&names);
    return is_found;
}

static void answer(struct inquiry *inquiry)
{
    const struct jobs *jobs = inquiry->view->jobs;
    struct job_list here = {0};
    struct buf words = {0};
    bool knows_here = false;

    for (struct asker *asker = inquiry->askers; asker < inquiry->askers + inquiry->count; asker++) {
        for (size_t i = 0; !asker->node && !knows_here && i < jobs->count; i++)
            if (runs_on(&jobs->items[i], inquiry->view->policy->instance))
                job_list_add(&here, (struct listed_job){jobs->items[i].id, true});
        knows_here |= !asker->node;
        words.length = 0;
        job_lists_write(asker->node ? &asker->found : &here, &asker->entry->jobs.displaced, jobs,
                        &words);
        set_words(asker->entry, buf_str(&words));
        job_list_fini(&asker->found);
    }
    job_list_fini(&here);
    buf_fini(&words);
}

void job_memory_fini(struct job_memory *memory)
{
    while (memory->sweeps > 0)
        routes_release(memory->routes[--memory->sweeps]);
}

static void remember_sweep(struct job_memory *memory, const struct topology *topology)
{
    if (memory->sweeps == COUNT_OF(memory->routes))
        routes_release(memory->routes[--memory->sweeps]);
    memmove(memory->routes + 1, memory->routes, memory->sweeps++ * sizeof(void *));
    memory->routes[0] = routes_acquire(topology->routes);
    memory->sweep = topology->sweep;
}

static const struct routes *oldest_routes(const struct job_memory *memory)
{
    for (size_t i = memory->sweeps; i-- > 0;)
        if (memory->routes[i])
            return memory->routes[i];
    return NULL;
}

void job_memory_follow(struct job_memory *memory, const struct view *view)
{
    bool has_both = view->jobs && view->topology;
    uint64_t ends = has_both ? table_serial(snapshot_table(view->snapshot, &end_schema)) : 0;
    uint64_t generation = view->jobs ? view->jobs->generation : UINT64_MAX;

    if (!has_both)
        job_memory_fini(memory);
    else if (!memory->sweeps || view->topology->sweep != memory->sweep)
        remember_sweep(memory, view->topology);
    memory->edition += !memory->edition || ends != memory->ends || generation != memory->generation;
    memory->ends = ends;
    memory->generation = generation;
}

void job_notes_update(const struct step *step)
{
    const struct job_memory *memory = &step->engine->jobs;
    struct inquiry inquiry = {.view = &step->view};
    struct tracked *entry;

    for (size_t i = 0; i < RULE_COUNT; i++) {
        TAILQ_FOREACH(entry, &step->engine->rules[i].entries, link) {
            if (entry->jobs.edition != memory->edition)
                enlist(&inquiry, entry, memory->sweeps > 1);
            entry->jobs.edition = memory->edition;
        }
    }
    if (inquiry.count > 0) {
        ask_fabric(&inquiry, true, oldest_routes(memory));
        ask_fabric(&inquiry, false, NULL);
        answer(&inquiry);
    }
    free(inquiry.askers);
}
