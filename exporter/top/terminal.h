/* The whole screen of a terminal, and its keys. A process has one. */
#pragma once

#include "collectors/base/buf.h"

#include <stdbool.h>

enum key { KEY_TIMEOUT = -1, KEY_REDRAW = -2, KEY_QUIT = -3, KEY_ESCAPE = 27 };

struct terminal_size {
    unsigned columns;
    unsigned rows;
};

/* False unless both standard input and output are a terminal that can be drawn on. */
bool terminal_is_usable(void);

void terminal_enter(void);
void terminal_leave(void);

struct terminal_size terminal_size(void);

/* Replaces the screen with these lines. */
void terminal_show(const struct buf *lines);

/* A byte, or an `enum key`. The deadline is on clock_now_ms(). */
int terminal_key(uint64_t deadline_ms);
