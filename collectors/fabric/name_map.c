#include "collectors/fabric/name_map.h"

#include "collectors/base/file.h"
#include "collectors/base/log.h"
#include "collectors/base/mem.h"
#include "collectors/base/parse.h"
#include "collectors/base/text.h"

enum { FILE_LIMIT = 32 * 1024 * 1024, LONGEST_NAME = 255, MOST_COMPLAINTS = 20 };

struct entry {
    uint64_t guid;
    char *name;
    unsigned line;
};

struct name_map {
    struct entry *entries; /* by GUID */
    size_t count;
    size_t capacity;
    char *path;
    unsigned complaints;
    unsigned first_bad_line;
    const char *first_problem;
};

static void complain(struct name_map *map, unsigned line, const char *problem)
{
    if (!map->first_problem) {
        map->first_bad_line = line;
        map->first_problem = problem;
    }
    if (++map->complaints <= MOST_COMPLAINTS)
        log_warning("%s:%u: %s; the line is ignored", map->path, line, problem);
}

/* With 0x, or as the 16 digits that ibnetdiscover prints, with or without colons. */
static bool parse_node_guid(const char *word, uint64_t *guid)
{
    size_t length = strlen(word);

    if (text_after(word, "0x") || text_after(word, "0X"))
        return parse_u64(word, guid);
    return (length == 16 || strchr(word, ':')) && length <= 23 && parse_guid(word, guid);
}

/* Returns what is wrong with the line, or NULL. */
static const char *add_entry(struct name_map *map, char *line, unsigned number)
{
    const char *word = strsep(&line, " \t");
    uint64_t guid;

    if (!parse_node_guid(word, &guid))
        return "expected a GUID such as 0x0002c903007b78b0";

    char *name = line ? text_trim(line) : NULL;
    /* As in infiniband-diags, the closing quote may be missing, and all after it is a remark. */
    bool is_quoted = name && *name == '"';
    if (is_quoted)
        name++;
    if (name)
        name[strcspn(name, is_quoted && strchr(name, '"') ? "\"" : "#")] = '\0';
    if (!name || !*(name = text_trim(name)))
        return "the name is missing";
    if (strlen(name) > LONGEST_NAME)
        return "the name is longer than the limit of 255 bytes";
    map->entries = mem_grow(map->entries, &map->capacity, map->count + 1, sizeof(struct entry));
    map->entries[map->count++] = (struct entry){guid, mem_strdup(name), number};
    return NULL;
}

static int compare_guids(const void *left, const void *right)
{
    uint64_t one = ((const struct entry *)left)->guid;
    uint64_t other = ((const struct entry *)right)->guid;

    return (one > other) - (one < other);
}

static int compare_entries(const void *left, const void *right)
{
    int order = compare_guids(left, right);

    return order
               ? order
               : (int)((const struct entry *)left)->line - (int)((const struct entry *)right)->line;
}

/* The first name for a GUID counts, as with infiniband-diags. */
static void sort_entries(struct name_map *map)
{
    size_t kept = 1;

    if (map->count == 0)
        return;
    qsort(map->entries, map->count, sizeof(struct entry), compare_entries);
    for (size_t i = 1; i < map->count; i++) {
        struct entry entry = map->entries[i];

        if (entry.guid != map->entries[kept - 1].guid) {
            map->entries[kept++] = entry;
            continue;
        }
        if (strcmp(entry.name, map->entries[kept - 1].name) != 0)
            complain(map, entry.line, "an earlier line gives this GUID another name");
        free(entry.name);
    }
    map->count = kept;
}

int name_map_load(const char *path, struct name_map **map, struct error *error)
{
    struct buf text = {0};
    int err = file_read_text(path, FILE_LIMIT, &text, error);

    if (!err) {
        struct name_map *loaded = *map = mem_alloc(1, sizeof(*loaded));
        char *rest = buf_str(&text);

        loaded->path = mem_strdup(path);
        for (unsigned number = 1; rest; number++) {
            char *line = text_trim(strsep(&rest, "\n"));
            const char *problem = *line && *line != '#' ? add_entry(loaded, line, number) : NULL;

            if (problem)
                complain(loaded, number, problem);
        }
        sort_entries(loaded);
        if (loaded->complaints > MOST_COMPLAINTS)
            log_warning("%s: %u more lines are ignored", path,
                        loaded->complaints - MOST_COMPLAINTS);
    }
    buf_fini(&text);
    return err;
}

int name_map_check(const struct name_map *map, struct error *error)
{
    if (!map || map->count)
        return 0;
    if (!map->first_problem)
        return error_set(error, "%s names no node: it is empty or has only comments", map->path);
    return error_set(error, "%s names no node: line %u: %s", map->path, map->first_bad_line,
                     map->first_problem);
}

void name_map_free(struct name_map *map)
{
    if (!map)
        return;
    for (size_t i = 0; i < map->count; i++)
        free(map->entries[i].name);
    free(map->entries);
    free(map->path);
    free(map);
}

const char *name_map_find(const struct name_map *map, uint64_t guid)
{
    if (!map || map->count == 0)
        return NULL;

    const struct entry *entry = bsearch(&(struct entry){.guid = guid}, map->entries, map->count,
                                        sizeof(*entry), compare_guids);
    return entry ? entry->name : NULL;
}
