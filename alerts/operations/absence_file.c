#include "alerts/operations/absence_file.h"

#include "collectors/base/json.h"
#include "collectors/base/mem.h"
#include "collectors/base/parse.h"

/* So the bytes written each day do not grow with the cluster. */
enum { PAUSE_FOR_EACH_ADAPTER_MS = 100 };

static const char *const phase_names[] = {"expected", "absent", "returning", NULL};

static void save(void *context, struct state_writer *writer)
{
    const struct absences *absences = context;

    state_begin_list(writer, "adapters");
    for (size_t i = 0; i < absences->count; i++) {
        const struct absentee *one = &absences->items[i];

        if (one->from_ms)
            state_put_item(writer,
                           json_pack("{ss so ss ss sI sI}", "guid", text_of_guid(one->guid).text,
                                     "host", json_of_printable(one->host), "absence",
                                     absence_reason_names[one->reason], "phase",
                                     phase_names[one->phase], "from_ms", (json_int_t)one->from_ms,
                                     "until_ms", (json_int_t)one->until_ms));
    }
}

static bool load_absentee(void *context, json_t *item)
{
    struct absences *absences = context;
    const char *guid_text;
    const char *host;
    const char *reason_name;
    const char *phase_name;
    json_int_t from_ms;
    json_int_t until_ms;
    uint64_t guid;
    unsigned reason;
    unsigned phase;

    if (json_unpack(item, "{ss ss ss ss sI sI}", "guid", &guid_text, "host", &host, "absence",
                    &reason_name, "phase", &phase_name, "from_ms", &from_ms, "until_ms",
                    &until_ms) != 0 ||
        !parse_u64(guid_text, &guid) || !parse_choice(reason_name, absence_reason_names, &reason) ||
        !parse_choice(phase_name, phase_names, &phase) || from_ms <= 0 || until_ms < from_ms ||
        (absences->count && guid <= absences->items[absences->count - 1].guid))
        return false;
    absences_append(absences, (struct absentee){guid, mem_strdup(host), reason, phase,
                                                .from_ms = (uint64_t)from_ms,
                                                .until_ms = (uint64_t)until_ms});
    return true;
}

static int load(void *context, json_t *root, struct error *error)
{
    struct absences *absences = context;
    struct absences read = {0};
    int err = state_read_list(root, "adapters", load_absentee, &read, error);

    if (!err && absences && !absences->count) {
        for (size_t i = 0; i < read.count; i++)
            absences_append(absences, read.items[i]);
        read.count = 0;
    }
    absences_fini(&read);
    return err;
}

const struct state_format absences_format = {ABSENCES_FILE, "the list of Slurm's absent hosts", 1,
                                             load, save};

void absence_file_follow(struct absence_file *file, struct absences *absences,
                         const struct state_folder *folder)
{
    if (!file->store)
        *file = (struct absence_file){absences,
                                      state_store_new_exclusive(&absences_format, absences), 0};
    absences->is_unsaved |= state_store_configure(file->store, folder);
    absences->is_unsaved |= state_store_refresh(file->store);
}

void absence_file_save(struct absence_file *file, bool is_last)
{
    if (!file->store || !file->absences->is_unsaved ||
        (!is_last && file->saved_ms &&
         clock_now_ms() - file->saved_ms < file->absences->count * PAUSE_FOR_EACH_ADAPTER_MS))
        return;
    file->absences->is_unsaved = !state_store_save(file->store);
    file->saved_ms = clock_now_ms();
}

void absence_file_fini(struct absence_file *file)
{
    if (file->store)
        state_store_free(file->store);
}

void absence_file_read(struct absences *absences, const char *folder)
{
    struct state_store *store = state_store_new(&absences_format, absences);

    state_store_configure(store, &(struct state_folder){(char *)folder, .read_only = true});
    state_store_refresh(store);
    state_store_free(store);
}
