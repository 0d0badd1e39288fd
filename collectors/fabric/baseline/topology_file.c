#include "collectors/fabric/baseline/topology_file.h"

#include "collectors/base/file.h"
#include "collectors/base/parse.h"
#include "collectors/fabric/baseline/baseline.h"
#include "collectors/fabric/baseline/topology_lines.h"
#include "collectors/fabric/cabling/cabling_plan.h"
#include "collectors/fabric/cabling/rows.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>

struct parser {
    struct model *model;
    struct node *node; /* whose record this is */
    struct error *error;
    uint32_t hash;
    size_t cables;
};

/* Reads "S-0002c903007b78b0" with its quotes. */
static struct node *take_node(struct parser *parser, const char **cursor)
{
    static const char letters[] = {[NODE_ADAPTER] = 'H', [NODE_SWITCH] = 'S', [NODE_ROUTER] = 'R'};
    const char *at = *cursor + strcspn(*cursor, "\"#");
    const char *letter = *at == '"' && at[1]
                             ? memchr(letters, toupper((unsigned char)at[1]), sizeof(letters))
                             : NULL;
    uint64_t guid = 0;

    if (letter && at[2] == '-') {
        at += 3;
        if (!parse_digits(&at, 16, &guid) || *at != '"')
            guid = 0;
    }
    if (!guid) {
        error_format(parser->error, "expected a node such as \"S-0002c903007b78b0\"");
        return NULL;
    }

    enum node_type type = (enum node_type)(letter - letters);
    struct node *node = model_node(parser->model, guid, type);
    *cursor = at + 1;
    if (node && node->info.type == type)
        return node;
    error_format(parser->error, node ? "this GUID belongs to another kind of node"
                                     : "more nodes or ports than the limit");
    return NULL;
}

/* The text between the first and the last quote of the comment. */
static void take_description(const char *rest, struct node *node)
{
    const char *first = strchr(rest, '"');
    const char *last = strrchr(rest, '"');
    char *text = node->description.text;

    if (first == last)
        return;
    text_copy(text, MIN(sizeof(node->description.text), (size_t)(last - first)), first + 1);
    text_copy(text, sizeof(node->description.text), text_trim(text));
}

static bool take_port(const char **cursor, uint64_t *port)
{
    if (**cursor != '[')
        return false;
    ++*cursor;
    return parse_digits(cursor, 10, port) && *(*cursor)++ == ']' && *port > 0 && *port < UINT8_MAX;
}

/* A word such as 4xHDR after the description. */
static struct link_mode find_mode(const char *rest)
{
    const char *quote = strrchr(rest, '"');
    struct link_mode mode = {0};

    for (const char *at = quote ? quote + 1 : rest; *at && !mode.lanes; at += strspn(at, " \t")) {
        size_t length = strcspn(at, " \t");
        struct short_text word;

        text_copy(word.text, MIN(sizeof(word.text), length + 1), at);
        mode = link_mode_parse(word.text);
        at += length;
    }
    return mode;
}

/* The same whichever end the file lists first, so that saving it anew changes nothing. */
static uint32_t hash_cable(const struct end *one, const struct end *other, struct link_mode mode)
{
    char ends[2][48];
    char summary[128];

    snprintf(ends[0], sizeof(ends[0]), "%s %u", text_of_guid(one->node->info.guid).text,
             one->number);
    snprintf(ends[1], sizeof(ends[1]), "%s %u", text_of_guid(other->node->info.guid).text,
             other->number);

    bool swapped = strcmp(ends[0], ends[1]) > 0;
    snprintf(summary, sizeof(summary), "%s %s %s", ends[swapped], ends[!swapped],
             link_mode_text(mode).text);
    return text_hash(summary);
}

static int parse_link(struct parser *parser, const char *line)
{
    uint64_t own_port;
    uint64_t far_port;

    if (!parser->node)
        return error_set(parser->error, "a port before any Switch, Ca or Rt line");
    if (!take_port(&line, &own_port))
        return error_set(parser->error, "expected a port from [1] to [254]");

    struct node *far_node = take_node(parser, &line);
    if (!far_node)
        return -EINVAL;
    if (!take_port(&line, &far_port))
        return error_set(parser->error, "expected the far end's port, from [1] to [254]");
    if (!*far_node->description.text)
        take_description(line, far_node);

    struct end *own = model_end(parser->model, parser->node, (uint8_t)own_port);
    struct end *far = model_end(parser->model, far_node, (uint8_t)far_port);
    if (parser->model->end_count > MAX_ENDS)
        return error_set(parser->error, "more nodes or ports than the limit");
    if (cable_other_end(own) == far)
        return 0;
    if (own->cable || far->cable)
        return error_set(parser->error, "an earlier line cables one of these two ports elsewhere");

    struct link_mode mode = find_mode(line);
    baseline_add_cable(own, far,
                       (struct cable){.best = mode, .declared = true, .pinned = mode.lanes > 0});
    parser->hash += hash_cable(own, far, mode);
    parser->cables++;
    return 0;
}

static int parse_node(struct parser *parser, const char *rest)
{
    uint64_t ports;

    if (!parse_digits(&rest, 10, &ports) || ports >= UINT8_MAX)
        return error_set(parser->error, "expected a number of ports up to 254");
    parser->node = take_node(parser, &rest);
    if (!parser->node)
        return -EINVAL;
    parser->node->info.port_count = (uint8_t)ports;
    take_description(rest, parser->node);
    return 0;
}

static int parse_records(struct parser *parser, struct topology_lines *lines)
{
    for (;;) {
        struct topology_record record;

        if (topology_lines_next(lines, &record, parser->error))
            return -EINVAL;
        if (record.kind == RECORD_NONE)
            return parser->cables ? 0 : topology_lines_check_format(lines, parser->error);
        if (record.kind == RECORD_NODE ? parse_node(parser, record.text)
                                       : parse_link(parser, record.text))
            return -EINVAL;
    }
}

static int parse_discovery(const char *path, struct buf *text, struct model **declared,
                           struct error *error)
{
    struct parser parser = {.model = model_new(), .error = error};
    struct topology_lines lines = {.rest = buf_str(text)};
    int err = 0;

    if (parse_records(&parser, &lines))
        err = error_set(error, "%s:%u: %s", path, lines.number, error->text);
    if (err && fnmatch("*.[ct]sv", path, FNM_CASEFOLD) == 0)
        error_format(error,
                     "%s; a cabling plan needs a header with node, port, peer_node and peer_port",
                     error->text);
    if (!err && parser.cables == 0)
        err = error_set(error, "%s lists no cable", path);
    topology_lines_fini(&lines);
    if (err) {
        model_free(parser.model);
        return err;
    }
    /* Of the cables alone, so that a new comment does not undo what was accepted since. */
    parser.model->declared_from = parser.hash ? parser.hash : 1;
    *declared = parser.model;
    return 0;
}

/* A node's description in ibnetdiscover's output can look like a plan's header. */
static bool is_plan(const char *text)
{
    unsigned header_line = plan_rows_header_line(text);

    return header_line && !topology_lines_have_record(text, header_line);
}

int topology_file_load(const char *path, struct topology_file *file, struct error *error)
{
    struct buf text = {0};
    int err = file_read_text(path, PLAN_FILE_LIMIT, &text, error);

    *file = (struct topology_file){0};
    if (!err && is_plan(buf_str(&text)))
        err = cabling_plan_parse(path, buf_str(&text), &file->cabling, error);
    else if (!err)
        err = parse_discovery(path, &text, &file->declared, error);
    buf_fini(&text);
    return err;
}

void topology_file_fini(struct topology_file *file)
{
    model_free(file->declared);
    cabling_plan_free(file->cabling);
    *file = (struct topology_file){0};
}
