/* Applies silences, also those of Slurm, and repairs to one view after another. It does no I/O. For
 * one thread. */
#pragma once

#include "alerts/alert.h"
#include "alerts/operations/operations.h"

struct cover;

struct cover *cover_new(void);
void cover_free(struct cover *cover);

/* Before the others, in each step. The operations, which may be NULL, must last for that step. */
void cover_follow(struct cover *cover, struct view *view, const struct operations *operations);

/* Takes out of the history what was counted within a silence that has ended, or before a repair. */
void cover_excuse(const struct cover *cover, struct view *view);

/* The silences of one alert. */
struct silencing {
    const struct operation *in_force; /* the one that ends last, or NULL; until the next call */
    uint64_t last_end_ms;             /* of those that have ended; 0 if none has */
};

struct silencing cover_silencing(struct cover *cover, struct view *view, const struct alert *alert);

/* Adds the `silenced` series. */
void cover_describe(const struct cover *cover, struct view *view, struct snapshot *out);
