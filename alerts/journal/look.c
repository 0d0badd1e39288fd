#include "alerts/journal/look.h"

#include "alerts/alert.h"
#include "alerts/summary.h"
#include "collectors/base/mem.h"
#include "collectors/base/parse.h"

#define WHILE_STOPPED " while ibwatch was stopped"

void look_tell(struct look *look, struct tale tale, const char *format, ...)
{
    struct event event = {.kind = tale.kind, .time_ms = look->wall_ms};
    const char *ending = tale.was_stopped ? WHILE_STOPPED : "";
    json_t *details = tale.details;
    struct buf summary = {0};
    va_list arguments;

    va_start(arguments, format);
    char *text = mem_vformat(format, arguments);
    va_end(arguments);

    size_t clause = strchr(format, '\t') ? strcspn(text, "\t") : strlen(text);
    buf_put(&summary, text, clause);
    buf_printf(&summary, "%s%s", ending, text + clause + (text[clause] != '\0'));
    event.summary = printable_copy(buf_str(&summary));
    buf_fini(&summary);
    free(text);

    if (tale.was_stopped) {
        details = details ? details : json_object();
        json_object_set_new(details, "while_stopped", json_true());
        json_object_set_new(details, "since", json_of_time(look->stopped_ms));
    }
    event.details = details ? json_dumps(details, JSON_COMPACT) : NULL;
    json_decref(details);
    if (tale.place.ends[0].name)
        event_add_place(&event, &tale.place);
    notes_add(look->notes, event, tale.crowd ? mem_format("%s%s", tale.crowd, ending) : NULL);
}

static const char *label_of_row(const void *row, const char *name)
{
    const struct place *at = row;
    int label = schema_find_label(table_schema(at->table), name);

    return label < 0 ? "" : label_at(at, (unsigned)label);
}

struct event_place place_of_row(const struct place *at)
{
    return place_of_labels(label_of_row, at);
}

uint64_t id_of_end(const struct event_end *end)
{
    uint64_t guid;

    return parse_u64(end->guid, &guid) ? guid : text_hash(end->name);
}

char *words_for(const struct place *at, const char *template)
{
    struct buf words = {0};

    summary_write(template, at, &words);
    return buf_str(&words);
}

struct node_words look_name(const struct look *look, uint64_t guid)
{
    const struct topology_node *node = topology_find_node(look->view->topology, guid);
    const struct known *known = known_find(look->knowns, KNOWN_NODE, guid, 0);
    const char *name = node ? node->name : known ? known->text : NULL;
    struct node_words words;

    COPY_TEXT(words.text, name && *name ? name : text_of_guid(guid).text);
    return words;
}
