#include "collectors/jobs/elements.h"

#include <ctype.h>

enum { IN_REPLY = 1, IN_LIST, IN_ELEMENT, DEEPEST = 64 };
enum { LONGEST_KEY = 64 };

#define NOT_JSON "the reply is not slurmrestd's JSON"

void elements_fini(struct elements *elements)
{
    buf_fini(&elements->kept);
    buf_fini(&elements->key);
}

/* A job's name is whatever bytes its user typed, and must not cost the other jobs. */
static json_t *parse(struct buf *text)
{
    const size_t flags = JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL;
    json_t *element = json_loadb(text->data, text->length, flags, NULL);

    if (element)
        return element;
    for (size_t i = 0; i < text->length; i++)
        if (!isascii(text->data[i]))
            text->data[i] = '?';
    return json_loadb(text->data, text->length, flags, NULL);
}

static int end_element(struct elements *elements, struct error *error)
{
    buf_put_str(&elements->kept, elements->kept.length ? "}" : "{}");

    json_t *element = parse(&elements->kept);
    int err = element ? elements->list->take(elements->list->context, element, error)
                      : error_set(error, NOT_JSON);

    json_decref(element);
    elements->kept.length = 0;
    elements->list->count++;
    return err;
}

static struct element_list *list_named(struct element_list *lists, const char *name)
{
    while (lists->name && strcmp(lists->name, name) != 0)
        lists++;
    return lists->name ? lists : NULL;
}

static void end_key(struct elements *elements)
{
    const char *key = buf_str(&elements->key);

    if (elements->depth != IN_ELEMENT)
        return;
    for (const char *const *member = elements->list->members; *member; member++)
        elements->is_keeping |= strcmp(*member, key) == 0;
    if (elements->is_keeping)
        buf_printf(&elements->kept, "%c\"%s\"", elements->kept.length ? ',' : '{', key);
}

static void read_string(struct elements *elements, char byte)
{
    elements->is_in_string = elements->is_escaped || byte != '"';
    elements->is_escaped = !elements->is_escaped && byte == '\\';
    if (elements->is_in_key && !elements->is_in_string)
        end_key(elements);
    else if (elements->is_in_key && elements->key.length < LONGEST_KEY)
        buf_put_char(&elements->key, byte);
}

static bool is_among_members(const struct elements *elements)
{
    return elements->depth == IN_REPLY || (elements->depth == IN_ELEMENT && elements->list);
}

static int enter(struct elements *elements, char bracket, struct error *error)
{
    if (++elements->depth == IN_LIST && bracket == '[')
        elements->list = list_named(elements->lists, buf_str(&elements->key));
    if (elements->list)
        elements->list->was_found = true;
    elements->wants_key = is_among_members(elements);
    return elements->depth > DEEPEST || (elements->wants_key && bracket != '{')
               ? error_set(error, NOT_JSON)
               : 0;
}

static int leave(struct elements *elements, struct error *error)
{
    unsigned depth = elements->depth--;

    elements->has_ended = depth == IN_REPLY;
    if (depth == IN_LIST)
        elements->list = NULL;
    return depth == IN_ELEMENT && elements->list ? end_element(elements, error) : 0;
}

static int read_structure(struct elements *elements, char byte, struct error *error)
{
    bool is_key = elements->wants_key;

    if (elements->has_ended || (!elements->depth && byte != '{'))
        return error_set(error, NOT_JSON);
    elements->wants_key = byte == ',' && is_among_members(elements);
    if (byte == '"') {
        elements->is_in_string = true;
        elements->is_in_key = is_key;
        if (is_key)
            elements->key.length = 0;
    }
    if (byte == '{' || byte == '[')
        return enter(elements, byte, error);
    return byte == '}' || byte == ']' ? leave(elements, error) : 0;
}

int elements_feed(struct elements *elements, const char *data, size_t length, struct error *error)
{
    int err = 0;

    for (const char *end = data + length; !err && data < end; data++) {
        if (!elements->is_in_string && (unsigned char)*data <= ' ')
            continue;
        if (!elements->is_in_string && elements->depth == IN_ELEMENT &&
            (*data == ',' || *data == '}' || *data == ']'))
            elements->is_keeping = false;
        if (elements->is_keeping)
            buf_put_char(&elements->kept, *data);
        if (elements->kept.length > LONGEST_ELEMENT)
            return error_set(error, "one of the %s is larger than the limit of %d KiB",
                             elements->list->name, LONGEST_ELEMENT / 1024);
        if (elements->is_in_string)
            read_string(elements, *data);
        else
            err = read_structure(elements, *data, error);
    }
    return err;
}
