#include "reply.h"

#include "attributes.h"
#include "registers.h"

#include <string.h>
#include <sys/param.h>

/* In the order of FaultKind in deploy/sample_phy_parts.py. */
enum fault_kind { REFUSE, DROP, SHORTEN, DELAY, MISDIRECT, ALL_ONES, GARBLE, FAULT_KINDS };

struct faults {
    bool has[FAULT_KINDS];
    uint32_t values[FAULT_KINDS];
};

static bool covers(uint16_t pattern, uint16_t value)
{
    return pattern == ANY || pattern == value;
}

static struct faults faults_for(const struct node_file *file, struct key key)
{
    struct faults found = {0};

    for (size_t i = 0; i < file->header.fault_count; i++) {
        const struct fault *fault = &file->header.faults[i];

        if (fault->kind < FAULT_KINDS && covers(fault->key.subject, key.subject) &&
            covers(fault->key.index, key.index) && covers(fault->key.page, key.page)) {
            found.has[fault->kind] = true;
            found.values[fault->kind] = fault->value;
        }
    }
    return found;
}

static void misdirect(uint8_t *mad, unsigned index)
{
    if (wire_asks_for_register(mad))
        register_redirect(mad, index);
    else
        wire_put(mad + AT_MODIFIER, 4, index);
}

/* The value of either fault is the number of bytes to spare, so that an index can stay right. */
static void overwrite(uint8_t *mad, const struct faults *faults, enum fault_kind kind)
{
    size_t start = wire_asks_for_register(mad) ? AT_REGISTER : AT_VENDOR_DATA;
    size_t end = MAD_BYTES;
    /* The transaction seeds it, so that each reply is different. */
    uint64_t state = wire_get(mad + AT_TRANSACTION, 8);

    if (wire_is_smp(mad)) {
        start = AT_SMP_DATA;
        end = AT_SMP_DATA + SMP_DATA_BYTES;
    }
    for (size_t at = start + faults->values[kind]; faults->has[kind] && at < end; at++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        mad[at] = kind == ALL_ONES ? 0xff : (uint8_t)(state >> 56);
    }
}

static void answer_from(const struct node_file *file, struct reply *reply)
{
    struct faults faults = faults_for(file, attribute_key(file, reply->mad));

    if (faults.has[MISDIRECT])
        misdirect(reply->mad, faults.values[MISDIRECT]);
    reply->status = faults.has[REFUSE] ? faults.values[REFUSE] : attribute_answer(file, reply->mad);
    overwrite(reply->mad, &faults, ALL_ONES);
    overwrite(reply->mad, &faults, GARBLE);
    if (faults.has[SHORTEN])
        reply->size = MIN(faults.values[SHORTEN], MAD_BYTES);
    reply->delay_ms = faults.values[DELAY];
    reply->is_lost = faults.has[DROP];
}

void reply_make(struct reply *reply, uint64_t guid, const uint8_t request[MAD_BYTES])
{
    struct node_file file;

    *reply = (struct reply){.size = MAD_BYTES, .status = STATUS_NO_ATTRIBUTE};
    memcpy(reply->mad, request, MAD_BYTES);
    if (node_file_open(&file, guid)) {
        answer_from(&file, reply);
        node_file_close(&file);
    }
    wire_turn_into_reply(reply->mad, reply->status);
}
