#include "snmp/handler.h"

#include "collectors/base/log.h"
#include "collectors/base/mem.h"
#include "snmp/netsnmp.h"

struct handler {
    oid root[MIB_MAX_ROOT];
    size_t root_length;
    struct registry *registry;
    struct mib *mib;
    struct mib_value value;
};

/* The part of a requested OID below the root. False if it lies past the whole tree. */
static bool relative_oid(const struct handler *handler, const netsnmp_variable_list *variable,
                         struct mib_oid *relative)
{
    int order = snmp_oid_compare(variable->name, MIN(variable->name_length, handler->root_length),
                                 handler->root, handler->root_length);

    relative->length = 0;
    for (size_t i = handler->root_length;
         order == 0 && i < variable->name_length && relative->length < MIB_MAX_OID; i++)
        relative->parts[relative->length++] = (uint32_t)variable->name[i];
    return order <= 0;
}

static void set_name(const struct handler *handler, netsnmp_variable_list *variable,
                     const struct mib_oid *relative)
{
    oid name[MIB_MAX_ROOT + MIB_MAX_OID];

    memcpy(name, handler->root, handler->root_length * sizeof(oid));
    for (size_t i = 0; i < relative->length; i++)
        name[handler->root_length + i] = relative->parts[i];
    snmp_set_var_objid(variable, name, handler->root_length + relative->length);
}

static void set_value(netsnmp_variable_list *variable, struct mib_value *value)
{
    struct counter64 halves = {.high = value->number >> 32, .low = value->number & UINT32_MAX};

    switch (value->type) {
    case MIB_TEXT:
        snmp_set_var_typed_value(variable, ASN_OCTET_STR, buf_str(&value->text),
                                 value->text.length);
        break;
    case MIB_GAUGE32:
        snmp_set_var_typed_value(variable, ASN_GAUGE, &halves.low, sizeof(halves.low));
        break;
    case MIB_COUNTER64:
        snmp_set_var_typed_value(variable, ASN_COUNTER64, &halves, sizeof(halves));
        break;
    }
}

static void answer(struct handler *handler, const struct snapshot *view,
                   netsnmp_agent_request_info *info, netsnmp_request_info *request)
{
    netsnmp_variable_list *variable = request->requestvb;
    enum mib_result result = MIB_NO_OBJECT;
    struct mib_oid relative;

    if (!relative_oid(handler, variable, &relative))
        return;
    if (info->mode == MODE_GET || request->inclusive) {
        result = mib_get(handler->mib, view, &relative, &handler->value);
        if (result == MIB_FOUND && variable->name_length > handler->root_length + relative.length)
            result = MIB_NO_INSTANCE;
    }

    if (result == MIB_FOUND) {
        set_value(variable, &handler->value);
    } else if (info->mode == MODE_GET) {
        netsnmp_set_request_error(
            info, request, result == MIB_NO_OBJECT ? SNMP_NOSUCHOBJECT : SNMP_NOSUCHINSTANCE);
    } else if (mib_get_next(handler->mib, view, &relative, &handler->value)) {
        /* Past the end the variable stays as it is, and the master asks the next subtree. */
        set_name(handler, variable, &relative);
        set_value(variable, &handler->value);
    }
}

static int handle(netsnmp_mib_handler *self, netsnmp_handler_registration *registration,
                  netsnmp_agent_request_info *info, netsnmp_request_info *requests)
{
    struct handler *handler = self->myvoid;

    (void)registration;
    if (info->mode != MODE_GET && info->mode != MODE_GETNEXT)
        return SNMP_ERR_NOTWRITABLE;

    const struct snapshot *view = registry_acquire(handler->registry, ALL_SOURCES);
    for (netsnmp_request_info *request = requests; request; request = request->next)
        if (!request->processed)
            answer(handler, view, info, request);
    snapshot_release(view);
    return SNMP_ERR_NOERROR;
}

struct handler *handler_new(const struct mib_oid *root, struct registry *registry)
{
    struct handler *handler = mem_alloc(1, sizeof(*handler));

    for (size_t i = 0; i < root->length; i++)
        handler->root[handler->root_length++] = root->parts[i];
    handler->registry = registry;
    handler->mib = mib_new();

    netsnmp_handler_registration *registration = netsnmp_create_handler_registration(
        "ibwatch", handle, handler->root, handler->root_length, HANDLER_CAN_RONLY);
    if (registration)
        registration->handler->myvoid = handler;
    if (!registration || netsnmp_register_handler(registration) != MIB_REGISTERED_OK)
        log_error("snmp: cannot register snmp.root-oid with net-snmp");
    return handler;
}

void handler_free(struct handler *handler)
{
    buf_fini(&handler->value.text);
    mib_free(handler->mib);
    free(handler);
}
