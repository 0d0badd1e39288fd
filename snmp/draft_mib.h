/* ibIfPortStatTable of the IETF's draft IB-IF-MIB: a port's errors by its IPoIB interface. */
#pragma once

#include "snmp/mib.h"

#define DRAFT_MIB_ROOT "1.3.6.1.3.117.2"

/* It draws on the host's ports in `source`, which must outlast it. */
struct mib *draft_mib_new(struct mib_source *source);
