#include "collectors/host/rate.h"

#include "collectors/base/link.h"
#include "collectors/base/parse.h"
#include "collectors/base/text.h"

enum { MAX_LANES = 64, MAX_MBPS = 100 * 1000 * 1000 };

/* Reads "(4X QDR)" or "(4X)". */
static unsigned parse_lanes(const char *text, char *speed_name, size_t size)
{
    const char *at = strchr(text, '(');
    uint64_t lanes;

    if (!at)
        return 0;
    at++;
    if (!parse_digits(&at, 10, &lanes) || (*at != 'X' && *at != 'x') || lanes > MAX_LANES)
        return 0;
    at += 1 + strspn(at + 1, " ");
    text_copy(speed_name, MIN(size, strcspn(at, " )") + 1), at);
    return (unsigned)lanes;
}

struct port_rate rate_of_ethernet(uint64_t bytes_per_second)
{
    struct port_rate rate = {.bytes_per_second = bytes_per_second};
    struct buf name = {0};

    if (!bytes_per_second)
        return rate;
    buf_put_decimal(&name, (int64_t)(bytes_per_second / bytes_per_second_of_mbps(1)), 3);
    buf_put_str(&name, "GbE");
    COPY_TEXT(rate.speed, buf_str(&name));
    buf_fini(&name);
    return rate;
}

struct port_rate rate_parse(const char *text, bool infiniband)
{
    struct port_rate rate = {0};
    uint64_t mbps;

    if (!parse_thousandths(&text, &mbps) || mbps == 0 || mbps > MAX_MBPS ||
        !text_after(text, " Gb/s"))
        return rate;
    rate.lanes = parse_lanes(text, rate.speed, sizeof(rate.speed));

    /* For Ethernet the kernel picks the InfiniBand speed that multiplies out to the right total. */
    if (!infiniband) {
        struct port_rate ethernet = rate_of_ethernet(bytes_per_second_of_mbps(mbps));

        ethernet.lanes = rate.lanes;
        return ethernet;
    }
    if (rate.lanes == 0)
        return rate;

    enum link_speed speed =
        *rate.speed ? link_speed_by_name(rate.speed) : link_speed_by_nominal(mbps / rate.lanes);
    if (speed != SPEED_UNKNOWN) {
        COPY_TEXT(rate.speed, link_speed_name(speed));
        rate.bytes_per_second = link_data_rate(speed, rate.lanes);
    } else if (bytes_per_second_of_mbps(mbps) > link_data_rate(SPEED_XDR, rate.lanes)) {
        /* Newer than XDR: since EDR the kernel's figure is the data rate. */
        rate.bytes_per_second = bytes_per_second_of_mbps(mbps);
    }
    return rate;
}
