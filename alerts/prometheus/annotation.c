/* A summary as a template of Prometheus's, in the words of summary.c. What may change while an
 * alert fires is queried, since as a label it would make another alert. */
#include "alerts/job_list.h"
#include "alerts/prometheus/expression.h"
#include "alerts/summary.h"
#include "alerts/template.h"
#include "collectors/base/text.h"

/* A named template, of a node's name and GUID. */
#define NODE_TEMPLATE                                                                              \
    "{{ define \"node\" }}{{ or .arg0 .arg1 }}{{ if .arg0 }}{{ if or (match \"" FACTORY_NAME       \
    "\" .arg0) (query (printf \"count(count by (guid) (infiniband_fabric_node_info{node=%q})) > "  \
    "1\" .arg0)) }} ({{ .arg1 }}){{ end }}{{ end }}{{ end }}"

#define NODE(labels) "{{ template \"node\" (args " labels "node " labels "guid) }}"
#define END(labels) NODE(labels) "{{ with " labels "port }} port {{ . }}{{ end }}"

/* `$at` selects the series of the alert's row. */
#define WITH(series, body)                                                                         \
    "{{ with query (print \"${prefix}" series "\" $at) }}{{ with first . }}" body                  \
    "{{ end }}{{ end }}"
#define SCALED(format, factor)                                                                     \
    "{{ with query (print \"${prefix}${argument}\" $at \"" factor                                  \
    "\") }}{{ first . | value | printf \"" format "\" }}{{ end }}"
#define NAMED_RATE(label, name, column)                                                            \
    WITH("info", "{{ if match \"DR\" .Labels." label " }}" name " (${gbps:" column                 \
                 "} Gb/s){{ else }}${gbps:" column "} Gb/s{{ end }}")
#define EXPECTED_AND_FOUND                                                                         \
    ": expected " END(".Labels.expected_peer_") ", found " END(".Labels.peer_")
#define FINDING_FIGURES                                                                            \
    "{{ .Labels.quantity }} is {{ printf \"%.4g\" .Value }}"                                       \
    "{{ with .Labels.unit }} {{ . }}{{ end }}, {{ .Labels.bound }}{{ end }}{{ end }}"
#define FINDING "${prefix}phy_finding{finding=\"${argument}\"} and on (${on}) ${prefix}info"
#define HOST_INFO "infiniband_fabric_node_host_info"
#define JOB_INFO "infiniband_fabric_host_job_info"
#define COMMA "{{ if $i }}, {{ end }}"

static const struct {
    const char *name;
    const char *text;
    const char *on_host; /* if it is another there */
} phrases[] = {
    {"host", .text = "{{ reReplaceAll \":[0-9]+$\" \"\" $labels.instance }}"},
    {"name", .text = NODE("$labels.")},
    {"link", END("$labels.") "{{ if $labels.peer_guid }} to " END("$labels.peer_") "{{ end }}",
     "${host} ${device} port ${port}" WITH(
         "info", "{{ if .Labels.peer_guid }} to " END(".Labels.peer_") "{{ end }}")},
    {"subnet_name",
     .text =
         "{{ with query (printf `infiniband_fabric_info{subnet=%q, alias!=\"\"}` $labels.subnet) }}"
         "{{ first . | label \"alias\" }}{{ else }}{{ $labels.subnet }}{{ end }}"},
    {"value", .text = "{{ printf \"%.0f\" $value }}"},
    {"number", .text = SCALED("%.0f", "")},
    {"giga", .text = SCALED("%.4g", " * 1e-9")},
    {"gbps", .text = SCALED("%.4g", " * 8e-9")},
    {"info", .text = WITH("info", "{{ .Labels.${argument} }}")},
    {"rate",
     .text = NAMED_RATE("speed", "${number:lanes}X {{ .Labels.speed }}", "rate_bytes_per_second")},
    {"expected_rate", .text = NAMED_RATE("expected_link", "{{ .Labels.expected_link }}",
                                         "expected_rate_bytes_per_second")},
    {"saturated",
     "{{ range $i, $_ := query (printf `max by (counter, side, guid, node, port) "
     "(${prefix}counter_saturated{${error_counters}} "
     "* on (${on}) group_left (side) ${prefix}info{cable=%q})` $labels.cable) "
     "| sortByLabel \"side\" | sortByLabel \"counter\" }}" COMMA
     "{{ .Labels.counter }} at " END(".Labels.") "{{ end }}",
     "{{ range $i, $_ := query (print `${prefix}counter_saturated{${error_counters}} and on "
     "(${on}) ${prefix}info` $at) "
     "| sortByLabel \"counter\" }}" COMMA "{{ .Labels.counter }}{{ end }}"},
    {"cabling_change",
     "{{ with query (printf `${prefix}info{cable=%q, expected_peer_guid!=\"\"}` $labels.cable) | "
     "sortByLabel \"side\" }}"
     "{{ with first . }}" END(".Labels.") EXPECTED_AND_FOUND "{{ end }}{{ end }}",
     "${host} ${device} port ${port}" WITH("info", EXPECTED_AND_FOUND)},
    {"lost_routes", .text = WITH("lost_routes", LOST_ROUTES "{{ printf \"%.0f\" .Value }}")},
    {"missing_pkey", .text = WITH("pkey_missing", MISSING_PKEY)},
    {"finding",
     "{{ with query (printf `" FINDING "{cable=%q}` $labels.cable) }}{{ with first . }}"
     "at " END(".Labels.") ", " FINDING_FIGURES,
     "{{ with query (print `" FINDING "` $at) }}{{ with first . }}" FINDING_FIGURES},

    /* `$ends` selects the series of both ends, given a pattern for their name. */
    {"ends",
     "{{ $ends := printf \"({__name__=~%%[1]q, guid=%q, port=%q} or {__name__=~%%[1]q, guid=%q, "
     "port=%q})\" $labels.guid $labels.port $labels.peer_guid $labels.peer_port }}",
     "{{ $ends := printf \"({__name__=~%%q, instance=%q, device=%q, port=%q})\" "
     "$labels.instance $labels.device $labels.port }}"},
    {"cable_note",
     .text =
         "${ends}{{ range $i, $_ := query (printf \"max by (part, serial) ("
         "max by (${on}, part, serial) %[1]s * on (${on}) group_left () max by (${on}) %[2]s "
         "or 0 * max by (part, serial) %[1]s)\" (printf $ends \"${prefix}(last_)?module_info\") "
         "(printf $ends \"${prefix}(last_)?module_length_meters\")) | sortByLabel \"serial\" }}"
         "{{ if $i }}; {{ end }}{{ .Labels.part }}, serial {{ .Labels.serial }}"
         "{{ with .Value }}, {{ . }} m{{ end }}{{ end }}"},
    {"cause_end", "At " END(".Labels.") ": ", ""},
    {"cause_note",
     .text = "${ends}{{ range $i, $_ := query (print \"max by (guid, node, port, cause) \" "
             "(printf $ends \"${prefix}phy_cause_info\")) | sortByLabel \"guid\" }}"
             "{{ if $i }} {{ end }}${cause_end}{{ .Labels.cause }}{{ end }}"},

    /* Prometheus has no routes, so these are only the jobs of the hosts at the place. Each selector
     * names one GUID or host, as a join would load the series of every job for each alert. */
    {"jobs_there",
     "{{ $jobs := \"vector(0) > 0\" }}"
     "{{ range query (printf \"" HOST_INFO "{guid=%q} or " HOST_INFO
     "{guid=%q}\" $labels.guid (or $labels.peer_guid $labels.guid)) }}"
     "{{ $jobs = printf \"%s or " JOB_INFO "{host=%q}\" $jobs .Labels.host }}{{ end }}",
     "{{ $jobs := printf \"" JOB_INFO
     "{host=%q}\" (reReplaceAll \"[.:].*\" \"\" $labels.instance | toLower) }}"},
    {"jobs_note",
     .text = "${jobs_there}{{ range $i, $_ := query (printf \"max by (job_id, user) (%s)\" $jobs) "
             "| sortByLabel \"job_id\" }}{{ if lt $i ${most_jobs} }}" COMMA "{{ .Labels.job_id }}"
             "{{ with .Labels.user }} ({{ . }}){{ end }}"
             "{{ else if eq $i ${most_jobs} }} and more{{ end }}{{ end }}"},
};

struct phrasing {
    struct rendering rendering;
    const char *argument;
};

static void put_list(const char *name, struct buf *out)
{
    const struct summary_list *list = summary_list_find(name);
    const struct table_schema *schema = list->schema;
    bool of_nodes = strcmp(list->item, "node") == 0;
    bool of_host = schema_find_label(schema, "guid") < 0;
    const char *of_instance = of_host ? ", instance=%q" : "";

    buf_printf(out, "{{ range $i, $_ := query (printf `max by (guid, node, port, %s) (%s%s",
               of_nodes ? "subnet" : list->item, schema->prefix,
               schema->columns[list->column].name);
    /* Only the info series has the labels that are no key. */
    if (schema->label_count > schema->key_count) {
        buf_printf(out, " == %u and on (job, instance", (unsigned)list->value);
        put_label_names(schema, row_labels(schema), out);
        buf_printf(out, ") %sinfo{%s=%%q%s}", schema->prefix, list->label, of_instance);
    } else {
        buf_printf(out, "{%s=%%q%s} == %u", list->label, of_instance, (unsigned)list->value);
    }
    buf_printf(out, ")` $labels.%s%s) | sortByLabel \"%s\" }}", list->alert_label,
               of_host ? " $labels.instance" : "", of_nodes ? "guid" : list->item);
    if (*list->lead)
        buf_printf(out, "{{ if not $i }}%s{{ end }}", list->lead);
    buf_printf(out, "{{ if lt $i %d }}" COMMA, MOST_LISTED);
    if (of_nodes)
        buf_put_str(out, END(".Labels."));
    else
        buf_printf(out, "{{ .Labels.%s }}", list->item);
    buf_printf(out, "{{ else if eq $i %d }}, and more{{ end }}{{ end }}", MOST_LISTED);
}

static void put_stranded(const struct table_schema *schema, struct buf *out)
{
    for (const struct stranded_count *kind = stranded_counts; kind->schema; kind++) {
        if (kind->schema != schema)
            continue;
        buf_printf(out,
                   "{{ with query (print \"%s%s\" $at \" > 0\") }}%s"
                   "{{ first . | value | printf \"%%.0f\" }}",
                   schema->prefix, schema->columns[kind->column].name, kind->lead);
        if (*kind->plural)
            buf_printf(out, "{{ if eq (first . | value) 1.0 }}%s{{ else }}%s{{ end }}",
                       kind->singular, kind->plural);
        buf_put_str(out, "{{ end }}");
    }
}

static void fill(const void *context, const char *name, const char *argument, struct buf *out)
{
    const struct phrasing *phrasing = context;
    const struct rendering *rendering = &phrasing->rendering;
    bool on_host = rendering->subject->scope == SCOPE_HOST;

    for (size_t i = 0; i < COUNT_OF(phrases); i++) {
        if (strcmp(name, phrases[i].name) == 0) {
            template_expand(on_host && phrases[i].on_host ? phrases[i].on_host : phrases[i].text,
                            fill, &(struct phrasing){*rendering, argument}, out);
            return;
        }
    }
    if (strcmp(name, "list") == 0)
        put_list(argument, out);
    else if (strcmp(name, "stranded") == 0)
        put_stranded(rendering->subject->schema, out);
    else if (strcmp(name, "target") == 0)
        template_expand(rendering->subject->target, fill, context, out);
    else if (strcmp(name, "most_jobs") == 0)
        buf_put_u64(out, MOST_JOBS_NAMED);
    else if (strcmp(name, "argument") == 0)
        buf_put_str(out, phrasing->argument);
    else if (!promql_put(rendering, name, argument, out))
        buf_printf(out, "{{ $labels.%s }}", name);
}

static void define_selector(const struct subject *subject, struct buf *out)
{
    struct buf arguments = {0};
    const char *separator = "";

    buf_put_str(out, "{{ $at := printf \"{");
    if (subject->scope == SCOPE_HOST) {
        buf_put_str(out, "instance=%q");
        buf_put_str(&arguments, " $labels.instance");
        separator = ",";
    }
    for (unsigned i = 0; i < subject->schema->key_count; i++) {
        if (!(row_labels(subject->schema) & BIT(i)))
            continue;
        buf_printf(out, "%s%s=%%q", separator, subject->schema->labels[i].name);
        buf_printf(&arguments, " $labels.%s", subject->schema->labels[i].name);
        separator = ",";
    }
    buf_printf(out, "}\"%s }}", buf_str(&arguments));
    buf_fini(&arguments);
}

void annotation_expand(const struct rendering *rendering, const char *text, struct buf *out)
{
    struct buf body = {0};

    template_expand(text, fill, &(struct phrasing){*rendering, ""}, &body);
    if (strstr(buf_str(&body), "template \"node\""))
        buf_put_str(out, NODE_TEMPLATE);
    if (strstr(buf_str(&body), " $at"))
        define_selector(rendering->subject, out);
    buf_put_str(out, buf_str(&body));
    buf_fini(&body);
}
