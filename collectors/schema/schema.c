#include "collectors/schema/schema.h"

#include "collectors/schema/adapter.h"
#include "collectors/schema/agent.h"
#include "collectors/schema/compact.h"
#include "collectors/schema/congestion.h"
#include "collectors/schema/fabric.h"
#include "collectors/schema/jobs.h"
#include "collectors/schema/network.h"
#include "collectors/schema/operations.h"
#include "collectors/schema/partitions.h"
#include "collectors/schema/phy.h"
#include "collectors/schema/port.h"
#include "collectors/schema/routes.h"
#include "collectors/schema/sums.h"

#include <stddef.h>

const struct table_schema *const all_schemas[] = {
    &host_schema,
    &device_schema,
    &missing_device_schema,
    &device_hw_schema,
    &port_schema,
    &port_hw_schema,
    &sm_schema,
    &pcie_schema,
    &pcie_hop_schema,
    &temperature_schema,
    &ipoib_schema,
    &tcp_schema,
    &bond_schema,
    &bond_member_schema,
    &ethernet_schema,
    &ethernet_priority_schema,
    &device_hardware_schema,
    &port_module_schema,
    &port_last_module_schema,
    &port_lane_schema,
    &port_bit_error_schema,
    &port_status_schema,
    &port_cause_schema,
    &port_finding_schema,
    &subnet_schema,
    &manager_schema,
    &node_schema,
    &end_schema,
    &other_errors_schema,
    &accumulated_schema,
    &sum_schema,
    &node_hardware_schema,
    &sensor_schema,
    &fan_schema,
    &supply_schema,
    &end_module_schema,
    &end_last_module_schema,
    &end_lane_schema,
    &end_bit_error_schema,
    &end_status_schema,
    &end_cause_schema,
    &end_finding_schema,
    &root_schema,
    &victim_schema,
    &pairs_schema,
    &credit_loop_schema,
    &routing_schema,
    &port_routes_schema,
    &reroute_schema,
    &partition_schema,
    &subnet_pkeys_schema,
    &port_pkeys_schema,
    &group_schema,
    &port_group_schema,
    &node_host_schema,
    &host_job_schema,
    &unmatched_host_schema,
    &slurm_schema,
    &host_silence_schema,
    &device_silence_schema,
    &port_silence_schema,
    &node_silence_schema,
    &end_silence_schema,
    &subnet_silence_schema,
    &port_repair_schema,
    &end_repair_schema,
    &collector_schema,
    &failing_part_schema,
    &sweep_schema,
    &compact_schema,
    &limited_member_schema,
    &topology_file_schema,
    &cabling_plan_schema,
    &state_schema,
    &evaluation_schema,
    &alert_count_schema,
    &sink_schema,
    &mad_schema,
    &build_schema,
    &http_schema,
    &process_schema,
    NULL,
};
