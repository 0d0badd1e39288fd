#include "collectors/schema/phy.h"

#include "collectors/schema/schema.h"

/* clang-format off */
#define WATTS(ending, text, column) {GAUGE(ending "_watts", text), .decimals = 9, SNMP(column, NANOWATTS)}
#define CELSIUS(ending, text, column) {GAUGE(ending "celsius", text), .decimals = 3, SNMP(column, MILLICELSIUS)}

static const struct column module_columns[] = {
    [MODULE_INFO] = {INFO("Vendor, part number, serial number and type of the cable or transceiver in the port.")},
    [MODULE_LENGTH] = {GAUGE("length_meters", "Length of the cable."), .decimals = 1, SNMP(10, DECIMETERS)},
    [MODULE_TEMPERATURE] = CELSIUS("temperature_", "Temperature of the module.", 11),
    [MODULE_TEMPERATURE_MAX] = CELSIUS("temperature_max_", "The module's own upper limit for its temperature.", 12),
    [MODULE_VOLTAGE] = {GAUGE("voltage_volts", "Supply voltage of the module."), .decimals = 4, SNMP(13, MILLIVOLTS)},
    [MODULE_RECEIVE] = WATTS("receive_power", "Light received on the weakest lane that the port uses.", 14),
    [MODULE_RECEIVE_MIN] = WATTS("receive_power_min", "The module's own lower limit for the light received.", 15),
    [MODULE_RECEIVE_MAX] = WATTS("receive_power_max", "The module's own upper limit for the light received.", 16),
    [MODULE_TRANSMIT] = WATTS("transmit_power", "Light sent on the weakest lane that the port uses.", 17),
    [MODULE_TRANSMIT_MIN] = WATTS("transmit_power_min", "The module's own lower limit for the light sent.", 18),
    [MODULE_TRANSMIT_MAX] = WATTS("transmit_power_max", "The module's own upper limit for the light sent.", 19),
};

static const struct column last_module_columns[] = {
    [MODULE_INFO] = {INFO("The module that was last in the port, while the port is empty or cannot be read.")},
    [MODULE_LENGTH] = {GAUGE("length_meters", "Length of the cable that was last in the port."), .decimals = 1},
};

static const struct column lane_columns[] = {
    [LANE_RECEIVE] = {GAUGE("receive_power_watts", "Light received. Only with phy.per-lane."), .decimals = 9},
    [LANE_TRANSMIT] = {GAUGE("transmit_power_watts", "Light sent. Only with phy.per-lane."), .decimals = 9},
    [LANE_BIAS] = {GAUGE("bias_amperes", "Current through the laser. Only with phy.per-lane."), .decimals = 6},
};

static const struct column bit_error_columns[] = {
    [PHY_BITS] = {COUNTER("bits", "Bits received on all lanes, idle or not."), .snmp_column = 10},
    [PHY_RAW_ERRORS] = {
        COUNTER("raw_errors", "Bit errors before FEC, which are normal on HDR and faster links."), .snmp_column = 11},
    [PHY_EFFECTIVE_ERRORS] = {COUNTER("effective_errors", "Errors that FEC could not correct."), .snmp_column = 12},
    [PHY_SYMBOL_ERRORS] = {
        COUNTER("symbol_errors", "Errors that are left after FEC and retransmission."), .snmp_column = 13},
    [PHY_RETRANSMISSIONS] = {
        COUNTER("retransmissions", "Codewords sent again, on a link with physical layer retransmission (PLR)."),
        .snmp_column = 14},
    [PHY_RAW_RATIO] = {
        GAUGE("raw_bit_error_ratio", "Raw errors for each bit, between the last two readings."),
        .decimals = 18, SNMP(15, PER_TRILLION)},
    [PHY_WORST_BIN] = {
        GAUGE("fec_worst_bin", "The highest bin of the FEC histogram that rose between the last two readings."),
        .snmp_column = 16},
};

static const struct column status_columns[] = {
    {INFO("The firmware's verdict on the link, only while it has one.")}};
static const struct column cause_columns[] = {
    {INFO("What is known of why the link is down, slow or faulty, or why it went down in the last hour.")}};
static const struct column finding_columns[] = {
    {GAUGE("finding", "A figure of the cable that is out of bounds, in the unit of its label, or 1 if the "
                      "finding has no figure. The alerts on cables read this series."), .decimals = 12}};
static const struct column doubt_columns[] = {
    [DOUBT_MODULE] = {GAUGE("module", "1 while the module has to be read again.")},
    [DOUBT_MARGIN] = {GAUGE("margin", "1 until the bit errors have been read twice.")},
};

static const struct column hardware_columns[] = {
    [HARDWARE_INFO] = {
        .name = "hardware_info", .kind = METRIC_INFO,
        .help = "Firmware version, PSID, part number and serial number of the switch or adapter."},
    [HARDWARE_UPTIME] = {
        GAUGE("uptime_seconds", "How long the firmware had run when it was last read."), .snmp_column = 10},
    [HARDWARE_UNSUPPORTED] = {
        GAUGE("phy_unsupported", "1 if the node is another maker's, or refuses the phy collector's queries."),
        SNMP(11, FLAG)},
    [HARDWARE_UNKNOWN] = {
        GAUGE("phy_unknown", "1 while the node gives the phy collector no answer that can be used."), SNMP(12, FLAG)},
};

static const struct column sensor_columns[] = {
    [SENSOR_TEMPERATURE] = CELSIUS("", "Temperature of the chip, or of a place on a switch's board.", 4),
    [SENSOR_LIMIT] = CELSIUS("max_", "The firmware's upper limit for the sensor.", 5),
};

static const struct column fan_columns[] = {
    [FAN_UP] = {GAUGE("up", "0 if the fan stands still or the firmware calls it too slow, and else 1."), .snmp_column = 4},
    [FAN_SPEED] = {GAUGE("speed_rpm", "Speed of the fan."), .snmp_column = 5},
    [FAN_SPEED_MIN] = {GAUGE("speed_min_rpm", "The firmware's lower limit for the speed."), .snmp_column = 6},
};

static const struct column supply_columns[] = {
    [SUPPLY_UP] = {GAUGE("up", "1 if the power supply gives DC, and 0 if it does not or has been pulled."), .snmp_column = 4},
    [SUPPLY_WATTS] = {GAUGE("watts", "Power that the supply reports."), .snmp_column = 5},
};

#define DEVICE_KEY {.name = "device", SNMP_LABEL(1, "The RDMA device, such as mlx5_0.")}
#define NODE_KEY \
    {.name = "guid", .is_guid = true, SNMP_LABEL(1, "The node's GUID.")}, \
    {.name = "node", .unindexed = true, SNMP_LABEL(3, "The node's name from the name map, or else its description.")}
#define NUMBER_KEY(label, text) {.name = (label), .numeric = true, SNMP_LABEL(2, text)}
#define PORT_KEY DEVICE_KEY, NUMBER_KEY("port", "The port number.")
#define END_KEY NODE_KEY, NUMBER_KEY("port", "The port number.")

#define MODULE_LABELS \
    {.name = "vendor", SNMP_LABEL(4, "The module's vendor.")}, \
    {.name = "part", SNMP_LABEL(5, "The module's part number.")}, \
    {.name = "serial", SNMP_LABEL(6, "The module's serial number.")}, \
    {.name = "revision", SNMP_LABEL(7, "The module's revision.")}, \
    {.name = "type", SNMP_LABEL(8, "passive_copper, active_cable or transceiver.")}
#define LANE_LABEL {.name = "lane", .numeric = true}
#define STATUS_LABELS \
    {.name = "code", .numeric = true, SNMP_LABEL(4, "The firmware's status code.")}, \
    {.name = "message", SNMP_LABEL(5, "The firmware's own words.")}
#define FINDING_KEY {.name = "finding"}, {.name = "quantity"}, {.name = "unit"}, {.name = "bound"}
#define HARDWARE_LABELS \
    {.name = "firmware", SNMP_LABEL(4, "The firmware's version.")}, \
    {.name = "psid", SNMP_LABEL(5, "The PSID, which names the firmware that fits the board.")}, \
    {.name = "part", SNMP_LABEL(6, "The part number.")}, \
    {.name = "serial", SNMP_LABEL(7, "The serial number.")}

static const struct label
    port_labels[] = {PORT_KEY}, end_labels[] = {END_KEY},
    port_module_labels[] = {PORT_KEY, MODULE_LABELS}, end_module_labels[] = {END_KEY, MODULE_LABELS},
    port_lane_labels[] = {PORT_KEY, LANE_LABEL}, end_lane_labels[] = {END_KEY, LANE_LABEL},
    port_status_labels[] = {PORT_KEY, STATUS_LABELS}, end_status_labels[] = {END_KEY, STATUS_LABELS},
    port_cause_labels[] = {PORT_KEY, {.name = "cause"}}, end_cause_labels[] = {END_KEY, {.name = "cause"}},
    port_finding_labels[] = {PORT_KEY, FINDING_KEY}, end_finding_labels[] = {END_KEY, FINDING_KEY},
    device_hardware_labels[] = {DEVICE_KEY, HARDWARE_LABELS}, node_hardware_labels[] = {NODE_KEY, HARDWARE_LABELS},
    sensor_labels[] = {NODE_KEY, {.name = "sensor", SNMP_LABEL(2, "chip, or board and a number.")}},
    fan_labels[] = {NODE_KEY, NUMBER_KEY("fan", "The number of the fan's tachometer.")},
    supply_labels[] = {NODE_KEY, NUMBER_KEY("supply", "The number of the power supply, from 1.")};

#define OF_PORT(ending, what, labels, more_keys, columns) \
    .prefix = "infiniband_port_" ending, .title = "The host's ports: " what, \
    LABELS(labels, 2 + (more_keys)), COLUMNS(columns)
#define OF_END(ending, what, labels, more_keys, columns) \
    .prefix = "infiniband_fabric_port_" ending, .title = "A fabric's ports: " what, \
    LABELS(labels, 3 + (more_keys)), COLUMNS(columns)
#define OF_NODE(ending, what, labels, more_keys, columns) \
    .prefix = "infiniband_fabric_node_" ending, .title = "A fabric's nodes: " what, \
    LABELS(labels, 2 + (more_keys)), COLUMNS(columns)
#define OF_EACH_PORT(number, name, row) \
    SNMP_TABLE(number, name, row " Served only with snmp.fabric-ports."), .snmp_is_long = true

const struct table_schema
    port_module_schema = {
        OF_PORT("module_", "modules", port_module_labels, 0, module_columns),
        SNMP_TABLE(25, "Module", "The cable or transceiver in a port of this host.")},
    end_module_schema = {
        OF_END("module_", "modules", end_module_labels, 0, module_columns),
        OF_EACH_PORT(26, "FabricModule", "The cable or transceiver in a port of the fabric.")},
    port_last_module_schema = {OF_PORT("last_module_", "remembered modules", port_module_labels, 0, last_module_columns)},
    end_last_module_schema = {OF_END("last_module_", "remembered modules", end_module_labels, 0, last_module_columns)},
    port_lane_schema = {OF_PORT("module_lane_", "the lanes of modules", port_lane_labels, 1, lane_columns)},
    end_lane_schema = {OF_END("module_lane_", "the lanes of modules", end_lane_labels, 1, lane_columns)},
    port_bit_error_schema = {
        OF_PORT("phy_", "bit errors", port_labels, 0, bit_error_columns),
        SNMP_TABLE(27, "Phy", "The bit errors of a port of this host.")},
    end_bit_error_schema = {
        OF_END("phy_", "bit errors", end_labels, 0, bit_error_columns),
        OF_EACH_PORT(28, "FabricPhy", "The bit errors of a port of the fabric.")},
    port_status_schema = {
        OF_PORT("phy_status_", "the firmware's verdicts", port_status_labels, 0, status_columns),
        SNMP_TABLE(29, "Verdict", "A port of this host on whose link the firmware has a verdict.")},
    end_status_schema = {
        OF_END("phy_status_", "the firmware's verdicts", end_status_labels, 0, status_columns),
        SNMP_TABLE(30, "FabricVerdict", "A port of the fabric on whose link the firmware has a verdict.")},
    port_cause_schema = {OF_PORT("phy_cause_", "causes", port_cause_labels, 0, cause_columns)},
    end_cause_schema = {OF_END("phy_cause_", "causes", end_cause_labels, 0, cause_columns)},
    port_finding_schema = {OF_PORT("phy_", "findings", port_finding_labels, FINDING_LABELS, finding_columns)},
    end_finding_schema = {OF_END("phy_", "findings", end_finding_labels, FINDING_LABELS, finding_columns)},
    device_hardware_schema = {
        .prefix = "infiniband_device_", .title = "The host's devices: hardware",
        LABELS(device_hardware_labels, 1), COLUMNS(hardware_columns),
        SNMP_TABLE(31, "Hardware", "An adapter of this host, as its firmware describes it.")},
    node_hardware_schema = {
        OF_NODE("", "hardware", node_hardware_labels, 0, hardware_columns),
        SNMP_TABLE(32, "FabricHardware", "A switch or adapter, as its firmware describes it.")},
    sensor_schema = {
        OF_NODE("temperature_", "temperatures", sensor_labels, 1, sensor_columns),
        SNMP_TABLE(33, "FabricSensor", "A temperature sensor of a switch or adapter.")},
    fan_schema = {
        OF_NODE("fan_", "fans", fan_labels, 1, fan_columns),
        SNMP_TABLE(34, "FabricFan", "A fan of a switch.")},
    supply_schema = {
        OF_NODE("power_supply_", "power supplies", supply_labels, 1, supply_columns),
        SNMP_TABLE(35, "FabricSupply", "A power supply of a switch.")};

static const struct table_schema
    port_doubt_schema = {OF_PORT("phy_doubt_", "doubts", port_labels, 0, doubt_columns)},
    end_doubt_schema = {OF_END("phy_doubt_", "doubts", end_labels, 0, doubt_columns)};

const struct table_pair
    module_tables = {&port_module_schema, &end_module_schema},
    last_module_tables = {&port_last_module_schema, &end_last_module_schema},
    lane_tables = {&port_lane_schema, &end_lane_schema},
    bit_error_tables = {&port_bit_error_schema, &end_bit_error_schema},
    status_tables = {&port_status_schema, &end_status_schema},
    cause_tables = {&port_cause_schema, &end_cause_schema},
    finding_tables = {&port_finding_schema, &end_finding_schema},
    doubt_tables = {&port_doubt_schema, &end_doubt_schema},
    hardware_tables = {&device_hardware_schema, &node_hardware_schema},
    sensor_tables = {NULL, &sensor_schema},
    fan_tables = {NULL, &fan_schema},
    supply_tables = {NULL, &supply_schema};
/* clang-format on */
