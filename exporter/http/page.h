/* The files of exporter/page, which cmake/embed.cmake compiles into the program. */
#pragma once

#include "exporter/http/reply.h"

struct page_file {
    const char *name;
    const unsigned char *data;
    size_t length;
};

/* Ended by one without a name. */
extern const struct page_file page_files[];

/* For "/" or "/page/NAME"; 404 for anything else. */
struct reply page_answer(const char *path);
