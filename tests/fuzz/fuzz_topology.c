/* A topology file, and then a fabric that is judged against it. */
#include "collectors/fabric/baseline/topology_file.h"
#include "collectors/fabric/sweep/model.h"
#include "tests/fuzz/rig/target.h"
#include "tests/fuzz/rig/world.h"
#include "tests/unit/scratch.h"

void fuzz(char *input, size_t length)
{
    struct topology_file file;
    const struct end *end;
    struct error error;

    if (topology_file_load(scratch_write_bytes("topology", input, length), &file, &error))
        return;
    if (file.declared)
        FOR_EACH_END(end, file.declared)
            REQUIRE(!end->cable ||
                    (end->number > 0 && cable_other_end(cable_other_end(end)) == end));
    topology_file_fini(&file);

    world_begin();
    world_set("fabric.topology", scratch_path("topology"));
    world_set("fabric.counters", "symbol_errors");
    world_sweep(true);
    world_end();
}
