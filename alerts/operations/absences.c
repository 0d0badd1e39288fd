#include "alerts/operations/absences.h"

#include "alerts/history.h"
#include "alerts/policy.h"
#include "collectors/base/json.h"
#include "collectors/base/mem.h"
#include "collectors/base/parse.h"
#include "collectors/fabric/hosts.h"
#include "collectors/schema/agent.h"
#include "collectors/targets/hostlist.h"

#include <ctype.h>
#include <limits.h>
#include <unistd.h>

/* How long an alert waits for Slurm's answer, and how far back an answer excuses errors. */
#define LONGEST_WAIT_MS (5 * MINUTE_MS)

/* An installer or a rescue system lends a host another name. An adapter that keeps such a name for
 * longer has moved to another host. */
#define LONGEST_BORROWED_NAME_MS HOUR_MS

enum {
    LONGEST_LIST_TOLD = 200,
    LONGEST_LIST_SERVED = 8192,
    DOUBT_SILENCE = FIRST_SLURM_SILENCE + ABSENCES,
};

const char *const absence_reason_names[] = {"powered_down", "rebooting", "maintenance", NULL};
static const char *const reasons[ABSENCES] = {
    [ABSENCE_POWERED_DOWN] = "powered down by Slurm",
    [ABSENCE_REBOOTING] = "rebooted by Slurm",
    [ABSENCE_MAINTENANCE] = "held for maintenance by Slurm",
};

/* The hosts that join or leave one silence in one step. */
struct crowd {
    struct names hosts;
    struct event event;
};

struct turn {
    struct absences *absences;
    struct view *view;
    uint64_t grace_ms;
    bool awaits_first_answer;
    struct crowd joining[ABSENCES];
    struct crowd leaving[ABSENCES];
};

void absences_fini(struct absences *absences)
{
    for (size_t i = 0; i < absences->count; i++)
        free(absences->items[i].host);
    free(absences->items);
    for (enum host_absence reason = 0; reason < ABSENCES; reason++) {
        free(absences->hostlists[reason]);
        names_fini(&absences->hosts[reason]);
    }
}

static int compare_absentees(const void *left, const void *right)
{
    uint64_t one = ((const struct absentee *)left)->guid;
    uint64_t other = ((const struct absentee *)right)->guid;

    return (one > other) - (one < other);
}

static struct absentee *find(const struct absences *absences, size_t count, uint64_t guid)
{
    return count ? bsearch(&(struct absentee){.guid = guid}, absences->items, count,
                           sizeof(struct absentee), compare_absentees)
                 : NULL;
}

const struct absentee *absences_find(const struct absences *absences, uint64_t guid)
{
    const struct absentee *found = find(absences, absences->count, guid);

    return found && found->from_ms ? found : NULL;
}

void absences_append(struct absences *absences, struct absentee absentee)
{
    absences->items =
        mem_grow(absences->items, &absences->capacity, absences->count + 1, sizeof(absentee));
    absences->items[absences->count++] = absentee;
}

static char *shortened(char *host)
{
    host[strcspn(host, ".")] = '\0';
    for (char *letter = host; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return host;
}

static void read_hostlist(struct absences *absences, enum host_absence reason, const char *list)
{
    struct names *hosts = &absences->hosts[reason];

    if (absences->hostlists[reason] && strcmp(absences->hostlists[reason], list) == 0)
        return;
    free(absences->hostlists[reason]);
    absences->hostlists[reason] = mem_strdup(list);
    names_fini(hosts);
    if (!hostlist_expand(list, MOST_JOB_HOSTS, hosts))
        names_fini(hosts);
    for (size_t i = 0; i < hosts->count; i++)
        shortened(hosts->items[i].text);
    names_sort(hosts);
}

static int compare_with_name(const void *host, const void *name)
{
    return text_compare_index(host, ((const struct name *)name)->text);
}

/* ABSENCES if Slurm expects the host to be up. */
static enum host_absence reason_of(const struct absences *absences, const char *host)
{
    enum host_absence reason = 0;

    for (const struct names *hosts = absences->hosts; reason < ABSENCES; reason++, hosts++)
        if (hosts->count &&
            bsearch(host, hosts->items, hosts->count, sizeof(struct name), compare_with_name))
            break;
    return reason;
}

static void note_poll(struct absences *absences, struct view *view)
{
    struct place status;

    if (!view_find(view, &collector_schema, KEY(JOBS_NAME), 1, &status) ||
        value_at(&status, COLLECTOR_RUNS) == absences->polls)
        return;
    absences->polls = value_at(&status, COLLECTOR_RUNS);
    if (!value_at(&status, COLLECTOR_SUCCESS))
        return;
    absences->asked_ms[1] = absences->asked_ms[0];
    absences->asked_ms[0] = view->wall_ms - value_at(&status, COLLECTOR_DURATION) / 1000;
}

/* Only the first `sorted` adapters are searched. A host may boot as "localhost". */
static void learn_host(const struct turn *turn, size_t sorted, uint64_t guid, const char *host)
{
    struct absentee *known = find(turn->absences, sorted, guid);

    if (!*host || strcmp(host, "localhost") == 0)
        return;
    if (!known) {
        absences_append(turn->absences, (struct absentee){guid, .host = mem_strdup(host)});
        return;
    }
    if (known->phase == HOST_EXPECTED && strcmp(known->host, host) != 0) {
        free(known->host);
        known->host = mem_strdup(host);
    }
    if (strcmp(known->host, host) == 0)
        known->renamed_ms = 0;
    else if (!known->renamed_ms)
        known->renamed_ms = turn->view->now_ms;
}

static void learn_hosts(const struct turn *turn)
{
    const struct topology *topology = turn->view->topology;
    struct absences *absences = turn->absences;
    const size_t sorted = absences->count;
    char own[HOST_NAME_MAX + 1] = "";
    struct buf host = {0};

    gethostname(own, sizeof(own) - 1);
    learn_host(turn, sorted, 0, shortened(own));
    for (size_t i = 0; topology && i < topology->node_count; i++, host.length = 0)
        if (topology->nodes[i].info.guid && node_put_host(&topology->nodes[i], &host))
            learn_host(turn, sorted, topology->nodes[i].info.guid, buf_str(&host));
    buf_fini(&host);
    if (absences->count > sorted)
        qsort(absences->items, absences->count, sizeof(struct absentee), compare_absentees);
}

static void add_to(struct crowd *crowd, const struct turn *turn, const struct absentee *absentee)
{
    const struct topology_node *node = topology_find_node(turn->view->topology, absentee->guid);

    turn->absences->is_unsaved = true;
    names_add(&crowd->hosts, absentee->host, 0);
    if (node)
        event_add_place(
            &crowd->event,
            &(struct event_place){.ends = {{text_of_guid(absentee->guid).text, node->name, 0}}});
}

/* The host may have left at any time since Slurm was asked before. */
static uint64_t earliest_departure_ms(const struct turn *turn)
{
    uint64_t wall_ms = turn->view->wall_ms;

    return wall_ms - MIN(wall_ms - turn->absences->asked_ms[1], LONGEST_WAIT_MS);
}

/* ABSENCES if the adapter should be up. */
static enum host_absence reason_now(const struct turn *turn, const struct absentee *absentee)
{
    if (absentee->renamed_ms &&
        turn->view->now_ms - absentee->renamed_ms >= LONGEST_BORROWED_NAME_MS)
        return ABSENCES;
    if (turn->awaits_first_answer && absentee->phase == HOST_ABSENT)
        return absentee->reason;
    return reason_of(turn->absences, absentee->host);
}

static void follow_absentee(struct turn *turn, struct absentee *absentee)
{
    enum host_absence reason = reason_now(turn, absentee);
    uint64_t wall_ms = turn->view->wall_ms;

    if (reason < ABSENCES) {
        if (absentee->phase == HOST_EXPECTED)
            absentee->from_ms = earliest_departure_ms(turn);
        if (absentee->phase == HOST_EXPECTED || reason != absentee->reason) {
            absentee->reason = reason;
            add_to(&turn->joining[reason], turn, absentee);
        }
        absentee->phase = HOST_ABSENT;
        absentee->until_ms = wall_ms + MAX(turn->grace_ms, SECOND_MS);
    } else if (absentee->phase == HOST_ABSENT) {
        absentee->phase = HOST_RETURNING;
        absentee->until_ms = wall_ms + turn->grace_ms;
    }
    /* The clock may have been set back. */
    absentee->until_ms = MIN(absentee->until_ms, wall_ms + MAX(turn->grace_ms, SECOND_MS));
    absentee->from_ms = MIN(absentee->from_ms, wall_ms);
    if (absentee->phase == HOST_RETURNING && absentee->until_ms <= wall_ms) {
        absentee->phase = HOST_EXPECTED;
        add_to(&turn->leaving[absentee->reason], turn, absentee);
    }
}

static bool is_worth_keeping(const struct absentee *absentee, struct view *view)
{
    if (absentee->phase != HOST_EXPECTED || absentee->from_ms)
        return true;
    return view_runs(view, JOBS_NAME) && (!view->topology || !absentee->guid ||
                                          topology_find_node(view->topology, absentee->guid));
}

static void put_hosts(struct names *hosts, size_t longest, struct buf *out)
{
    struct buf list = {0};

    hostlist_fold(hosts, &list);
    if (list.length > longest)
        buf_printf(out, "%zu hosts", hosts->count);
    else
        text_put_printable(out, buf_str(&list));
    buf_fini(&list);
}

static void tell(const struct turn *turn, struct crowd *crowd, enum host_absence reason,
                 struct journal_batch *news)
{
    bool has_ended = crowd == &turn->leaving[reason];
    struct buf summary = {0};

    if (news && crowd->hosts.count) {
        buf_put_str(&summary, has_ended ? "The silence of " : "A silence covers ");
        put_hosts(&crowd->hosts, LONGEST_LIST_TOLD, &summary);
        buf_printf(&summary, " (%s)%s", reasons[reason], has_ended ? " has ended" : "");
        crowd->event.kind = EVENT_SILENCED;
        crowd->event.time_ms = turn->view->wall_ms;
        crowd->event.summary = buf_str(&summary);
        crowd->event.details =
            mem_format("{\"silence\":%d,\"reason\":\"%s\",\"absence\":\"%s\",\"ended\":%s}",
                       FIRST_SLURM_SILENCE + (int)reason, reasons[reason],
                       absence_reason_names[reason], has_ended ? "true" : "false");
        batch_add_event(news, crowd->event);
    } else {
        event_fini(&crowd->event);
    }
    names_fini(&crowd->hosts);
}

void absences_follow(struct absences *absences, struct view *view, struct journal_batch *news)
{
    /* A returning host's link gets as long to come up as any link that is down. */
    struct turn turn = {absences, view,
                        .grace_ms = policy_of(view->policy, rule_find("LinkDown"))->hold_ms};
    size_t kept = 0;

    if (!absences->count && !view_runs(view, JOBS_NAME))
        return;
    note_poll(absences, view);
    if (!absences->began_ms)
        absences->began_ms = view->now_ms;
    /* When the head node has restarted, Slurm may well be up later than the agent. */
    turn.awaits_first_answer = view_runs(view, JOBS_NAME) && !view->jobs &&
                               !absences->asked_ms[0] &&
                               view->now_ms - absences->began_ms < LONGEST_WAIT_MS;
    for (enum host_absence reason = 0; reason < ABSENCES; reason++)
        read_hostlist(absences, reason, view->jobs ? view->jobs->absent[reason] : "");
    learn_hosts(&turn);
    for (struct absentee *one = absences->items; one < absences->items + absences->count; one++) {
        follow_absentee(&turn, one);
        if (one->phase == HOST_EXPECTED &&
            one->until_ms + history_longest_window_ms(view) <= view->wall_ms)
            one->from_ms = 0;
        if (is_worth_keeping(one, view))
            absences->items[kept++] = *one;
        else
            free(one->host);
    }
    absences->count = kept;
    for (enum host_absence reason = 0; reason < ABSENCES; reason++) {
        tell(&turn, &turn.leaving[reason], reason, news);
        tell(&turn, &turn.joining[reason], reason, news);
    }
}

struct alert_silence absentee_silence(const struct absentee *absentee)
{
    return (struct alert_silence){FIRST_SLURM_SILENCE + absentee->reason, absentee->until_ms,
                                  (char *)reasons[absentee->reason]};
}

static bool is_of_a_host(const struct absences *absences, const struct alert *alert,
                         const char *label)
{
    uint64_t guid;

    return parse_u64(alert_label(alert, label), &guid) && find(absences, absences->count, guid);
}

static bool may_be_of_a_shutdown(const struct absences *absences, const struct alert *alert)
{
    static const char *const signs[] = {"LinkDown", "LinkFlapping", "NodeUnresponsive"};

    return text_is_among(alert->rule->name, signs, COUNT_OF(signs)) &&
           (is_of_a_host(absences, alert, "guid") || is_of_a_host(absences, alert, "peer_guid"));
}

static bool expects_an_answer(const struct absences *absences, struct view *view)
{
    return absences->polls_again && view_runs(view, JOBS_NAME) &&
           (view_awaits(view, JOBS_NAME) || !view_is_failing(view, JOBS_NAME));
}

struct alert_silence absences_doubt(const struct absences *absences, struct view *view,
                                    const struct alert *alert)
{
    const uint64_t began_ms = alert->active_wall_ms;
    bool is_due = alert->state != ALERT_FIRING &&
                  began_ms + policy_of(view->policy, alert->rule)->hold_ms <= view->wall_ms;

    if (!is_due || absences->asked_ms[0] >= began_ms ||
        view->wall_ms - began_ms >= LONGEST_WAIT_MS || !expects_an_answer(absences, view) ||
        !may_be_of_a_shutdown(absences, alert))
        return (struct alert_silence){0};
    return (struct alert_silence){DOUBT_SILENCE, began_ms + LONGEST_WAIT_MS,
                                  (char *)"Slurm has yet to say whether the host should be up"};
}

uint64_t absences_next_end_ms(const struct absences *absences)
{
    uint64_t next_ms = UINT64_MAX;

    for (size_t i = 0; i < absences->count; i++)
        if (absences->items[i].phase == HOST_RETURNING)
            next_ms = MIN(next_ms, absences->items[i].until_ms);
    return next_ms;
}

void absences_list(const struct absences *absences, uint64_t wall_ms, json_t *list)
{
    for (enum host_absence reason = 0; reason < ABSENCES; reason++) {
        struct names hosts = {0};
        struct buf hostlist = {0};
        uint64_t from_ms = UINT64_MAX;
        uint64_t until_ms = wall_ms;

        for (size_t i = 0; i < absences->count; i++) {
            const struct absentee *one = &absences->items[i];

            if (one->phase == HOST_EXPECTED || one->reason != reason)
                continue;
            names_add(&hosts, one->host, 0);
            from_ms = MIN(from_ms, one->from_ms);
            until_ms = MAX(until_ms, one->until_ms);
        }
        put_hosts(&hosts, LONGEST_LIST_SERVED, &hostlist);
        if (hosts.count)
            json_array_append_new(
                list, json_pack("{si s[o] ss so so ss}", "id", FIRST_SLURM_SILENCE + (int)reason,
                                "targets", json_string(buf_str(&hostlist)), "reason",
                                reasons[reason], "startsAt", json_of_time(from_ms), "endsAt",
                                json_of_time(until_ms), "absence", absence_reason_names[reason]));
        names_fini(&hosts);
        buf_fini(&hostlist);
    }
}
