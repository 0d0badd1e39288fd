#include "collectors/base/library.h"

#include "collectors/base/names.h"

#include <dlfcn.h>
#include <string.h>

int library_load(const char *files, const struct library_call *calls, size_t count,
                 struct error *error)
{
    struct names list = {0};
    bool found = true;

    names_split(&list, files, " ");
    for (size_t i = 0; found && i < list.count; i++)
        found = dlopen(list.items[i].text, RTLD_LAZY | RTLD_GLOBAL);
    names_fini(&list);
    for (size_t i = 0; found && i < count; i++) {
        void *function = dlsym(RTLD_DEFAULT, calls[i].name);

        memcpy(calls[i].pointer, &function, sizeof(function));
        found = function;
    }
    return found ? 0 : error_set(error, "cannot load a library: %s", dlerror());
}
