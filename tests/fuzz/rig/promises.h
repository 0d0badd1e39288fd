/* What must hold of any output, whatever went in. None of it is judged by the code that wrote it.
 */
#pragma once

#include "collectors/registry/snapshot.h"
#include "collectors/state/format.h"
#include "exporter/text_source.h"

/* UTF-8, with no control character but tabs and line feeds. */
void require_clean_text(const char *text, size_t length);

/* Reads a source into `text`, frees it, and requires that much of it. */
void require_clean_source(struct text_source *source, struct buf *text);

/* Each line of Prometheus text is a comment or a sample, and no series comes twice. */
void require_valid_scrape(const struct snapshot *snapshot);

/* Takes over a value, which must be whole: jansson makes NULL of text that is not UTF-8. */
void require_json(json_t *value);

/* The copy of a state file, if there is one, can be loaded. Targets only plant the original. */
void require_loadable(const char *folder, const struct state_format *format);
