#include "exporter/config/prescan.h"

#include "collectors/base/text.h"

#include <stdbool.h>

enum { MAX_DEPTH = 8 };

#define NO_BREAK_SPACE "\302\240" /* comes with text that is pasted from a page */
#define DIGITS "0123456789"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" DIGITS "_-"
#define VALUE_CHARACTERS NAME_CHARACTERS ".+"

/* What `previous` holds after a token that is not one character. */
enum { AFTER_NAME = 'n', AFTER_VALUE = 'v' };

struct scan {
    const char *at;
    struct buf *out;
    struct error *error;
    unsigned line;
    char previous;
    size_t comma_at; /* in `out` */
    unsigned depth;
    char open[MAX_DEPTH + 1];
    unsigned open_lines[MAX_DEPTH + 1];
};

static bool in_list(const struct scan *scan)
{
    return scan->open[scan->depth] == '[' || scan->open[scan->depth] == '(';
}

static bool expects_value(const struct scan *scan)
{
    return scan->previous == '=' || scan->previous == ':' || in_list(scan);
}

static int skip_comment(struct scan *scan)
{
    const char *end = text_after(scan->at, "/*") ? strstr(scan->at + 2, "*/") : NULL;

    if (!end && text_after(scan->at, "/*"))
        return error_set(scan->error, "this comment is never closed");
    end = end ? end + 2 : scan->at + strcspn(scan->at, "\n");
    buf_put_char(scan->out, ' ');
    for (; scan->at < end; scan->at++) {
        if (*scan->at == '\n') {
            buf_put_char(scan->out, '\n');
            scan->line++;
        }
    }
    return 0;
}

static int begin_value(struct scan *scan)
{
    if (scan->previous == AFTER_VALUE && in_list(scan))
        return error_set(scan->error, "two values in a row; is a comma missing?");
    if (scan->previous == AFTER_NAME)
        return error_set(scan->error, "\"=\" is missing after the name");
    if (!expects_value(scan))
        return error_set(scan->error,
                         "a string where a name should be; is a quote stray, or are [ ] missing?");
    scan->previous = AFTER_VALUE;
    return 0;
}

static int scan_string(struct scan *scan)
{
    const char *end = scan->at + 1;

    for (; *end != '"'; end++) {
        if (text_after(end, "\\x00") || text_after(end, "\\X00"))
            return error_set(scan->error, "a string cannot hold \\x00");
        end += *end == '\\';
        if (*end == '\n' || *end == '\0')
            return error_set(scan->error, "a quote on this line is never closed");
    }
    buf_put(scan->out, scan->at, (size_t)(++end - scan->at));
    scan->at = end;
    return begin_value(scan);
}

/* libconfig marks a 64-bit integer with L or LL. */
static size_t without_size_suffix(const char *word, size_t length)
{
    bool hexadecimal = text_after(word, "0x") || text_after(word, "0X");
    size_t digits =
        hexadecimal ? 2 + strspn(word + 2, DIGITS "abcdefABCDEF") : strspn(word, DIGITS);

    return digits > 0 && digits + strspn(word + digits, "L") == length ? digits : length;
}

static int scan_bare_value(struct scan *scan)
{
    size_t length = strspn(scan->at, VALUE_CHARACTERS);
    const char *next = scan->at + length;
    int shown = (int)MIN(strcspn(scan->at, " \t\n;,"), 60);

    if (!strchr(" \t\f\n;,])}#", *next) && !text_after(next, NO_BREAK_SPACE) &&
        !text_after(next, "//") && !text_after(next, "/*"))
        return error_set(scan->error, "%.*s needs plain double quotes around it", shown, scan->at);
    buf_put_char(scan->out, '"');
    buf_put(scan->out, scan->at, without_size_suffix(scan->at, length));
    buf_put_char(scan->out, '"');
    scan->at = next;
    return begin_value(scan);
}

static int scan_name(struct scan *scan)
{
    int length = (int)strspn(scan->at, NAME_CHARACTERS);

    if (scan->at[length] == '.') {
        const char *member = scan->at + length + 1;

        return error_set(
            scan->error, "a name cannot have a dot here; write %.*s = { %.*s = ...; };",
            MIN(length, 40), scan->at, (int)MIN(strspn(member, NAME_CHARACTERS), 40), member);
    }
    if (length == 0)
        return error_set(scan->error, "expected a name, but got \"%.*s\"",
                         (int)MIN(strcspn(scan->at, "\n"), 20), scan->at);
    buf_put(scan->out, scan->at, (size_t)length);
    scan->at += length;
    scan->previous = AFTER_NAME;
    return 0;
}

static int scan_punctuation(struct scan *scan)
{
    char mark = *scan->at++;

    if (strchr("{[(", mark)) {
        if (mark == '[' && !expects_value(scan) && scan->previous != AFTER_NAME)
            return error_set(scan->error, "a section is written name = { ... }; here, not [name]");
        if (scan->depth == MAX_DEPTH)
            return error_set(scan->error, "brackets nest deeper than the limit of %d", MAX_DEPTH);
        scan->open[++scan->depth] = mark;
        scan->open_lines[scan->depth] = scan->line;
    } else if (strchr("}])", mark) && scan->depth > 0) {
        if (scan->previous == ',' && in_list(scan))
            scan->out->data[scan->comma_at] = ' ';
        scan->depth--;
    } else if (mark == ',') {
        scan->comma_at = scan->out->length;
    }
    buf_put_char(scan->out, mark);
    scan->previous = mark;
    return 0;
}

static int scan_token(struct scan *scan)
{
    if (strchr(" \t\f\n", *scan->at)) {
        scan->line += *scan->at == '\n';
        buf_put_char(scan->out, *scan->at++);
        return 0;
    }
    if (text_after(scan->at, NO_BREAK_SPACE)) {
        buf_put_char(scan->out, ' ');
        scan->at += strlen(NO_BREAK_SPACE);
        return 0;
    }
    if (*scan->at == '#' || text_after(scan->at, "//") || text_after(scan->at, "/*"))
        return skip_comment(scan);
    if (*scan->at == '"')
        return scan_string(scan);
    if (text_after(scan->at, "@include"))
        return error_set(scan->error, "@include is not supported; keep the settings in one file");
    if (strchr("{}[]();,=", *scan->at) || (*scan->at == ':' && !expects_value(scan)))
        return scan_punctuation(scan);
    return expects_value(scan) ? scan_bare_value(scan) : scan_name(scan);
}

int config_prescan(const char *text, struct buf *out, unsigned *line, struct error *error)
{
    struct scan scan = {.at = text, .out = out, .error = error, .line = 1};
    int err = 0;

    while (!err && *scan.at)
        err = scan_token(&scan);
    *line = scan.line;
    if (!err && scan.depth > 0) {
        *line = scan.open_lines[scan.depth];
        err = error_set(error, "this \"%c\" is never closed", scan.open[scan.depth]);
    }
    return err;
}
