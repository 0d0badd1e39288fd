#include "exporter/commands/support/changes.h"

#include "alerts/conditions/conditions.h"
#include "alerts/summary.h"
#include "collectors/base/mem.h"
#include "collectors/schema/adapter.h"
#include "collectors/schema/port.h"

enum { MOST_IN_A_SENTENCE = 3 };

/* clang-format off */
static const struct {
    const char *done;
    const char *planned;
    const char *lead;
    const char *ending;
} phrases[ACCEPTANCE_STEPS] = {
    [TAKES_LINK] = {"Took", "Would take", "", " as normal"},
    [TAKES_AS_UNUSED] = {"Took", "Would take", "", " as unused"},
    [FORGETS_LINK] = {"Forgot", "Would forget", "the link at ", ""},
    [FORGETS_DEVICE] = {"Forgot", "Would forget", "", ", whose adapter is missing"},
    [FORGETS_MANAGER] = {"Forgot", "Would forget", "the subnet manager on ", ""},
    [LEAVES_DECLARED_LINK] = {"Left", "Would leave", "", " alone, as fabric.topology declares that cable"},
};
/* clang-format on */

static bool find_row(struct view *view, const struct accepted_place *place, struct place *at)
{
    if (place->device)
        return view_find(view, &port_schema,
                         KEY(place->device, text_of_number(place->ports[0]).text), 2, at);
    return place_of_port(
        view, node_port(topology_find_node(view->topology, place->guids[0]), place->ports[0]), at);
}

static bool is_slow(const struct place *at)
{
    return is_below(at, PORT_RATE, PORT_EXPECTED_RATE) || value_at(at, PORT_UNDERUSED);
}

static bool is_amiss(const struct place *at)
{
    return is_slow(at) || value_at(at, PORT_STATE) <= LINK_DOWN ||
           value_at(at, PORT_CABLING_CHANGED) || value_at(at, PORT_WRONG_LINK_LAYER);
}

static void put_end(const struct event_end *end, struct buf *out)
{
    text_put_printable(out, end->name);
    if (end->port)
        buf_printf(out, " port %u", end->port);
}

void change_list_add(struct change_list *list, enum acceptance_step step,
                     const struct accepted_place *place)
{
    const struct short_text guids[] = {text_of_guid(place->guids[0]),
                                       text_of_guid(place->guids[1])};
    struct event_place named = {.ends = {{"", place->device, place->ports[0]}}};
    struct buf line = {0};
    struct place at;
    bool has_row = find_row(list->view, place, &at);

    if ((step == TAKES_LINK || step == LEAVES_DECLARED_LINK) && !(has_row && is_amiss(&at)))
        return;
    for (size_t i = 0; i < COUNT_OF(guids) && place->guids[i]; i++) {
        const struct topology_node *node =
            topology_find_node(list->view->topology, place->guids[i]);

        named.ends[i] = (struct event_end){
            guids[i].text, node && *node->name ? node->name : guids[i].text, place->ports[i]};
    }
    buf_printf(&line, "%s %s", list->is_dry_run ? phrases[step].planned : phrases[step].done,
               phrases[step].lead);
    for (size_t i = 0; i < COUNT_OF(named.ends) && named.ends[i].name; i++) {
        buf_put_str(&line, i ? " to " : "");
        put_end(&named.ends[i], &line);
    }
    if (step == TAKES_LINK && is_slow(&at))
        summary_write(" at ${rate}", &at, &line);
    buf_printf(&list->lines, "%s%s.", buf_str(&line), phrases[step].ending);
    if (step == LEAVES_DECLARED_LINK) {
        buf_printf(&list->lines, " To accept it, run ibwatch accept %s:%u.", guids[0].text,
                   place->ports[0]);
    } else {
        operation_add_place(list->places, &named);
        if (list->count++ < MOST_IN_A_SENTENCE)
            buf_printf(&list->first_few, ". %s%s", buf_str(&line), phrases[step].ending);
    }
    buf_put_char(&list->lines, '\n');
    buf_fini(&line);
}

/* NULL if the port or the missing device is no fault. */
static const char *setting_against(const struct place *at)
{
    if (table_schema(at->table) == &missing_device_schema)
        return value_at(at, DEVICE_MISSING) ? "expect.ports" : NULL;
    if (value_at(at, PORT_WRONG_LINK_LAYER))
        return "expect.link-layer";
    if (port_is_missed(at))
        return "expect.ports";
    return is_below(at, PORT_RATE, PORT_EXPECTED_RATE) ? "expect.rate" : NULL;
}

static void tell_of_faults(struct change_list *list, const struct acceptance *acceptance,
                           const struct table_schema *schema)
{
    struct place at = {list->view, snapshot_table(list->view->snapshot, schema), 0, 0};

    for (; at.row < table_row_count(at.table); at.row++) {
        const char *number = schema == &port_schema ? label_at(&at, PORT_LABEL_PORT) : "0";
        const struct event_end end = {"", label_at(&at, 0), (uint8_t)strtoul(number, NULL, 10)};

        if (!setting_against(&at) ||
            !acceptance_takes(acceptance, (struct accepted_place){end.name, .ports = {end.port}}))
            continue;
        put_end(&end, &list->lines);
        buf_printf(&list->lines, " stays a fault, because of %s.\n", setting_against(&at));
    }
}

void change_list_add_overruled(struct change_list *list, const struct acceptance *acceptance)
{
    tell_of_faults(list, acceptance, &port_schema);
    tell_of_faults(list, acceptance, &missing_device_schema);
}

struct operation change_list_operation(struct change_list *list, const struct names *targets)
{
    uint64_t now_ms = clock_wall_ms();
    struct buf summary = {0};

    buf_put_str(&summary, targets->count ? "The state of " : "The present state");
    put_targets(targets, &summary);
    buf_printf(&summary, " was accepted%s", buf_str(&list->first_few));
    if (list->count > MOST_IN_A_SENTENCE)
        buf_printf(&summary, ". There were %zu changes in all", list->count);
    return (struct operation){.kind = EVENT_ACCEPTED,
                              now_ms,
                              now_ms,
                              .reason = mem_strdup(""),
                              buf_str(&summary),
                              json_dumps(list->places, JSON_COMPACT)};
}

void change_list_fini(struct change_list *list)
{
    buf_fini(&list->lines);
    buf_fini(&list->first_few);
    json_decref(list->places);
}
