#include "exporter/commands/support/format.h"

#include "collectors/base/parse.h"

int format_read(const char *format_option, const char *json_option, enum format *format,
                struct error *error)
{
    static const char *const names[] = {"table", "csv", "json", NULL};
    unsigned chosen = json_option ? FORMAT_JSON : FORMAT_TABLE;

    if (format_option && !parse_choice(format_option, names, &chosen))
        return error_set(error, "--format: expected table, csv or json, but got \"%.80s\"",
                         format_option);
    if (json_option && chosen != FORMAT_JSON)
        return error_set(error, "--json does not go with --format %s", format_option);
    *format = chosen;
    return 0;
}
