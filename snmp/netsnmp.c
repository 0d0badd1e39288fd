#include "snmp/netsnmp.h"

#include "collectors/base/library.h"

struct netsnmp snmp;

#define LOCATE(prefix, name) {#prefix #name, &snmp.name},
static const struct library_call calls[] = {NETSNMP_CALLS(LOCATE)};

int netsnmp_load(struct error *error)
{
    return library_load(NETSNMP_FILES, calls, COUNT_OF(calls), error);
}
