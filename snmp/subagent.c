#include "snmp/subagent.h"

#include "collectors/base/clock.h"
#include "collectors/base/log.h"
#include "collectors/base/mem.h"
#include "collectors/base/text.h"
#include "collectors/base/thread.h"
#include "snmp/draft_mib.h"
#include "snmp/notifier.h"

#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define NAME "ibwatch"

enum { PING_INTERVAL_S = 5, STOP_TIMEOUT_MS = 1500, MAX_DESCRIPTORS = 16 };

struct subagent {
    char *address;
    char *root;
    bool serves_fabric_ports;
    struct mib_source source;
    struct notifier *notifier;
    pthread_t thread;
    int wake_fd;
    atomic_bool stopping;

    /* Only the subagent's thread uses these. */
    netsnmp_session *master; /* NULL while snmpd is not connected */
    enum { NOT_EXPLAINED, EXPLAINED_ABSENCE, EXPLAINED_PERMISSIONS } explained;
};

static int on_log(int major, int minor, void *message, void *context)
{
    const char *text = ((const struct snmp_log_message *)message)->msg;

    (void)major, (void)minor, (void)context;
    /* This line is all that net-snmp makes of the master's duplicateRegistration. */
    if (strstr(text, "registering pdu failed: 263"))
        log_error("snmp: another AgentX subagent already serves snmp.root-oid or the "
                  "IETF's " DRAFT_MIB_ROOT
                  ", so ibwatch cannot serve that tree. If a second ibwatch is running, stop it "
                  "and then restart this ibwatch");
    else if (strstr(text, "registering pdu failed"))
        log_error("snmp: %s", text);
    else
        log_debug("snmp: %s", text);
    return SNMP_ERR_NOERROR;
}

static int on_connection(int major, int minor, void *session, void *context)
{
    struct subagent *subagent = context;
    bool connected = minor == SNMPD_CALLBACK_INDEX_START;

    (void)major;
    if (connected && !subagent->master) {
        log_info("snmp: connected to the AgentX master at %s", subagent->address);
    } else if (!connected && subagent->master && !subagent->stopping) {
        log_warning("snmp: lost the AgentX master at %s; trying again every %d s",
                    subagent->address, PING_INTERVAL_S);
        subagent->explained = EXPLAINED_ABSENCE;
    }
    subagent->master = connected ? session : NULL;
    notifier_lose_master(subagent->notifier);
    return SNMP_ERR_NOERROR;
}

/* Once for each cause: snmpd may come up later, and with a socket that keeps us out. */
static void explain_no_master(struct subagent *subagent)
{
    const char *path = text_after(subagent->address, "unix:");

    if (!path)
        path = subagent->address;
    if (*path == '/' && access(path, W_OK) != 0 && errno == EACCES) {
        if (subagent->explained != EXPLAINED_PERMISSIONS)
            log_warning(
                "snmp: no permission to use %s; see agentXPerms in snmpd.conf, and the mode of "
                "the socket's folder",
                path);
        subagent->explained = EXPLAINED_PERMISSIONS;
    } else if (subagent->explained == NOT_EXPLAINED) {
        log_warning("snmp: no AgentX master at %s; trying again every %d s. snmpd.conf needs "
                    "\"master agentx\"",
                    subagent->address, PING_INTERVAL_S);
        subagent->explained = EXPLAINED_ABSENCE;
    }
}

/* No configuration files, state files, MIB files or signals. */
static void start_library(struct subagent *subagent)
{
    static const int switches[] = {
        NETSNMP_DS_LIB_DONT_READ_CONFIGS,       NETSNMP_DS_LIB_DONT_PERSIST_STATE,
        NETSNMP_DS_LIB_DISABLE_PERSISTENT_LOAD, NETSNMP_DS_LIB_DISABLE_PERSISTENT_SAVE,
        NETSNMP_DS_LIB_ALARM_DONT_USE_SIG,
    };

    snmp.enable_calllog();
    snmp.register_callback(SNMP_CALLBACK_LIBRARY, SNMP_CALLBACK_LOGGING, on_log, NULL);
    for (size_t i = 0; i < COUNT_OF(switches); i++)
        snmp.ds_set_boolean(NETSNMP_DS_LIBRARY_ID, switches[i], 1);
    snmp.set_mib_directory("");
    snmp.ds_set_boolean(NETSNMP_DS_APPLICATION_ID, NETSNMP_DS_AGENT_ROLE, 1);
    snmp.ds_set_boolean(NETSNMP_DS_APPLICATION_ID, NETSNMP_DS_AGENT_NO_CONNECTION_WARNINGS, 1);
    snmp.ds_set_string(NETSNMP_DS_APPLICATION_ID, NETSNMP_DS_AGENT_X_SOCKET, subagent->address);

    snmp.init_agent(NAME);
    /* Set after init_agent(), which overwrites the ping interval. */
    snmp.ds_set_int(NETSNMP_DS_APPLICATION_ID, NETSNMP_DS_AGENT_AGENTX_PING_INTERVAL,
                    PING_INTERVAL_S);
    snmp.register_callback(SNMP_CALLBACK_APPLICATION, SNMPD_CALLBACK_INDEX_START, on_connection,
                           subagent);
    snmp.register_callback(SNMP_CALLBACK_APPLICATION, SNMPD_CALLBACK_INDEX_STOP, on_connection,
                           subagent);
}

static void stop_library(struct subagent *subagent)
{
    /* snmp_shutdown() would free() the contexts of callbacks that are still registered. */
    snmp.unregister_callback(SNMP_CALLBACK_APPLICATION, SNMPD_CALLBACK_INDEX_START, on_connection,
                             subagent, 1);
    snmp.unregister_callback(SNMP_CALLBACK_APPLICATION, SNMPD_CALLBACK_INDEX_STOP, on_connection,
                             subagent, 1);
    snmp.shutdown(NAME);
    snmp.shutdown_agent();
}

/* Waits for a request, an alarm or a wake-up; for `longest_ms` at most, unless that is -1. */
static void take_turn(struct subagent *subagent, netsnmp_large_fd_set *set, int longest_ms)
{
    struct pollfd fds[MAX_DESCRIPTORS] = {{.fd = subagent->wake_fd, .events = POLLIN}};
    struct timeval timeout = {0};
    nfds_t count = 1;
    int limit = 0;
    int no_timeout = 1;

    NETSNMP_LARGE_FD_ZERO(set);
    snmp.select_info2(&limit, set, &timeout, &no_timeout);
    for (int fd = 0; fd < limit && count < MAX_DESCRIPTORS; fd++)
        if (snmp.large_fd_is_set(fd, set))
            fds[count++] = (struct pollfd){.fd = fd, .events = POLLIN};

    int wait_ms = (int)(timeout.tv_sec * 1000 + (timeout.tv_usec + 999) / 1000);
    int ready = poll(
        fds, count, no_timeout || (longest_ms >= 0 && longest_ms < wait_ms) ? longest_ms : wait_ms);
    if (fds[0].revents)
        eventfd_read(subagent->wake_fd, &(eventfd_t){0});
    if (ready > 0) {
        for (nfds_t i = 1; i < count; i++)
            if (!fds[i].revents)
                snmp.large_fd_clr(fds[i].fd, set);
        snmp.read2(set);
    } else if (ready == 0) {
        snmp.timeout();
    }
    snmp.run_alarms();
    snmp.check_outstanding_agent_requests();
}

static const struct table *acquire_served(void *context, const struct table_schema *schema)
{
    const struct subagent *subagent = context;

    if (schema->snmp_is_long && !subagent->serves_fabric_ports)
        return NULL;
    return subagent->source.acquire(subagent->source.context, schema);
}

static void *run(void *argument)
{
    struct subagent *subagent = argument;
    netsnmp_large_fd_set set;

    start_library(subagent);

    struct handler *own =
        handler_new(subagent->root, ibwatch_mib_new((struct mib_source){acquire_served, subagent}));
    struct handler *draft = handler_new(DRAFT_MIB_ROOT, draft_mib_new(&subagent->source));
    snmp.init_snmp(NAME);
    snmp.large_fd_set_init(&set, FD_SETSIZE);
    while (!subagent->stopping) {
        if (!subagent->master)
            explain_no_master(subagent);
        take_turn(subagent, &set, notifier_work(subagent->notifier, own, subagent->master));
    }
    snmp.large_fd_set_cleanup(&set);
    stop_library(subagent);
    handler_free(draft);
    handler_free(own);
    return NULL;
}

static void free_subagent(struct subagent *subagent)
{
    if (subagent->wake_fd >= 0)
        close(subagent->wake_fd);
    notifier_free(subagent->notifier);
    free(subagent->address);
    free(subagent->root);
    free(subagent);
}

const char *subagent_check_library(void)
{
    struct error error;

    if (netsnmp_load(&error) == 0)
        return NULL;
    log_error("%s", error.text);
    return "an empty value, as net-snmp is missing";
}

void subagent_prepare_environment(void)
{
    /* What no call can set: load no MIB, and make no folder for certificates. The locale stays
     * ours, although net-snmp sets it from the environment. */
    setenv("MIBS", "", 1);
    setenv("SNMP_PERSISTENT_DIR", "/dev/null", 1);
    setenv("LC_ALL", "C", 1);
}

int subagent_start(const struct snmp_config *config, struct mib_source source,
                   struct subagent **started, struct error *error)
{
    struct subagent *subagent = mem_alloc(1, sizeof(*subagent));

    subagent->address = mem_strdup(config->agentx);
    subagent->root = mem_strdup(config->root_oid);
    subagent->serves_fabric_ports = config->fabric_ports;
    subagent->source = source;
    subagent->wake_fd = eventfd(0, EFD_CLOEXEC);

    int err = subagent->wake_fd < 0 ? -errno : 0;
    subagent->notifier = notifier_new(subagent->wake_fd);
    if (!err)
        err = thread_start(&subagent->thread, "ibwatch-snmp", run, subagent);
    if (err)
        free_subagent(subagent);
    else
        *started = subagent;
    return err ? error_set(error, "cannot start the AgentX subagent: %s", strerror(-err)) : 0;
}

struct alert_listener subagent_listener(struct subagent *subagent)
{
    return notifier_listener(subagent->notifier);
}

bool subagent_stop(struct subagent *subagent)
{
    if (!subagent)
        return true;
    subagent->stopping = true;
    eventfd_write(subagent->wake_fd, 1);
    if (!thread_join_within(subagent->thread, STOP_TIMEOUT_MS))
        return false;
    free_subagent(subagent);
    return true;
}
