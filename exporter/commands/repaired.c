/* ibwatch repaired: starts a cable's error windows afresh. */
#include "collectors/base/log.h"
#include "exporter/commands/commands.h"
#include "exporter/commands/support/output.h"
#include "exporter/commands/support/survey.h"

enum exit_status command_repaired(const struct invocation *invocation)
{
    struct survey survey;
    struct buf what = {0};
    struct buf summary = {0};
    struct buf report = {0};
    struct error error;

    if (!invocation->operand_count) {
        log_error("repaired needs a target, such as leaf02:3");
        return EXIT_USAGE;
    }

    enum exit_status status =
        survey_begin(&survey, invocation, (struct survey_order){STATE_READ, false});
    if (status != EXIT_OK)
        return status;

    struct operation repair = survey_operation(&survey, EVENT_REPAIRED, "", &what);
    put_targets(&survey.targets, &summary);
    buf_printf(&summary, " was repaired: errors and flaps are counted afresh on %s",
               what.length ? buf_str(&what) : "no cable");
    buf_printf(&report, "%s.\n", buf_str(&summary));
    repair.summary = buf_str(&summary);
    buf_fini(&what);
    survey_end(&survey);
    if (operations_record(&invocation->settings, repair, &error) == 0)
        return output_print(&report);
    log_error("%s", error.text);
    buf_fini(&report);
    return EXIT_FAILED;
}
