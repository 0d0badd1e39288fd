/* What all records share: how one is written, and how its members are checked. */
#include "collectors/base/mem.h"
#include "collectors/base/moment.h"
#include "collectors/base/parse.h"
#include "exporter/bundle/records.h"

void put_record(const char *kind, json_t *body, struct buf *out)
{
    json_put(out, json_pack("{so}", kind, body));
    buf_put_char(out, '\n');
}

void put_note(struct buf *out, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = mem_vformat(format, arguments);
    va_end(arguments);
    put_record("note", json_pack("{so}", "text", json_of_printable(text)), out);
    free(text);
}

void require_member(struct loading *loading, const char *name, bool is_good)
{
    if (!is_good && !loading->wrong)
        loading->wrong = name;
}

json_t *member_of_type(struct loading *loading, json_t *object, const char *name, json_type type)
{
    json_t *value = json_object_get(object, name);

    require_member(loading, name, !value || json_typeof(value) == type);
    return value && json_typeof(value) == type ? value : NULL;
}

const char *member_text(struct loading *loading, json_t *object, const char *name)
{
    json_t *value = member_of_type(loading, object, name, JSON_STRING);

    return value ? json_string_value(value) : "";
}

uint64_t member_number(struct loading *loading, json_t *object, const char *name, uint64_t most)
{
    json_int_t number = json_integer_value(member_of_type(loading, object, name, JSON_INTEGER));
    bool is_good = number >= 0 && (uint64_t)number <= most;

    require_member(loading, name, is_good);
    return is_good ? (uint64_t)number : 0;
}

uint64_t member_guid(struct loading *loading, json_t *object, const char *name)
{
    const char *text = member_text(loading, object, name);
    uint64_t guid = 0;

    require_member(loading, name, !*text || parse_u64(text, &guid));
    return guid;
}

uint64_t member_time(struct loading *loading, json_t *object, const char *name)
{
    const char *text = member_text(loading, object, name);
    uint64_t wall_ms = 0;

    require_member(loading, name, !*text || (strchr(text, 'T') && parse_moment(text, 0, &wall_ms)));
    return wall_ms;
}

bool member_flag(struct loading *loading, json_t *object, const char *name)
{
    json_t *value = json_object_get(object, name);

    require_member(loading, name, !value || json_is_boolean(value));
    return json_is_true(value);
}
