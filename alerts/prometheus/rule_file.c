#include "alerts/prometheus/rule_file.h"

#include "alerts/history.h"
#include "alerts/prometheus/restraint.h"
#include "collectors/base/json.h"
#include "collectors/base/link.h"
#include "collectors/base/mem.h"
#include "collectors/base/parse.h"
#include "collectors/schema/fabric.h"
#include "collectors/schema/network.h"
#include "collectors/schema/port.h"

/* A minute that ended a while ago: a slow scrape has then been stored, and a link-down seen. */
#define NEWER " offset 30s"
#define OLDER " offset 90s"

/* As a block of YAML, which needs no quoting. Frees the text. */
static void put_block(const char *key, int indent, struct buf *text, struct buf *out)
{
    char *rest = buf_str(text);

    buf_printf(out, "%*s%s: |-\n", indent, "", key);
    for (const char *line; (line = strsep(&rest, "\n"));)
        buf_printf(out, "%*s%s\n", indent + 2, "", line);
    buf_fini(text);
}

/* Frees the text. */
static void put_record(const struct rendering *rendering, const char *name, const char *ending,
                       struct buf *text, struct buf *out)
{
    struct buf expression = {0};

    buf_printf(out, "      - record: ibwatch:%s%s:%s\n", rendering->subject->schema->prefix, name,
               ending);
    promql_expand(rendering, buf_str(text), &expression);
    put_block("expr", 8, &expression, out);
    buf_fini(text);
}

static void put_rises(const struct table_schema *schema, uint64_t columns, const char **separator,
                      struct buf *out)
{
    for (unsigned i = 0; i < schema->column_count; i++) {
        if (!(columns & ~schema->unused_columns & BIT(i)))
            continue;

        const char *name = schema->columns[i].name;
        buf_printf(out,
                   "\n  %slabel_replace(\n    %s%s" NEWER "\n    - last_over_time(%s%s[3m]" OLDER
                   ") > 0,\n"
                   "    \"counter\", \"%.*s\", \"\", \"\")",
                   *separator, schema->prefix, name, schema->prefix, name,
                   (int)column_stem_length(&schema->columns[i]), name);
        *separator = "or ";
    }
}

/* For counters that ibwatch clears. They come first, so that they win over the counters' own. */
static void put_accumulated_rises(uint64_t columns, struct buf *out)
{
    struct buf series = {0};

    buf_printf(&series, "%s%s{counter=~\"", accumulated_schema.prefix,
               accumulated_schema.columns[0].name);
    for (uint64_t left = columns; left; left &= left - 1) {
        const struct column *column = &end_schema.columns[__builtin_ctzll(left)];

        buf_printf(&series, "%s%.*s", left == columns ? "" : "|", (int)column_stem_length(column),
                   column->name);
    }
    buf_put_str(&series, "\"}");
    buf_printf(out, "\n  (%s" NEWER "\n    - last_over_time(%s[3m]" OLDER ") > 0)\n  or ",
               buf_str(&series), buf_str(&series));
    buf_fini(&series);
}

static void put_tally(const struct rendering *rendering, const struct tally_kind *tally,
                      struct buf *out)
{
    const char *separator = "";
    struct buf text = {0};

    buf_put_str(&text, "max without (counter, node, netdev) (");
    if (rendering->subject == &cable_subject && tally->columns)
        put_accumulated_rises(tally->columns, &text);
    buf_put_char(&text, '(');
    put_rises(rendering->subject->schema, tally->columns, &separator, &text);
    if (rendering->subject == &port_subject)
        put_rises(&ethernet_schema, tally->ethernet_columns, &separator, &text);
    if (tally == &all_tallies[TALLY_SEEN_DOWN])
        buf_put_str(&text, "\n  ${prefix}state" NEWER " == 1\n  and ${prefix}state" OLDER " > 1");
    buf_put_str(&text, "\n) unless ${prefix}counter_saturated" OLDER ")");
    if (tally->needs_steady_link)
        buf_put_str(&text, "\nunless on (${on}) ibwatch:${prefix}unsteady:3m");
    else if (rendering->subject == &cable_subject)
        buf_put_str(&text, "\nunless on (${on}) max_over_time(${prefix}switch_lost[3m])");
    put_unless_excused(rendering->subject, tally->rule, &text);
    put_record(rendering, tally->name, "increase1m", &text, out);
}

/* A link-down within two minutes at both ends of which the link was Active, unless the link was
 * away for over a minute or had an alert of its own. */
static void put_drops(const struct rendering *rendering, struct buf *out)
{
    struct buf text = {0};

    buf_put_str(&text, "(sum_over_time(ibwatch:${prefix}downs:increase1m[90s])\n"
                       "  or sum_over_time(ibwatch:${prefix}seen_down:increase1m[90s]))\n"
                       "and on (${on}) ${prefix}state" NEWER " == 4\n"
                       "and on (${on}) ${prefix}state offset 150s == 4\n");
    for (unsigned offset = 45; offset <= 75; offset += 15)
        buf_printf(&text,
                   "unless on (${on}) (${prefix}state offset %us < 4\n"
                   "  and ${prefix}state offset %us < 4)\n",
                   offset, offset + 60);
    if (rendering->subject == &cable_subject)
        buf_put_str(&text, "unless on (${on}) (${prefix}info and on (job, cable)\n"
                           "  " LATELY_FIRING("LinkDown") ")");
    else
        buf_put_str(&text, "unless on (${on}) (infiniband_ethernet_link_downed_total\n"
                           "  unless infiniband_ethernet_speed_bytes_per_second)\n"
                           "unless on (${on})\n  " LATELY_FIRING("PortDown"));
    put_record(rendering, all_tallies[TALLY_DROPS].name, "increase1m", &text, out);
}

static void put_bit_error_ratio(const struct rendering *rendering, struct buf *out)
{
    struct buf text = {0};

    buf_put_str(&text, "${count:symbol_errors}\n/ on (${on}) group_left () (\n"
                       "  max by (${on}) (\n    ${prefix}rate_bytes_per_second or "
                       "${prefix}expected_rate_bytes_per_second) * 8\n  * max by (${on}) (\n    ");
    for (enum link_speed speed = SPEED_SDR; speed < SPEED_COUNT; speed++)
        if (link_coding_factor(speed) != link_coding_factor(SPEED_UNKNOWN))
            buf_printf(&text, "${prefix}info{speed=\"%s\"} * %g\n    or ", link_speed_name(speed),
                       link_coding_factor(speed));
    buf_printf(&text, "${prefix}info * %g)\n) / ", link_coding_factor(SPEED_UNKNOWN));
    buf_put_decimal(&text, (int64_t)rendering->policy->limits[LIMIT_SYMBOL_WINDOW], 3);
    put_record(rendering, "bit_errors", "ratio", &text, out);
}

/* What history.c does in the agent. Each has series only for ports whose counters have moved. */
static void put_records(const struct rendering *rendering, struct buf *out)
{
    struct buf text = {0};

    buf_put_str(&text,
                "min_over_time(${prefix}state[3m]) < 4\nor (${prefix}state unless on (${on}) "
                "${prefix}state offset 3m)\nor changes(${prefix}link_downed_total[3m]) > 0");
    if (rendering->subject == &port_subject)
        buf_put_str(&text, "\nor changes(infiniband_ethernet_link_downed_total[3m]) > 0");
    put_record(rendering, "unsteady", "3m", &text, out);
    for (enum tally tally = 0; tally < TALLY_DROPS; tally++)
        put_tally(rendering, &all_tallies[tally], out);
    put_drops(rendering, out);
    put_bit_error_ratio(rendering, out);
}

/* Prometheus takes a label's value for a template too. */
static void put_site_labels(json_t *labels, struct buf *out)
{
    const char *name;
    json_t *value;

    json_object_foreach(labels, name, value) {
        struct buf text = {0};

        for (const char *at = json_string_value(value); *at; at++)
            buf_printf(&text, *at == '{' ? "{{ `%c` }}" : "%c", *at);
        buf_printf(out, "          \"%s\": ", name);

        json_t *quoted = json_string(buf_str(&text));
        char *literal = json_dumps(quoted, JSON_ENCODE_ANY);
        buf_printf(out, "%s\n", literal);
        free(literal);
        json_decref(quoted);
        buf_fini(&text);
    }
}

/* A note is the same for many alerts, so it stands once, under an anchor of YAML's. */
static void put_note(const struct rendering *rendering, const char *name, struct buf *out)
{
    char *anchor = mem_format("&%s_of_%s", name, rendering->subject->name);
    char *template = mem_format("${%s_note}", name);
    struct buf text = {0};

    if (strstr(buf_str(out), anchor)) {
        buf_printf(out, "          %s: *%s\n", name, anchor + 1);
    } else {
        annotation_expand(rendering, template, &text);
        buf_printf(out, "          %s: %s |-\n            %s\n", name, anchor, buf_str(&text));
    }
    buf_fini(&text);
    free(template);
    free(anchor);
}

static void put_notes(const struct alert_policy *policy, const struct subject *subject,
                      struct buf *out)
{
    struct rendering of_link = {policy,
                                subject->scope == SCOPE_HOST ? &port_subject : &cable_subject};

    if (subject == &port_subject || subject == &cable_subject || subject == &idle_port_subject) {
        put_note(&of_link, "cable", out);
        put_note(&of_link, "cause", out);
    }
    if (subject_serves_jobs(subject))
        put_note(&of_link, "jobs", out);
}

static void put_recordings(const struct recording *recordings, struct buf *out)
{
    struct buf text = {0};

    for (const struct recording *one = recordings; one && one->name; one++) {
        buf_printf(out, "\n      - record: %s\n", one->name);
        buf_put_str(&text, one->promql);
        put_block("expr", 8, &text, out);
    }
}

static void put_unseen_alerts(bool counting, struct buf *out)
{
    struct buf name = {0};
    struct buf either = {0};

    put_unseen_name(counting, &name);
    for (const char *const *promql = unseen_alerts; *promql; promql++)
        buf_printf(&either, "%s(%s)", either.length ? "\nor " : "", *promql);
    put_recordings((struct recording[]){{buf_str(&name), buf_str(&either)}, {0}}, out);
    buf_fini(&name);
    buf_fini(&either);
}

/* A held alert has no series to take its figures from. */
static void put_summary(const struct rendering *rendering, const char *summary, struct buf *out)
{
    const char *title = rendering->subject->title;
    char *either =
        title ? mem_format("{{ if " IS_HELD " }}%s cannot be seen at present, so this alert "
                           "is held{{ else }}%s{{ end }}",
                           title, summary)
              : mem_strdup(summary);
    struct buf text = {0};

    annotation_expand(rendering, either, &text);
    put_block("summary", 10, &text, out);
    free(either);
}

static void put_alert(const struct alert_policy *policy, const struct rule *rule,
                      const struct condition *condition, struct buf *out)
{
    const struct rendering rendering = {policy, condition->subject};
    struct buf text = {0};

    put_recordings(condition->recordings, out);
    buf_printf(out, "\n      - alert: " RULE_PREFIX "%s\n", rule->name);
    promql_of_condition(policy, rule, condition, &text);
    put_block("expr", 8, &text, out);
    if (policy_of(policy, rule)->hold_ms) {
        buf_put_str(out, "        for: ");
        format_duration(out, policy_of(policy, rule)->hold_ms);
        buf_put_char(out, '\n');
    }
    buf_printf(out, "        labels:\n          severity: %s\n          scope: %s\n",
               severity_name(policy_severity(policy, rule, condition)),
               scope_name(condition->subject->scope));
    if (condition->reason)
        buf_printf(out, "          reason: %s\n", condition->reason);
    put_site_labels(policy->labels, out);
    buf_put_str(out, "        annotations:\n");
    put_summary(&rendering, condition->summary, out);
    annotation_expand(&rendering, rule_advice(rule, condition->reason), &text);
    put_block("description", 10, &text, out);
    put_notes(policy, condition->subject, out);
}

static void put_alerts(const struct alert_policy *policy, bool counting, struct buf *out)
{
    for (const struct rule *rule = all_rules; rule < all_rules + RULE_COUNT; rule++)
        for (const struct condition *condition = rule->conditions; condition->subject; condition++)
            if (!policy_of(policy, rule)->disabled && counting == condition_counts(condition))
                put_alert(policy, rule, condition, out);
}

void rule_file_write(const struct alert_policy *policy, struct buf *out)
{
    buf_put_str(out, "# Written by `ibwatch rules`, which takes a site's own alerts.* settings.\n"
                     "groups:\n  - name: ibwatch-states\n    rules:");
    put_unseen_alerts(false, out);
    put_recordings(silence_recordings, out);
    put_alerts(policy, false, out);
    buf_put_str(out, "\n  - name: ibwatch-counters\n"
                     "    # The alerts add up one minute's increases, so this must stay as it is.\n"
                     "    interval: 1m\n    rules:");
    put_unseen_alerts(true, out);
    put_records(&(struct rendering){policy, &cable_subject}, out);
    put_records(&(struct rendering){policy, &port_subject}, out);
    put_alerts(policy, true, out);
}
