/* Hands notifications to the master, which sends them to its own sinks.
 *
 * One goes at a time and is kept until the master has answered. send_v2trap() would tell nothing of
 * its fate, and a burst of it leaves both sides blocked in write(). */
#pragma once

#include "alerts/service.h"
#include "snmp/handler.h"

struct notifier;

/* Writes to `wake_fd` when there is something new to send. */
struct notifier *notifier_new(int wake_fd);
void notifier_free(struct notifier *notifier);

/* For the alerts' thread. */
struct alert_listener notifier_listener(struct notifier *notifier);

/* For net-snmp's: sends what is due over `session`, which is NULL while the master is away.
 * Returns the milliseconds until it should be called again, or -1. */
int notifier_work(struct notifier *notifier, struct handler *handler, netsnmp_session *session);

/* The answer that it waits for will not come. */
void notifier_lose_master(struct notifier *notifier);
