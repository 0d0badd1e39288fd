#include "snmp/handler.h"

#include "collectors/base/clock.h"
#include "collectors/base/log.h"
#include "collectors/base/mem.h"

enum {
    TICK_MS = 10,
    CLOCK_NOISE_MS = 2000, /* two readings of one master's start differ by less */
};

struct handler {
    oid root[MIB_MAX_ROOT];
    size_t root_length;
    uint64_t master_started_wall_ms;
    struct mib *mib;
    struct mib_value value;
};

/* The part of a requested OID below the root. False if it lies past the whole tree. */
static bool relative_oid(const struct handler *handler, const netsnmp_variable_list *variable,
                         struct mib_oid *relative)
{
    int order = snmp.oid_compare(variable->name, MIN(variable->name_length, handler->root_length),
                                 handler->root, handler->root_length);

    relative->length = 0;
    for (size_t i = handler->root_length;
         order == 0 && i < variable->name_length && relative->length < MIB_MAX_OID; i++)
        relative->parts[relative->length++] = (uint32_t)variable->name[i];
    return order <= 0;
}

/* `name` has room for MAX_OID_LEN parts. Returns its length. */
static size_t absolute_oid(const struct handler *handler, const struct mib_oid *relative, oid *name)
{
    memcpy(name, handler->root, handler->root_length * sizeof(oid));
    for (size_t i = 0; i < relative->length; i++)
        name[handler->root_length + i] = relative->parts[i];
    return handler->root_length + relative->length;
}

/* On the master's sysUpTime. Its start moves when it restarts or the wall clock is set, but not
 * with the noise: a stamp that moved by a tick would look like a discontinuity. */
static uint64_t ticks_of(struct handler *handler, uint64_t wall_ms)
{
    uint64_t started_ms = clock_wall_ms() - snmp.get_agent_uptime() * TICK_MS;

    if (llabs((int64_t)(started_ms - handler->master_started_wall_ms)) > CLOCK_NOISE_MS)
        handler->master_started_wall_ms = started_ms;
    return (wall_ms - MIN(wall_ms, handler->master_started_wall_ms)) / TICK_MS & UINT32_MAX;
}

static void set_value(struct handler *handler, netsnmp_variable_list *variable)
{
    static const u_char types[] = {
        [MIB_TEXT] = ASN_OCTET_STR,      [MIB_INTEGER] = ASN_INTEGER,
        [MIB_GAUGE32] = ASN_GAUGE,       [MIB_COUNTER32] = ASN_COUNTER,
        [MIB_COUNTER64] = ASN_COUNTER64, [MIB_TIME_TICKS] = ASN_TIMETICKS,
    };
    struct mib_value *value = &handler->value;
    uint64_t number = value->number;
    u_char type = types[value->type];

    if (value->type == MIB_TIME_TICKS)
        number = ticks_of(handler, number);
    if (value->type == MIB_TEXT)
        snmp.set_var_typed_value(variable, type, buf_str(&value->text), value->text.length);
    else if (value->type == MIB_COUNTER64)
        snmp.set_var_typed_value(variable, type,
                                 &(struct counter64){number >> 32, number & UINT32_MAX},
                                 sizeof(struct counter64));
    else
        snmp.set_var_typed_integer(variable, type, (long)number);
}

static void answer(struct handler *handler, netsnmp_agent_request_info *info,
                   netsnmp_request_info *request)
{
    netsnmp_variable_list *variable = request->requestvb;
    enum mib_result result = MIB_NO_OBJECT;
    struct mib_oid relative;
    oid name[MAX_OID_LEN];

    if (!relative_oid(handler, variable, &relative))
        return;
    if (info->mode == MODE_GET || request->inclusive) {
        result = mib_get(handler->mib, &relative, &handler->value);
        if (result == MIB_FOUND && variable->name_length > handler->root_length + relative.length)
            result = MIB_NO_INSTANCE;
    }

    if (result == MIB_FOUND) {
        set_value(handler, variable);
    } else if (info->mode == MODE_GET) {
        snmp.set_request_error(info, request,
                               result == MIB_NO_OBJECT ? SNMP_NOSUCHOBJECT : SNMP_NOSUCHINSTANCE);
    } else if (mib_get_next(handler->mib, &relative, &handler->value)) {
        /* Past the end the variable stays as it is, and the master asks the next subtree. */
        snmp.set_var_objid(variable, name, absolute_oid(handler, &relative, name));
        set_value(handler, variable);
    }
}

static int handle(netsnmp_mib_handler *self, netsnmp_handler_registration *registration,
                  netsnmp_agent_request_info *info, netsnmp_request_info *requests)
{
    struct handler *handler = self->myvoid;

    (void)registration;
    if (info->mode != MODE_GET && info->mode != MODE_GETNEXT)
        return SNMP_ERR_NOTWRITABLE;
    for (netsnmp_request_info *request = requests; request; request = request->next)
        if (!request->processed)
            answer(handler, info, request);
    return SNMP_ERR_NOERROR;
}

struct handler *handler_new(const char *root, struct mib *mib)
{
    struct handler *handler = mem_alloc(1, sizeof(*handler));
    struct mib_oid parsed;

    if (!mib_parse_root(root, &parsed))
        abort(); /* the settings have checked it */
    for (size_t i = 0; i < parsed.length; i++)
        handler->root[handler->root_length++] = parsed.parts[i];
    handler->mib = mib;

    netsnmp_handler_registration *registration = snmp.create_handler_registration(
        "ibwatch", handle, handler->root, handler->root_length, HANDLER_CAN_RONLY);
    if (registration)
        registration->handler->myvoid = handler;
    if (!registration || snmp.register_handler(registration) != MIB_REGISTERED_OK)
        log_error("snmp: cannot register %s with net-snmp", root);
    return handler;
}

void handler_free(struct handler *handler)
{
    buf_fini(&handler->value.text);
    mib_free(handler->mib);
    free(handler);
}

void handler_describe_notification(struct handler *handler, const struct notification_kind *kind,
                                   const struct table *row, netsnmp_pdu *pdu)
{
    static const oid trap_oid[] = {1, 3, 6, 1, 6, 3, 1, 1, 4, 1, 0};
    struct mib_oid relative = {2, {MIB_NOTIFICATIONS, kind->number}};
    oid name[MAX_OID_LEN];
    size_t count;
    const struct mib_object *objects = mib_objects(handler->mib, &count);

    snmp.pdu_add_variable(pdu, trap_oid, COUNT_OF(trap_oid), ASN_OBJECT_ID, name,
                          absolute_oid(handler, &relative, name) * sizeof(oid));
    for (const struct mib_object *object = objects; object < objects + count; object++) {
        if (!notification_carries(kind, object) ||
            !mib_read_cell(object, row, 0, &relative, &handler->value))
            continue;

        netsnmp_variable_list *variable =
            snmp.add_null_var(pdu, name, absolute_oid(handler, &relative, name));
        if (variable)
            set_value(handler, variable);
    }
}
