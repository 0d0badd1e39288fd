/* The most that AgentX allows: a raw handler that looks nothing up. empty-subagent SOCKET ROWS */
#include "snmp/netsnmp.h"

#include <stdlib.h>

/* As long as a cell of the table of a fabric's ports. */
static oid cell[] = {1, 3,  6, 1, 4,  1,  8072, 9999, 9999, 1, 1, 17,
                     1, 28, 2, 0, 94, 32, 0,    0,    0,    0, 0};
static oid rows;

enum { ROOT_LENGTH = 10, LAST = OID_LENGTH(cell) - 1 };

static int handle(netsnmp_mib_handler *self, netsnmp_handler_registration *registration,
                  netsnmp_agent_request_info *info, netsnmp_request_info *requests)
{
    (void)self, (void)registration, (void)info;
    for (; requests; requests = requests->next) {
        netsnmp_variable_list *variable = requests->requestvb;

        cell[LAST] = variable->name_length > LAST ? variable->name[LAST] + 1 : 1;
        if (cell[LAST] > rows)
            continue;
        snmp_set_var_objid(variable, cell, OID_LENGTH(cell));
        snmp_set_var_typed_value(variable, ASN_COUNTER64, &(struct counter64){0},
                                 sizeof(struct counter64));
    }
    return SNMP_ERR_NOERROR;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return EXIT_FAILURE;
    rows = strtoul(argv[2], NULL, 10);
    netsnmp_ds_set_boolean(NETSNMP_DS_APPLICATION_ID, NETSNMP_DS_AGENT_ROLE, 1);
    netsnmp_ds_set_string(NETSNMP_DS_APPLICATION_ID, NETSNMP_DS_AGENT_X_SOCKET, argv[1]);
    init_agent("empty");
    if (netsnmp_register_handler(netsnmp_create_handler_registration(
            "empty", handle, cell, ROOT_LENGTH, HANDLER_CAN_RONLY)) != MIB_REGISTERED_OK)
        return EXIT_FAILURE;
    init_snmp("empty");
    for (;;)
        agent_check_and_process(1);
}
