/* Judges the clues, and folds them: first all of one sort at one place, and then all the places of
 * one event. */
#include "collectors/base/mem.h"
#include "exporter/explain/inquiry.h"
#include "exporter/report/figures.h"

/* Of the period, which a link has to lose to waiting before that is a fault. */
#define HARMFUL_STALLED_SHARE 0.02

enum extent { AT_ITS_PLACE, EVERYWHERE_WITHOUT_PLACE, EVERYWHERE };

/* An alert that is not listed is a fault at its place, and has a file of its own. */
static const struct treatment {
    const char *rule;
    enum event_kind topic; /* whose file it shares, unless that is EVENT_ALERT_FIRING */
    enum bearing bearing;
    enum extent extent;
} treatments[] = {
    {"PortDown", .topic = EVENT_LINK_DOWN},
    {"LinkDown", .topic = EVENT_LINK_DOWN},
    {"PortNoSubnetManager", .topic = EVENT_LINK_DOWN},
    {"SwitchLost", .topic = EVENT_LINK_DOWN},
    {"LinkDegraded", .topic = EVENT_RATE_CHANGED},
    {"SlowReceiver", .topic = EVENT_CONGESTION},
    {"LinkFlapping", EVENT_LINK_DOWN, .bearing = BEARING_ECHO},
    {"LinkDropped", EVENT_LINK_DOWN, .bearing = BEARING_ECHO},
    {"SymbolErrors", EVENT_ERRORS, .bearing = BEARING_ECHO},
    {"LinkErrors", EVENT_ERRORS, .bearing = BEARING_ECHO},
    {"Congestion", EVENT_CONGESTION, .bearing = BEARING_ECHO},
    {"CablingChanged", EVENT_CABLING_CHANGED, .bearing = BEARING_SLIGHT},
    {"RouteBroken", EVENT_ALERT_FIRING, .bearing = BEARING_DOUBT},
    {"NodeUnresponsive", EVENT_ALERT_FIRING, .bearing = BEARING_DOUBT},
    {"FanFailed", EVENT_ALERT_FIRING, .bearing = BEARING_SLIGHT},
    {"PowerSupplyFailed", EVENT_ALERT_FIRING, .bearing = BEARING_SLIGHT},
    {"CounterSaturated", EVENT_ALERT_FIRING, .bearing = BEARING_BLIND},
    {"LimitedMember", EVENT_ALERT_FIRING, BEARING_BLIND, EVERYWHERE},
    {"CollectorFailing", EVENT_ALERT_FIRING, BEARING_REMARK, EVERYWHERE},
    {"NoMasterSM", EVENT_SM_CHANGED, .extent = EVERYWHERE},
    {"MultipleMasterSMs", EVENT_ALERT_FIRING, .extent = EVERYWHERE},
    {"CreditLoop", EVENT_ALERT_FIRING, .extent = EVERYWHERE},
    {"DuplicateAddress", EVENT_ALERT_FIRING, .extent = EVERYWHERE_WITHOUT_PLACE},
    {"PartitionMismatch", EVENT_ALERT_FIRING, .extent = EVERYWHERE_WITHOUT_PLACE},
    {"IPoIBGroupMismatch", EVENT_ALERT_FIRING, .extent = EVERYWHERE_WITHOUT_PLACE},
};

static const struct treatment *treatment_of(const struct rule *rule)
{
    static const struct treatment usual = {.topic = EVENT_ALERT_FIRING};

    for (size_t i = 0; rule && i < COUNT_OF(treatments); i++)
        if (strcmp(treatments[i].rule, rule->name) == 0)
            return &treatments[i];
    return &usual;
}

enum bearing rule_bearing(const struct rule *rule)
{
    return treatment_of(rule)->bearing;
}

bool rule_reaches_all(const struct rule *rule, bool has_place)
{
    return treatment_of(rule)->extent >= (has_place ? EVERYWHERE : EVERYWHERE_WITHOUT_PLACE);
}

static uint64_t topic_of(const struct clue *clue)
{
    if (!clue->rule)
        return clue->kind == EVENT_LINK_FLAP ? EVENT_LINK_DOWN : clue->kind;

    enum event_kind topic = treatment_of(clue->rule)->topic;
    return topic == EVENT_ALERT_FIRING ? EVENT_KINDS + (uint64_t)(clue->rule - all_rules) : topic;
}

/* Only what certainly cut the hosts' own traffic is critical. */
static enum severity most_for(const struct inquiry *inquiry, const struct clue *clue)
{
    bool is_outage = topic_of(clue) == EVENT_LINK_DOWN;
    bool is_older = clue->span.since_ms < inquiry->asked.since_ms;
    /* An alert follows its link's fall only after a hold. */
    bool was_down_already = is_outage && (is_older || clue->rule) && clue->kind != EVENT_LINK_FLAP;
    /* Tables that lead over a link that is back led around it while it was down. */
    bool was_avoided =
        clue->use < USE_ROUTED || (clue->use == USE_ROUTED && clue->span.until_ms != UNENDED);

    if (rule_bearing(clue->rule) == BEARING_SLIGHT || (was_down_already && was_avoided))
        return SEVERITY_INFO;
    if (clue->use < (is_outage ? USE_ROUTED : USE_OWN) || (is_outage && is_older) ||
        rule_bearing(clue->rule) == BEARING_DOUBT || was_down_already ||
        clue->span.since_ms > inquiry->asked.until_ms)
        return SEVERITY_WARNING;
    return SEVERITY_CRITICAL;
}

bool file_is_of_fallen_host(const struct case_file *file)
{
    return topic_of(&file->telling) == EVENT_LINK_DOWN && file->telling.use == USE_OWN &&
           file->telling.place.ends->port && file->severity > SEVERITY_INFO;
}

/* An event says more than its alert, and an echo says least. */
static bool is_more_telling(const struct clue *one, const struct clue *other)
{
    int order = ORDER_OF(rule_bearing(other->rule) == BEARING_ECHO,
                         rule_bearing(one->rule) == BEARING_ECHO);

    order = order ? order : ORDER_OF(one->severity, other->severity);
    order = order ? order : ORDER_OF(!one->rule, !other->rule);
    order = order ? order : ORDER_OF(one->weight, other->weight);
    order = order ? order : ORDER_OF(one->span.since_ms > 0, other->span.since_ms > 0);
    return order > 0;
}

static struct case_file *file_for(struct inquiry *inquiry, const struct clue *clue)
{
    const struct spot *spot = clue->place.ends;
    uint64_t number = topic_of(clue) << 32 | spot->port;
    struct case_file *file = lookup_get(&inquiry->files_by_key, spot->id, number);

    if (file)
        return file;
    file = mem_alloc(1, sizeof(*file));
    *file = (struct case_file){.telling = *clue, .span = clue->span};
    lookup_set(&inquiry->files_by_key, spot->id, number, file);
    inquiry->files =
        mem_grow(inquiry->files, &inquiry->file_capacity, inquiry->file_count + 1, sizeof(void *));
    inquiry->files[inquiry->file_count++] = file;
    return file;
}

void files_add(struct inquiry *inquiry, struct clue clue)
{
    if (clue.span.until_ms < inquiry->asked.since_ms ||
        clue.span.since_ms - MIN(clue.span.since_ms, inquiry->lag_ms) > inquiry->asked.until_ms)
        return;
    clue.severity = MIN(clue.severity, most_for(inquiry, &clue));

    struct case_file *file = file_for(inquiry, &clue);
    if (rule_bearing(clue.rule) == BEARING_ECHO) {
        file->echo = MAX(file->echo, clue.severity);
        return;
    }
    if (!file->severity)
        file->span = clue.span;
    if (is_more_telling(&clue, &file->telling))
        file->telling = clue;
    file->span = (struct span){MIN(file->span.since_ms, clue.span.since_ms),
                               MAX(file->span.until_ms, clue.span.until_ms)};
    file->severity = MAX(file->severity, clue.severity);
    file->events += !clue.rule;
    file->weight += clue.weight;
}

static enum severity severity_of(const struct inquiry *inquiry, const struct case_file *file)
{
    double seconds = (double)span_ms(inquiry->period.span) / SECOND_MS;
    bool has_lost_much =
        file->telling.kind == EVENT_CONGESTION && file->weight >= HARMFUL_STALLED_SHARE * seconds;

    return MAX(MAX(file->severity, file->events ? file->echo : SEVERITY_INFO),
               has_lost_much ? SEVERITY_WARNING : SEVERITY_INFO);
}

/* A link that the present routes avoid counts only if they may have been others. */
static bool counts(const struct inquiry *inquiry, const struct case_file *file)
{
    return file->telling.use != USE_CONCEIVABLE || topic_of(&file->telling) == EVENT_LINK_DOWN ||
           inquiry->rerouted_ms >= MAX(file->span.since_ms, inquiry->asked.since_ms);
}

static int worst_first(const void *left, const void *right)
{
    const struct case_file *one = *(struct case_file *const *)left;
    const struct case_file *other = *(struct case_file *const *)right;
    const struct spot *spots[] = {one->telling.place.ends, other->telling.place.ends};
    int order = ORDER_OF(other->severity, one->severity);

    order = order ? order : ORDER_OF(other->telling.use, one->telling.use);
    order = order ? order : ORDER_OF(topic_of(&one->telling), topic_of(&other->telling));
    order = order ? order : ORDER_OF(other->weight, one->weight);
    order = order ? order : ORDER_OF(one->span.since_ms, other->span.since_ms);
    order = order ? order : ORDER_OF(spots[0]->port, spots[1]->port);
    return order ? order : ORDER_OF(spots[0]->id, spots[1]->id);
}

void files_close(struct inquiry *inquiry)
{
    struct lookup last_by_event = {0};
    size_t kept = 0;

    for (size_t i = 0; i < inquiry->file_count; i++)
        inquiry->files[i]->severity = severity_of(inquiry, inquiry->files[i]);
    if (inquiry->file_count)
        qsort(inquiry->files, inquiry->file_count, sizeof(void *), worst_first);
    for (size_t i = 0; i < inquiry->file_count; i++) {
        struct case_file *file = inquiry->files[i];
        uint64_t event_id = file->telling.event_id;
        struct case_file *last = event_id ? lookup_get(&last_by_event, event_id, 0) : NULL;

        if (!counts(inquiry, file)) {
            free(file);
            continue;
        }
        *(last ? &last->next : &inquiry->files[kept++]) = file;
        lookup_set(&last_by_event, event_id, 0, file);
    }
    inquiry->file_count = kept;
    lookup_fini(&last_by_event);
}

void files_fini(struct inquiry *inquiry)
{
    for (size_t i = 0; i < inquiry->file_count; i++) {
        for (struct case_file *file = inquiry->files[i], *next; file; file = next) {
            next = file->next;
            free(file);
        }
    }
    free(inquiry->files);
    lookup_fini(&inquiry->files_by_key);
}
