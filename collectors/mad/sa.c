#include "collectors/mad/sa.h"

#include <infiniband/mad.h>

enum { COMPONENT_MGID = 1, MTU_BYTE = 38, RATE_BYTE = 42, BELOW_SELECTOR = 0x3f, MTU_4096 = 5 };

static const uint32_t mbps_of_code[] = {
    [2] = 2500,    [3] = 10000,   [4] = 30000,   [5] = 5000,    [6] = 20000,    [7] = 40000,
    [8] = 60000,   [9] = 80000,   [10] = 120000, [11] = 14000,  [12] = 56000,   [13] = 112000,
    [14] = 168000, [15] = 25000,  [16] = 100000, [17] = 200000, [18] = 300000,  [19] = 28000,
    [20] = 50000,  [21] = 400000, [22] = 600000, [23] = 800000, [24] = 1200000,
};

struct group_id sa_broadcast_id(uint16_t partition)
{
    return (struct group_id){{0xff, 0x12, 0x40, 0x1b, (uint8_t)(partition >> 8 | 0x80),
                              (uint8_t)partition, [12] = 0xff, 0xff, 0xff, 0xff}};
}

struct mad_question sa_group_question(const struct group_id *id)
{
    return QUESTION(IB_SA_ATTR_MCRECORD, 0, .priority = PRIORITY_BACKGROUND, .payload = id->bytes,
                    .payload_length = sizeof(id->bytes), .components = COMPONENT_MGID,
                    .is_sent_once = true);
}

bool sa_group(const uint8_t *record, const struct group_id *id, struct broadcast_group *group)
{
    const struct broadcast_group found = {record[RATE_BYTE] & BELOW_SELECTOR,
                                          record[MTU_BYTE] & BELOW_SELECTOR};

    if (memcmp(record, id->bytes, sizeof(id->bytes)) != 0 || !rate_code_mbps(found.rate) ||
        !mtu_code_bytes(found.mtu))
        return false;
    *group = found;
    return true;
}

uint64_t rate_code_mbps(unsigned code)
{
    return code < COUNT_OF(mbps_of_code) ? mbps_of_code[code] : 0;
}

unsigned mtu_code_bytes(unsigned code)
{
    return code > 0 && code <= MTU_4096 ? 128U << code : 0;
}

uint8_t rate_code_within(uint64_t mbps)
{
    size_t best = 0;

    for (size_t code = 0; code < COUNT_OF(mbps_of_code); code++)
        if (mbps_of_code[code] <= mbps && mbps_of_code[code] > mbps_of_code[best])
            best = code;
    return (uint8_t)best;
}
