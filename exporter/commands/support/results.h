/* The output of a command that judges a list of things, and exits as a Nagios plugin does. */
#pragma once

#include "exporter/command.h"
#include "exporter/sheet.h"

/* The worst last. A fault that was seen counts for more than what could not be tested. */
enum result_status { RESULT_OK, RESULT_UNKNOWN, RESULT_WARNING, RESULT_CRITICAL, RESULT_STATUSES };

/* Zeroed is empty. */
struct results {
    json_t *rows;
    size_t counts[RESULT_STATUSES];
};

/* Takes over the row, and gives it the members "status" and, unless that is empty, "reason". */
void results_add(struct results *results, json_t *row, enum result_status status,
                 const char *reason);

/* Prints the verdict and the rows, as a table or with OPTION_RESULTS_JSON, and frees the rows. */
enum exit_status results_print(const struct invocation *invocation, struct results *results,
                               const struct heading headings[MOST_HEADINGS]);

/* Prints the verdict "unknown" in the same form. */
enum exit_status results_refuse(const struct invocation *invocation, const struct error *error);
