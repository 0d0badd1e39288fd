/* What visit.c shares with the two files that take some of its replies. */
#pragma once

#include "collectors/fabric/sweep/walk_state.h"

typedef void reply_taker(struct walk *walk, struct visit *visit, const struct mad_reply *reply);

/* visit.c */
void visit_ask(struct walk *walk, struct visit *visit, enum smp_attribute attribute, unsigned port);

/* The port of the visited node that a reply is about. */
struct end *visit_port_of(struct walk *walk, const struct visit *visit,
                          const struct mad_reply *reply);

/* switch_ports.c */
void switch_read_ports(struct walk *walk, struct visit *visit);
void switch_read_port(struct walk *walk, struct end *end);
reply_taker switch_take_state_table, switch_take_port_info, switch_miss_port_info;

/* link_state.c */
void link_take_state(struct walk *walk, struct end *end, const struct port_info *info,
                     const uint8_t *data);
void link_ask_extras(struct walk *walk, struct visit *visit, struct end *end);
reply_taker link_take_fdr10, link_take_extended_info;
