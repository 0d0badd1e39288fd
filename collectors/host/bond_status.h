/* A bond as the bonding driver reports it, through sysfs or through /proc/net/bonding. */
#pragma once

#include "collectors/host/sysfs.h"

#define BOND_UNKNOWN UINT64_MAX

/* Texts are empty, and numbers BOND_UNKNOWN, where the driver does not say. */
struct bond_member {
    char name[64];
    char mii_status[16];
    uint64_t active;
    uint64_t link_failures;
    uint64_t bytes_per_second;
    uint64_t aggregator;
};

struct bond_status {
    char mode[32];
    char mii_status[16];
    char active_member[64];
    char primary[64];
    uint64_t aggregator;
    uint64_t mii_interval_ms;
    uint64_t arp_interval_ms;
    struct bond_member *members;
    size_t member_count;
    size_t member_capacity;
};

/* False if sysfs lacks the bond or its members' details, as it does before Linux 3.14. */
bool bond_status_from_sysfs(struct bond_status *bond, struct sysfs *sysfs, const char *name);

/* `text` is changed. False if it does not describe a bond. */
bool bond_status_from_proc(struct bond_status *bond, char *text);

/* After either, whatever it returned. */
void bond_status_fini(struct bond_status *bond);
