/* What is remembered of the host's ports, and its form in host.json. */
#pragma once

#include "collectors/base/names.h"
#include "collectors/schema/port.h"
#include "collectors/state/format.h"

struct port_record {
    char device[256];
    char port[16];
    char guid[24]; /* of the device */
    char pci_address[32];
    char link[32];    /* "4X HDR" or "100GbE" */
    uint64_t rate;    /* the best so far */
    char peer[3][72]; /* GUID, node and port */
    char role[24];    /* empty if version 0.1.0 wrote the record */
    bool accepted;
    uint64_t gone_since; /* seconds since 1970; 0 while it is up */
};

struct port_records {
    struct port_record *items;
    size_t count;
    size_t capacity;
    struct names unused; /* PCI functions that were accepted without a link or a driver */
    bool changed;
};

void port_records_fini(struct port_records *records);

struct port_record *port_records_find(const struct port_records *records, const char *device,
                                      const char *port);
struct port_record *port_records_add(struct port_records *records);

/* The last one takes its place. */
void port_records_remove(struct port_records *records, struct port_record *record);

/* A function goes by its PCI address, or without one by its device. */
void port_records_set_unused(struct port_records *records, const char *function, bool is_unused);
const char *record_function(const struct port_record *record);

bool record_is_of_cable(const struct port_record *record);
enum link_layer record_link_layer(const struct port_record *record);

/* Its context is a struct port_records. */
extern const struct state_format host_state_format;
