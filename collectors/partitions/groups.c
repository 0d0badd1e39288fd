/* Each IPoIB broadcast group against the ports of its partition, whether they have joined or not.
 * The SA refuses a port whose rate or MTU is below the group's. */
#include "collectors/partitions/findings.h"

enum fit {
    FITS,
    IS_DEGRADED, /* it would fit at its expected rate, so LinkDegraded has the cause */
    IS_EXCLUDED,
};

/* What a port has, or the least that some ports have. 0 is unknown. */
struct ability {
    uint64_t mbps;
    uint8_t mtu;
};

static struct ability ability_of(const struct member *member)
{
    return (struct ability){link_mode_nominal_mbps(member->port->link.active),
                            mtu_code_bytes(member->mtu) ? member->mtu : 0};
}

static bool is_too_slow(uint64_t mbps, struct broadcast_group group)
{
    return mbps && mbps < rate_code_mbps(group.rate);
}

static bool is_too_small(uint8_t mtu, struct broadcast_group group)
{
    return mtu && mtu < group.mtu;
}

static enum fit fit_of(const struct member *member, struct broadcast_group group)
{
    const struct topology_port *port = member->port;
    struct ability ability = ability_of(member);
    uint64_t expected_mbps = link_mode_nominal_mbps(port->expected);

    if (is_too_small(ability.mtu, group))
        return IS_EXCLUDED;
    if (!is_too_slow(ability.mbps ? ability.mbps : expected_mbps, group))
        return FITS;
    return expected_mbps >= rate_code_mbps(group.rate) ? IS_DEGRADED : IS_EXCLUDED;
}

static void count_member(const struct enrolment *enrolment, const struct member *member,
                         struct partition *partition)
{
    struct partition_tally *tally = &partition->tally;
    struct ability ability = ability_of(member);
    enum fit fit = fit_of(member, partition->group);

    tally->once_excluded += fit == IS_EXCLUDED;
    if (!enrolment_trusts(enrolment, &member->freshness))
        return;
    if (fit == IS_EXCLUDED && !tally->excluded++)
        tally->first_excluded = member;
    /* Advice on the group's rate must not follow a bad cable. */
    ability.mbps = MAX(ability.mbps, link_mode_nominal_mbps(member->port->expected));
    if (ability.mbps && (!tally->lowest_mbps || ability.mbps < tally->lowest_mbps))
        tally->lowest_mbps = ability.mbps;
    if (ability.mtu && (!tally->lowest_mtu || ability.mtu < tally->lowest_mtu))
        tally->lowest_mtu = ability.mtu;
}

static void put_line(const struct reference *reference, uint16_t key, struct buf *out)
{
    const struct declared_partition *partition = declared_partition(reference->declared, key);

    if (partition && partition->line)
        buf_printf(out, " in line %u of %s", partition->line, reference->path);
    else
        buf_printf(out, " in the line for 0x%04x in the subnet manager's partition file", key);
}

/* "the group needs 100 Gb/s, but the port has 40 Gb/s; set rate=7 in line 2 of FILE". */
static void put_shortfall(const struct reference *reference, const struct partition *partition,
                          struct ability ability, const char *who, struct buf *out)
{
    bool lacks_rate = is_too_slow(ability.mbps, partition->group);
    bool lacks_mtu = is_too_small(ability.mtu, partition->group);

    if (lacks_rate)
        buf_printf(out, "the group needs %g Gb/s, but %s has %g Gb/s; ",
                   (double)rate_code_mbps(partition->group.rate) / 1000, who,
                   (double)ability.mbps / 1000);
    if (lacks_mtu)
        buf_printf(out, "the group needs MTU %u, but %s has %u; ",
                   mtu_code_bytes(partition->group.mtu), who, mtu_code_bytes(ability.mtu));
    buf_put_str(out, "to lower the group, set ");
    if (lacks_rate)
        buf_printf(out, "rate=%u%s",
                   rate_code_within(MIN(ability.mbps, partition->tally.lowest_mbps)),
                   lacks_mtu ? ", " : "");
    if (lacks_mtu)
        buf_printf(out, "mtu=%u", ability.mtu);
    put_line(reference, partition->key, out);
}

static bool excludes_crowd(const struct partition *partition)
{
    return is_crowd(partition->tally.excluded, partition->tally.members);
}

/* Of the groups that a port cannot join, its row tells of the first that no other alert names. */
static void publish_member(struct enrolment *enrolment, const struct reference *reference,
                           struct member *member, struct snapshot *out)
{
    const struct partition *worst = NULL;
    bool is_current = enrolment_trusts(enrolment, &member->freshness);
    bool has_doubt = !is_current;
    bool is_covered = true;

    for (size_t i = 0; is_current && i < member->held.count; i++) {
        struct partition *partition = enrolment_partition(enrolment, member->held.keys[i]);
        bool is_known = enrolment_trusts(enrolment, &partition->freshness);
        enum fit fit = is_known && partition->has_group ? fit_of(member, partition->group) : FITS;

        has_doubt |= !is_known;
        if (fit == FITS)
            continue;
        freshness_recheck(&partition->freshness);
        freshness_recheck(&member->freshness);
        if (is_covered) {
            worst = partition;
            is_covered = fit == IS_DEGRADED || excludes_crowd(partition);
        }
    }
    if (!member->port->is_published || (!worst && !has_doubt))
        return;

    struct row row = add_member_row(member, &port_group_schema, out);
    struct buf problem = {0};
    row_flag(row, VERDICT_UNKNOWN, !worst);
    if (!worst)
        return;
    row_set(row, VERDICT_INFO, 1);
    row_flag(row, VERDICT_MISMATCH, true);
    row_flag(row, VERDICT_COVERED, is_covered);
    put_partition(reference, worst->key, &problem);
    buf_put_str(&problem, ": ");
    put_shortfall(reference, worst, ability_of(member), "the port", &problem);
    row_take_label(row, VERDICT_LABEL_PROBLEM, &problem);
}

static void judge_group(const struct reference *reference, const struct partition *partition,
                        struct row row)
{
    const struct partition_tally *tally = &partition->tally;
    uint8_t best = rate_code_within(tally->lowest_mbps);
    unsigned unseen = tally->once_excluded - tally->excluded;
    struct buf problem = {0};

    if (excludes_crowd(partition)) {
        row_flag(row, VERDICT_MISMATCH, true);
        put_ports(tally->excluded, tally->first_excluded, &problem);
        buf_put_str(&problem, ": ");
        put_shortfall(reference, partition, (struct ability){tally->lowest_mbps, tally->lowest_mtu},
                      "the weakest port", &problem);
    } else if (!tally->members || is_crowd(tally->once_excluded, tally->members + unseen)) {
        row_flag(row, VERDICT_UNKNOWN, true);
    } else if (rate_code_mbps(best) > rate_code_mbps(partition->group.rate)) {
        row_flag(row, GROUP_SUBOPTIMAL, true);
        buf_printf(&problem, "its slowest port has %g Gb/s; to raise the group, set rate=%u",
                   (double)tally->lowest_mbps / 1000, best);
        put_line(reference, partition->key, &problem);
    }
    row_take_label(row, GROUP_LABEL_PROBLEM, &problem);
}

static void publish_group(const struct enrolment *enrolment, const struct reference *reference,
                          const struct partition *partition, struct snapshot *out)
{
    bool is_known = enrolment_trusts(enrolment, &partition->freshness);

    if (!partition->tally.is_in_use || (is_known && !partition->has_group))
        return;

    struct row row = add_partition_row(enrolment, partition, &group_schema, out);
    row_flag(row, VERDICT_UNKNOWN, !is_known);
    if (!is_known)
        return;
    row_set(row, VERDICT_INFO, 1);
    row_set(row, GROUP_RATE, bytes_per_second_of_mbps(rate_code_mbps(partition->group.rate)));
    row_set(row, GROUP_MTU, mtu_code_bytes(partition->group.mtu));
    row_set(row, GROUP_EXCLUDED_PORTS, partition->tally.excluded);
    judge_group(reference, partition, row);
}

void publish_groups(struct enrolment *enrolment, const struct reference *reference,
                    struct snapshot *out)
{
    for (size_t i = 0; i < enrolment->member_count; i++) {
        const struct member *member = &enrolment->members[i];

        for (size_t j = 0; j < member->held.count; j++) {
            struct partition *partition = enrolment_partition(enrolment, member->held.keys[j]);

            if (partition->has_group)
                count_member(enrolment, member, partition);
        }
    }
    for (size_t i = 0; i < enrolment->member_count; i++)
        publish_member(enrolment, reference, &enrolment->members[i], out);
    for (size_t i = 0; enrolment->topology->has_subnets && i < enrolment->partition_count; i++)
        publish_group(enrolment, reference, &enrolment->partitions[i], out);
}
