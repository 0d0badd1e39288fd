#include "snmp/subagent.h"

#include "collectors/base/clock.h"
#include "collectors/base/log.h"
#include "collectors/base/mem.h"
#include "collectors/base/text.h"
#include "collectors/base/thread.h"
#include "snmp/handler.h"
#include "snmp/netsnmp.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define NAME "ibwatch"

enum { PING_INTERVAL_S = 5, STOP_TIMEOUT_MS = 1500, MAX_DESCRIPTORS = 16 };

struct subagent {
    char *address;
    struct mib_oid root;
    struct registry *registry;
    pthread_t thread;
    int stop_fd;
    bool connected;
    bool stopping;
};

static int on_log(int major, int minor, void *message, void *context)
{
    const char *text = ((const struct snmp_log_message *)message)->msg;

    (void)major, (void)minor, (void)context;
    /* This line is all that net-snmp makes of the master's duplicateRegistration. */
    if (strstr(text, "registering pdu failed: 263"))
        log_error("snmp: another agent already serves snmp.root-oid; is a second ibwatch running?");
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

    (void)major, (void)session;
    if (connected && !subagent->connected)
        log_info("snmp: connected to the AgentX master at %s", subagent->address);
    else if (!connected && subagent->connected && !subagent->stopping)
        log_warning("snmp: lost the AgentX master at %s; trying again every %d s",
                    subagent->address, PING_INTERVAL_S);
    subagent->connected = connected;
    return SNMP_ERR_NOERROR;
}

static void explain_no_master(const struct subagent *subagent)
{
    const char *path = text_after(subagent->address, "unix:");

    if (!path)
        path = subagent->address;
    if (*path == '/' && access(path, W_OK) != 0 && errno == EACCES)
        log_warning("snmp: no permission to use %s; see agentXPerms in snmpd.conf", path);
    else
        log_warning("snmp: no AgentX master at %s; trying again every %d s. snmpd.conf needs "
                    "\"master agentx\"",
                    subagent->address, PING_INTERVAL_S);
}

/* No configuration files, state files, MIB files or signals. */
static void start_library(struct subagent *subagent)
{
    static const int switches[] = {
        NETSNMP_DS_LIB_DONT_READ_CONFIGS,       NETSNMP_DS_LIB_DONT_PERSIST_STATE,
        NETSNMP_DS_LIB_DISABLE_PERSISTENT_LOAD, NETSNMP_DS_LIB_DISABLE_PERSISTENT_SAVE,
        NETSNMP_DS_LIB_ALARM_DONT_USE_SIG,
    };

    snmp_enable_calllog();
    snmp_register_callback(SNMP_CALLBACK_LIBRARY, SNMP_CALLBACK_LOGGING, on_log, NULL);
    for (size_t i = 0; i < COUNT_OF(switches); i++)
        netsnmp_ds_set_boolean(NETSNMP_DS_LIBRARY_ID, switches[i], 1);
    netsnmp_set_mib_directory("");
    /* These, not the AgentX settings of the same name, bound a call to a frozen master. */
    netsnmp_ds_set_int(NETSNMP_DS_LIBRARY_ID, NETSNMP_DS_LIB_TIMEOUT, 1);
    netsnmp_ds_set_int(NETSNMP_DS_LIBRARY_ID, NETSNMP_DS_LIB_RETRIES, 0);
    netsnmp_ds_set_boolean(NETSNMP_DS_APPLICATION_ID, NETSNMP_DS_AGENT_ROLE, 1);
    netsnmp_ds_set_boolean(NETSNMP_DS_APPLICATION_ID, NETSNMP_DS_AGENT_NO_CONNECTION_WARNINGS, 1);
    netsnmp_ds_set_string(NETSNMP_DS_APPLICATION_ID, NETSNMP_DS_AGENT_X_SOCKET, subagent->address);

    init_agent(NAME);
    /* init_agent() overwrites it. */
    netsnmp_ds_set_int(NETSNMP_DS_APPLICATION_ID, NETSNMP_DS_AGENT_AGENTX_PING_INTERVAL,
                       PING_INTERVAL_S);
    snmp_register_callback(SNMP_CALLBACK_APPLICATION, SNMPD_CALLBACK_INDEX_START, on_connection,
                           subagent);
    snmp_register_callback(SNMP_CALLBACK_APPLICATION, SNMPD_CALLBACK_INDEX_STOP, on_connection,
                           subagent);
}

static void stop_library(struct subagent *subagent)
{
    /* snmp_shutdown() would free() the contexts of callbacks that are still registered. */
    snmp_unregister_callback(SNMP_CALLBACK_APPLICATION, SNMPD_CALLBACK_INDEX_START, on_connection,
                             subagent, 1);
    snmp_unregister_callback(SNMP_CALLBACK_APPLICATION, SNMPD_CALLBACK_INDEX_STOP, on_connection,
                             subagent, 1);
    snmp_shutdown(NAME);
    shutdown_agent();
}

/* Waits for a request, an alarm or the order to stop. */
static void take_turn(struct subagent *subagent, netsnmp_large_fd_set *set)
{
    struct pollfd fds[MAX_DESCRIPTORS] = {{.fd = subagent->stop_fd, .events = POLLIN}};
    struct timeval timeout = {0};
    nfds_t count = 1;
    int limit = 0;
    int no_timeout = 1;

    NETSNMP_LARGE_FD_ZERO(set);
    snmp_select_info2(&limit, set, &timeout, &no_timeout);
    for (int fd = 0; fd < limit && count < MAX_DESCRIPTORS; fd++)
        if (NETSNMP_LARGE_FD_ISSET(fd, set))
            fds[count++] = (struct pollfd){.fd = fd, .events = POLLIN};

    int wait_ms = (int)(timeout.tv_sec * 1000 + (timeout.tv_usec + 999) / 1000);
    int ready = poll(fds, count, no_timeout ? -1 : wait_ms);
    subagent->stopping = fds[0].revents != 0;
    if (ready > 0) {
        for (nfds_t i = 1; i < count; i++)
            if (!fds[i].revents)
                NETSNMP_LARGE_FD_CLR(fds[i].fd, set);
        snmp_read2(set);
    } else if (ready == 0) {
        snmp_timeout();
    }
    run_alarms();
    netsnmp_check_outstanding_agent_requests();
}

static void *run(void *argument)
{
    struct subagent *subagent = argument;
    netsnmp_large_fd_set set;

    start_library(subagent);

    struct handler *handler = handler_new(&subagent->root, subagent->registry);
    init_snmp(NAME);
    if (!subagent->connected)
        explain_no_master(subagent);

    netsnmp_large_fd_set_init(&set, FD_SETSIZE);
    while (!subagent->stopping)
        take_turn(subagent, &set);
    netsnmp_large_fd_set_cleanup(&set);
    stop_library(subagent);
    handler_free(handler);
    return NULL;
}

static void free_subagent(struct subagent *subagent)
{
    if (subagent->stop_fd >= 0)
        close(subagent->stop_fd);
    free(subagent->address);
    free(subagent);
}

void subagent_prepare_environment(void)
{
    /* What no call can set: load no MIB, and make no folder for certificates. The locale stays
     * ours, although net-snmp sets it from the environment. */
    setenv("MIBS", "", 1);
    setenv("SNMP_PERSISTENT_DIR", "/dev/null", 1);
    setenv("LC_ALL", "C", 1);
}

int subagent_start(const char *address, const struct mib_oid *root, struct registry *registry,
                   struct subagent **started)
{
    struct subagent *subagent = mem_alloc(1, sizeof(*subagent));

    subagent->address = mem_strdup(address);
    subagent->root = *root;
    subagent->registry = registry;
    subagent->stop_fd = eventfd(0, EFD_CLOEXEC);

    int err = subagent->stop_fd < 0
                  ? -errno
                  : thread_start(&subagent->thread, "ibwatch-snmp", run, subagent);
    if (err)
        free_subagent(subagent);
    else
        *started = subagent;
    return err;
}

bool subagent_stop(struct subagent *subagent)
{
    if (!subagent)
        return true;
    eventfd_write(subagent->stop_fd, 1);
    if (!thread_join_within(subagent->thread, STOP_TIMEOUT_MS))
        return false;
    free_subagent(subagent);
    return true;
}
