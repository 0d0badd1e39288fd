#include "exporter/commands/support/scope.h"

#include <strings.h>

int scope_read(const char *option, bool takes[SCOPE_FLEET], struct error *error)
{
    for (enum scope scope = SCOPE_HOST; scope < SCOPE_FLEET; scope++)
        takes[scope] = !option || strcasecmp(option, scope_name(scope)) == 0;
    return takes[SCOPE_HOST] || takes[SCOPE_FABRIC]
               ? 0
               : error_set(error, "--scope: expected host or fabric, but got \"%.80s\"", option);
}
