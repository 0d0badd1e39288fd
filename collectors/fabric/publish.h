/* The model as tables. */
#pragma once

#include "collectors/fabric/name_map.h"
#include "collectors/fabric/sweep/model.h"
#include "collectors/registry/snapshot.h"

struct publication {
    const struct model *model; /* tidied */
    const struct name_map *names;
    struct shard shard; /* the first also has the subnets and their managers */
    uint64_t counters;
    struct snapshot *out;
};

void publish_fabric(const struct publication *publication);
