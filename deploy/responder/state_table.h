/* SwitchPortStateTable, from the PortInfo that ibsim has given.
 *
 * A port that is Down or Active stays so until the model notes a change, and is not asked for
 * again. One that is on its way up is asked for at each read, since the SM moves it unseen. */
#pragma once

#include "model.h"

/* Takes note of a port's state from a reply, and makes port 0 announce the table. */
void state_table_see_port(const struct node *node, uint8_t *port_info_mad, uint64_t asked_ns);

/* The first port from `first` on that ibsim has to be asked for, or -1. */
int state_table_doubtful_port(const struct node *node, unsigned first);

/* Turns the request's data into the answer's, and returns the MAD's status. */
unsigned state_table_answer(const struct node *node, uint8_t *mad);
