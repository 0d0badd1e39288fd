#include "collectors/phy/findings.h"

#include "collectors/readers/roster.h"

#include <math.h>
#include <stdio.h>

/* docs/physical-layer.md gives the source of each threshold. */
#define FALLEN_DB 3.0
#define RATIO_RISE 100
#define CODEWORD_SHARE 0.8

/* How each quantity is put into words. A factor of 0 stands for dBm. */
static const struct {
    const char *name;
    const char *unit;
    double factor;
} wordings[QUANTITIES] = {
    [TEMPERATURE] = {"the module's temperature", "C", 1},
    [VOLTAGE] = {"the module's supply", "V", 1},
    [RECEIVE_POWER] = {"the light received", "dBm", 0},
    [TRANSMIT_POWER] = {"the light sent", "dBm", 0},
    [BIAS] = {"the laser's bias", "mA", 1000},
};

struct end {
    const struct reader_site *site;
    const struct module *module;        /* NULL if none is known there now */
    struct remembered_port *remembered; /* NULL if none has ever been */
};

struct cable {
    struct end ends[2];
    size_t count;
};

struct finding {
    const struct reader_site *site; /* NULL if nothing was found */
    const char *name;
    double badness; /* of two findings of one kind, the worse is kept */
    bool is_low;
    double value;
    const char *unit;
    char quantity[48];
    char bound[64];
};

static double in_words(enum quantity quantity, double value)
{
    /* No light at all is given as the least that a module can report. */
    double figure = wordings[quantity].factor ? value * wordings[quantity].factor
                                              : 10 * log10(fmax(value, 1e-7) * 1000);

    return round(figure * 100) / 100 + 0.0;
}

static void find_on_lane(const struct end *end, enum quantity quantity, size_t lane,
                         const char *bound, double limit, struct finding *worst)
{
    double value = end->module->monitors[quantity].values[lane];
    double badness = fabs(value - limit) / fmax(fabs(limit), 1e-9);

    if (worst->site && worst->badness >= badness)
        return;
    *worst = (struct finding){.site = end->site,
                              .badness = badness,
                              .is_low = value < limit,
                              .value = in_words(quantity, value),
                              .unit = wordings[quantity].unit};
    if (quantity < RECEIVE_POWER)
        COPY_TEXT(worst->quantity, wordings[quantity].name);
    else
        snprintf(worst->quantity, sizeof(worst->quantity), "%s on lane %u", wordings[quantity].name,
                 end->module->lanes[lane]);
    snprintf(worst->bound, sizeof(worst->bound), "%s %.4g %s", bound, in_words(quantity, limit),
             worst->unit);
}

/* A comparison with a figure that is not known is false. */
static void find_beyond_limits(const struct end *end, enum quantity quantity, struct finding *worst)
{
    for (size_t lane = 0; end->module && lane < PORT_LANES_MOST; lane++) {
        const struct monitor *monitor = &end->module->monitors[quantity];

        if (monitor->values[lane] < monitor->low && quantity != TEMPERATURE)
            find_on_lane(end, quantity, lane, "below its limit of", monitor->low, worst);
        if (monitor->values[lane] > monitor->high)
            find_on_lane(end, quantity, lane, "above its limit of", monitor->high, worst);
    }
}

static void find_fallen(const struct end *end, enum quantity quantity, double decibels,
                        struct finding *worst)
{
    for (size_t lane = 0; end->module && end->remembered && lane < PORT_LANES_MOST; lane++) {
        double normal = end->remembered->normals.light[quantity - RECEIVE_POWER][lane];
        /* Two figures in whole dBm can differ by almost 1 dB more than the light does. */
        double fall = decibels + end->module->is_coarse;

        if (end->module->monitors[quantity].values[lane] <= normal * pow(10, -fall / 10) * 1.001 &&
            normal > 0)
            find_on_lane(end, quantity, lane, "down from its normal of", normal, worst);
    }
}

static struct finding named(struct finding finding, const char *name)
{
    finding.name = name;
    return finding;
}

static struct finding judge_sender(const struct end *end)
{
    static const enum quantity quantities[] = {TRANSMIT_POWER, BIAS, VOLTAGE};
    struct finding worst = {0};

    for (size_t i = 0; !worst.site && i < COUNT_OF(quantities); i++)
        find_beyond_limits(end, quantities[i], &worst);
    if (!worst.site)
        find_fallen(end, TRANSMIT_POWER, FALLEN_DB, &worst);
    return named(worst, FINDING_MODULE);
}

/* `far` may be NULL. It has no fault that judge_sender() finds. */
static struct finding judge_receiver(const struct end *end, const struct end *far)
{
    struct finding worst = {0};
    struct finding weak_sender = {0};

    find_beyond_limits(end, RECEIVE_POWER, &worst);
    if (!worst.site)
        find_fallen(end, RECEIVE_POWER, FALLEN_DB, &worst);
    if (!worst.is_low || !far || !far->module || !site_shows(far->site, far->module->read_ms) ||
        isnan(far->module->monitors[TRANSMIT_POWER].values[0]))
        return named(worst, FINDING_LIGHT);
    /* The sender is at fault if it explains half of such a loss. */
    find_fallen(far, TRANSMIT_POWER, FALLEN_DB / 2, &weak_sender);
    return weak_sender.site ? named(weak_sender, FINDING_MODULE) : named(worst, FINDING_FIBRE);
}

/* A link that is down is dark for many reasons, and has an alert of its own. */
static struct finding judge_optics(const struct cable *cable)
{
    struct finding found = {0};

    if (!cable->ends[0].site->link.is_up)
        return found;
    for (size_t i = 0; !found.site && i < cable->count; i++)
        found = judge_sender(&cable->ends[i]);
    for (size_t i = 0; !found.site && i < cable->count; i++)
        found = judge_receiver(&cable->ends[i], cable->count == 2 ? &cable->ends[1 - i] : NULL);
    return found;
}

static struct finding judge_heat(const struct cable *cable)
{
    struct finding worst = {0};

    for (size_t i = 0; i < cable->count; i++)
        find_beyond_limits(&cable->ends[i], TEMPERATURE, &worst);
    return named(worst, FINDING_HEAT);
}

/* Both ends are read again before anything is said: light settles after a link has come up, and
 * the far end's last reading may be older than the fault. */
static bool is_confirmed(const struct cable *cable, bool is_suspect)
{
    bool confirmed = is_suspect;

    for (const struct end *end = cable->ends; end < cable->ends + cable->count; end++) {
        const struct reader_node *node = end->site->node;

        /* The first round has yet to get to this end. */
        if (end->remembered && !end->site->has_had_visit && node->lid && !node->rest_ms)
            confirmed = false;
        if (!end->remembered || !end->module)
            continue;
        if (!is_suspect) {
            end->remembered->suspicion = NOT_SUSPECT;
        } else if (end->remembered->suspicion == NOT_SUSPECT) {
            end->remembered->suspicion = AWAITS_SECOND_LOOK;
            site_look_again(end->site);
        }
        if (end->remembered->suspicion == AWAITS_SECOND_LOOK &&
            site_shows(end->site, end->module->read_ms))
            confirmed = false;
    }
    return confirmed;
}

static struct finding margin_finding(const struct reader_site *site, const char *quantity,
                                     double value, const char *bound, double limit)
{
    double step = pow(10, floor(log10(value)) - 1); /* for two digits */
    struct finding finding = {
        .site = site, .name = FINDING_MARGIN, .value = round(value / step) * step, .unit = ""};

    COPY_TEXT(finding.quantity, quantity);
    snprintf(finding.bound, sizeof(finding.bound), "%s %.2g", bound, limit);
    return finding;
}

static struct finding judge_margin(const struct end *end)
{
    const struct reader_site *site = end->site;
    const struct normals *normals = end->remembered ? &end->remembered->normals : NULL;
    double limit = raw_ratio_limit(site);
    unsigned errors;
    unsigned correctable;
    double ratio;

    /* Without Reed-Solomon FEC nothing hides the errors, and SymbolErrors reports them. */
    if (!limit || !worst_raw_ratio(site, &ratio))
        return (struct finding){0};
    if (ratio >= limit)
        return margin_finding(site, "the raw bit error ratio", ratio, "above the limit of", limit);
    if (normals && normals->ratio_readings && ratio >= RATIO_RISE * normal_raw_ratio(normals))
        return margin_finding(site, "the raw bit error ratio", ratio,
                              "over 100 times its normal of", normal_raw_ratio(normals));
    if (worst_codeword(site, &errors, &correctable) && errors >= CODEWORD_SHARE * correctable)
        return margin_finding(site, "the number of errors in the worst codeword", errors,
                              "and FEC can correct at most", correctable);
    return (struct finding){0};
}

static enum link_speed best_speed(const struct reader_site *site)
{
    unsigned speeds = cable_speeds(site);

    return speeds ? (enum link_speed)(31 - __builtin_clz(speeds)) : SPEED_UNKNOWN;
}

/* Many good cables carry Ethernet's codes too, so the link has to show the effect. */
static bool is_not_for_infiniband(const struct end *end)
{
    const struct site_link *link = &end->site->link;

    return end->module && (link->is_down || (link->is_up && link->active.speed == SPEED_SDR)) &&
           (firmware_refuses_protocol(end->site) ||
            (end->module->is_ethernet_only && best_speed(end->site) <= SPEED_SDR));
}

/* Whether the cable is why the link is slower than `wanted`. */
static bool holds_back(const struct end *end, struct link_mode wanted)
{
    enum link_speed best = best_speed(end->site);

    return end->site->link.is_up && best && best == end->site->link.active.speed &&
           best < wanted.speed;
}

/* A cable between two switches that never gave a link is known at both ends only by its serial. */
static bool has_earlier_twin(const struct end *end)
{
    const struct roster *roster = end->site->node->roster;

    for (size_t i = 0; *end->module->identity.serial && i < roster->node_count; i++) {
        for (size_t j = 0; j < roster->nodes[i]->port_count; j++) {
            const struct reader_site *site = &roster->nodes[i]->ports[j];

            if (site == end->site)
                return false;

            const struct end other = {site, site->link.is_known ? NULL : module_in(site), NULL};
            if (other.module && is_same_module(&other.module->identity, &end->module->identity) &&
                is_not_for_infiniband(&other))
                return true;
        }
    }
    return false;
}

static struct finding judge_suitability(const struct end *end)
{
    const struct site_link *link = &end->site->link;
    struct finding finding = {.site = end->site, .value = 1, .unit = ""};

    if (is_not_for_infiniband(end) && !link->is_known)
        return has_earlier_twin(end) ? (struct finding){0}
                                     : named(finding, FINDING_ETHERNET_UNLINKED);
    if (is_not_for_infiniband(end) && !link->is_accepted)
        return named(finding, FINDING_ETHERNET);
    if (!holds_back(end, link->expected))
        return (struct finding){0};
    COPY_TEXT(finding.bound, link_speed_name(best_speed(end->site)));
    return named(finding, FINDING_SLOW);
}

static void publish_finding(const struct finding *finding, struct snapshot *out)
{
    if (finding->site)
        row_set_real(
            site_add_row(finding->site, &finding_tables,
                         KEY(finding->name, finding->quantity, finding->unit, finding->bound), out),
            0, finding->value);
}

static bool blame_cable(const struct end *end, struct buf *out)
{
    const struct reader_site *site = end->site;

    if (is_not_for_infiniband(end))
        buf_put_str(out, " The cable is not made for InfiniBand.");
    else if (holds_back(end, site->link.expected) || holds_back(end, site->link.unused))
        buf_printf(out, " The cable allows at most %s.", link_speed_name(best_speed(site)));
    return out->length > 0;
}

/* What both ends know of their cable is said at one of them. */
static void publish_cause(const struct end *end, const struct finding *optics,
                          bool *is_cable_blamed, struct snapshot *out)
{
    const struct reader_site *site = end->site;
    struct buf cause = {0};

    *is_cable_blamed = *is_cable_blamed || blame_cable(end, &cause);
    /* SymbolErrors takes the place of OpticsFailing, and must still say what to mend. */
    if (optics->site == site)
        buf_put_str(&cause, strcmp(optics->name, FINDING_MODULE) == 0 ? " The module is failing."
                            : strcmp(optics->name, FINDING_FIBRE) == 0
                                ? " The fibre loses light."
                                : " The light is out of bounds.");
    link_status_explain(site, &cause);
    if (cause.length) {
        struct row row = site_add_row(site, &cause_tables, NULL, out);

        row_set(row, 0, 1);
        row_set_detail(row, 0, buf_str(&cause) + 1);
    }
    buf_fini(&cause);
}

static bool doubts_module(const struct end *end)
{
    const struct site_link *link = &end->site->link;
    const struct normals *normals = &end->remembered->normals;

    if (!module_is_known(end->site) || end->remembered->suspicion == AWAITS_SECOND_LOOK)
        return true;
    if (!link->is_up)
        return false;
    /* A module that cannot be reached reads as an empty cage, or as zeros. */
    if (!end->module || module_lacks_figure(end->module) ||
        (normals->light[0][0] > 0 && isnan(end->module->monitors[RECEIVE_POWER].values[0])))
        return true;
    /* The sweep has yet to learn that the cable allows more. */
    return link->unused.speed > link->active.speed && best_speed(end->site) > link->active.speed;
}

static bool doubts_margin(const struct end *end)
{
    const struct reader_site *site = end->site;
    double ratio;

    if (!worst_raw_ratio(site, &ratio))
        return site_state(site, &bit_error_reader) || end->remembered->normals.ratio_readings ||
               !module_is_known(site);
    if (link_fec(site) == FEC_UNKNOWN)
        return !site_refuses(site, QUERY_PDDR_LINK);
    return raw_ratio_limit(site) && histogram_is_awaited(site);
}

/* Only an end that was once read can have raised an alert. */
static void publish_memory(const struct end *end, struct snapshot *out)
{
    const struct reader_site *site = end->site;

    if (!end->remembered)
        return;
    if (site->link.is_known && !(end->module && site_shows(site, end->module->read_ms)))
        module_identity_publish(&end->remembered->identity,
                                site_add_row(site, &last_module_tables, NULL, out));
    if (!doubts_module(end) && !doubts_margin(end))
        return;

    struct row row = site_add_row(site, &doubt_tables, NULL, out);
    row_flag(row, DOUBT_MODULE, doubts_module(end));
    row_flag(row, DOUBT_MARGIN, doubts_margin(end));
}

static struct finding first_finding(const struct cable *cable,
                                    struct finding (*judge)(const struct end *end))
{
    struct finding found = judge(&cable->ends[0]);

    return found.site || cable->count == 1 ? found : judge(&cable->ends[1]);
}

void findings_publish(struct cable_memory *memory, const struct reader_site *port,
                      struct snapshot *out)
{
    const struct reader_site *peer = site_peer(port);
    struct cable cable = {{{.site = port}, {.site = peer}}, peer && peer != port ? 2 : 1};

    for (struct end *end = cable.ends; end < cable.ends + cable.count; end++) {
        end->remembered = cable_memory_learn(memory, end->site);
        end->module = module_in(end->site);
    }

    struct finding optics = judge_optics(&cable);
    struct finding heat = judge_heat(&cable);
    if (!is_confirmed(&cable, optics.site || heat.site))
        optics = heat = (struct finding){0};
    publish_finding(&optics, out);
    publish_finding(&heat, out);

    struct finding margin = first_finding(&cable, judge_margin);
    struct finding suitability = first_finding(&cable, judge_suitability);
    publish_finding(&margin, out);
    publish_finding(&suitability, out);

    bool is_cable_blamed = false;
    for (const struct end *end = cable.ends; end < cable.ends + cable.count; end++) {
        publish_cause(end, &optics, &is_cable_blamed, out);
        publish_memory(end, out);
    }
}
