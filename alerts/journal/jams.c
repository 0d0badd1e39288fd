#include "alerts/journal/jams.h"

#include "collectors/base/mem.h"
#include "collectors/base/moment.h"
#include "collectors/schema/port.h"

#include <math.h>
#include <search.h>
#include <sys/queue.h>

/* What one link has lost in a jam. */
struct stall {
    uint64_t guid; /* with `port`, the end that the link is named after */
    unsigned port;
    double seconds, peak;
    double share;               /* at `last_ms`, the higher of the two directions' */
    uint64_t first_ms, last_ms; /* monotonic */
};

struct jam {
    char *key; /* first, for the tree */
    TAILQ_ENTRY(jam) link;
    struct event event; /* for its start and its places */
    json_t *root;       /* NULL if it is not known */
    char *words;        /* for the root */
    uint64_t began_ms, last_ms, written_ms;
    struct stall **stalls; /* by place */
    size_t stall_capacity;
    void *stalls_by_link;
};

struct jams {
    TAILQ_HEAD(, jam) list;
    void *by_key;
};

struct jams *jams_new(void)
{
    struct jams *jams = mem_alloc(1, sizeof(*jams));

    TAILQ_INIT(&jams->list);
    return jams;
}

static int compare_jams(const void *left, const void *right)
{
    return strcmp(((const struct jam *)left)->key, ((const struct jam *)right)->key);
}

static int compare_stalls(const void *left, const void *right)
{
    const struct stall *one = left;
    const struct stall *other = right;

    return one->guid != other->guid ? (one->guid > other->guid ? 1 : -1)
                                    : (int)one->port - (int)other->port;
}

static void free_jam(void *item)
{
    struct jam *jam = item;

    tdestroy(jam->stalls_by_link, free);
    free(jam->stalls);
    event_fini(&jam->event);
    json_decref(jam->root);
    free(jam->words);
    free(jam->key);
    free(jam);
}

void jams_free(struct jams *jams)
{
    tdestroy(jams->by_key, free_jam);
    free(jams);
}

static char *summary_of(const struct jam *jam)
{
    size_t others = jam->event.place_count - (jam->root != NULL);
    struct buf out = {0};
    double peak = 0;

    for (size_t i = 0; i < jam->event.place_count; i++)
        peak = fmax(peak, jam->stalls[i]->peak);
    if (jam->root)
        buf_printf(&out, "%s%s", jam->words, others ? ", and held up " : "");
    if (others)
        buf_printf(&out, "%s %s link%s%s", text_of_count(others).text, jam->root ? "other" : "more",
                   others == 1 ? "" : "s", jam->root ? "" : " stalled, with no known root");
    if (peak > 0)
        buf_printf(&out, ": up to %.0f%% of a link's capacity was lost to waiting", 100 * peak);
    if (jam->last_ms > jam->began_ms)
        buf_printf(&out, " over %s", text_of_span(jam->last_ms - jam->began_ms).text);
    return buf_str(&out);
}

static char *details_of(const struct jam *jam)
{
    json_t *stalls = json_array();
    double seconds = 0;
    double peak = 0;

    for (size_t i = 0; i < jam->event.place_count; i++) {
        const struct stall *stall = jam->stalls[i];

        seconds = fmax(seconds, stall->seconds);
        peak = fmax(peak, stall->peak);
        json_array_append_new(
            stalls, json_pack("[ffII]", stall->seconds, stall->peak,
                              (json_int_t)((stall->first_ms - jam->began_ms) / SECOND_MS),
                              (json_int_t)((stall->last_ms - jam->began_ms) / SECOND_MS)));
    }

    json_t *details = json_pack("{s{sf} sf sO* so}", "totals", "stalled_seconds", seconds, "peak",
                                peak, "root", jam->root, "stalls", stalls);
    char *text = json_dumps(details, JSON_COMPACT | JSON_REAL_PRECISION(EVENT_DIGITS));
    json_decref(details);
    return text;
}

static void write_jam(struct jam *jam, bool is_ongoing, struct journal_batch *batch)
{
    struct event event = {.kind = EVENT_CONGESTION,
                          .time_ms = jam->event.time_ms,
                          .end_ms = jam->event.time_ms + jam->last_ms - jam->began_ms,
                          .summary = summary_of(jam),
                          .details = details_of(jam),
                          .episode = mem_strdup(jam->key),
                          .is_ongoing = is_ongoing};

    for (size_t i = 0; i < jam->event.place_count; i++)
        event_add_place(&event, &jam->event.places[i]);
    batch_add_event(batch, event);
}

static void end_jam(struct jams *jams, struct jam *jam, struct journal_batch *batch)
{
    write_jam(jam, false, batch);
    tdelete(jam, &jams->by_key, compare_jams);
    TAILQ_REMOVE(&jams->list, jam, link);
    free_jam(jam);
}

/* Makes the link a place of the jam, unless the link is one already. */
static struct stall *stall_of(struct jam *jam, const struct place *end)
{
    const struct place leading = place_leading(end);
    const struct stall like = {port_at(&leading)->node->info.guid, port_at(&leading)->number,
                               .first_ms = end->view->now_ms, end->view->now_ms};
    struct stall **found = tfind(&like, &jam->stalls_by_link, compare_stalls);

    if (found)
        return *found;

    const struct event_place place = place_of_row(&leading);
    struct stall *stall = mem_alloc(1, sizeof(*stall));
    *stall = like;
    if (!tsearch(stall, &jam->stalls_by_link, compare_stalls))
        abort(); /* out of memory */
    jam->stalls =
        mem_grow(jam->stalls, &jam->stall_capacity, jam->event.place_count + 1, sizeof(void *));
    jam->stalls[jam->event.place_count] = stall;
    event_add_place(&jam->event, &place);
    return stall;
}

static void name_root(struct jam *jam, const struct place *root, enum root_kind kind)
{
    static const char *const templates[] = {
        [ROOT_FULL_LINK] = "${link} was full",
        [ROOT_SLOW_RECEIVER] = "${link} led to a host that took packets slowly",
        [ROOT_DEADLOCK] = "${link} was stuck in a credit deadlock",
    };
    const struct event_end end = place_of_row(root).ends[0];
    char *node = printable_copy(end.name);

    jam->words = words_for(root, templates[kind]);
    jam->root = json_pack("{ss ss ss si}", "kind", root_kind_names[kind], "guid", end.guid, "node",
                          node, "port", (int)end.port);
    free(node);
    stall_of(jam, root);
}

static struct jam *find_or_begin(struct jams *jams, const struct look *look,
                                 const struct place *end, const struct blame *blame)
{
    const struct place root = {end->view, end->table, blame->root_end, 0};
    char *key = blame->role
                    ? mem_format("jam %s %s:%s %s", root_kind_names[blame->kind],
                                 label_at(&root, END_LABEL_GUID), label_at(&root, END_LABEL_PORT),
                                 label_at(&root, END_LABEL_PEER_GUID))
                    : mem_strdup("jam");
    struct jam **found = tfind(&(struct jam){.key = key}, &jams->by_key, compare_jams);

    if (found && look->view->now_ms - (*found)->began_ms < LONGEST_EPISODE_MS) {
        free(key);
        return *found;
    }
    if (found)
        end_jam(jams, *found, look->batch);

    struct jam *jam = mem_alloc(1, sizeof(*jam));
    *jam = (struct jam){.key = key, .event.time_ms = look->wall_ms, .began_ms = look->view->now_ms};
    if (blame->role)
        name_root(jam, &root, blame->kind);
    if (!tsearch(jam, &jams->by_key, compare_jams))
        abort(); /* out of memory */
    TAILQ_INSERT_TAIL(&jams->list, jam, link);
    return jam;
}

void jams_add(struct jams *jams, const struct look *look, const struct place *end,
              const struct blame *blame, uint64_t elapsed_ms)
{
    struct jam *jam = find_or_begin(jams, look, end, blame);
    struct stall *stall = stall_of(jam, end);
    double counted = stall->last_ms == look->view->now_ms ? stall->share : 0;

    stall->share = fmax(counted, (double)value_at(end, PORT_STALLED) / STALLED_SCALE);
    stall->seconds += (stall->share - counted) * (double)elapsed_ms / SECOND_MS;
    stall->peak = fmax(stall->peak, stall->share);
    stall->last_ms = jam->last_ms = look->view->now_ms;
}

void jams_deliver(struct jams *jams, uint64_t now_ms, struct journal_batch *batch)
{
    for (struct jam *jam = TAILQ_FIRST(&jams->list), *next; jam; jam = next) {
        next = TAILQ_NEXT(jam, link);
        if (now_ms - jam->last_ms >= EPISODE_QUIET_MS) {
            end_jam(jams, jam, batch);
        } else if (!jam->written_ms || (jam->last_ms > jam->written_ms &&
                                        now_ms - jam->written_ms >= CONGESTION_PAUSE_MS)) {
            write_jam(jam, true, batch);
            jam->written_ms = now_ms;
        }
    }
}
