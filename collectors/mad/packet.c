#include "collectors/mad/packet.h"

#include "collectors/base/link.h"

#include <assert.h>
#include <errno.h>
#include <infiniband/mad.h>
#include <string.h>

enum {
    PERMISSIVE_LID = 0xffff,
    PATH_OFFSET = 128,
    STATUS_BUSY = 0x01,
    STATUS_REDIRECT = 0x02,
    STATUS_CODE_MASK = 0x1c,
    STATUS_NO_RECORDS = 0x0300,
    CODE_BAD_VERSION = 0x04,
    CODE_BAD_METHOD = 0x08,
    CODE_BAD_ATTRIBUTE = 0x0c,
    CODE_BAD_REGISTER = 0x14, /* reserved, except in NVIDIA's class */
    VENDOR_DATA_OFFSET = 32,  /* after its key, which is left zero */
};

static const struct class_layout {
    enum mad_class class;
    uint8_t version;
    uint8_t data_offset;
    uint8_t data_size;
    bool is_smp;
    uint32_t oui; /* of a class that several makers share */
} layouts[] = {
    {CLASS_DIRECTED, 1, MAD_DATA_OFFSET, IB_SMP_DATA_SIZE, true, 0},
    {CLASS_PERFORMANCE, 1, MAD_DATA_OFFSET, IB_PC_DATA_SZ, false, 0},
    {CLASS_SUBNET, 1, MAD_DATA_OFFSET, IB_SMP_DATA_SIZE, true, 0},
    {CLASS_VENDOR, 1, VENDOR_DATA_OFFSET, MAD_SIZE - VENDOR_DATA_OFFSET, false, 0},
    {CLASS_ADMINISTRATION, 2, IB_SA_DATA_OFFS, IB_SA_DATA_SIZE, false, 0},
    {CLASS_PING, 1, IB_VENDOR_RANGE2_DATA_OFFS, IB_VENDOR_RANGE2_DATA_SIZE, false, IB_OPENIB_OUI},
};

static const struct class_layout *layout_of(enum mad_class class)
{
    const struct class_layout *layout = layouts;

    while (layout->class != class) {
        layout++;
        assert(layout < layouts + COUNT_OF(layouts));
    }
    return layout;
}

bool mad_is_smp(enum mad_class class)
{
    return layout_of(class)->is_smp;
}

unsigned mad_class_version(enum mad_class class)
{
    return layout_of(class)->version;
}

uint32_t mad_class_oui(enum mad_class class)
{
    return layout_of(class)->oui;
}

size_t packet_data_offset(enum mad_class class)
{
    return layout_of(class)->data_offset;
}

uint32_t packet_field(const uint8_t *data, int field)
{
    return mad_get_field((void *)data, 0, (enum MAD_FIELDS)field);
}

uint64_t packet_field64(const uint8_t *data, int field)
{
    return mad_get_field64((void *)data, 0, (enum MAD_FIELDS)field);
}

bool mad_path_prepend(struct mad_path *path, uint8_t port)
{
    if (path->hops == MAD_MAX_HOPS)
        return false;
    memmove(path->ports + 1, path->ports, path->hops++);
    path->ports[0] = port;
    return true;
}

struct mad_destination mad_by_path(const struct mad_path *path)
{
    return (struct mad_destination){CLASS_DIRECTED, {.lid = PERMISSIVE_LID}, *path};
}

struct mad_destination mad_by_lid(enum mad_class class, uint16_t lid)
{
    struct mad_destination destination = {.class = class, .address.lid = lid};

    if (!mad_is_smp(class)) {
        destination.address.queue_pair = 1;
        destination.address.queue_key = IB_DEFAULT_QP1_QKEY;
    }
    return destination;
}

void packet_build(uint8_t mad[MAD_SIZE], const struct mad_destination *to,
                  const struct mad_question *question, uint32_t transaction, uint64_t m_key)
{
    const struct class_layout *layout = layout_of(to->class);
    bool clears = question->clear && to->class == CLASS_PERFORMANCE &&
                  question->attribute == IB_GSI_PORT_COUNTERS;

    assert(question->payload_length <= layout->data_size);
    memset(mad, 0, MAD_SIZE);
    mad_set_field(mad, 0, IB_MAD_BASEVER_F, 1);
    mad_set_field(mad, 0, IB_MAD_MGMTCLASS_F, to->class);
    mad_set_field(mad, 0, IB_MAD_CLASSVER_F, layout->version);
    mad_set_field(mad, 0, IB_MAD_METHOD_F, clears ? IB_MAD_METHOD_SET : IB_MAD_METHOD_GET);
    mad_set_field64(mad, 0, IB_MAD_TRID_F, transaction);
    mad_set_field(mad, 0, IB_MAD_ATTRID_F, question->attribute);
    mad_set_field(mad, 0, IB_MAD_ATTRMOD_F, question->modifier);
    if (question->payload_length)
        memcpy(mad + layout->data_offset, question->payload, question->payload_length);
    if (clears) {
        mad_set_field(mad, MAD_DATA_OFFSET, IB_PC_COUNTER_SELECT_F, question->clear & UINT16_MAX);
        mad_set_field(mad, MAD_DATA_OFFSET, IB_PC_COUNTER_SELECT2_F, question->clear >> 16);
    }
    /* SM_Key stays 0. The SA ignores a request with a wrong key, and logs it as an attack. */
    if (to->class == CLASS_ADMINISTRATION)
        mad_set_field64(mad, 0, IB_SA_COMPMASK_F, question->components);
    if (layout->oui)
        mad_set_field(mad, 0, IB_VEND2_OUI_F, layout->oui);
    if (layout->is_smp)
        mad_set_field64(mad, 0, IB_MAD_MKEY_F, m_key);
    if (to->class == CLASS_DIRECTED) {
        mad_set_field(mad, 0, IB_DRSMP_HOPCNT_F, to->path.hops);
        mad_set_field(mad, 0, IB_DRSMP_DRSLID_F, PERMISSIVE_LID);
        mad_set_field(mad, 0, IB_DRSMP_DRDLID_F, PERMISSIVE_LID);
        memcpy(mad + PATH_OFFSET + 1, to->path.ports, to->path.hops);
    }
}

uint32_t packet_transaction(const uint8_t mad[MAD_HEADER_SIZE])
{
    return (uint32_t)packet_field64(mad, IB_MAD_TRID_F);
}

static int error_of_status(uint32_t status)
{
    uint32_t code = status & STATUS_CODE_MASK;

    if (status & STATUS_BUSY)
        return -EBUSY;
    if (status & STATUS_REDIRECT)
        return -EREMOTE;
    if (code == CODE_BAD_VERSION || code == CODE_BAD_METHOD || code == CODE_BAD_ATTRIBUTE ||
        code == CODE_BAD_REGISTER)
        return -EOPNOTSUPP;
    return status ? -EINVAL : 0;
}

int packet_check_reply(const uint8_t mad[MAD_SIZE], size_t length, const struct mad_destination *to,
                       const struct mad_question *question)
{
    bool is_of_sa = to->class == CLASS_ADMINISTRATION;

    if (length < MAD_HEADER_SIZE || !packet_field(mad, IB_MAD_RESPONSE_F) ||
        packet_field(mad, IB_MAD_MGMTCLASS_F) != to->class)
        return -EBADMSG;
    if (is_of_sa && packet_field(mad, IB_MAD_STATUS_F) == STATUS_NO_RECORDS)
        return -ENOENT;
    if (length < (is_of_sa ? IB_SA_DATA_OFFS + SA_RECORD_SIZE : MAD_SIZE))
        return -EBADMSG;

    int err = error_of_status(
        packet_field(mad, to->class == CLASS_DIRECTED ? IB_DRSMP_STATUS_F : IB_MAD_STATUS_F));
    if (!err && packet_field(mad, IB_MAD_ATTRID_F) != question->attribute)
        return -EBADMSG;
    /* All registers share one attribute, and only the modifier tells them apart. */
    if (!err && to->class == CLASS_VENDOR &&
        packet_field(mad, IB_MAD_ATTRMOD_F) != question->modifier)
        return -EBADMSG;
    return err;
}

bool packet_redirection(const uint8_t mad[MAD_SIZE], struct mad_address *address)
{
    const uint8_t *info = mad + MAD_DATA_OFFSET;

    if (!lid_is_unicast(packet_field(info, IB_CPI_REDIRECT_LID_F)))
        return false;
    *address = (struct mad_address){
        .lid = (uint16_t)packet_field(info, IB_CPI_REDIRECT_LID_F),
        .service_level = (uint8_t)packet_field(info, IB_CPI_REDIRECT_SL_F),
        .queue_pair = packet_field(info, IB_CPI_REDIRECT_QP_F),
        .queue_key = packet_field(info, IB_CPI_REDIRECT_QKEY_F),
    };
    return true;
}
