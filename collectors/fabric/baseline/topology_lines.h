/* Finds the records of ibnetdiscover's output in a file, which may be a terminal's log. */
#pragma once

#include "collectors/base/buf.h"
#include "collectors/base/error.h"

#include <stdbool.h>

struct topology_lines {
    char *rest;      /* The text that is still to be read. It is changed in place. */
    unsigned number; /* The line that the last record or error is about. */

    /* The members below start as zeros. */
    unsigned lines_read;
    char *piece; /* A line of the file that has been fetched and not yet used. */
    struct buf line;
    bool has_records;    /* A record has come since the start of this run's output. */
    bool awaits_node;    /* Lines such as vendid=0x2c9 have announced a node. */
    unsigned stray_line; /* The first foreign line since the last record, or 0. */
    char stray_text[41];
};

struct topology_record {
    enum { RECORD_NONE, RECORD_NODE, RECORD_PORT } kind;
    const char *text; /* A node's text starts at its number of ports, and a port's at its "[". */
};

/* The next record, which is valid until the next call; RECORD_NONE at the end. Foreign lines, such
 * as prompts, are skipped before and after the output. Between records, or if they hold a part of
 * one, they are an error. */
MUST_CHECK int topology_lines_next(struct topology_lines *lines, struct topology_record *record,
                                   struct error *error);

/* For a file without cables: an error if it has foreign lines and no record. */
MUST_CHECK int topology_lines_check_format(struct topology_lines *lines, struct error *error);

/* Whether a record starts on one of the first `count` lines. */
bool topology_lines_have_record(const char *text, unsigned count);

void topology_lines_fini(struct topology_lines *lines);
