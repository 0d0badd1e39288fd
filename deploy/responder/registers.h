/* Register access by class 0x0A, attribute 0x51. */
#pragma once

#include "node_file.h"

/* The image that a request asks for. A local port number becomes the InfiniBand one. */
struct key register_key(const struct node_file *file, const uint8_t *mad);

/* Turns the request's data into the answer's, and returns the MAD's status. */
unsigned register_answer(const struct node_file *file, uint8_t *mad);

/* Makes a request name another port, sensor, fan or module. */
void register_redirect(uint8_t *mad, unsigned index);
