#include "collectors/fabric/cabling/rows.h"

#include "collectors/base/text.h"

#include <csv.h>
#include <ctype.h>
#include <fnmatch.h>
#include <limits.h>

enum { HEADER_LINE_LIMIT = 100, REQUIRED_COLUMNS = BIT(PLAN_RATE) - 1 };

const char *const plan_column_names[PLAN_COLUMNS] = {"node", "port", "peer_node", "peer_port",
                                                     "rate"};

/* As heading_of() reduces them. */
static const struct {
    const char *pattern;
    enum plan_column column;
} headings[] = {
    {"node", PLAN_NODE},          {"port", PLAN_PORT}, {"peernode", PLAN_PEER_NODE},
    {"peerport", PLAN_PEER_PORT}, {"rate", PLAN_RATE}, {"rategb*", PLAN_RATE},
    {"rateingb*", PLAN_RATE},
};

struct header {
    size_t positions[PLAN_COLUMNS];
    unsigned found;    /* a bit for each column */
    unsigned repeated; /* likewise */
    size_t width;
    unsigned line;
    char delimiter;
};

struct reader {
    struct csv_parser parser;
    const char *rest;
    unsigned line;     /* the last that the parser got */
    unsigned row_line; /* on which the current row began */
    size_t position;   /* of the next cell in its row */
    bool row_has_ended;
    bool row_is_too_wide;
    struct header header;
    struct buf cells[PLAN_COLUMNS];
};

static void reader_init(struct reader *reader, const char *text, char delimiter)
{
    *reader = (struct reader){.rest = text, .header.delimiter = delimiter};
    csv_init(&reader->parser, CSV_APPEND_NULL | CSV_REPALL_NL);
    csv_set_delim(&reader->parser, (unsigned char)delimiter);
    /* The parser's buffer grows in steps of this size, which a huge cell would make many. */
    csv_set_blk_size(&reader->parser, (size_t)64 * 1024);
}

static void reader_fini(struct reader *reader)
{
    csv_free(&reader->parser);
    for (size_t i = 0; i < PLAN_COLUMNS; i++)
        buf_fini(&reader->cells[i]);
}

static void end_row(int terminator, void *reader)
{
    (void)terminator;
    ((struct reader *)reader)->row_has_ended = true;
}

/* Feeds the parser line by line, as a quoted cell can span several. False if no row ended. */
static bool read_row(struct reader *reader, void (*take_cell)(void *, size_t, void *),
                     unsigned last_line)
{
    reader->row_line = reader->line + 1;
    reader->position = 0;
    reader->row_has_ended = false;
    while (*reader->rest && !reader->row_has_ended && reader->line < last_line) {
        const char *end = strchrnul(reader->rest, '\n');
        size_t length = (size_t)(end - reader->rest) + (*end == '\n');

        reader->line++;
        if (csv_parse(&reader->parser, reader->rest, length, take_cell, end_row, reader) != length)
            return false;
        reader->rest += length;
    }
    return reader->row_has_ended;
}

/* Only the letters and digits before any bracket count, so "Peer Node" and "Rate (Gb/s)" fit.
 * PLAN_COLUMNS if the cell is no heading of ours. */
static enum plan_column heading_of(const char *cell)
{
    struct short_text word = {""};

    for (size_t length = 0; *cell && !strchr("([", *cell) && length + 1 < sizeof(word.text); cell++)
        if (isalnum((unsigned char)*cell))
            word.text[length++] = (char)tolower((unsigned char)*cell);
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        if (fnmatch(headings[i].pattern, word.text, 0) == 0)
            return headings[i].column;
    return PLAN_COLUMNS;
}

static void take_heading(void *cell, size_t length, void *context)
{
    struct header *header = &((struct reader *)context)->header;
    enum plan_column column = length ? heading_of(cell) : PLAN_COLUMNS;

    if (column < PLAN_COLUMNS) {
        header->repeated |= header->found & BIT(column);
        header->found |= BIT(column);
        header->positions[column] = header->width;
    }
    header->width++;
}

static bool read_header(struct reader *reader)
{
    reader->header =
        (struct header){.line = reader->line + 1, .delimiter = reader->header.delimiter};
    return read_row(reader, take_heading, HEADER_LINE_LIMIT);
}

static int merit_of(const struct header *header)
{
    return __builtin_popcount(header->found & REQUIRED_COLUMNS);
}

/* The first row that has the most of the required columns, with any of the delimiters. */
static struct header find_header(const char *text)
{
    struct header best = {0};

    for (const char *delimiter = ",;\t"; *delimiter; delimiter++) {
        struct reader reader;

        reader_init(&reader, text, *delimiter);
        while (read_header(&reader))
            if (merit_of(&reader.header) > merit_of(&best))
                best = reader.header;
        reader_fini(&reader);
    }
    return best;
}

unsigned plan_rows_header_line(const char *text)
{
    struct header header = find_header(text);

    return merit_of(&header) >= 2 ? header.line : 0;
}

static int check_header(const struct header *header, struct error *error)
{
    unsigned lacking = REQUIRED_COLUMNS & ~header->found;

    if (!merit_of(header))
        return error_set(error,
                         "1: none of the first %d lines is a header with the columns node, port, "
                         "peer_node and peer_port, separated by commas, semicolons or tabs",
                         HEADER_LINE_LIMIT);
    if (lacking)
        return error_set(error,
                         "%u: the header has no column %s; a plan needs node, port, peer_node and "
                         "peer_port",
                         header->line, plan_column_names[__builtin_ctz(lacking)]);
    if (header->repeated)
        return error_set(error, "%u: the header has the column %s twice", header->line,
                         plan_column_names[__builtin_ctz(header->repeated)]);
    return 0;
}

static void take_cell(void *cell, size_t length, void *context)
{
    struct reader *reader = context;
    const struct header *header = &reader->header;

    for (size_t i = 0; length && i < PLAN_COLUMNS; i++)
        if ((header->found & BIT(i)) && header->positions[i] == reader->position)
            text_put_single_spaced(&reader->cells[i], cell);
    reader->row_is_too_wide |= length && reader->position >= header->width;
    reader->position++;
}

/* Sheets that were joined repeat their header. */
static bool is_cable(const struct plan_row *row)
{
    bool is_empty = true;
    bool is_header = true;

    for (enum plan_column column = 0; column < PLAN_COLUMNS; column++) {
        is_empty &= !*row->cells[column];
        is_header = is_header && (column == PLAN_RATE || heading_of(row->cells[column]) == column);
    }
    return !is_empty && !is_header;
}

/* Empties the reader's cells, so the result holds only until the next row is read. */
static struct plan_row take_cells(struct reader *reader)
{
    struct plan_row row = {.line = reader->row_line};

    for (size_t i = 0; i < PLAN_COLUMNS; i++) {
        row.cells[i] = buf_str(&reader->cells[i]);
        reader->cells[i].length = 0;
    }
    reader->row_is_too_wide = false;
    return row;
}

static bool has_end(const struct plan_row *row, enum plan_column node, enum plan_column port)
{
    return *row->cells[node] && *row->cells[port] &&
           !row->cells[port][strspn(row->cells[port], "0123456789")];
}

/* Sorting a sheet can move its header down, and a cable that is skipped is never checked. */
static int skip_titles_and_header(struct reader *reader, struct error *error)
{
    while (reader->line < reader->header.line && read_row(reader, take_cell, UINT_MAX)) {
        struct plan_row row = take_cells(reader);

        if (has_end(&row, PLAN_NODE, PLAN_PORT) && has_end(&row, PLAN_PEER_NODE, PLAN_PEER_PORT))
            return error_set(error,
                             "the row looks like a cable, but is above the header on line %u; "
                             "move the header up, or remove the row",
                             reader->header.line);
    }
    return 0;
}

static int read_rows(struct reader *reader, plan_row_taker *take, void *context,
                     struct error *error)
{
    /* Otherwise a stray quote could swallow the rows below it. */
    csv_set_opts(&reader->parser, (unsigned char)(csv_get_opts(&reader->parser) | CSV_STRICT));
    while (*reader->rest) {
        if (!read_row(reader, take_cell, UINT_MAX))
            return error_set(error, csv_error(&reader->parser)
                                        ? "a quote is out of place; put the whole cell in quotes, "
                                          "and double each quote within it"
                                        : "a quote is never closed");
        if (reader->row_is_too_wide)
            return error_set(error, "the row has more cells than the header; put a cell that "
                                    "holds the separator in quotes");

        struct plan_row row = take_cells(reader);
        if (is_cable(&row) && take(context, &row, error))
            return -EINVAL;
    }
    return 0;
}

int plan_rows_read(const char *text, plan_row_taker *take, void *context, struct error *error)
{
    struct header header = find_header(text);
    struct reader reader;

    if (check_header(&header, error))
        return -EINVAL;
    reader_init(&reader, text, header.delimiter);
    reader.header = header;

    int err = skip_titles_and_header(&reader, error);
    if (!err)
        err = read_rows(&reader, take, context, error);
    if (err)
        error_format(error, "%u: %s", reader.row_line, error->text);
    reader_fini(&reader);
    return err;
}
