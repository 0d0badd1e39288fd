/* What the chronicle last saw of each thing. Its checkpoint in the journal lets the next run tell
 * what happened in between. docs/journal.md gives the form of a checkpoint. */
#pragma once

#include "alerts/journal/store.h"
#include "collectors/base/link.h"

enum known_sort {
    KNOWN_END,         /* of a link in the fabric; `text` is its module's serial number */
    KNOWN_PORT,        /* of this host, likewise */
    KNOWN_NODE,        /* `text` is its name, and `other` the node that it has replaced */
    KNOWN_FIRMWARE,    /* of a node; `since_ms` is its uptime, which is not stored */
    KNOWN_DEVICE,      /* of this host; `text` is its firmware, and `other` its GUID */
    KNOWN_MASTER,      /* of a subnet; `other` is the manager's GUID, and `text` its node's name */
    KNOWN_PORT_MASTER, /* as a port of this host sees it */
    KNOWN_LAPSE,       /* of a scope that is not watched, and has not been since `since_ms` */
    KNOWN_SHARD,       /* `other` is the share of the fabric that is watched, since `since_ms` */
    KNOWN_OPERATION,   /* the last that was told of: `other` is its ID, and `since_ms` its time */
    KNOWN_SORTS,
};

enum known_state { NEVER_SEEN, SEEN_DOWN, SEEN_UP };

struct known {
    uint64_t id;       /* a GUID, or the hash of a device's name */
    uint64_t other;    /* of a link: the far end's GUID; 0 if it is not known */
    uint64_t since_ms; /* by the wall clock, since when it is down; 0 if that is not known */
    char *text;        /* may be NULL */
    char *tallies;     /* of a link: its counters and windows as stored, until they are compared */
    uint32_t counters_hash;
    uint32_t mbps;
    struct link_mode mode;
    uint8_t sort;
    uint8_t port;
    uint8_t other_port;
    uint8_t state;
    bool owes_down : 1;    /* a link-down was seen, which its counter has yet to show */
    bool leads : 1;        /* its cable is named after it */
    bool is_restored : 1;  /* no look has come to it since the start */
    bool has_old_text : 1; /* likewise for its text */
    bool is_listed : 1;    /* in this look */
    bool is_unsaved : 1;
};

/* Zeroed is empty. */
struct knowns {
    struct known *items; /* in the order of their keys, followed by those of this look */
    size_t sorted_count;
    size_t count;
    size_t capacity;
    bool has_any[KNOWN_SORTS]; /* before this look */
};

void knowns_restore(struct knowns *knowns, const struct buf *checkpoints);
void knowns_fini(struct knowns *knowns);

/* NULL if there was none before this look. */
struct known *known_find(const struct knowns *knowns, enum known_sort sort, uint64_t id,
                         unsigned port);

/* Finds or adds it, and marks it as listed. That moves the others, unless room was reserved. */
void knowns_reserve(struct knowns *knowns, size_t more);
struct known *known_list(struct knowns *knowns, enum known_sort sort, uint64_t id, unsigned port);

static inline bool known_has_text(const struct known *known, const char *text)
{
    return strcmp(known->text ? known->text : "", text) == 0;
}

/* Returns the text that it had, or NULL. The caller frees that. */
char *known_swap_text(struct known *known, const char *text);

/* Adds its checkpoint to the batch. Takes over `tallies`, which may be NULL. */
void known_save(struct known *known, json_t *tallies, struct journal_batch *batch);

/* Forgets those of the sorts in `complete_sorts` that were not listed. */
void knowns_end_look(struct knowns *knowns, uint64_t complete_sorts, struct journal_batch *batch);
