/* Cuts a JSON reply, as it arrives, into the objects in its lists. slurmrestd says 10 kB about each
 * job, of which ibwatch needs a few members, so only those are kept and given to jansson. */
#pragma once

#include "collectors/base/error.h"
#include "collectors/base/json.h"

enum { LONGEST_ELEMENT = 1 << 20 };

/* A member of the outermost object that is a list of objects. */
struct element_list {
    const char *name;
    const char *const *members; /* those to keep, ended by NULL */
    int (*take)(void *context, json_t *element, struct error *error); /* borrows the element */
    void *context;
    bool was_found;
    size_t count; /* of its elements so far */
};

/* Zeroed but for `lists`, it is ready. */
struct elements {
    struct element_list *lists; /* ended by one without a name */

    struct element_list *list; /* that is being read, or NULL */
    struct buf kept;
    struct buf key;
    unsigned depth;
    bool is_in_string, is_escaped, is_in_key, wants_key, is_keeping, has_ended;
};

MUST_CHECK int elements_feed(struct elements *elements, const char *data, size_t length,
                             struct error *error);
void elements_fini(struct elements *elements);
