#include "collectors/fabric/baseline/topology_lines.h"

#include "collectors/base/text.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define BLANKS " \t"
#define DIGITS "0123456789"

enum { ESCAPE = 27, LONGEST_PORT_DETAILS = 64 };

static bool starts_with_any(const char *text, const char *const *prefixes)
{
    while (*prefixes && !text_after(text, *prefixes))
        prefixes++;
    return *prefixes;
}

/* What follows optional blanks and a number, or NULL. `text` may be NULL. */
static const char *after_number(const char *text)
{
    if (!text)
        return NULL;
    text += strspn(text, BLANKS);
    return isdigit((unsigned char)*text) ? text + strspn(text, DIGITS) : NULL;
}

/* What follows the first word of a node's line, or NULL. The tab after the word may be lost. */
static const char *after_node_word(const char *text)
{
    static const char *const words[] = {"Switch", "Ca", "Hca", "Rt"};

    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strncasecmp(text, words[i], strlen(words[i])) == 0)
            return text + strlen(words[i]);
    return NULL;
}

/* Whether the text starts like "S-0002c903007b78b0", with the quote. */
static bool starts_node_id(const char *text)
{
    return text[0] == '"' && text[1] && strchr("SHRshr", text[1]) && text[2] == '-' &&
           isxdigit((unsigned char)text[3]);
}

/* Whether a node's or a port's line starts here, beyond doubt. */
static bool starts_record(const char *text)
{
    const char *at = after_number(*text == '[' ? text + 1 : after_node_word(text));

    if (!at)
        return false;
    if (*text != '[')
        return starts_node_id(at + strspn(at, BLANKS));
    for (const char *first = at; *at && !strchr("\"#", *at) && at - first < LONGEST_PORT_DETAILS;)
        at++;
    return starts_node_id(at);
}

static bool holds_record(const char *text)
{
    while (*text && !starts_record(text))
        text++;
    return *text;
}

static bool holds_part_of_record(const char *line)
{
    for (const char *quote = line; (quote = strchr(quote, '"')); quote++)
        if (starts_node_id(quote) || text_after(quote, "\" lid ") ||
            (quote[1] == '[' && isdigit((unsigned char)quote[2])))
            return true;
    return false;
}

/* The forms are those of ECMA-48: a control sequence, a window title, or a short escape. */
static const char *after_escape(const char *at)
{
    if (*++at == ']') {
        at += strcspn(at, "\a\033");
        return at + (*at == '\a');
    }

    char last_inner = *at == '[' ? '?' : '/';
    for (at += *at == '['; *at >= ' ' && *at <= last_inner;)
        at++;
    return at + (*at != '\0');
}

static void remove_escapes(char *line)
{
    for (const char *from = line; *from;)
        if (*from == ESCAPE)
            from = after_escape(from);
        else
            *line++ = *from++;
    *line = '\0';
}

static bool is_path_character(char character)
{
    return isalnum((unsigned char)character) || strchr("/._+~-", character);
}

/* libibnetdisc starts a warning with its source file and line, as in "src/query_smp.c:186; ".
 * The path depends on the build, and nothing separates the path from the interrupted text. */
static char *find_library_warning(char *line)
{
    static const char *const path_starts[] = {
        "/", "./", "../", "src/", "libibnetdisc/", "query_smp.c", "ibnetdisc.c", "chassis.c", NULL};

    for (char *suffix = line; (suffix = strstr(suffix, ".c:")); suffix++) {
        const char *end = after_number(suffix + strlen(".c:"));
        char *start = suffix;

        if (!end || *end != ';')
            continue;
        while (start > line && is_path_character(start[-1]))
            start--;
        for (; start < suffix; start++)
            if (starts_with_any(start, path_starts))
                return start;
    }
    return NULL;
}

/* Returns whether the line ended in a warning. A warning that contains a record is kept. */
static bool cut_warning(char *line)
{
    char *warning = strstr(line, "ibwarn: [");

    if (!warning)
        warning = find_library_warning(line);
    if (!warning || holds_record(warning))
        return false;
    *warning = '\0';
    return true;
}

/* Takes the next line of the file, if none is waiting. Returns false at the end. */
static bool fetch_piece(struct topology_lines *lines)
{
    if (!lines->piece && lines->rest) {
        lines->piece = strsep(&lines->rest, "\n");
        lines->lines_read++;
        remove_escapes(lines->piece);
    }
    return lines->piece;
}

/* Standard error can break into a line of standard output, which then goes on in the next piece. */
static char *read_line(struct topology_lines *lines)
{
    bool goes_on;

    lines->line.length = 0;
    lines->number = lines->lines_read;
    do {
        goes_on = cut_warning(lines->piece);
        buf_put_str(&lines->line, lines->piece);
        lines->piece = NULL;
    } while (goes_on && lines->line.length && fetch_piece(lines) &&
             !starts_record(lines->piece + strspn(lines->piece, BLANKS)));
    return text_trim(buf_str(&lines->line));
}

/* A line of `ibnetdiscover -p` has a kind of node, a LID, a port and a GUID. */
static bool is_port_list(const char *line)
{
    static const char *const kinds[] = {"SW ", "CA ", "RT ", NULL};
    const char *at = starts_with_any(line, kinds) ? after_number(after_number(line + 2)) : NULL;

    return at && text_after(at + strspn(at, BLANKS), "0x");
}

/* A prompt may start with a bracket too, as in "[root@head ~]#" or "[12:30] $", and so
 * does a shell's notice of a job, as in "[1]+ Done". */
static struct topology_record record_in(const char *line)
{
    const char *ports = after_node_word(line);
    const char *after_ports = after_number(ports);
    const char *bracket = *line == '[' ? line + 1 + strspn(line + 1, DIGITS) : NULL;

    if (bracket && strchr("]", *bracket) && !text_after(bracket, "]+") &&
        !text_after(bracket, "]-"))
        return (struct topology_record){RECORD_PORT, line};
    if (after_ports && strchr(BLANKS "\"", *after_ports))
        return (struct topology_record){RECORD_NODE, ports + strspn(ports, BLANKS)};
    return (struct topology_record){RECORD_NONE, NULL};
}

static int refuse_stray(struct topology_lines *lines, struct error *error)
{
    lines->number = lines->stray_line;
    return error_set(error, "this line is not ibnetdiscover's output: %s", lines->stray_text);
}

static int take_record(struct topology_lines *lines, const char *text, struct error *error)
{
    if (lines->has_records && lines->stray_line)
        return refuse_stray(lines, error);
    if (holds_record(text + 1))
        return error_set(error, "two lines have run together");
    lines->has_records = true;
    lines->awaits_node = false;
    lines->stray_line = 0;
    return 0;
}

static int skip_line(struct topology_lines *lines, const char *line, struct error *error)
{
    static const char *const announcements[] = {
        "vendid=", "devid=", "sysimgguid=", "switchguid=", "caguid=", "rtguid=", NULL};
    /* These are the headings of --grouping, and warnings in other forms. */
    static const char *const remarks[] = {
        "Chassis", "Non-Chassis", "Hostname:", "ibwarn:", "src/", NULL};

    if (text_after(line, "# Topology file:")) {
        lines->has_records = false;
        lines->stray_line = 0;
    }
    if (!*line || *line == '#')
        return 0;
    if (holds_part_of_record(line))
        return error_set(error, "a damaged line of ibnetdiscover's output: %.40s", line);
    lines->awaits_node |= starts_with_any(line, announcements);
    if (line[strcspn(line, "=" BLANKS)] == '=' || starts_with_any(line, remarks))
        return 0;
    if (!lines->stray_line) {
        lines->stray_line = lines->number;
        COPY_TEXT(lines->stray_text, line);
    }
    return lines->awaits_node ? refuse_stray(lines, error) : 0;
}

int topology_lines_next(struct topology_lines *lines, struct topology_record *record,
                        struct error *error)
{
    *record = (struct topology_record){RECORD_NONE, NULL};
    while (fetch_piece(lines)) {
        const char *line = read_line(lines);

        if (is_port_list(line))
            return error_set(error, "this is the output of ibnetdiscover -p, which lacks the "
                                    "adapters' node GUIDs; save the output without -p");
        *record = record_in(line);
        if (record->kind != RECORD_NONE)
            return take_record(lines, record->text, error);
        if (skip_line(lines, line, error))
            return -EINVAL;
    }
    return 0;
}

int topology_lines_check_format(struct topology_lines *lines, struct error *error)
{
    return !lines->has_records && lines->stray_line ? refuse_stray(lines, error) : 0;
}

bool topology_lines_have_record(const char *text, unsigned count)
{
    for (; *text && count; count--) {
        if (starts_record(text + strspn(text, BLANKS)))
            return true;
        text = strchrnul(text, '\n');
        text += *text == '\n';
    }
    return false;
}

void topology_lines_fini(struct topology_lines *lines)
{
    buf_fini(&lines->line);
}
