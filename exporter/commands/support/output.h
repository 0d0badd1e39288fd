/* Writes a command's result. Each function logs its own failure. */
#pragma once

#include "exporter/command.h"
#include "exporter/text_source.h"

/* Writes to standard output and frees the buffer. */
enum exit_status output_print(struct buf *text);

/* Both replace the file of --output atomically, or else write to standard output. They free the
 * buffer or the source. */
enum exit_status output_deliver(const struct invocation *invocation, struct buf *text);
enum exit_status output_stream(const struct invocation *invocation, struct text_source *source);
