/* Answers each vendor attribute as a healthy node does. Nothing that is written is ever stored. */
#pragma once

#include "node_file.h"

/* What a fault has to name in order to strike this request. */
struct key attribute_key(const struct node_file *file, const uint8_t *mad);

/* Turns the request's data into the answer's, and returns the MAD's status. */
unsigned attribute_answer(const struct node_file *file, uint8_t *mad);
