#include "exporter/commands/support/verdict.h"

#include "collectors/base/json.h"
#include "collectors/base/log.h"
#include "collectors/base/parse.h"
#include "collectors/base/text.h"
#include "exporter/api/verdict.h"
#include "exporter/commands/support/output.h"

#include <ctype.h>

void verdict_put_line(struct buf *out, const char *lead, const char *text)
{
    buf_put_str(out, lead);
    text_put_printable(out, text);
    buf_put_char(out, '\n');
}

enum exit_status verdict_print(const struct invocation *invocation, json_t *result,
                               void (*put_rest)(json_t *result, struct buf *out))
{
    struct buf text = {0};
    unsigned verdict;

    if (!parse_choice(json_text(result, "verdict"), verdict_names, &verdict))
        verdict = VERDICT_UNKNOWN;
    if (invocation->options[OPTION_VERDICT_JSON]) {
        json_put(&text, result);
        buf_put_char(&text, '\n');
    } else {
        for (const char *letter = verdict_names[verdict]; *letter; letter++)
            buf_put_char(&text, (char)toupper(*letter));
        verdict_put_line(&text, ": ", json_text(result, "summary"));
        if (put_rest)
            put_rest(result, &text);
        json_decref(result);
    }
    /* A reader that wanted only the first line still gets the verdict. */
    return output_print(&text) == EXIT_OK || verdict != VERDICT_OK ? (enum exit_status)verdict
                                                                   : EXIT_UNKNOWN;
}

enum exit_status verdict_refuse(const struct invocation *invocation, const struct error *error)
{
    const char *const *lists = invocation->command->lists;
    json_t *result = json_pack("{ss so}", "verdict", verdict_names[VERDICT_UNKNOWN], "summary",
                               json_of_printable(error->text));

    log_error("%s", error->text);
    for (size_t i = 0; i < MAX_RESULT_LISTS && lists[i]; i++)
        json_object_set_new(result, lists[i], json_array());
    return verdict_print(invocation, result, NULL);
}
