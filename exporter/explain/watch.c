/* What ibwatch did not see, and so cannot vouch for. */
#include "alerts/journal/store.h"
#include "collectors/base/json.h"
#include "collectors/base/moment.h"
#include "exporter/explain/inquiry.h"
#include "exporter/report/figures.h"
#include "exporter/report/lapses.h"

/* An agent with the fabric collector writes to its journal every minute. */
#define LONGEST_SILENCE_MS (3 * MINUTE_MS)
#define USUAL_PERIOD_MS DAY_MS

/* Drops and errors stay in the counters, so a pause of this share of the period hides little. */
#define FORGIVEN_SHARE 0.01

static const struct reason {
    const char *name;
    const char *words;
    bool is_made_up_for; /* the counters are compared with those from before */
} reasons[] = {
    {"before_journal", "the journal does not reach back so far", false},
    {"fabric_off", "the agent did not sweep the fabric", false},
    {"silent", "the agent has not recorded that time yet, or has died", false},
    {"gap", "the journal could not be written", false},
    {"stopped", "the agent was stopped", true},
    {"killed", "the agent was killed", true},
    {"blind", "the fabric could not be seen", true},
};

struct fabric_record {
    struct span span; /* in which the fabric collector was on, apart from gaps */
    uint64_t shard;   /* as in its checkpoint; 0 if it is not known */
};

struct knowns checkpoints_read(struct database *journal, const char *first, const char *last)
{
    sqlite3_stmt *row = sql_query(
        journal, "SELECT key, value FROM checkpoints WHERE key BETWEEN ? AND ?", "ss", first, last);
    struct knowns knowns = {0};
    struct buf pairs = {0};

    while (sql_next(journal, row))
        batch_put_pair(&pairs, sql_text(row, 0), sql_text(row, 1));
    knowns_restore(&knowns, &pairs);
    buf_fini(&pairs);
    return knowns;
}

static struct fabric_record read_fabric_record(const struct explain_sources *sources)
{
    struct knowns shards = checkpoints_read(sources->journal, "shard ", "shard ~");
    struct knowns lapses = checkpoints_read(sources->journal, "lapse ", "lapse ~");
    const struct known *shard = known_find(&shards, KNOWN_SHARD, 0, 0);
    const struct known *lapse = known_find(&lapses, KNOWN_LAPSE, SCOPE_FABRIC, 0);
    struct fabric_record record = {{shard ? shard->since_ms : 0, lapse ? lapse->since_ms : UNENDED},
                                   shard ? shard->other : 0};

    /* A journal in memory has no checkpoints. */
    if (!sources->swept_ms &&
        !sql_run(sources->journal, "SELECT 1 FROM checkpoints WHERE key GLOB 'end *' LIMIT 1", ""))
        record.span.since_ms = UNENDED;
    knowns_fini(&shards);
    knowns_fini(&lapses);
    return record;
}

/* Returns whether the reason is one of the period's. */
static bool has_reason(json_t *unwatched, const char *name)
{
    json_t *span;
    size_t i;

    json_array_foreach(json_object_get(unwatched, "spans"), i, span)
        if (strcmp(json_text(span, "reason"), name) == 0)
            return true;
    return false;
}

static void tell_of_lapses(struct inquiry *inquiry, bool ends_unwatched)
{
    const struct span span = inquiry->period.span;
    uint64_t lost_ms = span_ms(span) - period_watched_ms(&inquiry->period, span);
    json_t *unwatched = period_unwatched_json(&inquiry->period);
    bool is_forgiven = !ends_unwatched && (double)lost_ms <= FORGIVEN_SHARE * (double)span_ms(span);
    struct buf causes = {0};

    for (const struct reason *reason = reasons; reason < reasons + COUNT_OF(reasons); reason++) {
        if (!has_reason(unwatched, reason->name))
            continue;
        buf_printf(&causes, "%s%s", causes.length ? ", and " : "",
                   inquiry->sources->is_unwritable && strcmp(reason->name, "silent") == 0
                       ? "the journal cannot be written now"
                       : reason->words);
        is_forgiven &= reason->is_made_up_for;
    }
    if (lost_ms == span_ms(span))
        json_array_append_new(
            inquiry->unknowns,
            json_sprintf("ibwatch watched none of the period, as %s.", buf_str(&causes)));
    else if (lost_ms)
        json_array_append_new(
            is_forgiven ? inquiry->notes : inquiry->unknowns,
            json_sprintf("ibwatch did not watch %s of the period, as %s.%s",
                         text_of_span(MAX(lost_ms, SECOND_MS)).text, buf_str(&causes),
                         is_forgiven ? " Drops and errors of that time would have shown in the "
                                       "counters afterwards."
                                     : ""));
    buf_fini(&causes);
    json_decref(unwatched);
}

/* A period that goes on ends with the last that is known, unless that is long ago. */
static uint64_t present_end(const struct explain_sources *sources, uint64_t since_ms,
                            uint64_t alive_ms)
{
    bool is_running = sql_run(sources->journal, "SELECT is_running FROM run", "");
    uint64_t patience_ms = LONGEST_SILENCE_MS + 2 * sources->config.sweep_interval_ms;

    return is_running && !sources->is_unwritable && alive_ms > since_ms &&
                   alive_ms + patience_ms > sources->now_ms
               ? MIN(alive_ms, sources->now_ms)
               : sources->now_ms;
}

static void tell_of_shard(struct inquiry *inquiry, uint64_t recorded)
{
    const struct footprint *footprint = inquiry->party.footprint;
    const struct shard shard = inquiry->party.topology->shard;
    bool is_foreign =
        (recorded & UINT16_MAX) > 1 && recorded != ((uint64_t)shard.index << 16 | shard.count);

    for (size_t i = 0; shard.count > 1 && i < footprint->exit_count; i++)
        is_foreign |= !footprint->exits[i]->is_published &&
                      footprint_exit_use(footprint, footprint->exits[i]) >= USE_POSSIBLE;
    if (is_foreign)
        json_array_append_new(inquiry->unknowns,
                              json_string("ibwatch watches only one shard of the fabric here, so "
                                          "ask the other shards too."));
}

void watch_read(struct inquiry *inquiry, struct span asked)
{
    const struct explain_sources *sources = inquiry->sources;
    const struct fabric_record fabric = read_fabric_record(sources);
    uint64_t alive_ms = sources->swept_ms ? sources->swept_ms
                                          : sql_run(sources->journal, "SELECT alive FROM run", "");
    uint64_t until_ms = MIN(asked.until_ms, sources->now_ms);

    /* The last sweep read some links before its end, and its events may not be stored yet. */
    alive_ms = MAX(alive_ms - MIN(alive_ms, sources->config.sweep_interval_ms), 1);
    /* A fault shows only at the next sweep, and Slurm rounds a job's end down to the second. */
    inquiry->lag_ms = sources->config.sweep_interval_ms + (inquiry->job ? SECOND_MS : 0);
    if (!asked.since_ms) {
        uint64_t began_ms =
            MAX(fabric.span.since_ms,
                sql_run(sources->journal, "SELECT time FROM events ORDER BY id LIMIT 1", ""));

        asked.since_ms =
            MAX(until_ms - MIN(until_ms - 1, USUAL_PERIOD_MS), began_ms < until_ms ? began_ms : 0);
    }
    if (asked.until_ms >= sources->now_ms) {
        asked.until_ms = UNENDED;
        until_ms = present_end(sources, asked.since_ms, alive_ms);
    }
    until_ms = MAX(until_ms, asked.since_ms + 1);
    inquiry->asked = asked;
    period_read(sources->journal,
                &(struct report_request){.now_ms = until_ms + 1,
                                         .since_ms = asked.since_ms,
                                         .until_ms = until_ms,
                                         .retention_ms = sources->config.retention_ms,
                                         .alive_ms = alive_ms},
                &inquiry->period);
    period_add_lapse(&inquiry->period,
                     (struct span){inquiry->period.journal_since_ms, fabric.span.since_ms},
                     "fabric_off");
    period_add_lapse(&inquiry->period, (struct span){fabric.span.until_ms, UNENDED}, "fabric_off");
    lapses_read(&inquiry->period, &inquiry->scan);
    tell_of_lapses(inquiry,
                   !period_watched_ms(&inquiry->period, (struct span){until_ms - 1, until_ms}));
    tell_of_shard(inquiry, fabric.shard);
}

static bool is_mute(const struct topology_port *port)
{
    return port->is_published && port->state != LINK_DOWN && !port->has_lost_switch &&
           !port->counters && !(port_partner(port) && port->peer->counters);
}

static void tell_of_mute_links(struct inquiry *inquiry)
{
    const struct footprint *footprint = inquiry->party.footprint;

    for (size_t i = 0; i < footprint->exit_count; i++) {
        const struct topology_port *port = footprint->exits[i];

        if (footprint_exit_use(footprint, port) < USE_POSSIBLE || !is_mute(port))
            continue;

        char *name = printable_copy(port->node->name);
        json_array_append_new(inquiry->unknowns,
                              json_sprintf("ibwatch cannot read the counters of every link, such "
                                           "as the link at %s port %u.",
                                           name, port->number));
        free(name);
        return;
    }
}

static const char *words_for_routes(const struct inquiry *inquiry)
{
    enum basis basis = inquiry->party.footprint->basis;

    if (basis == BASIS_ADAPTIVE)
        return "Routing is adaptive, so every link that could carry the traffic counts.";
    if (basis == BASIS_UNREAD)
        return "Some forwarding tables have not been read, so every link that could carry the "
               "traffic counts.";
    if (basis == BASIS_TABLES && inquiry->rerouted_ms >= inquiry->asked.since_ms)
        return "The routes may have changed since the period began, so every link that could have "
               "carried the traffic counts.";
    /* Unless a finding rests on the guess, all that could have been used was found healthy. */
    for (size_t i = 0; basis == BASIS_NO_TABLES && i < inquiry->file_count; i++)
        if (inquiry->files[i]->telling.use == USE_POSSIBLE)
            return "collector.routes is off or has not read the tables yet, so every link that "
                   "could carry the traffic counts.";
    return NULL;
}

/* A sweep that has failed still has the nodes and cables of the baseline. */
static bool sees_fabric(const struct topology *topology)
{
    for (size_t i = 0; i < topology->node_count; i++)
        if (topology->nodes[i].way_in)
            return true;
    return false;
}

static void tell_of_routes(struct inquiry *inquiry, const char *unmatched)
{
    const char *words = words_for_routes(inquiry);

    if (*unmatched)
        json_array_append_new(inquiry->unknowns,
                              json_sprintf("ibwatch finds no adapter on the fabric for %s, so the "
                                           "routes from there are not known.",
                                           unmatched));
    tell_of_mute_links(inquiry);
    if (words)
        json_array_append_new(inquiry->notes, json_string(words));
}

static bool has_fallen_host(const struct inquiry *inquiry)
{
    for (size_t i = 0; i < inquiry->file_count; i++)
        if (file_is_of_fallen_host(inquiry->files[i]))
            return true;
    return false;
}

static void note_if(struct inquiry *inquiry, bool applies, const char *words)
{
    if (applies)
        json_array_append_new(inquiry->notes, json_string(words));
}

void watch_add_doubts(struct inquiry *inquiry, json_t *explanation)
{
    const struct explain_sources *sources = inquiry->sources;

    if (sees_fabric(inquiry->party.topology))
        tell_of_routes(inquiry, json_text(explanation, "unmatched"));
    else
        json_array_append_new(inquiry->unknowns,
                              json_string("ibwatch cannot see the fabric now, so the routes "
                                          "between the hosts are not known."));
    if (!sources->alerts)
        json_array_append_new(inquiry->unknowns,
                              json_string("ibwatch cannot read the list of alerts, so it misses "
                                          "older faults that still last."));
    note_if(inquiry, has_fallen_host(inquiry),
            "A host's link also goes down when the host crashes or restarts, so read the host's "
            "log too.");
    note_if(inquiry, party_is_one_host(&inquiry->party),
            "With only one host, no routes were checked. To check those to a storage server, name "
            "both as targets.");
    note_if(inquiry, inquiry->job && inquiry->job->is_end_estimated,
            "ibwatch did not see the job end, so the job may have ended before the period does.");
    note_if(inquiry, !sources->config.phy_interval_ms,
            "Optics were not checked, as collector.phy is off.");
}
