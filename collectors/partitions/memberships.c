/* Each port's P_Keys against those that are declared or remembered. */
#include "collectors/base/mem.h"
#include "collectors/partitions/findings.h"

enum { MOST_FAULTS_TOLD = 4, MOST_KEYS_SHOWN = 32 };

static const char *const fault_words[PKEY_FAULTS] = {
    [PKEY_MISSING] = " is missing",
    [PKEY_EXTRA] = " is unexpected",
    [PKEY_DEMOTED] = " is limited instead of full",
    [PKEY_PROMOTED] = " is full instead of limited",
};

struct verdict {
    bool is_known;
    unsigned faults; /* by the last reading, even if that is old */
    struct buf problem;
};

struct judging {
    struct enrolment *enrolment;
    const struct reference *reference;
    unsigned known, faulty, once_faulty;
};

static bool is_manager(const struct enrolment *enrolment, const struct member *member)
{
    for (size_t i = 0; i < enrolment->topology->manager_count; i++)
        if (enrolment->topology->managers[i].port_guid == member->port_guid)
            return true;
    return false;
}

/* The master makes itself a full member of the default partition, so a manager's key of that
 * partition, which is the last in a set, is not remembered. */
static void learn(const struct judging *judging, const struct member *member)
{
    struct pkeys keys = member->held;

    if (is_manager(judging->enrolment, member) && pkeys_find(&keys, DEFAULT_PARTITION))
        keys.count--;
    pkey_memory_learn(judging->reference->memory, member->node_guid, member->number, &keys);
}

/* A spare adapter is expected to get the keys of the adapter that it replaces. */
static const struct pkeys *recall(const struct judging *judging, const struct member *member)
{
    struct pkey_memory *memory = judging->reference->memory;
    const struct pkeys *keys = pkey_memory_recall(memory, member->node_guid, member->number);

    if (keys)
        return keys;
    pkey_memory_hand_on(memory, member->port->node->replaced_guid, member->number,
                        member->node_guid);
    if (member->freshness.read_ms == judging->enrolment->now_ms && member->held.count)
        learn(judging, member);
    return pkey_memory_recall(memory, member->node_guid, member->number);
}

/* Returns false if the keys that the port should have are not known. */
static bool expect(const struct judging *judging, struct member *member, struct pkeys *expected)
{
    const struct enrolment *enrolment = judging->enrolment;
    const struct reference *reference = judging->reference;

    if (reference->declared) {
        *expected = declared_keys(reference->declared, member->port_guid,
                                  enrolment->master && enrolment->master_guid == member->port_guid);
        return enrolment->master || !is_manager(enrolment, member);
    }

    const struct pkeys *remembered = reference->memory ? recall(judging, member) : NULL;
    if (!remembered)
        return false;
    *expected = pkeys_copy(remembered);
    if (is_manager(enrolment, member) || !pkeys_find(remembered, DEFAULT_PARTITION))
        pkeys_put(expected, pkeys_find(&member->held, DEFAULT_PARTITION));
    return true;
}

/* Returns whether the fault was put into words, which only the first few are. */
static bool tell_fault(const struct judging *judging, unsigned told, uint16_t partition,
                       enum pkey_fault fault, struct buf *out)
{
    if (told > MOST_FAULTS_TOLD)
        return false;
    buf_put_str(out, told ? "; " : "");
    if (told == MOST_FAULTS_TOLD) {
        buf_put_str(out, "and more");
        return false;
    }
    put_partition(judging->reference, partition, out);
    buf_put_str(out, fault_words[fault]);
    return true;
}

static void count_keys(struct enrolment *enrolment, const struct member *member)
{
    bool is_current = enrolment_trusts(enrolment, &member->freshness);

    for (size_t i = 0; i < member->held.count; i++) {
        struct partition_tally *tally =
            &enrolment_partition(enrolment, member->held.keys[i])->tally;

        tally->members += is_current;
        tally->full_members += is_current && (member->held.keys[i] & PKEY_FULL);
    }
}

static struct verdict judge(struct judging *judging, struct member *member)
{
    struct pkeys expected = {0};
    bool has_expectation = expect(judging, member, &expected);
    struct pkey_comparison at = {.held = &member->held, .expected = &expected};
    struct verdict verdict = {.is_known =
                                  has_expectation &&
                                  member->freshness.read_ms >= judging->enrolment->judged_from_ms &&
                                  enrolment_trusts(judging->enrolment, &member->freshness)};

    while (has_expectation && pkeys_compare_next(&at)) {
        struct partition_tally *tally =
            &enrolment_partition(judging->enrolment, at.partition)->tally;

        if (at.fault == PKEY_RIGHT || !member->was_read)
            continue;
        if (verdict.is_known) {
            tell_fault(judging, verdict.faults, at.partition, at.fault, &verdict.problem);
            if (!tally->faults[at.fault]++)
                tally->examples[at.fault] = member;
        }
        verdict.faults++;
    }
    pkeys_fini(&expected);
    judging->known += verdict.is_known;
    judging->faulty += verdict.is_known && verdict.faults;
    judging->once_faulty += verdict.faults > 0;
    if (verdict.is_known && verdict.faults)
        freshness_recheck(&member->freshness);
    return verdict;
}

static const char *name_of(const struct reference *reference)
{
    return *reference->path ? "declared" : "remembered";
}

static void publish_member(const struct judging *judging, const struct member *member,
                           struct verdict *verdict, struct snapshot *out)
{
    struct row row = add_member_row(member, &port_pkeys_schema, out);
    bool is_faulty = verdict->is_known && verdict->faults;
    struct buf keys = {0};

    row_flag(row, VERDICT_MISMATCH, is_faulty);
    row_flag(row, VERDICT_UNKNOWN, !verdict->is_known);
    row_flag(row, VERDICT_COVERED, is_faulty && is_crowd(judging->faulty, judging->known));
    if (!enrolment_trusts(judging->enrolment, &member->freshness))
        return;
    for (size_t i = 0; i < MIN(member->held.count, MOST_KEYS_SHOWN); i++)
        buf_printf(&keys, "%s0x%04x", i ? "," : "", member->held.keys[i]);
    buf_put_str(&keys, member->held.count > MOST_KEYS_SHOWN ? ",..." : "");
    row_set(row, VERDICT_INFO, 1);
    row_take_label(row, VERDICT_LABEL_PKEYS, &keys);
    row_set_label(row, VERDICT_LABEL_REFERENCE, name_of(judging->reference));
    row_set_label(row, VERDICT_LABEL_PROBLEM, buf_str(&verdict->problem));
}

static void publish_partition(const struct judging *judging, const struct partition *partition,
                              struct snapshot *out)
{
    const struct declared_partition *declared =
        declared_partition(judging->reference->declared, partition->key);
    struct row row = add_partition_row(judging->enrolment, partition, &partition_schema, out);

    row_set(row, PARTITION_INFO, 1);
    row_set_label(row, PARTITION_LABEL_NAME, declared ? declared->name : "");
    row_set(row, PARTITION_MEMBERS, partition->tally.members);
    row_set(row, PARTITION_FULL_MEMBERS, partition->tally.full_members);
}

static void tell_of_subnet(const struct judging *judging, struct buf *out)
{
    const struct enrolment *enrolment = judging->enrolment;
    unsigned told = 0;

    for (size_t i = 0; i < enrolment->partition_count; i++) {
        const struct partition *partition = &enrolment->partitions[i];

        for (enum pkey_fault fault = PKEY_MISSING; fault < PKEY_FAULTS; fault++) {
            if (!partition->tally.faults[fault] ||
                !tell_fault(judging, told++, partition->key, fault, out))
                continue;
            buf_put_str(out, " at ");
            put_ports(partition->tally.faults[fault], partition->tally.examples[fault], out);
        }
    }
}

static void publish_subnet(const struct judging *judging, struct snapshot *out)
{
    const struct enrolment *enrolment = judging->enrolment;
    struct row row =
        snapshot_add_row(out, &subnet_pkeys_schema, KEY(text_of_guid(enrolment->subnet_id).text));
    bool is_faulty = is_crowd(judging->faulty, judging->known);
    unsigned unseen_faulty = judging->once_faulty - judging->faulty;
    bool has_reading = false;
    struct buf problem = {0};

    tell_of_subnet(judging, &problem);
    row_set(row, VERDICT_INFO, 1);
    row_set_label(row, SUBNET_PKEYS_LABEL_REFERENCE, name_of(judging->reference));
    row_take_label(row, SUBNET_PKEYS_LABEL_PROBLEM, &problem);
    row_flag(row, VERDICT_MISMATCH, is_faulty);
    row_flag(row, VERDICT_UNKNOWN,
             !is_faulty && (!judging->known ||
                            is_crowd(judging->once_faulty, judging->known + unseen_faulty)));
    row_set(row, SUBNET_MISMATCHED_PORTS, judging->faulty);
    row_set(row, SUBNET_UNKNOWN_PORTS, enrolment->member_count - judging->known);

    for (size_t i = 0; i < enrolment->partition_count; i++)
        has_reading |= enrolment->partitions[i].tally.members > 0;
    for (size_t i = 0; has_reading && i < enrolment->partition_count; i++)
        if (enrolment->partitions[i].tally.is_in_use)
            publish_partition(judging, &enrolment->partitions[i], out);
}

void publish_memberships(struct enrolment *enrolment, const struct reference *reference,
                         struct snapshot *out)
{
    struct judging judging = {.enrolment = enrolment, .reference = reference};
    struct verdict *verdicts = mem_alloc(enrolment->member_count, sizeof(*verdicts));

    for (size_t i = 0; i < enrolment->member_count; i++) {
        count_keys(enrolment, &enrolment->members[i]);
        verdicts[i] = judge(&judging, &enrolment->members[i]);
    }
    for (size_t i = 0; i < enrolment->member_count; i++) {
        if (enrolment->members[i].port->is_published)
            publish_member(&judging, &enrolment->members[i], &verdicts[i], out);
        buf_fini(&verdicts[i].problem);
    }
    free(verdicts);
    if (enrolment->topology->has_subnets)
        publish_subnet(&judging, out);
}
