/* Changes of alerts as one message for people to read. A storm is counted, and only its worst
 * alerts are listed. Each function takes at least one event. */
#pragma once

#include "alerts/delivery/formats.h"

void message_for_slack(json_t *events, struct sending_time time, struct buf *out);
void message_for_mail(json_t *events, struct sending_time time, struct buf *out);
void message_for_syslog(json_t *events, struct sending_time time, struct buf *out);
