/* Allocation that does not fail: every input is bounded, so running out of memory is fatal. */
#pragma once

#include "collectors/base/macros.h"

#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

/* Zeroed. */
void *mem_alloc(size_t count, size_t size) __attribute__((returns_nonnull, malloc));
void *mem_resize(void *block, size_t count, size_t size) __attribute__((returns_nonnull));

/* Makes room for `needed` items, doubling `*capacity` as required. */
void *mem_grow(void *block, size_t *capacity, size_t needed, size_t size)
    __attribute__((returns_nonnull));

char *mem_strdup(const char *text) __attribute__((returns_nonnull));
char *mem_strndup(const char *text, size_t length) __attribute__((returns_nonnull));
char *mem_format(const char *format, ...) PRINTF_LIKE(1, 2) __attribute__((returns_nonnull));
char *mem_vformat(const char *format, va_list arguments) PRINTF_LIKE(1, 0)
    __attribute__((returns_nonnull));
