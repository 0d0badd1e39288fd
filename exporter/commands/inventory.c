/* ibwatch inventory: cables, switches and adapters, with part, serial and firmware. */
#include "exporter/api/inventory.h"
#include "collectors/base/json.h"
#include "collectors/base/log.h"
#include "collectors/base/parse.h"
#include "exporter/bundle/bundle.h"
#include "exporter/commands/commands.h"
#include "exporter/commands/support/format.h"
#include "exporter/commands/support/one_shot.h"
#include "exporter/commands/support/output.h"
#include "exporter/commands/support/parts_list.h"
#include "exporter/commands/support/remote.h"

enum { OF_FABRIC, OF_HOST };

struct order {
    enum format format;
    unsigned scope;
    struct inventory_query query;
};

static int read_order(const struct invocation *invocation, struct order *order, struct error *error)
{
    static const char *const scopes[] = {"fabric", "host", NULL};
    const char *scope = invocation->options[OPTION_INVENTORY_SCOPE];

    if (format_read(invocation->options[OPTION_INVENTORY_FORMAT],
                    invocation->options[OPTION_INVENTORY_JSON], &order->format, error))
        return -EINVAL;
    if (scope && !parse_choice(scope, scopes, &order->scope))
        return error_set(error, "--scope: expected host or fabric, but got \"%.80s\"", scope);
    if (scope && invocation->options[OPTION_URL])
        return error_set(
            error, "--scope does not go with --url: the agent's settings decide what it reads");
    order->query.omits_readings = order->format != FORMAT_JSON;
    for (size_t i = 0; i < invocation->operand_count; i++)
        if (!inventory_query_add(&order->query, invocation->operands[i]))
            return error_set(error, "more than the limit of %d targets", MOST_TARGETS);
    return 0;
}

static int ask_agent(const struct invocation *invocation, const struct inventory_query *query,
                     json_t **inventory, struct error *error)
{
    struct buf parameters = {0};

    buf_printf(&parameters, "readings=%s", query->omits_readings ? "false" : "true");
    for (size_t i = 0; i < query->count; i++) {
        buf_put_str(&parameters, "&target=");
        text_put_percent_encoded(&parameters, query->targets[i].text);
    }

    int err = remote_get(&invocation->settings, invocation->options[OPTION_URL],
                         (struct remote_route){"inventory", "cables"}, buf_str(&parameters),
                         inventory, error);
    buf_fini(&parameters);
    return err;
}

static bool is_selected(void *query, const struct reader_site *site)
{
    return inventory_selects(query, site);
}

/* Takes over the source, which has taken over the query. */
static int parse_source(struct text_source *source, struct inventory_query *query,
                        json_t **inventory, struct error *error)
{
    struct buf text = {0};

    *query = (struct inventory_query){0};
    text_source_drain(source, &text);
    *inventory = json_parse(text.data, text.length, 0, error);
    buf_fini(&text);
    return *inventory ? 0 : error_set(error, "%s; name fewer targets", error->text);
}

static int read_bundle(const struct bundle *bundle, struct inventory_query *query,
                       json_t **inventory, struct error *error)
{
    return bundle->part_count
               ? parse_source(bundle_inventory(bundle, *query), query, inventory, error)
               : error_set(error, "the bundle has no inventory");
}

static int read_here(const struct invocation *invocation, struct order *order, json_t **inventory,
                     struct error *error)
{
    const struct agent_purpose purpose = {
        .state = STATE_READ,
        .fabric = order->scope == OF_HOST ? FABRIC_OFF : FABRIC_ON,
        .fabric_use = {.links_only = true, .declaration = DECLARATION_TRIED},
        .needs_phy = true,
    };
    struct agent agent;

    if (one_shot_start(&agent, &invocation->settings, purpose, error))
        return -EINVAL;

    /* Part of a fabric is not passed off as the whole. */
    int err =
        one_shot_sweep(&agent)
            ? error_set(error, "the whole fabric cannot be seen from here; --scope host lists "
                               "this host's own adapters and cables")
            : 0;
    if (!err) {
        one_shot_read_phy(&agent, (struct site_filter){is_selected, &order->query});
        err = parse_source(
            inventory_json_new(reader_service_roster(agent.readers[READERS_PHY]), order->query),
            &order->query, inventory, error);
    }
    agent_fini(&agent);
    return err ? -ENETDOWN : 0;
}

/* Takes over the inventory. */
static enum exit_status print(const struct invocation *invocation, enum format format,
                              json_t *inventory)
{
    json_t *unmatched = json_object_get(inventory, "unmatched");
    bool is_empty = !json_array_size(json_object_get(inventory, "cables")) &&
                    !json_array_size(json_object_get(inventory, "switches")) &&
                    !json_array_size(json_object_get(inventory, "adapters"));
    bool has_failed = json_array_size(unmatched) || (is_empty && !invocation->operand_count);
    struct buf text = {0};
    json_t *target;
    size_t i;

    json_array_foreach(unmatched, i, target)
        log_error("no switch, adapter or port matches \"%.80s\"",
                  json_is_string(target) ? json_string_value(target) : "");
    if (is_empty && !invocation->operand_count)
        log_error("no InfiniBand adapter was found");
    if (format == FORMAT_JSON) {
        json_put_rounded(&text, json_incref(inventory), INVENTORY_DIGITS);
        buf_put_char(&text, '\n');
    } else {
        (format == FORMAT_CSV ? parts_list_put_csv : parts_list_put_table)(inventory, &text);
    }
    json_decref(inventory);
    /* An earlier file is better than an empty one. */
    if (has_failed && is_empty) {
        buf_fini(&text);
        return EXIT_FAILED;
    }
    return output_deliver(invocation, &text) == EXIT_OK && !has_failed ? EXIT_OK : EXIT_FAILED;
}

enum exit_status command_inventory(const struct invocation *invocation)
{
    struct order order = {0};
    json_t *inventory = NULL;
    struct error error;
    enum exit_status failure = EXIT_USAGE;
    int err = read_order(invocation, &order, &error);

    if (!err && invocation->bundle) {
        err = read_bundle(invocation->bundle, &order.query, &inventory, &error);
        failure = EXIT_FAILED;
    } else if (!err && invocation->options[OPTION_URL]) {
        err = ask_agent(invocation, &order.query, &inventory, &error);
        failure = EXIT_FAILED;
    } else if (!err) {
        err = read_here(invocation, &order, &inventory, &error);
        failure = err == -ENETDOWN ? EXIT_FAILED : EXIT_USAGE;
    }
    inventory_query_fini(&order.query);
    if (!err)
        return print(invocation, order.format, inventory);
    log_error("%s", error.text);
    return failure;
}
