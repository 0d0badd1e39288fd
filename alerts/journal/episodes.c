/* Errors and congestion last a while. Each spell on a link is one event, which grows. The
 * stalls that have a root go to that root's jam instead. */
#include "alerts/journal/jams.h"
#include "collectors/base/mem.h"
#include "collectors/base/moment.h"
#include "collectors/fabric/stalls.h"
#include "collectors/schema/port.h"

#include <math.h>
#include <search.h>
#include <sys/queue.h>

/* While so many links have episodes of congestion, further stalls without a root share a jam. */
enum { MOST_LONE_STALLS = 64 };

static const struct counted {
    enum tally tally;
    enum event_kind kind;
    const char *one;
    const char *many;
} counted[] = {
    {TALLY_SYMBOL_ERRORS, EVENT_ERRORS, "symbol error", "symbol errors"},
    {TALLY_BAD_PACKETS, EVENT_ERRORS, "damaged packet", "damaged packets"},
    {TALLY_LINK_FAULTS, EVENT_ERRORS, "recovery or overrun", "recoveries or overruns"},
    {TALLY_DISCARDS, EVENT_CONGESTION, "discarded packet", "discarded packets"},
};

struct episode {
    char *key; /* first, for the tree */
    TAILQ_ENTRY(episode) link;
    struct event event;                     /* for its kind, its start and its place */
    char *words;                            /* for the link */
    uint64_t began_ms, last_ms, written_ms; /* monotonic */
    uint64_t totals[LINK_TALLIES];
    double peak; /* errors a second, or the stalled share */
    double stalled_seconds;
};

struct episodes {
    TAILQ_HEAD(, episode) list;
    void *by_key;
    size_t counts[EVENT_KINDS];
    struct jams *jams;
};

struct episodes *episodes_new(void)
{
    struct episodes *episodes = mem_alloc(1, sizeof(*episodes));

    TAILQ_INIT(&episodes->list);
    episodes->jams = jams_new();
    return episodes;
}

static int compare_keys(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static void free_episode(void *item)
{
    struct episode *episode = item;

    event_fini(&episode->event);
    free(episode->words);
    free(episode->key);
    free(episode);
}

void episodes_free(struct episodes *episodes)
{
    tdestroy(episodes->by_key, free_episode);
    jams_free(episodes->jams);
    free(episodes);
}

/* Appends what the link did, and returns the event's details. */
static json_t *describe(const struct episode *episode, struct buf *out)
{
    bool is_congestion = episode->event.kind == EVENT_CONGESTION;
    json_t *totals = json_object();
    json_t *details = json_pack("{so}", "totals", totals);

    buf_put_str(out, episode->words);
    if (is_congestion && episode->peak > 0)
        buf_printf(out, " lost up to %.0f%% of its capacity to waiting", 100 * episode->peak);
    for (const struct counted *what = counted; what < counted + COUNT_OF(counted); what++) {
        uint64_t total = episode->totals[what->tally];

        if (!total)
            continue;
        buf_printf(out, "%s %s %s",
                   json_object_size(totals)             ? ","
                   : is_congestion && episode->peak > 0 ? " and had"
                                                        : " had",
                   text_of_count(total).text, total == 1 ? what->one : what->many);
        json_object_set_new(totals, all_tallies[what->tally].name,
                            json_integer((json_int_t)MIN(total, INT64_MAX)));
    }
    if (episode->last_ms > episode->began_ms)
        buf_printf(out, " over %s", text_of_span(episode->last_ms - episode->began_ms).text);
    if (episode->stalled_seconds > 0)
        json_object_set_new(totals, "stalled_seconds", json_real(episode->stalled_seconds));
    if (episode->peak > 0)
        json_object_set_new(details, "peak", json_real(episode->peak));
    return details;
}

static void write_episode(struct episode *episode, bool is_ongoing, struct journal_batch *batch)
{
    struct buf summary = {0};
    json_t *details = describe(episode, &summary);
    struct event event = {.kind = episode->event.kind,
                          .time_ms = episode->event.time_ms,
                          .end_ms = episode->event.time_ms + episode->last_ms - episode->began_ms,
                          .summary = buf_str(&summary),
                          .details =
                              json_dumps(details, JSON_COMPACT | JSON_REAL_PRECISION(EVENT_DIGITS)),
                          .episode = mem_strdup(episode->key),
                          .is_ongoing = is_ongoing};

    event_add_place(&event, episode->event.places);
    batch_add_event(batch, event);
    json_decref(details);
    episode->written_ms = episode->last_ms;
}

static void end_episode(struct episodes *episodes, struct episode *episode,
                        struct journal_batch *batch)
{
    write_episode(episode, false, batch);
    tdelete(episode, &episodes->by_key, compare_keys);
    TAILQ_REMOVE(&episodes->list, episode, link);
    episodes->counts[episode->event.kind]--;
    free_episode(episode);
}

/* A link that leads elsewhere has another episode. */
static char *key_of(enum event_kind kind, const struct place *at)
{
    const struct event_place place = place_of_row(at);
    const struct event_end *ends = place.ends;

    return mem_format("%s %s:%u %s:%u", event_kind_names[kind], text_of_guid(id_of_end(ends)).text,
                      ends[0].port, ends[1].name ? ends[1].guid : "", ends[1].port);
}

static struct episode *find_or_begin(struct look *look, enum event_kind kind,
                                     const struct place *at)
{
    const struct event_place place = place_of_row(at);
    char *key = key_of(kind, at);
    struct episode **found = tfind(&key, &look->episodes->by_key, compare_keys);

    if (found && look->view->now_ms - (*found)->began_ms < LONGEST_EPISODE_MS) {
        free(key);
        return *found;
    }
    if (found)
        end_episode(look->episodes, *found, look->batch);

    struct episode *episode = mem_alloc(1, sizeof(*episode));
    *episode = (struct episode){.key = key,
                                .event = {.kind = kind, .time_ms = look->wall_ms},
                                .words = words_for(at, "${link}"),
                                .began_ms = look->view->now_ms};
    event_add_place(&episode->event, &place);
    if (!tsearch(episode, &look->episodes->by_key, compare_keys))
        abort(); /* out of memory */
    TAILQ_INSERT_TAIL(&look->episodes->list, episode, link);
    look->episodes->counts[kind]++;
    return episode;
}

/* Nobody knows when in that time the counters moved, so there is no peak. */
static void tell_of_stop(struct look *look, const struct place *at, struct episode *counts)
{
    struct buf summary = {0};

    counts->words = words_for(at, "${link}");

    json_t *details = describe(counts, &summary);
    look_tell(look,
              (struct tale){counts->event.kind, place_of_row(at),
                            counts->event.kind == EVENT_ERRORS ? "links had errors"
                                                               : "links discarded packets",
                            details, true},
              "%s", buf_str(&summary));
    buf_fini(&summary);
    free(counts->words);
}

static void add_kind(struct look *look, enum event_kind kind, const struct link_activity *activity,
                     double stalled)
{
    double seconds = (double)MAX(activity->elapsed_ms, 1) / SECOND_MS;
    /* A change between two sweeps is looked at too, but brings no new counts. */
    double counted_seconds =
        fmax(seconds, (double)counter_elapsed_ms(history_reading(activity->at)) / SECOND_MS);
    struct episode counts = {.event.kind = kind};
    uint64_t sum = 0;

    for (const struct counted *what = counted; what < counted + COUNT_OF(counted); what++)
        if (what->kind == kind)
            sum += counts.totals[what->tally] = activity->rises[what->tally];
    if (sum && activity->was_stopped) {
        tell_of_stop(look, activity->at, &counts);
        return;
    }
    if (!sum && stalled < LEAST_STALLED_RATIO)
        return;

    struct episode *episode = find_or_begin(look, kind, activity->at);
    for (enum tally tally = 0; tally < LINK_TALLIES; tally++)
        episode->totals[tally] += counts.totals[tally];
    episode->last_ms = look->view->now_ms;
    episode->stalled_seconds += stalled * seconds;
    episode->peak = fmax(episode->peak, kind == EVENT_ERRORS ? (double)sum / counted_seconds
                                        : stalled < LEAST_STALLED_RATIO ? 0
                                                                        : stalled);
    if (sum || !episode->written_ms ||
        episode->last_ms - episode->written_ms >= CONGESTION_PAUSE_MS)
        write_episode(episode, true, look->batch);
}

static bool has_room_for_stall(const struct episodes *episodes, const struct place *at)
{
    if (episodes->counts[EVENT_CONGESTION] < MOST_LONE_STALLS)
        return true;

    char *key = key_of(EVENT_CONGESTION, at);
    bool has_episode = tfind(&key, &episodes->by_key, compare_keys);
    free(key);
    return has_episode;
}

/* Each direction of a link stalls by itself. Returns the highest share that no jam has taken. */
static double add_to_jams(struct look *look, const struct link_activity *activity)
{
    struct place ends[2] = {*activity->at};
    size_t count = place_partner(ends, &ends[1]) && ends[1].row != ends[0].row ? 2 : 1;
    double left = 0;

    for (const struct place *end = ends; end < ends + count; end++) {
        const struct blame blame = blame_of_end(look->view->snapshot, end->row);
        double stalled = (double)value_at(end, PORT_STALLED) / STALLED_SCALE;

        if (blame.role ||
            (stalled >= LEAST_STALLED_RATIO && !has_room_for_stall(look->episodes, ends)))
            jams_add(look->episodes->jams, look, end, &blame, activity->elapsed_ms);
        else
            left = fmax(left, stalled);
    }
    return left;
}

void episodes_add(struct look *look, const struct link_activity *activity)
{
    add_kind(look, EVENT_ERRORS, activity, 0);
    add_kind(look, EVENT_CONGESTION, activity,
             is_of_fabric(activity->at->table) ? add_to_jams(look, activity) : 0);
}

void episodes_end(struct episodes *episodes, uint64_t now_ms, struct journal_batch *batch)
{
    for (struct episode *episode = TAILQ_FIRST(&episodes->list), *next; episode; episode = next) {
        next = TAILQ_NEXT(episode, link);
        if (now_ms - episode->last_ms >= EPISODE_QUIET_MS)
            end_episode(episodes, episode, batch);
    }
    jams_deliver(episodes->jams, now_ms, batch);
}
