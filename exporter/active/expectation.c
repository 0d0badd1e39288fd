#include "exporter/active/expectation.h"

/* Headers take a few percent of a link. PCIe has smaller packets, and carries both the reading and
 * the writing of an adapter that writes to itself. */
enum { LINK_PERCENT = 85, PCIE_PERCENT = 70 };

struct expectation expectation_of(struct port_capacity from, struct port_capacity to)
{
    const struct expectation limits[] = {
        {from.link * LINK_PERCENT / 100, "link"},
        {to.link * LINK_PERCENT / 100, "link"},
        {from.pcie * PCIE_PERCENT / 100, "PCIe"},
        {to.pcie * PCIE_PERCENT / 100, "PCIe"},
    };
    struct expectation least = {0};

    /* PCIe alone says nothing, as the link may be far slower. */
    for (size_t i = 0; from.link && to.link && i < COUNT_OF(limits); i++)
        if (limits[i].rate && (!least.rate || limits[i].rate < least.rate))
            least = limits[i];
    return least;
}

enum result_status expectation_judge(struct expectation expectation, uint64_t rate)
{
    if (!expectation.rate)
        return RESULT_UNKNOWN;
    if (rate >= expectation.rate)
        return RESULT_OK;
    return rate >= expectation.rate / 2 ? RESULT_WARNING : RESULT_CRITICAL;
}
