/* The output of a command whose result is JSON with a "verdict" and a "summary". */
#pragma once

#include "collectors/base/buf.h"
#include "exporter/command.h"

#include <jansson.h>

/* Prints the JSON with OPTION_VERDICT_JSON, and else the verdict's line and what `put_rest`
 * appends, if that is not NULL. Takes over the result, and returns its verdict as an exit code. */
enum exit_status verdict_print(const struct invocation *invocation, json_t *result,
                               void (*put_rest)(json_t *result, struct buf *out));

/* Prints the verdict "unknown" in the same form, with the command's lists empty. */
enum exit_status verdict_refuse(const struct invocation *invocation, const struct error *error);

/* Appends a line of untrusted text. */
void verdict_put_line(struct buf *out, const char *lead, const char *text);
