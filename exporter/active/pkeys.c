#include "exporter/active/pkeys.h"

enum { FULL_MEMBER = 0x8000, PARTITION = 0x7fff };

static bool may_talk(unsigned one, unsigned other)
{
    return (one & PARTITION) && (one & PARTITION) == (other & PARTITION) &&
           ((one | other) & FULL_MEMBER);
}

bool pkeys_choose(const struct pkeys *from, const struct pkeys *to, uint16_t indexes[2])
{
    for (indexes[0] = 0; indexes[0] < MOST_PKEYS; indexes[0]++)
        for (indexes[1] = 0; indexes[1] < MOST_PKEYS; indexes[1]++)
            if (may_talk(from->items[indexes[0]], to->items[indexes[1]]))
                return true;
    indexes[0] = indexes[1] = 0;
    return false;
}
