#include "exporter/http/negotiate.h"

#include "collectors/base/mem.h"
#include "collectors/base/parse.h"
#include "collectors/base/text.h"

#include <strings.h>

enum { NOT_LISTED = -1, FULL_QUALITY = 1000 };

/* The parameters of one entry. An entry for a version other than ours counts for nothing. */
static int entry_quality(char *parameters, const char *version)
{
    uint64_t quality = FULL_QUALITY;

    while (parameters) {
        char *value = strsep(&parameters, ";");
        const char *name = text_trim(strsep(&value, "="));

        if (!value)
            continue;
        value = text_trim(value);
        value += *value == '"';
        value[strcspn(value, "\"")] = '\0';

        const char *cursor = value;
        if (strcasecmp(name, "q") == 0 && !parse_thousandths(&cursor, &quality))
            quality = 0;
        if (version && strcasecmp(name, "version") == 0 && strcmp(value, version) != 0)
            return NOT_LISTED;
    }
    return (int)MIN(quality, FULL_QUALITY);
}

/* The highest quality, in thousandths, that the header gives `wanted`. */
static int quality_of(const char *header, const char *wanted, const char *version)
{
    char *copy = mem_strdup(header ? header : "");
    int best = NOT_LISTED;

    for (char *entries = copy; entries;) {
        char *parameters = strsep(&entries, ",");

        if (strcasecmp(text_trim(strsep(&parameters, ";")), wanted) == 0) {
            int quality = entry_quality(parameters, version);

            best = MAX(best, quality);
        }
    }
    free(copy);
    return best;
}

enum exposition_format negotiate_format(const char *accept)
{
    int openmetrics = quality_of(accept, "application/openmetrics-text", "1.0.0");

    return openmetrics > 0 && openmetrics >= quality_of(accept, "text/plain", "0.0.4")
               ? FORMAT_OPENMETRICS
               : FORMAT_TEXT;
}

bool negotiate_gzip(const char *accept_encoding)
{
    int gzip = quality_of(accept_encoding, "gzip", NULL);

    return (gzip == NOT_LISTED ? quality_of(accept_encoding, "*", NULL) : gzip) > 0;
}
