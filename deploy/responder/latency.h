/* The time that the modelled fabric takes over a request. Each process has queues of its own. */
#pragma once

#include "model.h"

/* When the reply to a request that left at `sent_ns` is back, or NEVER. */
uint64_t latency_of_reply(struct node *node, const uint8_t *request, uint64_t sent_ns);
