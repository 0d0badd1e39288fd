#include "tests/unit/explain_rig.h"

#include "collectors/fabric/routes.h"
#include "collectors/schema/port.h"

#include <stdio.h>

struct explain_rig explained;

void pass_minutes(unsigned minutes)
{
    rig.now += 60 * minutes - 15;
    sweep();
}

void tell_event(enum event_kind kind, uint64_t since_ms, uint64_t until_ms, const char *details)
{
    store_event(journal.database, &(struct event){.kind = kind,
                                                  .time_ms = since_ms,
                                                  .end_ms = until_ms,
                                                  .summary = event_kind_names[kind],
                                                  .details = details});
}

void build_two_tiers(void)
{
    rig_build(LEAVES, 2, HOSTS_ON_LEAF);
    for (unsigned i = 0; i < LEAVES; i++) {
        snprintf(rig.leaves[i]->description, sizeof(rig.leaves[i]->description), "leaf%u", i);
        rig.leaves[i]->device_id = QUANTUM;
    }
    for (unsigned i = 0; i < 2; i++)
        snprintf(rig.spines[i]->description, sizeof(rig.spines[i]->description), "spine%u", i);
    for (unsigned i = 0; i < LEAVES * HOSTS_ON_LEAF; i++)
        snprintf(rig.hosts[i]->description, sizeof(rig.hosts[i]->description), "node%02u hca", i);
    journal_begin();
    tell_event(EVENT_STARTED, NOW_MS, 0, NULL);
    explained.sources =
        (struct explain_sources){{90 * DAY_MS, 15 * SECOND_MS, 5 * MINUTE_MS, 30 * SECOND_MS, true},
                                 journal.database,
                                 .alerts = json_array()};
    settle();
}

static const struct routes *lay_routes(void)
{
    struct forwarding_table *tables[LEAVES + 1];

    for (unsigned i = 0; i <= LEAVES; i++) {
        tables[i] = forwarding_table_new((i < LEAVES ? rig.leaves[i] : rig.spines[0])->guid, 255);
        tables[i]->is_adaptive = explained.routing == ADAPTIVE_TABLES;
        for (unsigned host = 0; host < LEAVES * HOSTS_ON_LEAF; host++)
            tables[i]->exits[rig.hosts[host]->ports[1].lid] =
                (uint8_t)(i == LEAVES                 ? host / HOSTS_ON_LEAF + 1
                          : host / HOSTS_ON_LEAF == i ? host % HOSTS_ON_LEAF + 1
                                                      : USED);
    }

    const struct routes *routes = routes_new((const struct forwarding_table **)tables, LEAVES + 1);
    for (unsigned i = 0; i <= LEAVES; i++)
        forwarding_table_release(tables[i]);
    return routes;
}

int try_asking(const char *parameters)
{
    struct explain_request request = {0};
    struct names pairs = {0};
    struct topology topology;
    int err = 0;

    memcpy(&topology, rig.topology, sizeof(topology));
    topology.routes = explained.routing == NO_TABLES ? NULL : lay_routes();
    explained.sources.topology = explained.routing == NO_SWEEP ? NULL : &topology;
    explained.sources.now_ms = NOW_MS + SECOND_MS;
    names_split(&pairs, parameters, "&");
    for (size_t i = 0; !err && i < pairs.count; i++) {
        char *value = strchr(pairs.items[i].text, '=');

        *value++ = '\0';
        err = explain_request_take(&request, pairs.items[i].text, value, NOW_MS, &explained.error);
    }
    json_decref(explained.answer);
    explained.answer = NULL;
    err = err ? err : explain_request_check(&request, NOW_MS, &explained.error);
    err = err ? err : explain(&request, &explained.sources, &explained.answer, &explained.error);
    routes_release(topology.routes);
    explained.sources.topology = NULL;
    event_request_fini(&request.events);
    names_fini(&pairs);
    return err;
}

const char *ask_why(const char *parameters)
{
    static const char *const lists[] = {"unknowns", "notes"};
    static struct buf text;
    json_t *item;
    size_t i;

    ck_assert_msg(try_asking(parameters) == 0, "%s", explained.error.text);
    text.length = 0;
    buf_printf(&text, "%s\n", json_text(explained.answer, "verdict"));
    json_array_foreach(json_object_get(explained.answer, "findings"), i, item)
        buf_printf(&text, "%s %s: %s\n", json_text(item, "severity"), json_text(item, "use"),
                   json_text(item, "summary"));
    for (size_t list = 0; list < COUNT_OF(lists); list++)
        json_array_foreach(json_object_get(explained.answer, lists[list]), i, item)
            buf_printf(&text, "%s: %s\n", lists[list], json_string_value(item));
    return buf_str(&text);
}

json_t *of_worst(const char *member)
{
    return json_object_get(json_array_get(json_object_get(explained.answer, "findings"), 0),
                           member);
}

void start_job(void)
{
    pass_minutes(1);
    explained.job = (struct job){JOB, NOW_MS, .user = "ada", .name = "train", .hosts = JOB_HOSTS};
    store_job(journal.database, &explained.job);
    pass_minutes(1);
}

void end_job(void)
{
    pass_minutes(1);
    explained.job.end_ms = NOW_MS;
    store_job(journal.database, &explained.job);
    pass_minutes(1);
}

void damage_packets(struct scripted_node *node, unsigned port)
{
    node->ports[port].counters[PORT_RECEIVE_ERRORS] += 40;
    sweep();
}

json_t *labels_at(const char *rule, const struct scripted_node *node, unsigned port)
{
    return json_pack("{so ss ss ss ss}", "alertname", json_sprintf(RULE_PREFIX "%s", rule),
                     "severity", "warning", "guid", text_of_guid(node->guid).text, "node",
                     node->description, "port", text_of_number(port).text);
}

void note_words(json_t *labels, enum alert_state state, const char *words)
{
    struct alert alert = {rule_find(json_text(labels, "alertname")), .state = state,
                          .labels = labels};

    for (enum alert_text text = 0; text < ALERT_TEXTS; text++)
        alert.texts[text] = (char *)words;
    chronicle_note_alert(journal.chronicle, &alert, NOW_MS);
    json_decref(alert.labels);
    journal_store();
}

void note_alert(const char *rule, const struct scripted_node *node, unsigned port,
                enum alert_state state)
{
    note_words(labels_at(rule, node, port), state, rule);
}

void note_subnet_alert(const char *rule, const char *summary)
{
    note_words(json_pack("{ss+ ss}", "alertname", RULE_PREFIX, rule, "severity", "critical"),
               ALERT_FIRING, summary);
}

void add_present_alert(const char *rule, const struct scripted_node *node, unsigned port)
{
    json_array_append_new(explained.sources.alerts,
                          json_pack("{so ss sI}", "labels", labels_at(rule, node, port), "summary",
                                    rule, "active_ms", (json_int_t)NOW_MS));
}
