#include "exporter/api/blindness.h"

#include "collectors/schema/adapter.h"
#include "collectors/schema/fabric.h"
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

const char *blindness_cause(const struct alert_input *input)
{
    const struct table *host = snapshot_table(input->snapshot, &host_schema);

    if (input->awaited[SCOPE_HOST] || input->awaited[SCOPE_FABRIC])
        return "a collector has not finished its first run";
    if (lacks_expected_state(input->snapshot))
        return "the state of an expected port cannot be read";
    if (snapshot_table(input->snapshot, &end_schema) ||
        snapshot_table(input->snapshot, &missing_device_schema))
        return NULL;
    if (!host)
        return "no port is watched, as the ports collector is off";
    return table_value(host, 0, HOST_DEVICES) || table_value(host, 0, HOST_EXPECTED_PORTS)
               ? NULL
               : "no RDMA device, and none is expected; see expect.ports";
}
