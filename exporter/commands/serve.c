/* ibwatch serve: starts the daemon, then sleeps until a signal says to reload or to stop. */
#include "collectors/base/clock.h"
#include "collectors/base/log.h"
#include "collectors/base/mem.h"
#include "collectors/base/text.h"
#include "exporter/agent.h"
#include "exporter/commands/commands.h"
#include "exporter/systemd.h"
#include "exporter/unmatched.h"
#include "snmp/subagent.h"

#include <semaphore.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

enum { READY_POLL_MS = 100 };

static const struct agent_purpose purpose = {
    .is_daemon = true,
    .state = STATE_WRITTEN,
    .fabric_use.declaration = DECLARATION_STORED,
};

/* A handler rather than sigwait(), as a preloaded library may have a thread that takes signals. */
static sem_t signalled;
static atomic_bool stop_wanted;
static _Atomic(struct runner *) interruptible;

static void on_signal(int number)
{
    struct runner *runner = interruptible;

    if (number != SIGHUP)
        stop_wanted = true;
    /* The main thread may be in a reload, waiting for a scrape that waits for a device. */
    if (number != SIGHUP && runner)
        runner_interrupt(runner); // NOLINT(bugprone-signal-handler,cert-sig30-c)
    sem_post(&signalled);
}

static void catch_signals(void)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGTERM};
    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};

    sem_init(&signalled, 0, 0);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaction(numbers[i], &action, NULL);
}

static bool belongs_to_runner(const struct setting *setting)
{
    return setting->offset - offsetof(struct settings, runner) < sizeof(struct runner_config);
}

static void free_settings(struct settings *settings)
{
    if (settings)
        settings_fini(settings);
    free(settings);
}

/* `reloaded` holds the settings of the last reload, and is NULL before the first. */
static void reload(const struct invocation *invocation, struct settings **reloaded,
                   struct agent *agent, struct http_server *server)
{
    const struct settings *current = *reloaded ? *reloaded : &invocation->settings;
    struct settings *next = mem_alloc(1, sizeof(*next));
    struct agent_inputs inputs = {0};
    struct error error;
    bool runner_changed = false;

    if (settings_load(next, &invocation->flags, environ, &error) ||
        agent_inputs_load(&inputs, next, purpose, &error) ||
        http_server_configure(server, &next->web, &error)) {
        log_error("%s; the old settings stay in force", error.text);
        agent_inputs_fini(&inputs);
        free_settings(next);
        return;
    }
    log_set_level(next->log_level);
    for (const struct setting *setting = all_settings; setting->name; setting++) {
        if (!setting_differs(current, next, setting))
            continue;
        runner_changed |= belongs_to_runner(setting);
        if (setting->needs_restart)
            log_warning("%s has changed; restart ibwatch to apply the change", setting->name);
    }
    /* Restarting the collectors at every reload would make a whole fleet query the subnet manager
     * at once. */
    agent_configure(agent, next, inputs, runner_changed);
    free_settings(*reloaded);
    *reloaded = next;
    log_info("reloaded the settings");
}

static const struct table *acquire_table(void *agent, const struct table_schema *schema)
{
    return agent_acquire_table(agent, schema);
}

static int start(const struct settings *settings, struct agent *agent, struct subagent **subagent,
                 struct http_server **server, struct error *error)
{
    if (*settings->snmp.agentx) {
        if (subagent_start(&settings->snmp, (struct mib_source){acquire_table, agent}, subagent,
                           error))
            return -EINVAL;
        alert_service_listen(agent->alerts, subagent_listener(*subagent));
    }
    *server = http_server_new(agent, NULL);
    if (!*server)
        return error_set(error, "cannot start the HTTP server's thread");
    if (http_server_configure(*server, &settings->web, error))
        return -EINVAL;
    if (runner_start(agent->runner) || fabric_service_start(agent->fabric))
        return error_set(error, "cannot start the collectors' threads");
    jobs_service_start(agent->jobs);
    return 0;
}

/* Returns whether a signal has come. */
static bool wait_for_signal(uint64_t timeout_ms)
{
    struct timespec deadline = clock_timespec(clock_now_ns() + timeout_ms * NS_PER_MS);

    return (timeout_ms ? sem_clockwait(&signalled, CLOCK_MONOTONIC, &deadline)
                       : sem_wait(&signalled)) == 0;
}

static void run_until_stopped(const struct invocation *invocation, struct agent *agent,
                              struct http_server *server)
{
    uint64_t watchdog_ms = systemd_watchdog_interval_ms();
    struct settings *reloaded = NULL;
    bool checks_targets = true;

    systemd_notify("READY=1");
    while (!stop_wanted) {
        if (wait_for_signal(checks_targets ? READY_POLL_MS : watchdog_ms) && !stop_wanted) {
            systemd_notify("RELOADING=1");
            reload(invocation, &reloaded, agent, server);
            systemd_notify("READY=1");
            checks_targets = true;
        } else if (checks_targets && agent_is_ready(agent)) {
            unmatched_targets_warn(agent, reloaded ? reloaded : &invocation->settings);
            checks_targets = false;
        }
        /* This takes the locks that the collectors share, so a deadlock stops the pings to
         * systemd's watchdog. */
        if (watchdog_ms) {
            alert_input_release(agent_alert_input(agent));
            systemd_notify("WATCHDOG=1");
        }
    }
    systemd_notify("STOPPING=1");
    free_settings(reloaded);
}

/* No agent runs, so nothing is sent, delivered or stored. */
static enum exit_status serve_bundle(const struct invocation *invocation)
{
    const struct settings *settings = &invocation->settings;
    struct http_config web = settings->web;
    struct name loopback = {.text = "127.0.0.1:10315"};
    struct error error;

    /* Whoever opens a stranger's bundle does not mean to show it to the whole network. */
    if (setting_origin(settings, setting_find("web.listen-address")) == FROM_DEFAULT)
        web.addresses = (struct names){&loopback, 1, 1};
    catch_signals();

    struct http_server *server = http_server_new(NULL, invocation->bundle);
    int err = server ? http_server_configure(server, &web, &error)
                     : error_set(&error, "cannot start the HTTP server's thread");
    if (err)
        log_error("%s", error.text);
    while (!err && !stop_wanted)
        wait_for_signal(0);
    http_server_free(server);
    return err ? EXIT_FAILED : EXIT_OK;
}

enum exit_status command_serve(const struct invocation *invocation)
{
    struct subagent *subagent = NULL;
    struct http_server *server = NULL;
    struct agent_inputs inputs;
    static struct agent agent; /* a thread that is stuck may outlive this function */
    struct error error;

    if (invocation->bundle)
        return serve_bundle(invocation);
    if (http_config_check(&invocation->settings.web, &error) ||
        agent_inputs_load(&inputs, &invocation->settings, purpose, &error)) {
        log_error("%s", error.text);
        return EXIT_USAGE;
    }
    catch_signals();
    log_info("version %s is starting", IBWATCH_VERSION);
    subagent_prepare_environment();

    int err = agent_init(&agent, &invocation->settings, inputs);
    interruptible = agent.runner;
    err = err ? error_set(&error, "cannot start the alert thread: %s", strerror(-err))
              : start(&invocation->settings, &agent, &subagent, &server, &error);
    if (err)
        log_error("%s", error.text);
    else
        run_until_stopped(invocation, &agent, server);

    interruptible = NULL;
    runner_interrupt(agent.runner);
    http_server_free(server);
    if (subagent)
        alert_service_listen(agent.alerts, (struct alert_listener){0});
    agent.is_in_use = !subagent_stop(subagent);
    agent_fini(&agent);
    return err ? EXIT_FAILED : EXIT_OK;
}
