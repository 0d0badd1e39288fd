/* NVIDIA's registers: which may be read, how each is asked for, and where its fields are.
 *
 * A mere query can change a device, as some registers have a bit that clears counters. So every
 * request starts from zeros, and gets only the index and the page that registers.c lists. */
#pragma once

#include "collectors/readers/reader.h"

enum { REGISTER_BLOCK = 220 }; /* bytes of a register in one reply */

/* The kinds of question. Each page of a register is one, as firmware may know only some pages. */
enum query {
    QUERY_NODE_INFO,
    QUERY_GENERAL_INFO,
    QUERY_CABLE_INFO,
    QUERY_MSGI,
    QUERY_MTCAP,
    QUERY_MTMP,
    QUERY_MFCR,
    QUERY_MFSM,
    QUERY_MFSL,
    QUERY_FORE,
    QUERY_MSPS,
    QUERY_PLIB,
    QUERY_PMLP,
    QUERY_PLLP,
    QUERY_PDDR_LINK,
    QUERY_PDDR_STATUS,
    QUERY_PDDR_MODULE,
    QUERY_PDDR_DOWN,
    QUERY_PPCNT_ERRORS,
    QUERY_PPCNT_PLR,
    QUERY_PPCNT_HISTOGRAM,
    QUERY_PPHCR,
    QUERY_COUNT,
};

enum register_field {
    NO_FIELD,
    PORT_NUMBER,
    PORT_NUMBER_HIGH,
    PORT_NUMBERING,

    GENERAL_UPTIME,
    GENERAL_PSID,
    GENERAL_FIRMWARE, /* three items */
    GENERAL_HAS_REGISTERS,
    MSGI_SERIAL,
    MSGI_PART,
    MSGI_REVISION,
    MSGI_PRODUCT,

    MTCAP_SENSORS,
    MTMP_SENSOR,
    MTMP_TEMPERATURE,
    MTMP_LIMIT,
    MFCR_TACHOMETERS,
    FAN_TACHOMETER,
    FAN_RPM, /* the speed in MFSM, and the lowest allowed in MFSL */
    FORE_TOO_SLOW,
    FORE_TOO_FAST,
    MSPS_PRESENCE, /* each of these has an item for each supply */
    MSPS_DC,
    MSPS_WATTS,
    MSPS_SERIAL,
    MSPS_PART,

    PLIB_PORT,
    PMLP_WIDTH,
    PMLP_MODULE_LANE, /* an item for each lane of the port */
    PLLP_CAGE,
    PLLP_PORT,
    PLLP_SPLIT,

    PDDR_PAGE,
    PDDR_CABLE_SPEEDS,
    PDDR_FEC,
    PDDR_STATUS,
    PDDR_MESSAGE,
    PDDR_BLAME,
    PDDR_LOCAL_REASON,
    PDDR_REMOTE_REASON,
    PDDR_MICROWATTS,
    PDDR_ETHERNET_CODES,
    PDDR_CABLE_TYPE,
    PDDR_LENGTH,
    PDDR_FORM,
    PDDR_VENDOR,
    PDDR_PART,
    PDDR_REVISION,
    PDDR_SERIAL,
    PDDR_TEMPERATURE,
    PDDR_VOLTAGE,
    PDDR_RECEIVE, /* these three have an item for each lane of the module */
    PDDR_TRANSMIT,
    PDDR_BIAS,
    PDDR_LIMITS, /* high and low in turn, in the order of enum quantity */
    PDDR_INFINIBAND_CODES,
    PDDR_BIAS_SHIFT,
    PDDR_MONITORS,

    PPCNT_GROUP,
    PPCNT_AGE,
    PPCNT_BITS,
    PPCNT_SYMBOL_ERRORS,
    PPCNT_RAW_ERRORS, /* an item for each of eight lanes */
    PPCNT_EFFECTIVE_ERRORS,
    PPCNT_RESENT,
    PPCNT_BIN,
    PPHCR_BIN_COUNT,
    PPHCR_BIN_FEWEST,
    PPHCR_BIN_MOST,
    FIELD_COUNT,
};

/* For a step whose kind is a register: fills in the query for one sensor, fan or local port. */
bool register_ask_at(const struct site_visit *visit, unsigned index,
                     struct reader_request *request);

/* The same for a register without an index. */
bool register_ask(struct site_visit *visit, struct reader_request *request);

/* Change a request, to name the port by its InfiniBand number, or to get a later block. */
void register_use_infiniband_number(struct reader_request *request);
void register_use_block(struct reader_request *request, uint8_t block);

/* As `open_reply` of a group of readers. */
const uint8_t *register_open_reply(const struct mad_reply *reply);

uint64_t register_item(const uint8_t *data, enum register_field field, unsigned item);

static inline uint64_t register_get(const uint8_t *data, enum register_field field)
{
    return register_item(data, field, 0);
}

void register_text(const uint8_t *data, enum register_field field, unsigned item, char *out,
                   size_t size);

/* Copies a text that is padded with spaces or NULs, without the padding. */
void unpad_text(const uint8_t *padded, size_t length, char *out, size_t size);
