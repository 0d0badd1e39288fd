/* The physical layer: modules, bit errors and chassis. Most tables exist for the host and for the
 * fabric, so an enum of labels counts from the first label after the key. */
#pragma once

#include "collectors/registry/table.h"

#define PHY_NAME "phy"

enum module_column {
    MODULE_INFO,
    MODULE_LENGTH,
    MODULE_TEMPERATURE,
    MODULE_TEMPERATURE_MAX,
    MODULE_VOLTAGE,
    MODULE_RECEIVE,
    MODULE_RECEIVE_MIN,
    MODULE_RECEIVE_MAX,
    MODULE_TRANSMIT,
    MODULE_TRANSMIT_MIN,
    MODULE_TRANSMIT_MAX,
};

enum module_label {
    MODULE_LABEL_VENDOR,
    MODULE_LABEL_PART,
    MODULE_LABEL_SERIAL,
    MODULE_LABEL_REVISION,
    MODULE_LABEL_TYPE,
};

extern const struct table_pair module_tables;

/* The module that a port had, while none is known there. It has only the first two columns. */
extern const struct table_pair last_module_tables;

enum lane_column { LANE_RECEIVE, LANE_TRANSMIT, LANE_BIAS };

/* The key ends in the lane. */
extern const struct table_pair lane_tables;

enum bit_error_column {
    PHY_BITS,
    PHY_RAW_ERRORS,
    PHY_EFFECTIVE_ERRORS,
    PHY_SYMBOL_ERRORS,
    PHY_RETRANSMISSIONS,
    PHY_RAW_RATIO,
    PHY_WORST_BIN,
};

extern const struct table_pair bit_error_tables;

/* Each has only an info column. */
enum status_label { STATUS_LABEL_CODE, STATUS_LABEL_MESSAGE };
extern const struct table_pair status_tables, cause_tables;

/* What is wrong with a cable. The key ends in these labels, and the one column is the figure. */
enum finding_label {
    FINDING_LABEL_FINDING,
    FINDING_LABEL_QUANTITY,
    FINDING_LABEL_UNIT,
    FINDING_LABEL_BOUND,
    FINDING_LABELS,
};

#define FINDING_SCALE 1e12 /* of the stored figure */

#define FINDING_MODULE "module"
#define FINDING_FIBRE "fibre"
#define FINDING_LIGHT "light"
#define FINDING_HEAT "heat"
#define FINDING_MARGIN "margin"
#define FINDING_ETHERNET "ethernet"
#define FINDING_ETHERNET_UNLINKED "ethernet_unlinked"
#define FINDING_SLOW "slow"

extern const struct table_pair finding_tables;

/* Where the lack of a finding proves nothing. Only the alert engine reads these tables. */
enum doubt_column { DOUBT_MODULE, DOUBT_MARGIN };
extern const struct table_pair doubt_tables;

enum hardware_column { HARDWARE_INFO, HARDWARE_UPTIME, HARDWARE_UNSUPPORTED, HARDWARE_UNKNOWN };

enum hardware_label {
    HARDWARE_LABEL_FIRMWARE,
    HARDWARE_LABEL_PSID,
    HARDWARE_LABEL_PART,
    HARDWARE_LABEL_SERIAL,
};

extern const struct table_pair hardware_tables;

/* Each is keyed by GUID, node, and the sensor, fan or supply. */
#define CHIP_SENSOR "chip"
enum sensor_column { SENSOR_TEMPERATURE, SENSOR_LIMIT };
enum fan_column { FAN_UP, FAN_SPEED, FAN_SPEED_MIN };
enum supply_column { SUPPLY_UP, SUPPLY_WATTS };
extern const struct table_pair sensor_tables, fan_tables, supply_tables;

/* For the list of all tables. */
extern const struct table_schema port_module_schema, end_module_schema, port_last_module_schema,
    end_last_module_schema, port_lane_schema, end_lane_schema, port_bit_error_schema,
    end_bit_error_schema, port_status_schema, end_status_schema, port_cause_schema,
    end_cause_schema, port_finding_schema, end_finding_schema, device_hardware_schema,
    node_hardware_schema, sensor_schema, fan_schema, supply_schema;
