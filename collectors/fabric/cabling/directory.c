#include "collectors/fabric/cabling/directory.h"

#include "collectors/base/mem.h"
#include "collectors/base/parse.h"
#include "collectors/base/text.h"
#include "collectors/targets/target.h"

#include <ctype.h>

char *name_key(const char *name)
{
    struct buf key = {0};
    uint64_t guid;

    text_put_single_spaced(&key, name);
    for (char *at = buf_str(&key); *at; at++)
        *at = (char)tolower((unsigned char)*at);

    bool is_guid = text_after(key.data, "0x") && parse_u64(key.data, &guid);
    char *result = mem_strdup(is_guid ? text_of_guid(guid).text : key.data);
    buf_fini(&key);
    return result;
}

/* "node7.example mlx5_0" also goes by "node7.example", "node7" and "node7 mlx5_0". */
static void list_short_keys(const char *whole, struct names *keys)
{
    const char *word = text_after(whole, "mf0;") ? whole + strlen("mf0;") : whole;
    size_t length = strcspn(word, " :");

    if (strcasestr(whole, FACTORY_NAME))
        return;
    for (size_t end = length; end > 0; end--) {
        if (end < length && word[end] != '.')
            continue;
        if (word != whole || word[end])
            names_add_format(keys, "%.*s", (int)end, word);
        if (end < length && word[length] == ' ')
            names_add_format(keys, "%.*s%s", (int)end, word, word + length);
    }
}

bool name_key_fits(const char *key, const char *whole)
{
    struct names keys = {0};

    if (strcmp(key, whole) == 0)
        return true;
    list_short_keys(whole, &keys);

    bool fits = names_contain(&keys, key);
    names_fini(&keys);
    return fits;
}

static void add_entry(struct directory *directory, struct directory_entry entry, const char *key)
{
    entry.key = mem_strdup(key);
    directory->entries =
        mem_grow(directory->entries, &directory->capacity, directory->count + 1, sizeof(entry));
    directory->entries[directory->count++] = entry;
}

void directory_add(struct directory *directory, const char *name, uint64_t guid, const void *node)
{
    struct directory_entry entry = {.node = node, .guid = guid};
    struct names short_keys = {0};
    char *whole = name_key(name);

    add_entry(directory, entry, text_of_guid(guid).text);
    /* A GUID names one node, whatever the others call themselves. */
    entry.is_short = text_after(whole, "0x") != NULL;
    add_entry(directory, entry, whole);
    entry.is_short = true;
    list_short_keys(whole, &short_keys);
    for (size_t i = 0; i < short_keys.count; i++)
        add_entry(directory, entry, short_keys.items[i].text);
    names_fini(&short_keys);
    free(whole);
}

static int compare_key(const struct directory_entry *entry, const char *key, bool is_short)
{
    int order = strcmp(entry->key, key);

    return order ? order : entry->is_short - is_short;
}

static int compare_entries(const void *left, const void *right)
{
    const struct directory_entry *one = left;
    const struct directory_entry *other = right;
    int order = compare_key(one, other->key, other->is_short);

    return order ? order : (one->guid > other->guid) - (one->guid < other->guid);
}

void directory_sort(struct directory *directory)
{
    if (directory->count)
        qsort(directory->entries, directory->count, sizeof(*directory->entries), compare_entries);
}

void directory_fini(struct directory *directory)
{
    for (size_t i = 0; i < directory->count; i++)
        free(directory->entries[i].key);
    free(directory->entries);
}

/* The number of entries that sort before the key, or with `or_equal` also with it. */
static size_t count_before(const struct directory *directory, const char *key, bool is_short,
                           bool or_equal)
{
    size_t low = 0;

    for (size_t high = directory->count; low < high;) {
        size_t middle = (low + high) / 2;

        if (compare_key(&directory->entries[middle], key, is_short) < or_equal)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct namesakes directory_find(const struct directory *directory, const char *key)
{
    size_t first = count_before(directory, key, false, false);

    if (first == directory->count || strcmp(directory->entries[first].key, key) != 0)
        return (struct namesakes){0};

    const struct directory_entry *entry = &directory->entries[first];
    return (struct namesakes){entry, count_before(directory, key, entry->is_short, true) - first};
}
