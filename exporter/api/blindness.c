#include "exporter/api/blindness.h"

#include "collectors/base/json.h"
#include "collectors/base/mem.h"
#include "collectors/schema/adapter.h"
#include "collectors/schema/agent.h"
#include "collectors/schema/fabric.h"
#include "collectors/schema/network.h"
#include "collectors/schema/port.h"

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

/* The caller frees it. */
static char *cause_of(const struct alert_input *input)
{
    static const struct subject *const with_baseline[] = {&port_subject, &cable_subject};
    const struct table *foreign = snapshot_table(input->snapshot, &topology_file_schema);
    const struct table *sweeps = snapshot_table(input->snapshot, &sweep_schema);
    struct view view = {.snapshot = input->snapshot};

    if (input->awaited[SCOPE_HOST] || input->awaited[SCOPE_FABRIC])
        return mem_strdup("a collector has not finished its first run");
    if (cause_on_host(input))
        return mem_strdup(cause_on_host(input));
    for (size_t i = 0; i < COUNT_OF(with_baseline); i++)
        if (view_lacks_baseline(&view, with_baseline[i]))
            return mem_format("the baseline in %s cannot be read", with_baseline[i]->baseline);
    if (foreign)
        return mem_format("the topology file %s describes another fabric",
                          table_label(foreign, 0, 0));
    if (sweeps && table_value(sweeps, 0, SWEEP_OWN_CABLE_DOWN))
        return mem_strdup("this host's own cable is down, so the fabric cannot be seen");
    if (input->topology && !topology_is_complete(input->topology))
        return mem_format("the sweep is incomplete: what lies behind %zu ports is unknown",
                          input->topology->unasked);
    return NULL;
}

json_t *blindness_cause(const struct alert_input *input)
{
    char *cause = cause_of(input);
    json_t *text = cause ? json_of_printable(cause) : NULL;

    free(cause);
    return text;
}
