#include "collectors/state/format.h"

#include "collectors/base/json.h"
#include "collectors/base/text.h"

#include <malloc.h>

struct state_writer {
    struct buf *out;
    bool in_list;
    bool list_is_empty;
};

static void begin_member(struct state_writer *writer, const char *name)
{
    buf_printf(writer->out, "%s,\n\"%s\": ", writer->in_list ? "\n]" : "", name);
    writer->in_list = false;
}

void state_put_member(struct state_writer *writer, const char *name, json_t *value)
{
    begin_member(writer, name);
    json_put(writer->out, value);
}

void state_begin_list(struct state_writer *writer, const char *name)
{
    begin_member(writer, name);
    buf_put_char(writer->out, '[');
    writer->in_list = writer->list_is_empty = true;
}

void state_put_item(struct state_writer *writer, json_t *item)
{
    buf_put_str(writer->out, writer->list_is_empty ? "\n" : ",\n");
    writer->list_is_empty = false;
    json_put(writer->out, item);
}

void state_text_write(const struct state_format *format, void *context, struct buf *out)
{
    struct state_writer writer = {.out = out};

    buf_printf(out, "{\n\"version\": %d", format->version);
    format->save(context, &writer);
    buf_put_str(out, writer.in_list ? "\n]\n}\n" : "\n}\n");
}

void state_change_write(uint32_t hash, json_t *change, struct buf *out)
{
    json_object_set_new(change, "follows", json_integer(hash));
    json_put(out, change);
    buf_put_char(out, '\n');
}

/* A kill may have cut the last line short, or have left the changes of an older text. */
static json_t *changes_after(uint32_t hash, const struct buf *lines)
{
    json_t *changes = json_array();

    for (size_t at = 0; at < lines->length;) {
        const char *line = lines->data + at;
        const char *end = memchr(line, '\n', lines->length - at);
        json_t *change = end ? json_loadb(line, (size_t)(end - line), 0, NULL) : NULL;

        if (!change || json_integer_value(json_object_get(change, "follows")) != hash) {
            json_decref(change);
            break;
        }
        json_array_append_new(changes, change);
        at += (size_t)(end - line) + 1;
    }
    return changes;
}

/* Takes over `changes`, which may be NULL. */
static int read_text(const struct state_format *format, void *context, const struct buf *text,
                     json_t *changes, struct error *error)
{
    json_t *root = json_parse(text->data, text->length, JSON_REJECT_DUPLICATES, error);
    json_int_t version = json_integer_value(json_object_get(root, "version"));
    int err;

    if (changes)
        json_object_set_new(root, "changes", changes);
    if (!root)
        err = -EINVAL;
    else if (version > format->version)
        err = error_set(error, "version %lld is from a later ibwatch", version);
    else if (version < 1)
        err = error_set(error, "the file has no version");
    else
        err = format->load(context, root, error);
    json_decref(root);
    /* The parsed text was many times the size of what is kept of it. */
    malloc_trim(0);
    return err;
}

int state_text_read(const struct state_format *format, void *context, const struct buf *text,
                    struct error *error)
{
    return read_text(format, context, text, NULL, error);
}

int state_text_read_amended(const struct state_format *format, void *context, struct buf *text,
                            const struct buf *changes, struct error *error)
{
    size_t taken = 0;

    if (!changes->length)
        return read_text(format, context, text, NULL, error);
    if (json_admit(&taken, text->data, text->length, error) ||
        json_admit(&taken, changes->data, changes->length, error))
        return -EINVAL;
    return read_text(format, context, text, changes_after(text_hash(buf_str(text)), changes),
                     error);
}

int state_read_list(json_t *root, const char *name, bool (*take)(void *context, json_t *item),
                    void *context, struct error *error)
{
    json_t *list = json_object_get(root, name);

    if (!json_is_array(list))
        return error_set(error, "the list \"%s\" is missing", name);
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!take(context, json_array_get(list, i)))
            return error_set(error, "item %zu of \"%s\" is wrong", i + 1, name);
    return 0;
}
