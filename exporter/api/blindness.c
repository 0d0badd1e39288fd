#include "exporter/api/blindness.h"

#include "collectors/base/json.h"
#include "collectors/base/mem.h"
#include "collectors/schema/adapter.h"
#include "collectors/schema/agent.h"
#include "collectors/schema/fabric.h"
#include "collectors/schema/network.h"
#include "collectors/schema/port.h"
#include "collectors/schema/routes.h"

static bool lacks_expected_state(const struct snapshot *snapshot)
{
    const struct table *host = snapshot_table(snapshot, &host_schema);
    const struct table *ports = snapshot_table(snapshot, &port_schema);

    for (size_t row = 0; row < table_row_count(ports); row++)
        if (table_value(ports, row, PORT_EXPECTED_UP) && !table_value(ports, row, PORT_STATE))
            return true;
    return host && table_value(host, 0, HOST_EXPECTED_PORTS) &&
           !(table_present(host, 0) & BIT(HOST_EXPECTED_PORTS_DOWN));
}

static bool lacks_expected_tcp_limits(const struct snapshot *snapshot)
{
    const struct table *tcp = snapshot_table(snapshot, &tcp_schema);

    return tcp && table_present(tcp, 0) == BIT(TCP_EXPECTED_BUFFER_MAX);
}

static const char *cause_on_host(const struct alert_input *input)
{
    const struct table *host = snapshot_table(input->snapshot, &host_schema);

    if (lacks_expected_state(input->snapshot))
        return "the state of an expected port cannot be read";
    if (lacks_expected_tcp_limits(input->snapshot))
        return "rmem_max and wmem_max cannot be read in path.procfs";
    if (snapshot_table(input->snapshot, &end_schema) ||
        snapshot_table(input->snapshot, &missing_device_schema))
        return NULL;
    if (!host)
        return "no port is watched, as the ports collector is off";
    return table_value(host, 0, HOST_DEVICES) || table_value(host, 0, HOST_EXPECTED_PORTS)
               ? NULL
               : "no RDMA device, and none is expected; see expect.ports";
}

static uint64_t count_unread_tables(const struct snapshot *snapshot)
{
    const struct table *subnets = snapshot_table(snapshot, &pairs_schema);
    uint64_t count = 0;

    for (size_t row = 0; row < table_row_count(subnets); row++)
        count += table_value(subnets, row, PAIRS_UNREAD_TABLES);
    return count;
}

/* The caller frees each of these. */
static char *cause_in_fabric(const struct alert_input *input)
{
    const struct table *foreign = snapshot_table(input->snapshot, &topology_file_schema);
    const struct table *sweeps = snapshot_table(input->snapshot, &sweep_schema);

    if (foreign)
        return mem_format("the topology file %s describes another fabric",
                          table_label(foreign, 0, 0));
    if (sweeps && table_value(sweeps, 0, SWEEP_OWN_CABLE_DOWN))
        return mem_strdup("this host's own cable is down, so the fabric cannot be seen");
    if (input->topology && !topology_is_complete(input->topology))
        return mem_format("the sweep is incomplete: what lies behind %zu ports is unknown",
                          input->topology->unasked);
    if (count_unread_tables(input->snapshot))
        return mem_format("some routes are unknown; forwarding tables that have not been read: %s",
                          text_of_number(count_unread_tables(input->snapshot)).text);
    return NULL;
}

static char *cause_in(const struct alert_input *input, enum scope scope)
{
    const struct subject *subject = scope == SCOPE_HOST ? &port_subject : &cable_subject;
    struct view view = {.snapshot = input->snapshot};

    /* The host's link alerts wait for the first sweep too. */
    if (input->awaited[scope] || input->awaited[SCOPE_FABRIC])
        return mem_strdup("a collector has not finished its first run");
    if (scope == SCOPE_HOST && cause_on_host(input))
        return mem_strdup(cause_on_host(input));
    if (view_lacks_baseline(&view, subject))
        return mem_format("the baseline in %s cannot be read", subject->baseline);
    return scope == SCOPE_FABRIC ? cause_in_fabric(input) : NULL;
}

static json_t *json_of_cause(char *cause)
{
    json_t *text = cause ? json_of_printable(cause) : NULL;

    free(cause);
    return text;
}

json_t *blindness_cause(const struct alert_input *input)
{
    char *cause = cause_in(input, SCOPE_HOST);

    return json_of_cause(cause ? cause : cause_in(input, SCOPE_FABRIC));
}

json_t *blindness_by_scope(const struct alert_input *input)
{
    char *in_fabric = cause_in(input, SCOPE_FABRIC);

    if (!in_fabric && !input->topology)
        in_fabric = mem_strdup("there is no current sweep of the fabric; see collector.fabric");
    return json_pack("{so* so*}", "host", json_of_cause(cause_in(input, SCOPE_HOST)), "fabric",
                     json_of_cause(in_fabric));
}
