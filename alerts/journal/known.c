#include "alerts/journal/known.h"

#include "collectors/base/json.h"
#include "collectors/base/mem.h"
#include "collectors/base/parse.h"

#include <assert.h>
#include <stdio.h>

enum { LONGEST_TEXT = 256 };

static const char *const sort_names[] = {"end",    "port",      "node",        "firmware",
                                         "device", "master",    "port_master", "lapse",
                                         "shard",  "operation", NULL};
static_assert(COUNT_OF(sort_names) == KNOWN_SORTS + 1, "each sort has a name");

struct key {
    char text[64];
};

static struct key key_of(const struct known *known)
{
    struct key key;

    snprintf(key.text, sizeof(key.text), "%s %s %u", sort_names[known->sort],
             text_of_guid(known->id).text, known->port);
    return key;
}

static bool parse_key(const char *text, struct known *known)
{
    const char *rest = NULL;
    uint64_t port;

    for (uint8_t sort = 0; sort < KNOWN_SORTS && !(rest && *rest == ' '); sort++)
        rest = text_after(text, sort_names[known->sort = sort]);
    rest = rest ? text_after(rest, " 0x") : NULL;
    if (!rest || !parse_digits(&rest, 16, &known->id) || *rest != ' ' ||
        !parse_u64(rest + 1, &port))
        return false;
    known->port = (uint8_t)port;
    return true;
}

static int compare(const void *left, const void *right)
{
    const struct known *one = left;
    const struct known *other = right;

    if (one->sort != other->sort)
        return one->sort - other->sort;
    return one->id == other->id ? one->port - other->port : one->id > other->id ? 1 : -1;
}

static struct known *append(struct knowns *knowns, const struct known *like)
{
    knowns->items = mem_grow(knowns->items, &knowns->capacity, knowns->count + 1, sizeof(*like));
    knowns->items[knowns->count] = *like;
    return &knowns->items[knowns->count++];
}

/* A checkpoint that makes no sense is as good as none. */
static void restore(struct knowns *knowns, const char *key, json_t *value)
{
    struct known known = {.is_restored = true, .has_old_text = true};
    json_int_t numbers[2];
    int small[4];
    const char *other;
    const char *mode;
    json_t *stored_text;
    json_t *tallies;
    char text[LONGEST_TEXT];

    if (!parse_key(key, &known) ||
        json_unpack(value, "[iI si sI bb oo]", &small[0], &numbers[0], &other, &small[1], &mode,
                    &numbers[1], &small[2], &small[3], &stored_text, &tallies) != 0 ||
        !parse_u64(other, &known.other) || !bytes_of_json(stored_text, text, sizeof(text)))
        return;
    known.state = (uint8_t)MIN((unsigned)small[0], SEEN_UP);
    known.since_ms = (uint64_t)numbers[0];
    known.other_port = (uint8_t)small[1];
    known.mode = link_mode_parse(mode);
    known.mbps = (uint32_t)numbers[1];
    known.owes_down = small[2];
    known.leads = small[3];
    known.text = *text ? mem_strdup(text) : NULL;
    known.tallies = json_dumps(tallies, JSON_COMPACT);
    append(knowns, &known);
}

void known_save(struct known *known, json_t *tallies, struct journal_batch *batch)
{
    json_t *value =
        json_pack("[iI si sI bb oo?]", known->state,
                  (json_int_t)(known->sort == KNOWN_FIRMWARE ? 0 : known->since_ms),
                  text_of_hex(known->other, 1).text, known->other_port,
                  link_mode_text(known->mode).text, (json_int_t)known->mbps, known->owes_down,
                  known->leads, json_of_bytes(known->text ? known->text : ""), tallies);
    char *text = json_dumps(value, JSON_COMPACT);

    batch_put_pair(&batch->checkpoints, key_of(known).text, text ? text : "");
    known->is_unsaved = false;
    json_decref(value);
    free(text);
}

static void fini_known(struct known *known)
{
    free(known->text);
    free(known->tallies);
}

void knowns_end_look(struct knowns *knowns, uint64_t complete_sorts, struct journal_batch *batch)
{
    size_t kept = 0;

    if (knowns->count > knowns->sorted_count)
        qsort(knowns->items, knowns->count, sizeof(struct known), compare);
    for (size_t i = 0; i < knowns->count; i++) {
        struct known *known = &knowns->items[i];

        if (!known->is_listed && (complete_sorts & BIT(known->sort))) {
            batch_put_pair(&batch->checkpoints, key_of(known).text, "");
            fini_known(known);
            continue;
        }
        /* A link is saved with its counters, when it is next looked at. */
        if (known->is_unsaved && known->sort > KNOWN_PORT)
            known_save(known, NULL, batch);
        known->is_listed = false;
        knowns->has_any[known->sort] = true;
        knowns->items[kept++] = *known;
    }
    knowns->sorted_count = knowns->count = kept;
}

void knowns_restore(struct knowns *knowns, const struct buf *checkpoints)
{
    for (size_t at = 0; at < checkpoints->length;) {
        const char *key = checkpoints->data + at;
        const char *text = key + strlen(key) + 1;
        json_t *value = json_parse_stored(text);

        restore(knowns, key, value);
        json_decref(value);
        at += strlen(key) + strlen(text) + 2;
    }
    knowns_end_look(knowns, 0, NULL);
}

void knowns_fini(struct knowns *knowns)
{
    for (size_t i = 0; i < knowns->count; i++)
        fini_known(&knowns->items[i]);
    free(knowns->items);
}

struct known *known_find(const struct knowns *knowns, enum known_sort sort, uint64_t id,
                         unsigned port)
{
    const struct known like = {.id = id, .sort = (uint8_t)sort, .port = (uint8_t)port};

    return knowns->sorted_count
               ? bsearch(&like, knowns->items, knowns->sorted_count, sizeof(like), compare)
               : NULL;
}

void knowns_reserve(struct knowns *knowns, size_t more)
{
    knowns->items =
        mem_grow(knowns->items, &knowns->capacity, knowns->count + more, sizeof(struct known));
}

struct known *known_list(struct knowns *knowns, enum known_sort sort, uint64_t id, unsigned port)
{
    struct known *known = known_find(knowns, sort, id, port);

    if (!known)
        known =
            append(knowns,
                   &(struct known){
                       .id = id, .sort = (uint8_t)sort, .port = (uint8_t)port, .is_unsaved = true});
    known->is_listed = true;
    return known;
}

char *known_swap_text(struct known *known, const char *text)
{
    char *before = known->text;

    known->text = mem_strdup(text);
    known->is_unsaved = true;
    return before;
}
