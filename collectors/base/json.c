#include "collectors/base/json.h"

#include "collectors/base/mem.h"
#include "collectors/base/text.h"

static int append_text(const char *text, size_t length, void *out)
{
    buf_put(out, text, length);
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
