/* A support bundle, and then all that is shown of one that was not refused. */
#include "collectors/base/json.h"
#include "exporter/api/events.h"
#include "exporter/api/search.h"
#include "exporter/bundle/bundle.h"
#include "exporter/commands/support/parts_list.h"
#include "exporter/top/screen.h"
#include "exporter/topology/text.h"
#include "tests/fuzz/rig/promises.h"
#include "tests/fuzz/rig/target.h"

static void show_links(const struct bundle *bundle, struct buf *text)
{
    for (unsigned scope = LINKS_OF_HOST; scope <= LINKS_OF_FABRIC; scope++) {
        const struct link_query query = {.scope = scope, .limit = MOST_LINKS};
        json_t *links = bundle_links(bundle, &query);

        screen_put_links(&(struct screen){.query = &query}, links, text);
        require_json(links);
    }
}

static void show_inventory(const struct bundle *bundle, bool omits_readings, struct buf *text)
{
    struct inventory_query query = {.omits_readings = omits_readings};
    struct buf answer = {0};

    REQUIRE(inventory_query_add(&query, "*"));
    text_source_drain(bundle_inventory(bundle, query), &answer);

    json_t *inventory = json_loadb(answer.data, answer.length, 0, NULL);
    parts_list_put_table(inventory, text);
    parts_list_put_csv(inventory, text);
    json_decref(inventory);
    buf_fini(&answer);
}

static void show_events(const struct bundle *bundle, const char *target, struct buf *text)
{
    struct event_request request = {0};
    struct error error;

    REQUIRE(!target || event_request_take(&request, "target", target, 0, &error) == 0);
    REQUIRE(events_put_page(bundle->journal, &request, text, &error) == 0);
    event_request_fini(&request);
}

void fuzz(char *input, size_t length)
{
    struct bundle *bundle;
    struct buf text = {0};
    struct error error;

    if (bundle_parse(&(struct buf){input, length, length}, &bundle, &error))
        return;
    require_valid_scrape(bundle->snapshot);
    require_json(bundle_alerts(bundle));
    require_json(search_fabric(bundle->topology, "1"));
    for (enum topology_format format = 0; bundle->topology && format <= TOPOLOGY_SLURM; format++)
        text_source_drain(topology_text_new(bundle->topology, format), &text);
    show_links(bundle, &text);
    show_inventory(bundle, false, &text);
    show_inventory(bundle, true, &text);
    show_events(bundle, NULL, &text);
    show_events(bundle, "*", &text);
    buf_put(&text, bundle->settings.data, bundle->settings.length);
    buf_put_str(&text, bundle->host);
    require_clean_text(text.data, text.length);
    buf_fini(&text);
    bundle_free(bundle);
}
