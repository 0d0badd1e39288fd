/* Requests as net-snmp hands them to the handler. The first line is the root, and the second the
 * number of the mode, counted from Get. Each other line is a variable: a number whose bits say that
 * it is inclusive, processed already, and not below the root; and then its OID. */
#include "snmp/handler.h"
#include "tests/fuzz/rig/promises.h"
#include "tests/fuzz/rig/target.h"
#include "tests/fuzz/rig/world.h"

enum { MOST_VARIABLES = 8, INCLUSIVE = 1, PROCESSED = 2, ABSOLUTE = 4 };

static netsnmp_handler_registration registration;
static netsnmp_mib_handler registered;
static const struct snapshot *view;

static const struct table *acquire(void *context, const struct table_schema *schema)
{
    (void)context;
    return snapshot_trade_for_table(snapshot_acquire(view), schema);
}

static netsnmp_handler_registration *take_handler(const char *name, Netsnmp_Node_Handler *handle,
                                                  const oid *root, size_t length, int modes)
{
    (void)name;
    REQUIRE(modes == HANDLER_CAN_RONLY);
    registered = (netsnmp_mib_handler){.access_method = handle};
    registration = (netsnmp_handler_registration){
        .handler = &registered, .rootoid = (oid *)root, .rootoid_len = length};
    return &registration;
}

static int agree(netsnmp_handler_registration *unused)
{
    (void)unused;
    return MIB_REGISTERED_OK;
}

/* No agent is started, so nothing connects to anything. */
static void begin(void)
{
    struct error error;

    REQUIRE_EXPLAINED(netsnmp_load(&error) == 0, error.text);
    snmp.create_handler_registration = take_handler;
    snmp.register_handler = agree;
    world_begin();
    world_read_host();
    world_sweep(true);
    view = registry_acquire(world.registry, ALL_SOURCES);
    world_end();
}

struct question {
    oid name[MAX_OID_LEN];
    size_t length;
    netsnmp_request_info request;
};

static void take_question(char *line, netsnmp_pdu *pdu, struct question *question)
{
    uint32_t flags = take_number(&line);

    question->length = flags & ABSOLUTE ? 0 : registration.rootoid_len;
    memcpy(question->name, registration.rootoid, question->length * sizeof(oid));
    for (; *line && question->length < MAX_OID_LEN; line += *line == '.')
        question->name[question->length++] = take_number(&line);
    question->request = (netsnmp_request_info){
        .requestvb = snmp.add_null_var(pdu, question->name, question->length),
        .inclusive = !!(flags & INCLUSIVE),
        .processed = !!(flags & PROCESSED)};
}

static void require_sound_answer(int mode, const struct question *question, bool was_open)
{
    const netsnmp_variable_list *answer = question->request.requestvb;
    int order =
        snmp.oid_compare(answer->name, answer->name_length, question->name, question->length);

    if (answer->type == ASN_NULL || answer->type >= SNMP_NOSUCHOBJECT) {
        REQUIRE(order == 0);
        return;
    }
    REQUIRE(was_open && answer->name_length > registration.rootoid_len &&
            answer->name_length <= MAX_OID_LEN &&
            memcmp(answer->name, registration.rootoid, registration.rootoid_len * sizeof(oid)) ==
                0);
    REQUIRE(mode == MODE_GET ? order == 0 : order >= !question->request.inclusive);
    if (answer->type == ASN_OCTET_STR) {
        REQUIRE(answer->val_len <= 255);
        require_clean_text((const char *)answer->val.string, answer->val_len);
    }
}

void fuzz(char *input, size_t length)
{
    const char *root = take_piece(&input, "\n");
    char *mode = take_piece(&input, "\n");
    netsnmp_agent_request_info info = {.mode = (uint8_t)(MODE_GET + take_number(&mode))};
    const bool reads = info.mode == MODE_GET || info.mode == MODE_GETNEXT;
    struct question questions[MOST_VARIABLES];
    bool was_open[MOST_VARIABLES];
    size_t count = 0;

    (void)length;
    if (!view)
        begin();
    if (!input || !mib_parse_root(root, &(struct mib_oid){0}))
        return;

    struct handler *handler =
        handler_new(root, ibwatch_mib_new((struct mib_source){acquire, NULL}));
    netsnmp_pdu *pdu = snmp.pdu_create(SNMP_MSG_GET);
    for (; input && count < MOST_VARIABLES; count++) {
        take_question(take_piece(&input, "\n"), pdu, &questions[count]);
        was_open[count] = reads && !questions[count].request.processed;
        if (count)
            questions[count - 1].request.next = &questions[count].request;
    }
    REQUIRE(registered.access_method(&registered, &registration, &info, &questions->request) ==
            (reads ? SNMP_ERR_NOERROR : SNMP_ERR_NOTWRITABLE));
    for (size_t i = 0; i < count; i++)
        require_sound_answer(info.mode, &questions[i], was_open[i]);
    snmp.free_pdu(pdu);
    handler_free(handler);
}
