/* Judges an enrolment, and publishes the figures and the faults. The alerts only repeat these
 * words.
 */
#pragma once

#include "collectors/partitions/declared.h"
#include "collectors/partitions/enrolment.h"
#include "collectors/partitions/memory.h"
#include "collectors/schema/partitions.h"

/* What is normal. While both `declared` and `memory` are NULL, that is unknown. */
struct reference {
    const char *path; /* of the partition file; empty if there is none */
    const struct declared *declared;
    struct pkey_memory *memory;
};

/* Counts each partition's ports, so it comes before the groups are read. */
void publish_memberships(struct enrolment *enrolment, const struct reference *reference,
                         struct snapshot *out);
void publish_groups(struct enrolment *enrolment, const struct reference *reference,
                    struct snapshot *out);

/* What both have in common. */

struct row add_member_row(const struct member *member, const struct table_schema *schema,
                          struct snapshot *out);
struct row add_partition_row(const struct enrolment *enrolment, const struct partition *partition,
                             const struct table_schema *schema, struct snapshot *out);

/* "0x0010 (storage)". */
void put_partition(const struct reference *reference, uint16_t key, struct buf *out);

/* "12 ports, such as node003 mlx5_0 port 1". */
void put_ports(unsigned count, const struct member *example, struct buf *out);

/* Sets a label to the text, and frees the text. */
void row_take_label(struct row row, unsigned label, struct buf *text);
