#include "collectors/base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Whatever quotes a mistake may quote a webhook, whose path or query is often its password. */
static void cut_urls_to_their_hosts(char *text)
{
    while ((text = strstr(text, "://"))) {
        char *host = text += strlen("://");
        char *end = text + strcspn(text, " \"");

        for (char *at = text; at < end && !strchr("/?#", *at); at++)
            host = *at == '@' ? at + 1 : host;

        size_t length = strcspn(host, "/?# \"");
        memmove(text, host, length);
        memmove(text + length, end, strlen(end) + 1);
    }
}

void error_format(struct error *error, const char *format, ...)
{
    struct error next;
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(next.text, sizeof(next.text), format, arguments);
    va_end(arguments);
    cut_urls_to_their_hosts(next.text);
    *error = next;
}
