/* A rule is `NAME=KEY, FLAG... : MEMBER... ;`. Its head stands on one line, and the end of a line
 * separates members as a comma does. Where rules contradict each other, the last one wins. */
#include "collectors/partitions/declared.h"

#include "collectors/base/file.h"
#include "collectors/base/mem.h"
#include "collectors/base/text.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <strings.h>
#include <sys/stat.h>

enum {
    LARGEST_FILE = 32 << 20,
    MOST_PARTITIONS = 4096,
    MOST_RULES = 65536,
    MOST_MEMBERS = 1 << 20,
};

enum audience { ONE_PORT, EVERY_ADAPTER, THE_MASTER, NO_ADAPTER };

struct grant {
    uint64_t port_guid; /* 0 unless the audience is one port */
    uint32_t order;     /* in the file */
    uint16_t pkey;
    uint8_t audience;
};

struct declared {
    struct declared_partition *partitions[DEFAULT_PARTITION + 1]; /* by key */
    uint16_t known[MOST_PARTITIONS];
    size_t partition_count;
    struct grant *grants; /* by port and then in order, so those of the keywords come first */
    size_t grant_count;
    size_t keyword_grants;
};

struct flags {
    bool has_group;
    bool is_full_by_default;
};

struct parser {
    struct declared *declared;
    struct error *error;
    unsigned line;
    size_t rule_count;
    size_t grant_capacity;
    uint16_t last_generated;

    /* Of the rule whose members are being read. */
    uint16_t partition; /* 0 between rules */
    struct flags flags;
};

/* NAME or NAME=VALUE. */
struct item {
    char *name;
    char *value;
};

static struct item next_item(char **list)
{
    char *value = strsep(list, ",");
    char *name = strsep(&value, "=");

    return (struct item){text_trim(name), value ? text_trim(value) : NULL};
}

/* OpenSM takes any start of a keyword, as in `limi`. */
static bool abbreviates(const char *text, const char *keyword)
{
    return text && *text && strncasecmp(text, keyword, strlen(text)) == 0;
}

/* As in C, and so in OpenSM, a leading 0 makes the number octal. */
static bool read_number(const char *text, uint64_t most, uint64_t *number)
{
    char *end;

    if (!text || !isdigit((unsigned char)*text))
        return false;
    errno = 0;
    *number = strtoull(text, &end, 0);
    return !errno && !*end && *number <= most;
}

/* A port with `both` has the full key, whether or not OpenSM also gives it the limited one. */
static int read_membership(struct parser *parser, const char *text, bool *is_full)
{
    *is_full = abbreviates(text, "full") || abbreviates(text, "both");
    if (*is_full || abbreviates(text, "limited"))
        return 0;
    return error_set(parser->error, "expected full, limited or both, but got \"%.80s\"",
                     text ? text : "");
}

static int read_flag(struct parser *parser, struct item flag, struct flags *found)
{
    static const struct {
        const char *name;
        uint64_t most; /* 0 if it takes no number */
    } flags[] = {
        {"mtu", 5}, {"rate", 63},           {"scope", 15}, {"Q_Key", UINT32_MAX}, {"TClass", 255},
        {"sl", 15}, {"FlowLabel", 0xfffff}, {"ipoib", 0},  {"defmember", 0},      {"indx0", 0},
    };
    uint64_t number;

    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        if (!abbreviates(flag.name, flags[i].name))
            continue;
        if (flags[i].most && !read_number(flag.value, flags[i].most, &number))
            return error_set(parser->error, "%s takes a code from 0 to %ju, but got \"%.80s\"",
                             flags[i].name, (uintmax_t)flags[i].most, flag.value ? flag.value : "");
        found->has_group |= strcmp(flags[i].name, "ipoib") == 0;
        return strcmp(flags[i].name, "defmember") == 0
                   ? read_membership(parser, flag.value, &found->is_full_by_default)
                   : 0;
    }
    /* OpenSM ignores any other flag, and another subnet manager may have more. */
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (text_is_near(flag.name, flags[i].name))
            return error_set(parser->error, "\"%.80s\" is no flag; the nearest is %s", flag.name,
                             flags[i].name);
    return 0;
}

/* A rule without a key continues the partition of its name, or else gets the next free key. */
static uint16_t key_for_name(struct parser *parser, const char *name)
{
    struct declared_partition *const *partitions = parser->declared->partitions;

    for (size_t i = 0; *name && i < parser->declared->partition_count; i++)
        if (strncmp(partitions[parser->declared->known[i]]->name, name,
                    sizeof(partitions[0]->name) - 1) == 0)
            return parser->declared->known[i];
    while (partitions[++parser->last_generated])
        continue;
    return parser->last_generated;
}

static int enter_partition(struct parser *parser, uint16_t key, const char *name)
{
    bool has_group = parser->flags.has_group;
    struct declared_partition **partition = &parser->declared->partitions[key];

    if (!*partition && parser->declared->partition_count == MOST_PARTITIONS)
        return error_set(parser->error, "more than the limit of %d partitions", MOST_PARTITIONS);
    if (!*partition) {
        *partition = mem_alloc(1, sizeof(**partition));
        COPY_TEXT((*partition)->name, name);
        parser->declared->known[parser->declared->partition_count++] = key;
    }
    if (!(*partition)->line || (has_group && !(*partition)->has_group))
        (*partition)->line = parser->line;
    (*partition)->has_group |= has_group;
    parser->partition = key;
    return 0;
}

static int read_head(struct parser *parser, char *head)
{
    struct item first = next_item(&head);
    uint64_t key = 0;
    int err = 0;

    if (++parser->rule_count > MOST_RULES)
        return error_set(parser->error, "more than the limit of %d rules", MOST_RULES);
    if (!first.value && isdigit((unsigned char)*first.name))
        first = (struct item){"", first.name};
    if (first.value && !read_number(first.value, UINT16_MAX, &key))
        return error_set(parser->error, "expected a P_Key of up to 0xffff, but got \"%.80s\"",
                         first.value);
    parser->flags = (struct flags){0};
    while (head && !err)
        err = read_flag(parser, next_item(&head), &parser->flags);
    if (err)
        return err;
    return enter_partition(
        parser, pkey_partition(key) ? pkey_partition(key) : key_for_name(parser, first.name),
        first.name);
}

static int add_grant(struct parser *parser, enum audience audience, uint64_t port_guid,
                     bool is_full)
{
    struct declared *declared = parser->declared;

    if (audience == NO_ADAPTER)
        return 0;
    if (declared->grant_count == MOST_MEMBERS)
        return error_set(parser->error, "more than the limit of %d members", MOST_MEMBERS);
    if (audience != ONE_PORT && declared->keyword_grants++ == MOST_PKEYS)
        return error_set(parser->error, "more than the limit of %d uses of ALL, ALL_CAS and SELF",
                         MOST_PKEYS);
    declared->grants = mem_grow(declared->grants, &parser->grant_capacity,
                                declared->grant_count + 1, sizeof(*declared->grants));
    declared->grants[declared->grant_count] = (struct grant){
        port_guid, (uint32_t)declared->grant_count,
        (uint16_t)(parser->partition | (is_full ? PKEY_FULL : 0)), (uint8_t)audience};
    declared->grant_count++;
    return 0;
}

static int read_member(struct parser *parser, struct item member)
{
    static const struct {
        const char *name;
        enum audience audience;
    } keywords[] = {
        {"ALL", EVERY_ADAPTER},      {"ALL_CAS", EVERY_ADAPTER}, {"ALL_SWITCHES", NO_ADAPTER},
        {"ALL_ROUTERS", NO_ADAPTER}, {"ALL_VCAS", NO_ADAPTER},   {"NONE", NO_ADAPTER},
        {"SELF", THE_MASTER},
    };
    enum audience audience = ONE_PORT;
    bool is_full = parser->flags.is_full_by_default;
    uint64_t guid = 0;

    if (!*member.name && !member.value)
        return 0;
    for (size_t i = 0; i < COUNT_OF(keywords) && audience == ONE_PORT; i++)
        if (abbreviates(member.name, keywords[i].name))
            audience = keywords[i].audience;
    if (member.value && strchr(member.value, ':'))
        return error_set(parser->error, "a rule starts before the last one has ended with \";\"");
    if (audience == ONE_PORT && (!read_number(member.name, UINT64_MAX, &guid) || !guid))
        return error_set(
            parser->error,
            "expected a port's GUID, a keyword such as ALL, or \";\", but got \"%.80s\"",
            member.name);

    int err = member.value ? read_membership(parser, member.value, &is_full) : 0;
    return err ? err : add_grant(parser, audience, guid, is_full);
}

/* A further multicast group takes the rest of its line, and gives no port a key. */
static int read_group(struct parser *parser, const char *id, char *flags)
{
    struct in6_addr address;
    struct flags unused = {0};
    int err = 0;

    if (!id || inet_pton(AF_INET6, id, &address) != 1 || !IN6_IS_ADDR_MULTICAST(&address))
        return error_set(parser->error, "expected a multicast GID, but got \"%.80s\"",
                         id ? id : "");
    while (flags && !err)
        err = read_flag(parser, next_item(&flags), &unused);
    return err;
}

/* What a line has of one rule, without the semicolon. */
static int read_piece(struct parser *parser, char *piece)
{
    int err = 0;

    if (!parser->partition && *piece) {
        char *head = strsep(&piece, ":");

        if (!piece)
            return error_set(
                parser->error,
                "expected NAME=KEY, any flags and \":\" on one line, but got \"%.80s\"", head);
        err = read_head(parser, head);
    }
    while (piece && !err) {
        struct item item = next_item(&piece);

        if (strcasecmp(item.name, "mgid") == 0)
            return read_group(parser, item.value, piece);
        err = read_member(parser, item);
    }
    return err;
}

static int read_line(struct parser *parser, char *line)
{
    int err = 0;

    line[strcspn(line, "#")] = '\0';
    while (line && !err) {
        err = read_piece(parser, text_trim(strsep(&line, ";")));
        if (line)
            parser->partition = 0;
    }
    return err;
}

static int compare_grants(const void *left, const void *right)
{
    const struct grant *one = left;
    const struct grant *other = right;

    if (one->port_guid != other->port_guid)
        return one->port_guid > other->port_guid ? 1 : -1;
    return (one->order > other->order) - (one->order < other->order);
}

static int read_rules(struct parser *parser, const char *path, char *text)
{
    /* OpenSM starts from this rule whenever it has a file. */
    char implied[] = "Default=0x7fff : ALL=limited, SELF=full ;";
    int err = read_line(parser, implied);

    while (text && !err) {
        parser->line++;
        err = read_line(parser, strsep(&text, "\n"));
    }
    if (err)
        return error_set(parser->error, "%s:%u: %s", path, parser->line, parser->error->text);
    qsort(parser->declared->grants, parser->declared->grant_count, sizeof(struct grant),
          compare_grants);
    return 0;
}

int declared_load(const char *path, struct declared **declared, struct error *error)
{
    struct parser parser = {.declared = mem_alloc(1, sizeof(**declared)), .error = error};
    struct buf text = {0};
    struct stat status;
    int err = file_read_text(path, LARGEST_FILE, &text, error);

    if (!err && (stat(path, &status) != 0 || !S_ISREG(status.st_mode)))
        err = error_set(error,
                        "%s: the partition file is read again and again, so it must be a "
                        "regular file",
                        path);
    if (!err)
        err = read_rules(&parser, path, buf_str(&text));
    buf_fini(&text);
    if (err)
        declared_free(parser.declared);
    else
        *declared = parser.declared;
    return err;
}

void declared_free(struct declared *declared)
{
    if (!declared)
        return;
    for (size_t i = 0; i < declared->partition_count; i++)
        free(declared->partitions[declared->known[i]]);
    free(declared->grants);
    free(declared);
}

const struct declared_partition *declared_partition(const struct declared *declared,
                                                    uint16_t partition)
{
    return declared ? declared->partitions[pkey_partition(partition)] : NULL;
}

static const struct grant *first_grant_to(const struct declared *declared, uint64_t port_guid)
{
    size_t low = declared->keyword_grants;

    for (size_t high = declared->grant_count; low < high;) {
        size_t middle = low + (high - low) / 2;

        if (declared->grants[middle].port_guid < port_guid)
            low = middle + 1;
        else
            high = middle;
    }
    return declared->grants + low;
}

struct pkeys declared_keys(const struct declared *declared, uint64_t port_guid, bool is_master)
{
    const struct grant *common = declared->grants;
    const struct grant *own = first_grant_to(declared, port_guid);
    struct pkeys keys = {0};

    for (;;) {
        bool has_common = common < declared->grants + declared->keyword_grants;
        bool has_own =
            own < declared->grants + declared->grant_count && own->port_guid == port_guid;

        if (!has_common && !has_own)
            return keys;

        const struct grant *next =
            has_common && (!has_own || common->order < own->order) ? common++ : own++;
        if (next->audience != THE_MASTER || is_master)
            pkeys_put(&keys, next->pkey);
    }
}
