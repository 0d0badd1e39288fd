/* ibwatch bandwidth: RDMA writes through this host's adapters, against what they should reach. */
#include "collectors/base/clock.h"
#include "collectors/base/json.h"
#include "collectors/base/link.h"
#include "collectors/base/mem.h"
#include "collectors/base/parse.h"
#include "exporter/active/isolate.h"
#include "exporter/active/transfer.h"
#include "exporter/active/trials.h"
#include "exporter/commands/commands.h"
#include "exporter/commands/support/one_shot.h"
#include "exporter/commands/support/progress.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum {
    USUAL_DURATION_MS = 3000,
    LEAST_DURATION_MS = 100,
    GRACE_MS = 15000, /* for all of a test but its stream of writes */
    MOST_MBPS = 1000 * 1000 * 1000,
};

static const struct heading headings[MOST_HEADINGS] = {
    {"FROM", "from"},     {"TO", "to"},
    {"Gb/s", "gbps"},     {"EXPECTED", "expectedGbps"},
    {"SET BY", "limit"},  {"LATENCY us", "latencyMicroseconds"},
    {"STATUS", "status"}, {"REASON", "reason"},
};

struct terms {
    uint64_t duration_ms;
    uint64_t least_mbps; /* 0 without --min-rate */
};

static int read_terms(const char *const *options, struct terms *terms, struct error *error)
{
    const char *duration = options[OPTION_DURATION];
    const char *rate = options[OPTION_MIN_RATE];

    *terms = (struct terms){USUAL_DURATION_MS, 0};
    if (duration && (!parse_duration(duration, &terms->duration_ms) ||
                     terms->duration_ms < LEAST_DURATION_MS || terms->duration_ms > MINUTE_MS))
        return error_set(error, "--duration: expected 100ms to 1m, but got \"%.80s\"", duration);
    if (rate && (!parse_thousandths(&rate, &terms->least_mbps) || *rate || !terms->least_mbps ||
                 terms->least_mbps > MOST_MBPS))
        return error_set(error,
                         "--min-rate: expected Gb/s from 0.001 to 1000000, but got \"%.80s\"",
                         options[OPTION_MIN_RATE]);
    return 0;
}

/* Without the baseline, a port's expected rate is that of expect.rate or of the link as it is. */
static int read_host(const struct settings *settings, struct alert_input *host, struct error *error)
{
    const struct agent_purpose purpose = {.state = STATE_UNUSED, .fabric = FABRIC_OFF};
    struct agent agent;

    if (one_shot_start(&agent, settings, purpose, error))
        return -EINVAL;
    runner_refresh(agent.runner, ALL_SOURCES);
    *host = agent_alert_input(&agent);
    agent_fini(&agent);
    return 0;
}

static void announce(const struct trials *trials, const struct terms *terms)
{
    fprintf(
        stderr,
        "This loads the adapters fully, and slows any job that uses them. It takes about %.0f s, "
        "and at most %.0f s.\n%s\n",
        ceil((double)(trials->count * terms->duration_ms) / SECOND_MS),
        ceil((double)(trials->count * (terms->duration_ms + GRACE_MS)) / SECOND_MS),
        trial_is_loop(trials->items)
            ? "Each adapter writes to itself. That tests PCIe and the adapter, but not the cable."
            : "Each port writes to the other, through both cables.");
}

static void show_time(void *progress, uint64_t elapsed_ms)
{
    progress_say(progress, "Writing: %" PRIu64 " s", elapsed_ms / SECOND_MS);
}

static struct transfer run_transfer(const struct trial *trial, uint64_t duration_ms)
{
    const struct trial_port *down = trial->from.is_active ? &trial->to : &trial->from;
    const struct transfer_order order = {
        {{trial->from.device, trial->from.number}, {trial->to.device, trial->to.number}},
        duration_ms,
    };
    struct transfer transfer = {.outcome = TRANSFER_FAILED};
    struct progress progress = progress_begin();

    if (!down->is_active) {
        error_format(&transfer.error, "%s:%u is not Active", down->device, down->number);
        return transfer;
    }

    int err = isolate(&(struct isolated_work){transfer_run, &order, &transfer, sizeof(transfer),
                                              duration_ms + GRACE_MS, show_time, &progress});
    progress_end(&progress);
    if (err == -ETIME) {
        error_format(&transfer.error, "the test hung, and was ended; read the kernel's log");
    } else if (err) {
        transfer.outcome = TRANSFER_NOT_STARTED;
        error_format(&transfer.error, "the test's process %s",
                     err == -ECHILD ? "died without a result" : "could not be started");
    }
    return transfer;
}

static json_t *json_of_port(const struct trial_port *port)
{
    char *text = mem_format("%s:%u", port->device, port->number);
    json_t *name = json_of_printable(text);

    free(text);
    return name;
}

static json_t *json_of_gbps(uint64_t bytes_per_second)
{
    return json_real(round((double)bytes_per_second / (double)bytes_per_second_of_mbps(1)) / 1000);
}

static void judge(const struct trial *trial, const struct terms *terms, json_t *row,
                  struct results *results)
{
    static const char *const reasons[] = {
        [RESULT_OK] = "",
        [RESULT_UNKNOWN] = "the link's rate is not known; give --min-rate",
        [RESULT_WARNING] = "slower than expected",
        [RESULT_CRITICAL] = "less than half of what is expected",
    };
    const struct transfer transfer = run_transfer(trial, terms->duration_ms);
    const struct expectation expectation =
        terms->least_mbps
            ? (struct expectation){bytes_per_second_of_mbps(terms->least_mbps), "--min-rate"}
            : expectation_of(trial->from.capacity, trial->to.capacity);

    if (expectation.rate) {
        json_object_set_new(row, "expectedGbps", json_of_gbps(expectation.rate));
        json_object_set_new(row, "limit", json_string(expectation.limit));
    }
    if (transfer.outcome != TRANSFER_MEASURED) {
        results_add(results, row,
                    transfer.outcome == TRANSFER_FAILED ? RESULT_CRITICAL : RESULT_UNKNOWN,
                    transfer.error.text);
        return;
    }
    json_object_set_new(row, "gbps", json_of_gbps(transfer.bytes_per_second));
    json_object_set_new(row, "latencyMicroseconds",
                        json_real(round((double)transfer.latency_ns / 10) / 100));

    enum result_status status = expectation_judge(expectation, transfer.bytes_per_second);
    results_add(results, row, status, reasons[status]);
}

static enum exit_status run_trials(const struct invocation *invocation, const struct trials *trials,
                                   const struct terms *terms)
{
    struct results results = {0};

    announce(trials, terms);
    for (size_t i = 0; i < trials->count; i++) {
        const struct trial *trial = &trials->items[i];
        json_t *from = json_of_port(&trial->from);
        json_t *to = json_of_port(&trial->to);

        fprintf(stderr, "Test %zu of %zu: %s to %s\n", i + 1, trials->count,
                json_string_value(from), json_string_value(to));
        judge(trial, terms, json_pack("{so so}", "from", from, "to", to), &results);
    }
    return results_print(invocation, &results, headings);
}

enum exit_status command_bandwidth(const struct invocation *invocation)
{
    struct alert_input host;
    struct trials trials;
    struct terms terms;
    struct error error;

    if (read_terms(invocation->options, &terms, &error) ||
        read_host(&invocation->settings, &host, &error))
        return results_refuse(invocation, &error);

    enum exit_status status = trials_choose(&trials, host.snapshot, invocation->operands,
                                            invocation->operand_count, &error)
                                  ? results_refuse(invocation, &error)
                                  : run_trials(invocation, &trials, &terms);
    free(trials.items);
    alert_input_release(host);
    return status;
}
