#include "tests/fuzz/rig/promises.h"

#include "collectors/base/file.h"
#include "collectors/base/mem.h"
#include "collectors/state/format.h"
#include "exporter/exposition.h"
#include "tests/fuzz/rig/target.h"

#include <ctype.h>

void require_clean_text(const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        REQUIRE_EXPLAINED(!iscntrl((unsigned char)text[i]) || text[i] == '\t' || text[i] == '\n',
                          text + i);
    require_json(json_stringn(text, length));
}

void require_clean_source(struct text_source *source, struct buf *text)
{
    source->write(source, text, SIZE_MAX);
    source->free(source);
    require_clean_text(buf_str(text), text->length);
}

/* Each of these returns what follows, or NULL. */

static const char *skip_name(const char *at)
{
    if (!isalpha((unsigned char)*at))
        return NULL;
    while (isalnum((unsigned char)*at) || *at == '_')
        at++;
    return at;
}

static const char *skip_label(const char *at)
{
    if (!(at = skip_name(at)) || *at++ != '=' || *at++ != '"')
        return NULL;
    for (; *at != '"'; at++)
        if (!*at || (*at == '\\' && (!*++at || !strchr("\\\"n", *at))))
            return NULL;
    return at + 1;
}

static const char *skip_series(const char *at)
{
    if (!(at = skip_name(at)) || *at != '{')
        return at;
    do
        at = skip_label(at + 1);
    while (at && *at == ',');
    return at && *at == '}' ? at + 1 : NULL;
}

static void require_new_sample(char *line, json_t *seen)
{
    const char *value = skip_series(line);
    char *end;

    REQUIRE_EXPLAINED(value && *value == ' ', line);
    strtod(value, &end);
    REQUIRE_EXPLAINED(end > value && !*end, line);
    line[value - line] = '\0';
    REQUIRE_EXPLAINED(!json_object_get(seen, line), line);
    json_object_set_new_nocheck(seen, line, json_null());
}

void require_valid_scrape(const struct snapshot *snapshot)
{
    json_t *seen = json_object();
    struct buf text = {0};

    require_clean_source(exposition_new(snapshot, FORMAT_TEXT), &text);
    for (char *line = buf_str(&text), *end; line < text.data + text.length; line = end + 1) {
        end = memchr(line, '\n', (size_t)(text.data + text.length - line));
        REQUIRE_EXPLAINED(end, line);
        *end = '\0';
        if (*line != '#')
            require_new_sample(line, seen);
    }
    buf_fini(&text);
    json_decref(seen);
}

void require_json(json_t *value)
{
    REQUIRE(value);
    json_decref(value);
}

void require_loadable(const char *folder, const struct state_format *format)
{
    char *path = mem_format("%s/%s.copy", folder, format->name);
    struct buf text = {0};
    struct error error;

    if (file_read(path, SIZE_MAX, &text) == 0)
        REQUIRE_EXPLAINED(state_text_read(format, NULL, &text, &error) == 0, error.text);
    buf_fini(&text);
    free(path);
}
