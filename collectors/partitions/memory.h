/* The P_Keys that each adapter port had when it was first read, in partitions.json. */
#pragma once

#include "collectors/baseline/acceptance.h"
#include "collectors/partitions/pkeys.h"
#include "collectors/state/store.h"

struct pkey_memory;

struct pkey_memory *pkey_memory_new(void);
void pkey_memory_free(struct pkey_memory *memory);
void pkey_memory_configure(struct pkey_memory *memory, const struct state_folder *folder);

/* Both may wait for the disk. A refresh returns whether the memory can be relied on. */
bool pkey_memory_refresh(struct pkey_memory *memory);
void pkey_memory_save(struct pkey_memory *memory, struct snapshot *out);

/* NULL if the port is not remembered. A port that nobody asks for is forgotten after 90 days. */
const struct pkeys *pkey_memory_recall(struct pkey_memory *memory, uint64_t guid, uint8_t port);

/* Does nothing if the port is remembered already. The keys are copied. */
void pkey_memory_learn(struct pkey_memory *memory, uint64_t guid, uint8_t port,
                       const struct pkeys *keys);

/* Moves what is remembered of a port, if anything, to the same port of a spare. */
void pkey_memory_hand_on(struct pkey_memory *memory, uint64_t guid, uint8_t port,
                         uint64_t spare_guid);

/* Forgets the ports that the acceptance takes, so that the agent reads and learns them anew. */
MUST_CHECK int pkey_memory_accept(const struct state_folder *folder, struct acceptance *acceptance,
                                  struct error *error);

extern const struct state_format pkey_state_format;
