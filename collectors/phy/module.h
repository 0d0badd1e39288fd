/* The cable or transceiver in a port. */
#pragma once

#include "collectors/phy/readers.h"

enum { PORT_LANES_MOST = 4, MODULE_LANES_MOST = 8 };

enum module_type { TYPE_UNKNOWN, TYPE_ACTIVE_CABLE, TYPE_TRANSCEIVER, TYPE_PASSIVE_COPPER, TYPES };

/* Ended by NULL. The first is empty. */
extern const char *const module_type_names[];

struct module_identity {
    char vendor[17];
    char part[17];
    char serial[17];
    char revision[5];
    uint16_t decimeters; /* 0 if it is not known */
    uint8_t type;
};

/* In degrees Celsius, volts, watts and amperes. The first two are of the whole module. */
enum quantity { TEMPERATURE, VOLTAGE, RECEIVE_POWER, TRANSMIT_POWER, BIAS, QUANTITIES };

/* Each figure is NAN if the module does not give it. */
struct monitor {
    float high;
    float low;
    float values[PORT_LANES_MOST]; /* by the port's lane */
};

struct module {
    uint64_t read_ms;
    uint64_t lanes_read_ms;
    struct module_identity identity;
    bool is_plugged;
    bool is_new;           /* the cable's memory has not seen this reading */
    bool is_ethernet_only; /* by its compliance codes */
    bool is_coarse;        /* the firmware gives light in whole dBm */
    uint8_t measured;      /* a bit for each quantity that this module has ever given */
    uint8_t lane_count;
    uint8_t lanes[PORT_LANES_MOST]; /* the module's number for each lane of the port */
    uint16_t speeds;                /* by its EEPROM, a bit for each enum link_speed */
    const struct monitor *monitors; /* by quantity, once the port has been read */
};

/* A module's figures in its own units, which PDDR and the EEPROM mostly share. */
struct module_sample {
    struct module_identity identity;
    bool is_plugged;
    bool is_cmis;
    bool is_ethernet_only;
    uint16_t speeds;
    uint8_t monitored; /* a bit for each quantity */
    uint8_t bias_shift;
    enum { POWER_IN_TENTHS_OF_MICROWATT, POWER_IN_MICROWATTS, POWER_IN_DBM } power_unit;
    uint16_t limits[QUANTITIES][2];                 /* high and low */
    uint16_t values[QUANTITIES][MODULE_LANES_MOST]; /* by the module's lane */
};

/* NULL unless a module has been read in the port since the port last changed. */
struct module *module_in(const struct reader_site *site);

/* Whether the port has been read since then, even if it is empty. */
bool module_is_known(const struct reader_site *site);

/* Whether the last reading lacks a figure that the same module has given before. */
bool module_lacks_figure(const struct module *module);

bool is_same_module(const struct module_identity *one, const struct module_identity *other);
void module_identity_publish(const struct module_identity *identity, struct row row);
void module_identity_describe(const struct module_identity *identity, json_t *out);

/* CMIS gives a length as six bits, and two more for the power of ten. */
uint16_t cmis_decimeters(uint8_t length);

/* pddr_module.c: false if the page makes no sense. */
bool module_sample_of_pddr(const uint8_t *data, struct module_sample *sample);

/* eeprom.c: a step that gathers the EEPROM with CableInfo. True once the sample is whole. */
bool eeprom_ask(struct site_visit *visit, struct reader_request *request);
bool eeprom_take(struct site_visit *visit, const uint8_t *data, struct module_sample *sample);
