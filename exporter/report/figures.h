/* The model's values, as they are put in and taken out. A figure that is not known is NAN in C and
 * null in JSON. */
#pragma once

#include "collectors/base/clock.h"
#include "collectors/base/text.h"

#include <jansson.h>

/* For qsort(). */
#define ORDER_OF(one, other) (((one) > (other)) - ((one) < (other)))

json_t *json_of_figure(double figure);
json_t *json_of_count(uint64_t count);
json_t *json_of_seconds(uint64_t span_ms);

/* To the nearest count. A damaged journal can hold any figure. */
uint64_t count_of_figure(double figure);

double figure_in(json_t *object, const char *name);
uint64_t count_in(json_t *object, const char *name);
uint64_t moment_in(json_t *object, const char *name);

/* Darkness and a ratio of zero have no logarithm. */
#define LEAST_WATTS 1e-7
#define LEAST_RAW_RATIO 1e-15

/* "99.982%". Only the whole is 100%, and only nothing is 0%. */
struct short_text text_of_availability(double ratio);
struct short_text text_of_share(double ratio);
struct short_text text_of_seconds(double seconds);
