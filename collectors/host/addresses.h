/* Which interfaces have IP addresses, as procfs tells it. */
#pragma once

#include "collectors/base/names.h"

/* Adds each interface that has an IPv4 route, as an address gives it, or a global IPv6 address.
 * `folder` is procfs's net/. False if the routes cannot be read. */
bool addresses_list_interfaces(const char *folder, struct names *interfaces);
