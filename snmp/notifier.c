#include "snmp/notifier.h"

#include "collectors/base/clock.h"
#include "collectors/base/log.h"
#include "collectors/base/mem.h"
#include "snmp/outbox.h"

#include <pthread.h>
#include <sys/eventfd.h>

enum {
    AGENTX_NOTIFY_PDU = 12, /* RFC 2741; net-snmp does not install the header that names it */
    /* Far longer than a ping takes to detect a lost snmpd, so that a slow snmpd does not get a
       notification twice. */
    ANSWER_TIMEOUT_S = 60,
};

struct notifier {
    int wake_fd;
    int awaited_request; /* 0 if none */

    pthread_mutex_t lock;
    struct outbox *outbox;
    bool is_filling; /* so the table of alerts is behind, and a storm is not yet counted whole */
};

struct notifier *notifier_new(int wake_fd)
{
    struct notifier *notifier = mem_alloc(1, sizeof(*notifier));

    notifier->wake_fd = wake_fd;
    notifier->outbox = outbox_new();
    pthread_mutex_init(&notifier->lock, NULL);
    return notifier;
}

void notifier_free(struct notifier *notifier)
{
    outbox_free(notifier->outbox);
    pthread_mutex_destroy(&notifier->lock);
    free(notifier);
}

static void on_change(void *context, const struct alert *alert)
{
    struct notifier *notifier = context;

    pthread_mutex_lock(&notifier->lock);
    notifier->is_filling = true;
    outbox_post(notifier->outbox, alert);
    pthread_mutex_unlock(&notifier->lock);
}

static void on_published(void *context)
{
    struct notifier *notifier = context;

    pthread_mutex_lock(&notifier->lock);
    if (notifier->is_filling)
        eventfd_write(notifier->wake_fd, 1);
    notifier->is_filling = false;
    pthread_mutex_unlock(&notifier->lock);
}

struct alert_listener notifier_listener(struct notifier *notifier)
{
    return (struct alert_listener){{on_change, notifier}, on_published};
}

static int on_answer(int operation, netsnmp_session *session, int request, netsnmp_pdu *answer,
                     void *context)
{
    struct notifier *notifier = context;

    (void)session;
    if (request != notifier->awaited_request)
        return 1;
    notifier->awaited_request = 0;
    if (operation != NETSNMP_CALLBACK_OP_RECEIVED_MESSAGE)
        return 1;
    if (answer->errstat)
        log_warning("snmp: the AgentX master has refused a notification with error %ld",
                    answer->errstat);
    pthread_mutex_lock(&notifier->lock);
    outbox_confirm(notifier->outbox);
    pthread_mutex_unlock(&notifier->lock);
    return 1;
}

static void send_to_master(struct notifier *notifier, const struct notification *notification,
                           struct handler *handler, netsnmp_session *session)
{
    netsnmp_pdu *pdu = snmp.pdu_create(AGENTX_NOTIFY_PDU);

    if (!pdu)
        abort(); /* out of memory */
    pdu->sessid = session->sessid;
    pdu->flags |= UCD_MSG_FLAG_PDU_TIMEOUT;
    pdu->time = ANSWER_TIMEOUT_S;
    handler_describe_notification(handler, notification->kind, notification->row, pdu);
    notifier->awaited_request = snmp.async_send(session, pdu, on_answer, notifier);
    if (!notifier->awaited_request)
        snmp.free_pdu(pdu);
}

int notifier_work(struct notifier *notifier, struct handler *handler, netsnmp_session *session)
{
    if (!session || notifier->awaited_request)
        return -1;

    uint64_t now_ms = clock_now_ms();
    pthread_mutex_lock(&notifier->lock);
    const struct notification *next =
        notifier->is_filling ? NULL : outbox_next(notifier->outbox, now_ms);
    uint64_t due_ms = notifier->is_filling ? OUTBOX_NEVER : outbox_due_ms(notifier->outbox);
    pthread_mutex_unlock(&notifier->lock);

    /* Sending may block, so the lock is not held. Only this thread removes the notification. */
    if (next)
        send_to_master(notifier, next, handler, session);
    return due_ms == OUTBOX_NEVER ? -1 : (int)(due_ms - now_ms);
}

void notifier_lose_master(struct notifier *notifier)
{
    notifier->awaited_request = 0;
}
