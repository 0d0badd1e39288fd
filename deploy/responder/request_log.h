/* Appends a line for each request to $RESPONDER_LOG, if that is set. docs/testing.md has the form.
 */
#pragma once

#include "flights.h"

void request_log(const struct flight *flight);
