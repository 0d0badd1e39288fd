#include "collectors/targets/target.h"

#include "collectors/base/mem.h"
#include "collectors/base/parse.h"
#include "collectors/base/text.h"

#include <string.h>

#define MANAGED_SWITCH "MF0;"
#define NAME_ENDS " :"

/* A name may have colons too, as a managed switch's and a PCI address do. */
static bool is_port(const char *text)
{
    return *text && *text != ']' && !text[strspn(text, "0123456789*?[]!,-")];
}

static void replace(char **text, struct short_text with)
{
    free(*text);
    *text = mem_strdup(with.text);
}

struct target target_parse(const char *text, size_t length)
{
    struct target target = {.name = mem_strndup(text, length)};
    char *colon = strrchr(target.name, ':');
    uint64_t number;

    if (colon && is_port(colon + 1)) {
        *colon = '\0';
        target.port = mem_strdup(colon + 1);
    }
    if (target.port && parse_u64(target.port, &number))
        replace(&target.port, text_of_number(number));
    if (strncasecmp(target.name, "0x", 2) == 0 && parse_u64(target.name, &number))
        replace(&target.name, text_of_guid(number));
    return target;
}

void target_fini(struct target *target)
{
    free(target->name);
    free(target->port);
}

static bool matches_port(const struct target *target, const char *port)
{
    return !target->port || (*port && pattern_matches(target->port, port, strlen(port)));
}

bool target_matches(const struct target *target, const char *name, const char *port)
{
    return *name && pattern_matches(target->name, name, strlen(name)) && matches_port(target, port);
}

size_t target_host_length(const char *name)
{
    return strcspn(name, NAME_ENDS ".");
}

/* With all of its domain, part of it, or none. */
static bool matches_first_word(const char *pattern, const char *name)
{
    for (size_t length = strcspn(name, NAME_ENDS), end = length; end > 0; end--)
        if ((end == length || name[end] == '.') && pattern_matches(pattern, name, end))
            return true;
    return false;
}

bool target_matches_node(const struct target *target, const char *name, const char *port)
{
    const char *switch_name = text_after(name, MANAGED_SWITCH);

    /* Each silence is tried on each node after each sweep, so most names have to fail fast. */
    if (!switch_name && strncasecmp(target->name, name, strcspn(target->name, "*?[")) != 0)
        return false;
    if (target_matches(target, name, port))
        return true;
    return !strstr(name, FACTORY_NAME) && matches_port(target, port) &&
           (matches_first_word(target->name, name) ||
            (switch_name && matches_first_word(target->name, switch_name)));
}

bool target_put_short_name_regex(const struct target *target, struct buf *out)
{
    if (strpbrk(target->name, NAME_ENDS))
        return false;
    buf_put_str(out, "(" MANAGED_SWITCH ")?");
    pattern_put_regex(target->name, "[^" NAME_ENDS "]", out);
    buf_put_str(out, "([." NAME_ENDS "].*)?");
    return true;
}

bool targets_match(const struct names *patterns, const char *name)
{
    for (size_t i = 0; i < patterns->count; i++)
        if (pattern_matches(patterns->items[i].text, name, strlen(name)))
            return true;
    return false;
}

size_t assignment_target_length(const char *item)
{
    const char *equals = strrchr(item, '=');

    return equals ? (size_t)(equals - item) : 0;
}

const char *assignment_value(const char *item)
{
    const char *equals = strrchr(item, '=');

    return equals ? equals + 1 : item;
}

const char *assignments_find(const struct names *items, const char *device, const char *port,
                             bool takes_bare)
{
    for (size_t i = 0; i < items->count; i++) {
        const char *item = items->items[i].text;
        struct target target = target_parse(item, assignment_target_length(item));
        bool applies = *target.name ? target_matches(&target, device, port) : takes_bare;

        target_fini(&target);
        if (applies)
            return assignment_value(item);
    }
    return NULL;
}
