/* What a fuzz target is. */
#pragma once

#include "collectors/base/buf.h"

#include <stdbool.h>

/* Each target has this. The input is its own to change, and has a NUL after its end. */
void fuzz(char *input, size_t length);

/* libFuzzer's name for the way in. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A broken promise ends the run as a crash does. EXPLAINED also prints a text. */
#define REQUIRE(promise) REQUIRE_EXPLAINED(promise, "")
#define REQUIRE_EXPLAINED(promise, text)                                                           \
    ((promise) ? (void)0 : promise_broken(__FILE__, __LINE__, #promise, text))

_Noreturn void promise_broken(const char *file, int line, const char *promise, const char *text);

/* The next piece of the input up to a separator, or "" at its end, where `*rest` is NULL. */
char *take_piece(char **rest, const char *separators);

/* A decimal number, so that seeds can be read; or else any one byte, so that each mutation counts.
 * Spaces before it are skipped, and at the end it is 0. */
uint32_t take_number(char **rest);

/* For the linker's --wrap in cmake/fuzz.cmake: the program's calls of NAME go to wrapped_NAME(),
 * and real_NAME() is the program's own. */
#define WRAP(name)                                                                                 \
    __typeof__(name) wrapped_##name __asm__("__wrap_" #name), real_##name __asm__("__real_" #name)
