#include "exporter/http/negotiate.h"
#include "tests/unit/unit.h"

#define OPENMETRICS "application/openmetrics-text"

static const struct {
    const char *accept;
    enum exposition_format format;
} formats[] = {
    {NULL, FORMAT_TEXT},
    {"*/*", FORMAT_TEXT},
    {"text/html,application/xhtml+xml;q=0.9", FORMAT_TEXT},
    {OPENMETRICS, FORMAT_OPENMETRICS},
    {OPENMETRICS ";version=1.0.0," OPENMETRICS
                 ";version=0.0.1;q=0.75,text/plain;version=0.0.4;q=0.5,*/*;q=0.1",
     FORMAT_OPENMETRICS},
    {"application/vnd.google.protobuf;q=0.7," OPENMETRICS
     ";version=1.0.0;escaping=allow-utf-8;q=0.6,"
     "text/plain;version=1.0.0;q=0.4,text/plain;version=0.0.4;q=0.3",
     FORMAT_OPENMETRICS},
    {" Application/OpenMetrics-Text ; version=\"1.0.0\" ", FORMAT_OPENMETRICS},
    {OPENMETRICS ";q=0.2,text/plain", FORMAT_TEXT},
    {OPENMETRICS ";q=0", FORMAT_TEXT},
    {OPENMETRICS ";version=2.0.0", FORMAT_TEXT},
    {",;=,;;q=,", FORMAT_TEXT},
};

TEST_EACH(the_format_follows_accept, formats)
{
    ck_assert_int_eq(negotiate_format(formats[_i].accept), formats[_i].format);
}

static const struct {
    const char *accept;
    bool gzip;
} encodings[] = {
    {NULL, false},       {"identity", false}, {"gzip", true},           {"br, GZIP;q=0.5", true},
    {"gzip;q=0", false}, {"*", true},         {"*, gzip;q=0.0", false}, {"notgzip", false},
};

TEST_EACH(compression_follows_accept_encoding, encodings)
{
    ck_assert_int_eq(negotiate_gzip(encodings[_i].accept), encodings[_i].gzip);
}
