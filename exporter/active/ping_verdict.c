#include "exporter/active/ping_verdict.h"

#include "collectors/base/json.h"

#include <math.h>

/* Why the sweep left the port without an address to ping; RESULT_OK if it did not. */
static enum result_status find_obstacle(const struct topology_port *port, const char **reason)
{
    const struct {
        bool holds;
        enum result_status status;
        const char *reason;
    } obstacles[] = {
        {port_is_on_switch(port), RESULT_UNKNOWN,
         "the node on this port does not say who it is, so it cannot be pinged"},
        {port->sighting == PORT_UNSEEN && port->node->cut_off_by, RESULT_CRITICAL,
         "a lost switch has cut the host off"},
        {port->sighting == PORT_UNSEEN || !port->subnet, RESULT_UNKNOWN,
         "the port's link cannot be seen from here"},
        {!port_is_up(port), RESULT_CRITICAL, "the link is down"},
        {!port->lid && port->node->presence == NODE_SILENT, RESULT_CRITICAL,
         "the link is up, but the adapter does not tell its LID"},
        {!port->lid, RESULT_CRITICAL, "the port has no LID; check the subnet manager"},
        {port->state != LINK_ACTIVE, RESULT_CRITICAL,
         "the port is not Active; check the subnet manager"},
        {port->node->has_duplicate_lid, RESULT_UNKNOWN,
         "another port has the same LID, so a reply would prove nothing"},
    };

    for (size_t i = 0; i < COUNT_OF(obstacles); i++) {
        if (obstacles[i].holds) {
            *reason = obstacles[i].reason;
            return obstacles[i].status;
        }
    }
    return RESULT_OK;
}

bool port_can_be_pinged(const struct topology_port *port)
{
    const char *reason;

    return find_obstacle(port, &reason) == RESULT_OK;
}

static json_t *json_of_microseconds(uint64_t time_ns)
{
    return json_real(round((double)time_ns / 100) / 10);
}

static void put_tally(const struct ping_tally *tally, json_t *row)
{
    const double loss = tally->sent ? 100.0 * (tally->sent - tally->received) / tally->sent : 100.0;

    json_object_set_new(row, "sent", json_integer(tally->sent));
    json_object_set_new(row, "received", json_integer(tally->received));
    json_object_set_new(row, "lossPercent", json_real(round(loss * 10) / 10));
    if (!tally->received)
        return;
    json_object_set_new(row, "minMicroseconds", json_of_microseconds(tally->least_ns));
    json_object_set_new(row, "meanMicroseconds",
                        json_of_microseconds(tally->sum_ns / tally->received));
    json_object_set_new(row, "maxMicroseconds", json_of_microseconds(tally->most_ns));
    if (*tally->server)
        json_object_set_new(row, "server", json_of_printable(tally->server));
}

static enum result_status judge_replies(const struct pinged_port *pinged, struct error *reason)
{
    const struct ping_tally *tally = &pinged->tally;

    if (pinged->error || !pinged->local.active) {
        error_format(reason, "this host's %s:%u cannot send pings: %s",
                     pinged->port->subnet->device, pinged->port->subnet->port,
                     pinged->error ? strerror(-pinged->error) : "the port is not Active");
        return RESULT_UNKNOWN;
    }
    if (tally->received == tally->sent)
        return RESULT_OK;
    if (!tally->received && pinged->local.is_limited_member) {
        error_format(reason, "no reply, but this host is a limited member of the default "
                             "partition, which other limited members do not answer");
        return RESULT_UNKNOWN;
    }
    error_format(reason, tally->received ? "some pings were lost" : "no reply");
    return tally->received ? RESULT_WARNING : RESULT_CRITICAL;
}

void ping_judge(const struct pinged_port *pinged, struct results *results)
{
    const struct topology_port *port = pinged->port;
    json_t *row = json_pack("{so ss si}", "node", json_of_printable(port->node->name), "guid",
                            text_of_guid(port->node->info.guid).text, "port", port->number);
    struct error of_replies = {""};
    const char *reason = of_replies.text;
    enum result_status status = find_obstacle(port, &reason);

    if (status == RESULT_OK) {
        json_object_set_new(row, "lid", json_integer(port->lid));
        status = judge_replies(pinged, &of_replies);
    }
    if (status != RESULT_UNKNOWN)
        put_tally(&pinged->tally, row);
    results_add(results, row, status, reason);
}
