#include "snmp/netsnmp.h"

#include "collectors/base/library.h"

#include <stdbool.h>

struct netsnmp snmp;

#define LOCATE(prefix, name) {#prefix #name, &snmp.name},
static const struct library_call calls[] = {NETSNMP_CALLS(LOCATE)};

int netsnmp_load(struct error *error)
{
    static bool is_loaded;
    int err = is_loaded ? 0 : library_load(NETSNMP_FILES, calls, COUNT_OF(calls), error);

    is_loaded = !err;
    return err;
}
