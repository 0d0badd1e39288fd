#include "alerts/template.h"

#include "collectors/base/text.h"

#include <assert.h>

void template_expand(const char *text, template_filler *fill, const void *context, struct buf *out)
{
    for (const char *start; (start = strstr(text, "${"));) {
        const char *name = start + strlen("${");
        size_t length = strcspn(name, "}");
        char copy[96];

        assert(name[length] && length < sizeof(copy));
        buf_put(out, text, (size_t)(start - text));
        text_copy(copy, length + 1, name);

        char *argument = copy;
        strsep(&argument, ":");
        fill(context, copy, argument ? argument : "", out);
        text = name + length + 1;
    }
    buf_put_str(out, text);
}
