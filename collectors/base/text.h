/* Strings, above all untrusted ones: names from the fabric, from drivers and from users. */
#pragma once

#include "collectors/base/buf.h"

#include <stdbool.h>

/* The number of printable ASCII characters that `text` starts with. */
size_t text_plain_length(const char *text);

/* Appends `text` with each byte that is not printable written as \xNN. */
void text_put_printable(struct buf *out, const char *text);

/* The same between double quotes, with \\, \" and \n, as Prometheus reads a label value. */
void text_put_quoted(struct buf *out, const char *text);

/* The same as a value in the query of a URL. */
void text_put_percent_encoded(struct buf *out, const char *text);

/* Appends indented lines no wider than `width`, broken at spaces. */
void text_put_wrapped(struct buf *out, const char *text, unsigned indent, unsigned width);

/* Appends the words of `text` with one space between them. A no-break space is white space too. */
void text_put_single_spaced(struct buf *out, const char *text);

/* Whether a spreadsheet would take a cell with this text for a formula. */
bool text_looks_like_formula(const char *text);

/* Cuts trailing white space in place, and returns the first character that is not white space. */
char *text_trim(char *text);

/* What follows `prefix` in `text`, or NULL if it does not start so. */
const char *text_after(const char *text, const char *prefix);

bool text_is_among(const char *text, const char *const *texts, size_t count);

/* Copies as much as fits, always with a terminator. */
void text_copy(char *out, size_t size, const char *text);
#define COPY_TEXT(array, text) text_copy(array, sizeof(array), text)

/* Whether the byte is not the first of its character in UTF-8. */
bool text_continues_character(const char *at);

/* The length of as many whole characters of UTF-8 as fit into `most` bytes. */
size_t text_fit(const char *text, size_t most);

/* Shorter first, then bytewise: the order of SNMP indexes, and of mlx5_2 before mlx5_10. */
int text_compare_index(const char *left, const char *right);

/* The number of edits that turn one word into the other, ignoring case. Swapping two neighbouring
 * letters is one edit. Only the first 64 bytes of each word are compared. */
unsigned text_distance(const char *left, const char *right);

/* Whether `typed` may be a mistake for `name`: it has at most one edit for every three letters of
 * the name, or is four or more letters out of the name. */
bool text_is_near(const char *typed, const char *name);

/* Whether `name` is near, and nearer than the distance `least`, which is then lowered. A search for
 * the nearest name starts with UINT_MAX. */
bool text_is_nearer(const char *typed, const char *name, unsigned *least);

/* Stable between runs and releases. */
uint32_t text_hash(const char *text);

/* A few characters returned by value, for use within one statement. */
struct short_text {
    char text[24];
};

struct short_text text_of_number(uint64_t number);
struct short_text text_of_hex(uint64_t number, unsigned digits); /* with 0x, padded */
struct short_text text_of_guid(uint64_t guid);
