/* What the routes draw on comes from the agent, or else from the bundle that is served. */
#include "exporter/api/blindness.h"
#include "exporter/api/concerns.h"
#include "exporter/bundle/bundle.h"
#include "exporter/http/routes.h"

uint64_t site_enabled(struct site *site)
{
    return site->bundle ? site->bundle->enabled : agent_enabled(site->agent);
}

bool site_refresh(struct site *site)
{
    return site->bundle || runner_refresh(site->agent->runner, ALL_SOURCES);
}

const struct snapshot *site_collect(struct site *site, uint64_t sources, struct snapshot *own)
{
    if (!site->bundle)
        return agent_collect(site->agent, sources, own);
    snapshot_release(own);
    return snapshot_acquire(site->bundle->snapshot);
}

const struct topology *site_topology(struct site *site)
{
    return site->bundle ? topology_acquire(site->bundle->topology)
                        : fabric_service_topology(site->agent->fabric, NULL);
}

json_t *site_alerts(struct site *site)
{
    if (site->bundle)
        return bundle_alerts(site->bundle);

    /* Asked first: the list is then at least as new. */
    json_t *doubt = json_object();
    agent_note_blindness(site->agent, doubt);

    json_t *report = alert_service_json(site->agent->alerts);
    json_object_update(report, doubt);
    json_decref(doubt);
    return report;
}

json_t *site_health(struct site *site)
{
    if (site->bundle)
        return json_incref(site->bundle->health);

    struct alert_input input = agent_alert_input(site->agent);
    json_t *doubts = blindness_by_scope(&input);
    alert_input_release(input);

    json_t *report = site_alerts(site);
    input = agent_alert_input(site->agent);
    concerns_add(report, &input);
    alert_input_release(input);

    json_t *silences = alert_service_silences(site->agent->alerts);
    json_object_update(report, silences);
    json_object_set_new(report, "unknownIn", doubts);
    json_decref(silences);
    return report;
}

json_t *site_links(struct site *site, const struct link_query *query)
{
    return site->bundle ? bundle_links(site->bundle, query)
                        : agent_links(site->agent, alert_service_json(site->agent->alerts), query);
}

struct text_source *site_inventory(struct site *site, struct inventory_query query)
{
    return site->bundle ? bundle_inventory(site->bundle, query)
                        : inventory_json_new(
                              reader_service_roster(site->agent->readers[READERS_PHY]), query);
}

uint64_t site_now_ms(struct site *site)
{
    return site->bundle ? site->bundle->time_ms : clock_wall_ms();
}

struct explain_config site_explain_config(struct site *site)
{
    pthread_mutex_lock(&site->explain_lock);
    const struct explain_config config = site->explain;
    pthread_mutex_unlock(&site->explain_lock);
    return config;
}

int site_borrow_journal(struct site *site, struct database **database, struct error *error)
{
    if (!site->bundle)
        return journal_borrow(alert_service_journal(site->agent->alerts), database, error);
    pthread_mutex_lock(&site->bundle->journal_lock);
    *database = site->bundle->journal;
    return 0;
}

void site_give_journal_back(struct site *site, struct database *database)
{
    if (site->bundle)
        pthread_mutex_unlock(&site->bundle->journal_lock);
    else
        journal_give_back(alert_service_journal(site->agent->alerts), database);
}
