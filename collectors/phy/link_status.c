/* What the firmware says of a link: the speeds that the cable allows, the FEC in use, its verdict,
 * and why the link last went down. These are PDDR's pages 0, 1 and 6. */
#include "collectors/base/mem.h"
#include "collectors/phy/module.h"
#include "collectors/readers/roster.h"

#define DOWN_REASON_TOLD_MS HOUR_MS

enum {
    STATUS_NO_VERDICT = 128,
    STATUS_NOT_YET = 1023,
    STATUS_WRONG_PROTOCOL = 16,
    FIRST_PROTOCOL_STATUS = 24,
    LAST_PROTOCOL_STATUS = 32,
    MESSAGE_IN_FIRST_BLOCK = 200,
    MESSAGE_IN_SECOND_BLOCK = 36,
    BLAMES_PEER = 2,
    FIRST_REASON = 2, /* after "none" and "unknown" */
};

struct link_status {
    uint64_t link_read_ms;
    uint64_t status_read_ms;
    uint64_t down_read_ms;
    char *message; /* NULL without a verdict */
    uint16_t speeds;
    uint16_t code;
    uint8_t fec_mode;
    uint8_t reason;
    bool reason_is_of_peer;
    bool message_goes_on;
};

/* clang-format off */
static const struct fec_mode_row {
    enum fec_code code;
    const char *name;
} fec_modes[] = {
    [0] = {FEC_NONE, "none"},                  [1] = {FEC_FIRE, "Fire code"},
    [2] = {FEC_RS_528, "RS(528,514)"},         [3] = {FEC_RS_SHORT, "RS(271,257)"},
    [4] = {FEC_RS_544, "RS(544,514)"},         [5] = {FEC_RS_544, "RS(546,516) with PLR"},
    [6] = {FEC_RS_544, "RS(544,514)"},         [7] = {FEC_RS_544, "RS(544,514)"},
    [8] = {FEC_RS_544, "RS(546,516) with PLR"},    [9] = {FEC_RS_SHORT, "RS(272,258)"},
    [10] = {FEC_RS_SHORT, "RS(272,258)"},          [11] = {FEC_RS_544, "RS(544,514) with PLR"},
    [12] = {FEC_RS_544, "RS(544,514) with PLR"},   [13] = {FEC_RS_SHORT, "RS(271,257) with PLR"},
    [14] = {FEC_RS_SHORT, "RS(272,258) with PLR"}, [15] = {FEC_RS_SHORT, "RS(272,258) with PLR"},
    [16] = {FEC_RS_544, "RS(288,258) with PLR"},   [17] = {FEC_RS_544, "RS(288,258) with PLR"},
    [18] = {FEC_RS_544, "RS(288,258) with PLR"},
};

static const struct {
    uint8_t first;
    uint8_t last;
    const char *text;
} down_reasons[] = {
    {2, 2, "a high error rate"},
    {3, 6, "a loss of lock or alignment"},
    {9, 9, "too many minor errors"},
    {10, 10, "a retransmission time-out"},
    {11, 11, "a missed heartbeat"},
    {12, 14, "a credit, integrity or overrun fault"},
    {15, 15, "a command"},
    {16, 16, "a command on a link with many errors"},
    {17, 17, "a command"},
    {18, 18, "a command on a link with many errors"},
    {20, 21, "the far end"},
    {22, 22, "a command"},
    {23, 23, "an unplugged cable"},
    {24, 24, "a module that did not answer"},
    {25, 25, "an overheated module"},
    {26, 27, "a power fault in the module"},
    {28, 31, "a fast recovery from errors"},
    {33, 33, "a command that disabled the far port"},
    {35, 35, "heat at the far end"},
    {37, 37, "a reset of the far end"},
    {32, 36, "the far end"},
    {47, 47, "a high error rate"},
};
/* clang-format on */

static const struct fec_mode_row *fec_of(const struct reader_site *site)
{
    static const struct fec_mode_row unknown = {FEC_UNKNOWN, ""};
    const struct link_status *status = site_state(site, &link_status_reader);

    return status && site->link.is_up && site_still_has(site, status->link_read_ms) &&
                   status->fec_mode < COUNT_OF(fec_modes)
               ? &fec_modes[status->fec_mode]
               : &unknown;
}

enum fec_code link_fec(const struct reader_site *site)
{
    return fec_of(site)->code;
}

/* docs/physical-layer.md gives the sources. */
double raw_ratio_limit(const struct reader_site *site)
{
    static const double limits[FEC_CODES] = {
        [FEC_RS_528] = 5e-6, [FEC_RS_544] = 2.4e-5, [FEC_RS_SHORT] = 1e-5};

    return limits[link_fec(site)];
}

bool link_retransmits(const struct reader_site *site)
{
    return strstr(fec_of(site)->name, "PLR") != NULL;
}

uint16_t cable_speeds(const struct reader_site *site)
{
    const struct link_status *status = site_state(site, &link_status_reader);
    const struct module *module = module_in(site);

    if (!module)
        return 0;
    return status && site_still_has(site, status->link_read_ms) ? status->speeds : module->speeds;
}

/* NULL unless the firmware has a verdict. That of an empty cage that never had a link is no news.
 */
static const struct link_status *verdict_of(const struct reader_site *site)
{
    const struct link_status *status = site_state(site, &link_status_reader);

    return status && status->message && site_still_has(site, status->status_read_ms) &&
                   (site->link.is_known || module_in(site))
               ? status
               : NULL;
}

bool firmware_refuses_protocol(const struct reader_site *site)
{
    const struct link_status *status = verdict_of(site);

    return status &&
           (status->code == STATUS_WRONG_PROTOCOL ||
            (status->code >= FIRST_PROTOCOL_STATUS && status->code <= LAST_PROTOCOL_STATUS));
}

static bool put_down_reason(const struct reader_site *site, const struct link_status *status,
                            const char *lead, struct buf *out)
{
    size_t i = 0;

    if (!site_still_has(site, status->down_read_ms) || status->reason < FIRST_REASON)
        return false;
    while (i < COUNT_OF(down_reasons) &&
           (status->reason < down_reasons[i].first || status->reason > down_reasons[i].last))
        i++;
    buf_put_str(out, lead);
    if (i < COUNT_OF(down_reasons))
        buf_put_str(out, down_reasons[i].text);
    else
        buf_printf(out, "the firmware's reason %u", status->reason);
    buf_put_str(out, status->reason_is_of_peer ? ", as the far end reports" : "");
    return true;
}

void link_status_explain(const struct reader_site *site, struct buf *out)
{
    const struct link_status *status = site_state(site, &link_status_reader);
    bool is_recent =
        site->link.is_down || (site->has_retrained &&
                               site->node->roster->now_ms < site->changed_ms + DOWN_REASON_TOLD_MS);

    if (status && is_recent &&
        put_down_reason(site, status, " The link went down because of ", out))
        buf_put_char(out, '.');
    if (status && verdict_of(site) && site_shows(site, status->status_read_ms))
        buf_printf(out, " The firmware's verdict is %u: \"%s\".", status->code, status->message);
}

/* These two change only when the link does, unless it is down and gets another cable. */
static bool ask_link(struct site_visit *visit, struct reader_request *request)
{
    const struct link_status *status = visit->state;

    return module_in(visit->site) &&
           !(visit->site->link.is_up && site_still_has(visit->site, status->link_read_ms)) &&
           port_register_ask(visit, request);
}

static void take_link(struct site_visit *visit, const uint8_t *data)
{
    struct link_status *status = visit->state;

    status->link_read_ms = visit->now_ms;
    status->speeds = (uint16_t)(register_get(data, PDDR_CABLE_SPEEDS) << SPEED_SDR);
    status->fec_mode = (uint8_t)MIN(register_get(data, PDDR_FEC), UINT8_MAX);
}

static bool ask_status(struct site_visit *visit, struct reader_request *request)
{
    const struct link_status *status = visit->state;

    register_use_block(request, (uint8_t)visit->turn);
    return (visit->turn == 0 || (visit->turn == 1 && status->message_goes_on)) &&
           (visit->site->link.is_known || module_in(visit->site)) &&
           port_register_ask(visit, request);
}

static void take_status(struct site_visit *visit, const uint8_t *data)
{
    struct link_status *status = visit->state;
    char *text = (char *)visit->scratch;

    if (visit->turn == 0) {
        status->status_read_ms = visit->now_ms;
        status->code = (uint16_t)register_get(data, PDDR_STATUS);
        register_text(data, PDDR_MESSAGE, 0, text, MESSAGE_IN_FIRST_BLOCK + 1);
    } else {
        char rest[MESSAGE_IN_SECOND_BLOCK + 1];

        unpad_text(data, MESSAGE_IN_SECOND_BLOCK, rest, sizeof(rest));
        text_copy(strchr(text, '\0'), sizeof(rest), rest);
    }
    free(status->message);
    status->message =
        status->code && status->code != STATUS_NO_VERDICT && status->code != STATUS_NOT_YET
            ? mem_strdup(text)
            : NULL;
    status->message_goes_on = status->message && strlen(text) == MESSAGE_IN_FIRST_BLOCK;
}

static bool ask_down_reason(struct site_visit *visit, struct reader_request *request)
{
    const struct link_status *status = visit->state;

    return visit->site->link.is_known && !site_still_has(visit->site, status->down_read_ms) &&
           port_register_ask(visit, request);
}

static void take_down_reason(struct site_visit *visit, const uint8_t *data)
{
    struct link_status *status = visit->state;
    uint8_t local = (uint8_t)register_get(data, PDDR_LOCAL_REASON);
    uint8_t remote = (uint8_t)register_get(data, PDDR_REMOTE_REASON);

    status->down_read_ms = visit->now_ms;
    status->reason_is_of_peer =
        remote >= FIRST_REASON &&
        (register_get(data, PDDR_BLAME) == BLAMES_PEER || local < FIRST_REASON);
    status->reason = status->reason_is_of_peer ? remote : local;
}

static void publish(const struct reader_site *site, const void *state, struct snapshot *out)
{
    const struct link_status *status = state;

    if (!verdict_of(site) || !site_shows(site, status->status_read_ms))
        return;

    struct row row = site_add_row(site, &status_tables, NULL, out);
    row_set(row, 0, 1);
    row_set_detail(row, STATUS_LABEL_CODE, text_of_number(status->code).text);
    row_set_detail(row, STATUS_LABEL_MESSAGE, status->message);
}

static void describe(const struct reader_site *site, const void *state, json_t *out)
{
    const struct link_status *status = state;
    struct buf reason = {0};

    json_set_text(out, "fec", fec_of(site)->name);
    /* Code 0 is the firmware's word that all is well. */
    if ((verdict_of(site) || !status->code) && site_shows(site, status->status_read_ms)) {
        json_set_count(json_member(out, "status"), "code", status->code);
        json_set_text(json_member(out, "status"), "message", status->code ? status->message : "");
    }
    if (put_down_reason(site, status, "", &reason))
        json_set_text(out, "down_reason", buf_str(&reason));
    buf_fini(&reason);
}

static void fini(void *state)
{
    free(((struct link_status *)state)->message);
}

const struct reader link_status_reader = {
    .scope = READS_PORTS,
    .state_size = sizeof(struct link_status),
    .wants = site_has_registers,
    .steps =
        (const struct reader_step[]){
            {QUERY_PDDR_LINK, ask_link, .take = take_link},
            {QUERY_PDDR_STATUS, ask_status, take_status, .repeats = true},
            {QUERY_PDDR_DOWN, ask_down_reason, .take = take_down_reason},
            {0},
        },
    .publish = publish,
    .describe = describe,
    .fini = fini,
};
