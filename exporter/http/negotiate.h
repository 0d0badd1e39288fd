/* What a client asks for in its Accept and Accept-Encoding headers. Either may be NULL. */
#pragma once

#include "exporter/exposition.h"

enum exposition_format negotiate_format(const char *accept);
bool negotiate_gzip(const char *accept_encoding);
