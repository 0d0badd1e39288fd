/* The host's ports after a reading, with what their roles and the settings make of each. */
#pragma once

#include "collectors/baseline/config.h"
#include "collectors/baseline/host_records.h"
#include "collectors/runner/collector.h"
#include "collectors/schema/port.h"

struct host_port {
    size_t row;
    const char *device;
    const char *number;
    enum port_role role;
    uint64_t state; /* 0 if unknown */
    bool has_link;
    enum link_layer layer;
    enum link_layer intended_layer;
    bool is_unused;  /* it was accepted without a link */
    bool is_named;   /* by expect.ports */
    bool is_judged;  /* the alerts of a link apply to it */
    bool is_counted; /* a number or a rate without a target is about it */
};

struct census {
    const struct baseline_config *config;
    const struct collector_config *host;
    const struct port_records *records;
    const struct table *port_table;
    const struct table *devices;
    struct snapshot *out;

    /* census_take() fills in the rest. */
    struct host_port *ports;
    size_t count;
    enum link_layer counted_layer;
};

void census_take(struct census *census);
void census_fini(struct census *census);

/* A new row for the port in the census's output. */
struct row census_row(const struct census *census, const struct host_port *port);

/* Whether the card of a record is watched, and is gone. */
bool census_misses(const struct census *census, const struct port_record *record);

/* Whether an item of expect.ports is a number and not a target. */
bool expected_ports_item_is_count(const char *item);
