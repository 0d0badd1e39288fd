#include "exporter/api/congestion.h"

#include "collectors/base/mem.h"
#include "collectors/base/text.h"
#include "collectors/schema/congestion.h"
#include "collectors/schema/port.h"
#include "exporter/api/rows.h"

static uint64_t victims_of(const struct blame *blame)
{
    return MIN(table_value(blame->roots, blame->root, ROOT_VICTIMS), INT64_MAX);
}

/* From three labels in a row. */
static void put_end(const struct table *ends, size_t row, unsigned first, struct buf *out)
{
    const char *name = table_label(ends, row, first + 1);

    text_put_printable(out, *name ? name : table_label(ends, row, first));
    buf_put_str(out, " port ");
    text_put_printable(out, table_label(ends, row, first + 2));
}

static void put_root(const struct table *ends, const struct blame *blame, struct buf *out)
{
    static const struct {
        unsigned first;
        const char *between;
        unsigned second;
        const char *ending;
    } clauses[] = {
        [ROOT_FULL_LINK] = {END_LABEL_GUID, " to ", END_LABEL_PEER_GUID, " is full"},
        [ROOT_SLOW_RECEIVER] = {END_LABEL_PEER_GUID, " takes packets slowly from ", END_LABEL_GUID,
                                ""},
        [ROOT_DEADLOCK] = {END_LABEL_GUID, " to ", END_LABEL_PEER_GUID,
                           " is stuck in a credit deadlock"},
    };

    put_end(ends, blame->root_end, clauses[blame->kind].first, out);
    buf_put_str(out, clauses[blame->kind].between);
    put_end(ends, blame->root_end, clauses[blame->kind].second, out);
    buf_put_str(out, clauses[blame->kind].ending);
}

static json_t *json_of_blame(const struct snapshot *tables, const struct blame *blame)
{
    const struct table *ends = snapshot_table(tables, &end_schema);
    bool is_root = blame->role == BLAME_ROOT;
    uint64_t victims = victims_of(blame);
    struct buf summary = {0};

    buf_put_str(&summary, is_root ? "" : "This link is held up because ");
    put_root(ends, blame, &summary);
    if (is_root && victims)
        buf_printf(&summary, ", and holds up %s other port%s", text_of_number(victims).text,
                   victims == 1 ? "" : "s");
    buf_put_char(&summary, '.');

    json_t *object = json_pack("{ss ss ss so}", "role", is_root ? "root" : "victim", "kind",
                               root_kind_names[blame->kind], "summary", buf_str(&summary),
                               is_root ? "victims" : "root",
                               is_root ? json_integer((json_int_t)victims)
                                       : json_of_end(ends, blame->root_end, END_LABEL_GUID));
    buf_fini(&summary);
    return object;
}

/* A root comes before a victim, and then the larger jam first. */
static int compare_blames(const void *left, const void *right)
{
    const struct blame *one = left;
    const struct blame *other = right;

    if (one->role != other->role || !one->role)
        return (int)other->role - (int)one->role;
    if (victims_of(one) != victims_of(other))
        return victims_of(one) > victims_of(other) ? -1 : 1;
    return (one->root > other->root) - (one->root < other->root);
}

json_t *congestion_of_link(const struct snapshot *tables, const size_t *ends, size_t end_count)
{
    struct blame first = {0};

    for (size_t i = 0; i < end_count; i++) {
        struct blame blame = blame_of_end(tables, ends[i]);

        if (compare_blames(&blame, &first) < 0)
            first = blame;
    }
    return first.role ? json_of_blame(tables, &first) : NULL;
}

json_t *congestion_roots(const struct snapshot *tables)
{
    size_t count = table_row_count(snapshot_table(tables, &root_schema));

    if (!count)
        return NULL;

    struct blame *roots = mem_alloc(count, sizeof(*roots));
    json_t *list = json_array();
    for (size_t row = 0; row < count; row++)
        roots[row] = blame_of_root(tables, row);
    qsort(roots, count, sizeof(*roots), compare_blames);
    for (size_t i = 0; i < MIN(count, MOST_ROOTS) && roots[i].role; i++) {
        json_t *root = json_of_end(roots[i].roots, roots[i].root, ROOT_LABEL_GUID);

        json_object_set_new(root, "congestion", json_of_blame(tables, &roots[i]));
        json_array_append_new(list, root);
    }
    free(roots);
    return list;
}
