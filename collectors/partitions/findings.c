#include "collectors/partitions/findings.h"

struct row add_member_row(const struct member *member, const struct table_schema *schema,
                          struct snapshot *out)
{
    return snapshot_add_row(out, schema,
                            KEY(text_of_guid(member->node_guid).text, member->port->node->name,
                                text_of_number(member->number).text));
}

struct row add_partition_row(const struct enrolment *enrolment, const struct partition *partition,
                             const struct table_schema *schema, struct snapshot *out)
{
    return snapshot_add_row(
        out, schema,
        KEY(text_of_guid(enrolment->subnet_id).text, text_of_hex(partition->key, 4).text));
}

void put_partition(const struct reference *reference, uint16_t key, struct buf *out)
{
    const struct declared_partition *partition = declared_partition(reference->declared, key);

    buf_put_str(out, text_of_hex(key, 4).text);
    if (partition && *partition->name)
        buf_printf(out, " (%s)", partition->name);
}

void put_ports(unsigned count, const struct member *example, struct buf *out)
{
    const char *name = example->port->node->name;

    if (count > 1)
        buf_printf(out, "%u ports, such as ", count);
    buf_printf(out, "%s port %u", *name ? name : text_of_guid(example->node_guid).text,
               example->number);
}

void row_take_label(struct row row, unsigned label, struct buf *text)
{
    row_set_label(row, label, buf_str(text));
    buf_fini(text);
}
