/* Which troubles of a state file are faults. tests/integration/test_stuck_disk.py has the waits. */
#include "collectors/baseline/host_records.h"
#include "collectors/state/store.h"
#include "tests/unit/unit.h"

#include <limits.h>
#include <stdio.h>

#define SERIES(name) "ibwatch_state_" name "{file=\"host.json\"} 1\n"
#define SOUND "{\"version\": 1, \"ports\": []}"

static const struct {
    const char *path;
    const char *file;
    const char *copy;
    bool create, read_only;
    bool stored, lost, unwritable;
} cases[] = {
    {.path = ".", .stored = true},
    {.path = ""},
    {.path = "missing"},
    {.path = "missing", .create = true, .stored = true},
    {.path = "missing/parent", .create = true, .unwritable = true},
    {.path = "missing/parent", .create = true, .read_only = true},
    {.path = ".", .file = "{", .copy = SOUND, .unwritable = true},
    {.path = ".", .file = "{", .copy = SOUND, .read_only = true, .stored = true},
    {.path = ".", .file = "{", .lost = true, .unwritable = true},
    {.path = ".", .file = "{", .copy = "{\"version\": 2}", .lost = true, .unwritable = true},
    {.path = ".", .file = "{", .copy = "", .read_only = true, .lost = true},
};

TEST_EACH(only_a_fault_sets_a_flag, cases)
{
    struct port_records records = {0};
    struct state_store *store = state_store_new(&host_state_format, &records);
    struct snapshot *out = snapshot_new();
    char path[PATH_MAX] = "";

    if (*cases[_i].path)
        snprintf(path, sizeof(path), "%s/%s", scratch_folder(), cases[_i].path);
    if (cases[_i].file)
        scratch_write("host.json", cases[_i].file);
    if (cases[_i].copy)
        scratch_write("host.json.copy", cases[_i].copy);
    state_store_configure(store, &(struct state_folder){.path = path,
                                                        .create = cases[_i].create,
                                                        .read_only = cases[_i].read_only});
    state_store_refresh(store);
    state_store_save(store);
    state_store_describe(store, out);
    snapshot_seal(out);

    const char *text = render(out);
    ck_assert_int_eq(strstr(text, SERIES("stored")) != NULL, cases[_i].stored);
    ck_assert_int_eq(strstr(text, SERIES("lost")) != NULL, cases[_i].lost);
    ck_assert_int_eq(strstr(text, SERIES("unwritable")) != NULL, cases[_i].unwritable);
    snapshot_release(out);
    state_store_free(store);
    free(records.items);
}
