/* OpenSM's partition file: the P_Keys that it gives to each adapter port. */
#pragma once

#include "collectors/base/error.h"
#include "collectors/partitions/pkeys.h"

struct declared;

struct declared_partition {
    char name[64];  /* from its first rule; may be empty */
    unsigned line;  /* of the rule that makes its broadcast group, else of its first; 0 if none */
    bool has_group; /* some rule has the flag `ipoib` */
};

/* An error names the file, the line and the cause. */
MUST_CHECK int declared_load(const char *path, struct declared **declared, struct error *error);
void declared_free(struct declared *declared);

/* NULL if the file, which may be NULL too, does not have the partition. */
const struct declared_partition *declared_partition(const struct declared *declared,
                                                    uint16_t partition);

/* The caller ends the set with pkeys_fini(). */
struct pkeys declared_keys(const struct declared *declared, uint64_t port_guid, bool is_master);
