#include "collectors/base/json.h"

#include "collectors/base/mem.h"
#include "collectors/base/text.h"

#include <ctype.h>

/* What jansson allocates for each, with glibc's overhead on a 64-bit machine. */
enum { OBJECT_BYTES = 224, ARRAY_BYTES = 128, STRING_BYTES = 80, NUMBER_BYTES = 32 };
enum { MEMBER_BYTES = 32, ITEM_BYTES = 16 };

/* Returns the closing quote, or `end`. */
static const char *end_of_string(const char *quote, const char *end)
{
    const char *at = quote + 1;

    while (at < end && *at != '"')
        at += *at == '\\' && at + 1 < end ? 2 : 1;
    return at;
}

int json_admit(size_t *taken, const char *text, size_t length, struct error *error)
{
    static const uint8_t bytes_of_mark[UINT8_MAX + 1] = {['{'] = OBJECT_BYTES,
                                                         ['['] = ARRAY_BYTES,
                                                         ['"'] = STRING_BYTES,
                                                         [':'] = MEMBER_BYTES,
                                                         [','] = ITEM_BYTES};
    const size_t limit = (size_t)JSON_MEMORY_MIB << 20;

    for (size_t at = 0; at < length && *taken <= limit; at++) {
        *taken += bytes_of_mark[(uint8_t)text[at]];
        if (text[at] == '"') {
            size_t size = (size_t)(end_of_string(text + at, text + length) - (text + at));

            *taken += size;
            at += size;
        } else if (isdigit((uint8_t)text[at]) && !(at && isdigit((uint8_t)text[at - 1]))) {
            *taken += NUMBER_BYTES;
        }
    }
    return *taken <= limit
               ? 0
               : error_set(error, "the JSON would take more than the limit of %d MiB of memory",
                           JSON_MEMORY_MIB);
}

json_t *json_parse(const char *text, size_t length, size_t flags, struct error *error)
{
    json_error_t problem;

    if (json_admit(&(size_t){0}, text, length, error))
        return NULL;

    json_t *value = json_loadb(text, length, flags, &problem);
    if (!value)
        error_format(error, "line %d: %s", problem.line, problem.text);
    return value;
}

json_t *json_parse_stored(const char *text)
{
    struct error ignored;

    return text ? json_parse(text, strlen(text), 0, &ignored) : NULL;
}

/* DEL is the only control character that jansson does not escape. */
static int append_text(const char *text, size_t length, void *out)
{
    const char *end = text + length;

    for (const char *del; (del = memchr(text, 0x7f, (size_t)(end - text))); text = del + 1) {
        buf_put(out, text, (size_t)(del - text));
        buf_put_str(out, "\\u007F");
    }
    buf_put(out, text, (size_t)(end - text));
    return 0;
}

void json_put_rounded(struct buf *out, json_t *value, unsigned digits)
{
    if (!value ||
        json_dump_callback(value, append_text, out,
                           JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(digits)) != 0)
        abort(); /* out of memory */
    json_decref(value);
}

void json_put(struct buf *out, json_t *value)
{
    json_put_rounded(out, value, 0);
}

void json_array_sort(json_t *array, int (*compare)(const void *left, const void *right))
{
    size_t count = json_array_size(array);
    json_t **items = mem_alloc(count, sizeof(void *));

    for (size_t i = 0; i < count; i++)
        items[i] = json_incref(json_array_get(array, i));
    qsort(items, count, sizeof(void *), compare);
    for (size_t i = 0; i < count; i++)
        json_array_set_new(array, i, items[i]);
    free(items);
}

const char *json_text(json_t *object, const char *name)
{
    const char *text = json_string_value(json_object_get(object, name));

    return text ? text : "";
}

const char *json_text_under(json_t *object, const char *group, const char *name)
{
    return json_text(json_object_get(object, group), name);
}

json_t *json_of_printable(const char *text)
{
    struct buf printable = {0};

    text_put_printable(&printable, text);

    json_t *value = json_string(buf_str(&printable));
    buf_fini(&printable);
    return value;
}

json_t *json_of_bytes(const char *text)
{
    json_t *value = json_string(text);

    if (value)
        return value;
    value = json_array();
    while (*text)
        json_array_append_new(value, json_integer((unsigned char)*text++));
    return value;
}

bool bytes_of_json(json_t *value, char *out, size_t size)
{
    size_t length = json_array_size(value);

    if (json_is_string(value)) {
        text_copy(out, size, json_string_value(value));
        return json_string_length(value) < size;
    }
    if (!json_is_array(value) || length >= size)
        return false;
    for (size_t i = 0; i < length; i++)
        out[i] = (char)json_integer_value(json_array_get(value, i));
    out[length] = '\0';
    return true;
}
