#include "exporter/active/libibverbs.h"

#include "collectors/base/library.h"

struct libibverbs verbs;

#define LOCATE(name) {"ibv_" #name, &verbs.name},
static const struct library_call calls[] = {LIBIBVERBS_CALLS(LOCATE)};

int libibverbs_load(struct error *error)
{
    return library_load(LIBIBVERBS_FILES, calls, COUNT_OF(calls), error);
}
