#include "collectors/partitions/memory.h"

#include "collectors/base/clock.h"
#include "collectors/base/mem.h"
#include "collectors/base/parse.h"
#include "collectors/base/text.h"
#include "collectors/schema/partitions.h"

enum { DAYS_KEPT = 90, MOST_PORTS = 1 << 20 };

struct record {
    uint64_t guid;
    uint8_t port;
    uint16_t seen_day; /* since 1970 */
    struct pkeys keys;
};

struct records {
    struct record *items; /* by GUID and port */
    size_t count;
    size_t capacity;
};

struct pkey_memory {
    struct state_store *store;
    struct records records;
    bool is_unsaved;
};

static uint16_t today(void)
{
    return (uint16_t)(clock_wall_ms() / DAY_MS);
}

static void records_fini(struct records *records)
{
    for (size_t i = 0; i < records->count; i++)
        pkeys_fini(&records->items[i].keys);
    free(records->items);
}

/* Returns whether the record is there. If not, `*at` is where it belongs. */
static bool locate(const struct records *records, uint64_t guid, uint8_t port, size_t *at)
{
    *at = 0;
    for (size_t end = records->count; *at < end;) {
        size_t middle = *at + (end - *at) / 2;
        const struct record *record = &records->items[middle];

        if (record->guid < guid || (record->guid == guid && record->port < port))
            *at = middle + 1;
        else
            end = middle;
    }
    return *at < records->count && records->items[*at].guid == guid &&
           records->items[*at].port == port;
}

/* Takes over the keys, and returns false if the record is there already or there is no room. */
static bool insert(struct records *records, struct record record)
{
    size_t at;

    if (locate(records, record.guid, record.port, &at) || records->count == MOST_PORTS) {
        pkeys_fini(&record.keys);
        return false;
    }
    records->items =
        mem_grow(records->items, &records->capacity, records->count + 1, sizeof(record));
    memmove(records->items + at + 1, records->items + at, (records->count++ - at) * sizeof(record));
    records->items[at] = record;
    return true;
}

const struct pkeys *pkey_memory_recall(struct pkey_memory *memory, uint64_t guid, uint8_t port)
{
    size_t at;

    if (!locate(&memory->records, guid, port, &at))
        return NULL;

    struct record *record = &memory->records.items[at];
    /* A coarse date spares the disk a write each day. */
    if (abs(today() - record->seen_day) > DAYS_KEPT / 3) {
        record->seen_day = today();
        memory->is_unsaved = true;
    }
    return &record->keys;
}

void pkey_memory_learn(struct pkey_memory *memory, uint64_t guid, uint8_t port,
                       const struct pkeys *keys)
{
    memory->is_unsaved |=
        insert(&memory->records, (struct record){guid, port, today(), pkeys_copy(keys)});
}

void pkey_memory_hand_on(struct pkey_memory *memory, uint64_t guid, uint8_t port,
                         uint64_t spare_guid)
{
    struct records *records = &memory->records;
    size_t at;

    if (!locate(records, guid, port, &at))
        return;

    struct record record = {spare_guid, port, today(), records->items[at].keys};
    memmove(records->items + at, records->items + at + 1, (--records->count - at) * sizeof(record));
    insert(records, record);
    memory->is_unsaved = true;
}

static void save(void *context, struct state_writer *writer)
{
    const struct records *records = &((struct pkey_memory *)context)->records;

    state_begin_list(writer, "ports");
    for (size_t i = 0; i < records->count; i++) {
        const struct record *record = &records->items[i];

        if (today() - record->seen_day > DAYS_KEPT)
            continue;

        json_t *keys = json_array();
        for (size_t j = 0; j < record->keys.count; j++)
            json_array_append_new(keys, json_string(text_of_hex(record->keys.keys[j], 4).text));
        state_put_item(writer, json_pack("[siio]", text_of_guid(record->guid).text, record->port,
                                         record->seen_day, keys));
    }
}

static bool load_keys(json_t *list, struct pkeys *keys)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *text = json_string_value(json_array_get(list, i));
        uint64_t key;

        if (i == MOST_PKEYS || !text || !parse_u64(text, &key) || key > UINT16_MAX)
            return false;
        pkeys_put(keys, (uint16_t)key);
    }
    return json_is_array(list);
}

static bool load_record(void *records, json_t *item)
{
    struct record record = {0};
    const char *guid;
    json_int_t port;
    json_int_t day;
    json_t *keys;

    if (json_unpack(item, "[sIIo]", &guid, &port, &day, &keys) != 0 ||
        !parse_u64(guid, &record.guid) || (uint64_t)port > UINT8_MAX ||
        (uint64_t)day > UINT16_MAX || !load_keys(keys, &record.keys)) {
        pkeys_fini(&record.keys);
        return false;
    }
    record.port = (uint8_t)port;
    record.seen_day = (uint16_t)day;
    return insert(records, record);
}

static int load(void *context, json_t *root, struct error *error)
{
    struct pkey_memory *memory = context;
    struct records stored = {0};
    int err = state_read_list(root, "ports", load_record, &stored, error);

    records_fini(!err && memory ? &memory->records : &stored);
    if (!err && memory)
        memory->records = stored;
    return err;
}

const struct state_format pkey_state_format = {PARTITIONS_FILE, "the ports' P_Keys", 1, load, save};

struct pkey_memory *pkey_memory_new(void)
{
    struct pkey_memory *memory = mem_alloc(1, sizeof(*memory));

    memory->store = state_store_new(&pkey_state_format, memory);
    return memory;
}

void pkey_memory_free(struct pkey_memory *memory)
{
    state_store_free(memory->store);
    records_fini(&memory->records);
    free(memory);
}

void pkey_memory_configure(struct pkey_memory *memory, const struct state_folder *folder)
{
    memory->is_unsaved |= state_store_configure(memory->store, folder) && memory->records.count;
}

bool pkey_memory_refresh(struct pkey_memory *memory)
{
    memory->is_unsaved |= state_store_refresh(memory->store);
    return state_store_has_looked(memory->store) && !state_store_is_lost(memory->store);
}

void pkey_memory_save(struct pkey_memory *memory, struct snapshot *out)
{
    if (memory->is_unsaved)
        memory->is_unsaved = !state_store_save(memory->store);
    state_store_describe(memory->store, out);
}

struct forgetting {
    struct records *records;
    struct acceptance *acceptance;
};

static bool forget(void *context)
{
    const struct forgetting *forgetting = context;
    struct acceptance *acceptance = forgetting->acceptance;
    struct records *records = forgetting->records;
    size_t count = records->count;

    acceptance->count = records->count = 0;
    for (size_t i = 0; i < count; i++) {
        struct record *record = &records->items[i];

        if (acceptance_takes(acceptance, (struct accepted_place){.guids = {record->guid},
                                                                 .ports = {record->port}})) {
            acceptance->count++;
            pkeys_fini(&record->keys);
        } else {
            records->items[records->count++] = *record;
        }
    }
    return acceptance->count && !acceptance->is_dry_run;
}

int pkey_memory_accept(const struct state_folder *folder, struct acceptance *acceptance,
                       struct error *error)
{
    if (!state_folder_may_hold(folder->path, pkey_state_format.name))
        return 0;

    struct pkey_memory *memory = pkey_memory_new();
    pkey_memory_configure(memory, folder);

    int err = state_store_change(memory->store, forget,
                                 &(struct forgetting){&memory->records, acceptance}, error);
    pkey_memory_free(memory);
    return err;
}
