/* When each cable was down. A cable's state at the period's start follows from the cable's next
 * event, or else from its checkpoint, so the journal's earlier weeks need not be read. */
#include "alerts/subjects.h"
#include "collectors/base/json.h"
#include "collectors/base/mem.h"
#include "exporter/report/figures.h"
#include "exporter/report/ledger.h"

static void begin_outage(struct account *account, uint64_t time_ms, bool is_of_switch)
{
    if (account->state == STATE_DOWN)
        return;
    account->state = STATE_DOWN;
    account->down_since_ms = MAX(time_ms, account->life.since_ms);
    account->fell_with_switch = is_of_switch;
}

static void end_outage(struct ledger *ledger, struct account *account, uint64_t time_ms)
{
    const struct period *period = ledger->period;
    const struct span outage = {account->down_since_ms, time_ms};
    bool counts = account->state == STATE_DOWN && outage.since_ms < period->span.until_ms;

    account->state = STATE_UP;
    if (!counts)
        return;
    for (struct interval *interval = period_interval_at(period, outage.since_ms);
         interval < period->intervals + period->interval_count && interval->span.since_ms < time_ms;
         interval++) {
        uint64_t down_ms = period_watched_ms(period, span_shared(outage, interval->span));

        interval->down_ms += down_ms;
        account->down_ms += down_ms;
        account->own_down_ms += account->fell_with_switch ? 0 : down_ms;
    }
}

/* Begins an outage if the last word before the event is that the cable went down. Returns whether
 * the journal has any such word. */
static bool look_back(struct ledger *ledger, struct account *account, const struct scanned *event)
{
    struct database *database = ledger->scan->database;
    uint64_t last_id = 0;
    struct scanned last = {0};

    for (const struct spot *end = account->ends; end < account->ends + 2 && end->row; end++) {
        uint64_t id = sql_run(
            database,
            "SELECT event FROM mentions CROSS JOIN events ON id = event WHERE node = ? AND port = ?"
            " AND mentions.time <= ? AND event < ? AND kind IN ('link_down', 'link_up',"
            " 'forgotten') ORDER BY mentions.time DESC, event DESC LIMIT 1",
            "iiii", end->row, (uint64_t)end->port, event->time_ms, event->id);

        last_id = MAX(last_id, id);
    }
    if (last_id && scan_next(ledger->scan, scan_begin_at(ledger->scan, last_id), &last) &&
        last.kind == EVENT_LINK_DOWN)
        begin_outage(account, last.time_ms, scanned_is_of_node(&last));
    return last_id;
}

static void retire(struct ledger *ledger, struct account *account, const struct scanned *event)
{
    if (!account)
        return;
    if (account->state == STATE_UNTOLD)
        look_back(ledger, account, event);
    end_outage(ledger, account, event->time_ms);
    account->life.until_ms = event->time_ms;
}

struct account *ledger_connect(struct ledger *ledger, const struct spot *ends,
                               const struct scanned *event)
{
    struct account *account = ledger_find(ledger, ends);

    if (account)
        return account;
    for (size_t i = 0; i < (ends[0].is_device ? 1 : 2); i++)
        retire(ledger, ledger_at(ledger, ends[i].id, ends[i].port), event);
    return ledger_open(ledger, ends);
}

/* NULL for a port whose cable has been moved away: the cable is up, in another place. */
static struct account *find_unless_moved(struct ledger *ledger, const struct spot *ends)
{
    struct account *account = ledger_find(ledger, ends);

    if (account || ledger_at(ledger, ends[0].id, ends[0].port) ||
        (!ends[0].is_device && ledger_at(ledger, ends[1].id, ends[1].port)))
        return account;
    return ledger_open(ledger, ends);
}

static void take_down(struct ledger *ledger, const struct spot *ends, const struct scanned *event)
{
    struct account *account = find_unless_moved(ledger, ends);
    bool is_of_switch = scanned_is_of_node(event);

    if (!account)
        return;
    begin_outage(account, event->time_ms, is_of_switch);
    if (!is_of_switch)
        ledger_count_flaps(ledger, account, event->time_ms, 1);
}

/* A cable that was already down when the journal began has no link_down. */
static bool tells_of_return(const struct spot *ends, const struct scanned *event)
{
    return !ends[0].is_device && !scanned_is_of_node(event) &&
           !detail_find(event->details, "\"is_new\"");
}

static void take_up(struct ledger *ledger, const struct spot *ends, const struct scanned *event)
{
    struct account *account = ledger_connect(ledger, ends, event);

    if (account->state == STATE_UNTOLD && !look_back(ledger, account, event) &&
        tells_of_return(ends, event))
        begin_outage(account, 0, false);
    if (account->state == STATE_UNTOLD)
        account->life.since_ms = event->time_ms;
    end_outage(ledger, account, event->time_ms);
}

static void take_forgotten(struct ledger *ledger, const struct spot *ends,
                           const struct scanned *event)
{
    struct account *account = find_unless_moved(ledger, ends);

    if (account && account->state == STATE_UNTOLD && !look_back(ledger, account, event))
        begin_outage(account, 0, false);
    retire(ledger, account, event);
}

/* A place with one end is where the cable used to lead. */
static void take_moved(struct ledger *ledger, const struct spot *ends, const struct scanned *event)
{
    if (ends[1].id)
        ledger_connect(ledger, ends, event);
}

static void take_replaced(struct ledger *ledger, const struct spot *ends,
                          const struct scanned *event)
{
    struct account *account = ledger_connect(ledger, ends, event);
    json_t *details = json_parse_stored(event->details);

    free(account->serials[0]);
    account->serials[0] = mem_strdup(json_text(details, "from"));
    retire(ledger, account, event);
    ledger_open(ledger, ends)->serials[0] = mem_strdup(json_text(details, "to"));
    json_decref(details);
}

/* What stays down once its switch is back is the cable's own fault. */
static void part_from_switch(struct ledger *ledger, uint64_t id, uint64_t time_ms)
{
    for (unsigned port = 1; port <= UINT8_MAX; port++) {
        struct account *account = ledger_at(ledger, id, port);

        if (!account || account->state != STATE_DOWN || !account->fell_with_switch)
            continue;
        end_outage(ledger, account, time_ms);
        begin_outage(account, time_ms, false);
    }
}

void ledger_take_event(struct ledger *ledger, const struct scanned *event)
{
    static void (*const takers[EVENT_KINDS])(struct ledger *, const struct spot *,
                                             const struct scanned *) = {
        [EVENT_LINK_DOWN] = take_down,        [EVENT_LINK_UP] = take_up,
        [EVENT_FORGOTTEN] = take_forgotten,   [EVENT_REPLACED] = take_replaced,
        [EVENT_CABLING_CHANGED] = take_moved,
    };
    const char *cursor = event->places;
    struct spots place;

    while (takers[event->kind] && scan_next_place(ledger->scan, &cursor, &place)) {
        if (place.ends[0].port)
            takers[event->kind](ledger, place.ends, event);
        else if (event->kind == EVENT_LINK_UP)
            part_from_switch(ledger, place.ends[0].id, event->time_ms);
        else if (event->kind == EVENT_REPLACED)
            for (unsigned port = 1; port <= UINT8_MAX; port++)
                retire(ledger, ledger_at(ledger, place.ends[0].id, port), event);
    }
}

static struct spot spot_in_fabric(const struct knowns *knowns, uint64_t guid, unsigned port)
{
    const struct known *node = known_find(knowns, KNOWN_NODE, guid, 0);

    return (struct spot){.id = guid, .name = node ? node->text : NULL, .port = port};
}

/* Leaves out a port that never had a cable, a port whose cable was moved away, and this host's view
 * of a cable of the fabric. */
static bool is_of_cable(const struct knowns *knowns, const struct known *end)
{
    const struct known *far = known_find(knowns, KNOWN_END, end->other, end->other_port);

    if (end->sort == KNOWN_PORT)
        return !far && (end->state == SEEN_UP || end->mbps);
    return end->sort == KNOWN_END && end->state != NEVER_SEEN && end->other &&
           (!far || (far->other == end->id && far->other_port == end->port));
}

static bool is_lost(const struct knowns *knowns, uint64_t guid)
{
    const struct known *node = known_find(knowns, KNOWN_NODE, guid, 0);

    return node && node->state == SEEN_DOWN;
}

static void take_checkpoint(struct ledger *ledger, const struct knowns *knowns,
                            const struct known *end)
{
    struct spot ends[2] = {spot_in_fabric(knowns, end->id, end->port),
                           spot_in_fabric(knowns, end->other, end->other_port)};

    if (end->sort == KNOWN_PORT)
        ends[0] = (struct spot){end->id, scan_device_name(ledger->scan, end->id), .port = end->port,
                                .is_device = true};

    struct account *account = find_unless_moved(ledger, ends);
    if (!account)
        return;

    size_t side = account->ends[0].id != end->id || account->ends[0].port != end->port;
    if (end->text) {
        free(account->serials[side]);
        account->serials[side] = mem_strdup(end->text);
    }
    if (end->state == SEEN_DOWN && account->state == STATE_UNTOLD)
        begin_outage(account, end->since_ms,
                     is_lost(knowns, end->id) || is_lost(knowns, end->other));
}

void ledger_take_present(struct ledger *ledger, const struct knowns *knowns)
{
    /* A cable is named after its leading end. */
    for (int leads = 1; leads >= 0; leads--)
        for (const struct known *end = knowns->items; end < knowns->items + knowns->count; end++)
            if (end->leads == leads && is_of_cable(knowns, end))
                take_checkpoint(ledger, knowns, end);

    /* The agent may have run before the fabric collector was turned on, or after it was turned off.
     */
    const struct known *shard = known_find(knowns, KNOWN_SHARD, 0, 0);
    const struct known *lapse = known_find(knowns, KNOWN_LAPSE, SCOPE_FABRIC, 0);
    for (size_t i = 0; i < ledger->count; i++) {
        struct account *account = ledger->accounts[i];

        if (!account->ends[0].is_device) {
            account->life.since_ms = MAX(account->life.since_ms, shard ? shard->since_ms : 0);
            account->life.until_ms =
                MIN(account->life.until_ms, lapse ? lapse->since_ms : UINT64_MAX);
        }
        account->down_since_ms = MAX(account->down_since_ms, account->life.since_ms);
        end_outage(ledger, account, account->life.until_ms);
    }
}
