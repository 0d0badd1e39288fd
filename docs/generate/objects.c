/* The names of the MIB's objects, and the files that list them. */
#include "collectors/base/text.h"
#include "docs/generate/generate.h"
#include "exporter/config/settings.h"

#include <assert.h>
#include <ctype.h>

const char *default_root(void)
{
    return setting_find("snmp.root-oid")->fallback;
}

bool next_table(const struct mib *mib, struct table_objects *table)
{
    size_t total;
    const struct mib_object *all = mib_objects(mib, &total);

    table->items = table->count ? table->items + table->count : all;
    table->count = 0;
    while (table->items + table->count < all + total &&
           table->items[table->count].schema == table->items->schema)
        table->count++;
    table->schema = table->count ? table->items->schema : NULL;
    return table->count > 0;
}

static void put_camel(const char *words, size_t length, struct buf *out)
{
    for (size_t i = 0; i < length; i++)
        if (words[i] != '_')
            buf_put_char(out,
                         (char)(i == 0 || words[i - 1] == '_' ? toupper((unsigned char)words[i])
                                                              : words[i]));
}

static bool ends_with(const char *text, const char *ending)
{
    return strlen(text) >= strlen(ending) &&
           strcasecmp(text + strlen(text) - strlen(ending), ending) == 0;
}

/* From `words`, with `new_ending` in place of `old_ending`. */
static struct object_name name_from(const struct table_schema *schema, const char *words,
                                    const char *old_ending, const char *new_ending)
{
    struct object_name name;
    struct buf text = {0};

    assert(ends_with(words, old_ending));
    buf_printf(&text, "ibw%s", schema->snmp_name);
    put_camel(words, strlen(words) - strlen(old_ending), &text);
    put_camel(new_ending, strlen(new_ending), &text);
    assert(text.length < sizeof(name.text));
    COPY_TEXT(name.text, buf_str(&text));
    buf_fini(&text);
    return name;
}

struct object_name name_of_object(const struct mib_object *object)
{
    const struct table_schema *schema = object->schema;
    const struct form *form = object->form;

    if (!object->is_label)
        return name_from(schema, schema->columns[object->position].name,
                         form->old_ending ? form->old_ending : "",
                         form->new_ending ? form->new_ending : "");

    /* ibwBondName, not ibwBondBond. */
    const struct label *label = &schema->labels[object->position];
    bool repeats = ends_with(schema->snmp_name, label->name);
    return name_from(schema, !repeats ? label->name : label->numeric ? "number" : "name", "", "");
}

struct object_name name_of_index(const struct table_schema *schema, unsigned label)
{
    const char *name = schema->labels[label].name;

    return name_from(schema, ends_with(schema->snmp_name, name) ? "" : name, "", "index");
}

const char *help_of_object(const struct mib_object *object)
{
    return object->is_label ? object->schema->labels[object->position].help
                            : object->schema->columns[object->position].help;
}

static void put_relative_oid(const struct mib_object *object, struct buf *out)
{
    struct mib_oid oid;

    mib_object_oid(object, &oid);
    for (size_t i = 0; i < oid.length; i++)
        buf_printf(out, ".%u", oid.parts[i]);
}

static void put_origin(const struct mib_object *object, struct buf *out)
{
    const struct table_schema *schema = object->schema;

    if (!schema->prefix)
        buf_put_str(out, help_of_object(object));
    else if (object->is_label)
        buf_printf(out, "label `%s`", schema->labels[object->position].name);
    else
        buf_printf(out, "`%s%s`", schema->prefix, schema->columns[object->position].name);
    for (unsigned i = 0; schema->prefix && object->is_label && i < schema->column_count; i++)
        if (schema->columns[i].kind == METRIC_INFO)
            buf_printf(out, " of `%s%s`", schema->prefix, schema->columns[i].name);
    if (object->form->units)
        buf_printf(out, " (%s)", object->form->units);
}

static void put_index(const struct table_schema *schema, struct buf *out)
{
    const char *separator = " Index: ";

    for (unsigned i = 0; i < schema->key_count; i++) {
        const struct label *label = &schema->labels[i];

        if (label->unindexed)
            continue;
        buf_printf(out, "%s`%s` (%s)", separator, label->name,
                   label->numeric   ? "number"
                   : label->is_guid ? "8 octets"
                                    : "text");
        separator = ", ";
    }
    buf_put_str(out, schema->key_count ? "." : " Scalars.");
}

void write_oids(struct buf *out)
{
    struct mib *mib = ibwatch_mib_new((struct mib_source){0});

    put_heading(out, "OIDs", "collectors/schema",
                "The objects of IBWATCH-MIB below `snmp.root-oid`, and the [metrics](metrics.md) "
                "that they hold.\n"
                "[SNMP](snmp.md#indexes) explains the indexes.");
    for (struct table_objects table = {0}; next_table(mib, &table);) {
        buf_printf(out, "\n## ibw%s\n\n%s", table.schema->snmp_name, table.schema->snmp_row);
        put_index(table.schema, out);
        buf_put_str(out, "\n\n| OID | Object | Syntax | Holds |\n|---|---|---|---|\n");
        for (const struct mib_object *object = table.items; object < table.items + table.count;
             object++) {
            buf_put_str(out, "| `");
            put_relative_oid(object, out);
            buf_printf(out, "` | `%s` | %s | ", name_of_object(object).text, object->form->syntax);
            put_origin(object, out);
            buf_put_str(out, " |\n");
        }
    }
    mib_free(mib);
}

/* A label of the key that the index leaves out, such as a node's name, is looked up. */
static void put_exporter_labels(const struct table_objects *table, struct buf *out)
{
    const struct table_schema *schema = table->schema;
    struct buf names = {0};

    buf_printf(out, "    indexes: &%s\n", schema->snmp_name);
    for (const struct label *label = schema->labels; label < schema->labels + schema->key_count;
         label++) {
        if (label->unindexed)
            continue;
        buf_printf(out, "    - {labelname: %s, type: %s}\n", label->name,
                   label->numeric   ? "gauge"
                   : label->is_guid ? "OctetString, fixed_size: 8"
                                    : "DisplayString");
        buf_printf(&names, "%s%s", names.length ? ", " : "", label->name);
    }
    buf_printf(out, "    lookups: &%sNames", schema->snmp_name);

    size_t length = out->length;
    for (const struct mib_object *object = table->items; object < table->items + table->count;
         object++) {
        if (!object->is_label || !schema->labels[object->position].unindexed)
            continue;
        buf_printf(out, "\n    - {labels: [%s], labelname: %s, oid: %s", buf_str(&names),
                   schema->labels[object->position].name, default_root());
        put_relative_oid(object, out);
        buf_printf(out, ", type: %s}", object->form->type == MIB_TEXT ? "DisplayString" : "gauge");
    }
    buf_put_str(out, out->length == length ? " []\n" : "\n");
    buf_fini(&names);
}

static void put_exporter_metrics(const struct table_objects *table, struct buf *out)
{
    static const char *const types[] = {
        [MIB_TEXT] = "DisplayString", [MIB_INTEGER] = "gauge",     [MIB_GAUGE32] = "gauge",
        [MIB_COUNTER32] = "counter",  [MIB_COUNTER64] = "counter", [MIB_TIME_TICKS] = "gauge"};
    const struct table_schema *schema = table->schema;
    bool is_first = true;

    for (const struct mib_object *object = table->items; object < table->items + table->count;
         object++) {
        if (object->is_label && object->position < schema->key_count)
            continue;
        buf_printf(out, "  - name: %s\n    oid: %s", name_of_object(object).text, default_root());
        put_relative_oid(object, out);
        buf_printf(out, "\n    type: %s\n    help: \"%s\"\n", types[object->form->type],
                   help_of_object(object));
        if (schema->key_count && is_first)
            put_exporter_labels(table, out);
        else if (schema->key_count)
            buf_printf(out, "    indexes: *%s\n    lookups: *%sNames\n", schema->snmp_name,
                       schema->snmp_name);
        is_first = false;
    }
}

void write_snmp_exporter(struct buf *out)
{
    struct mib *mib = ibwatch_mib_new((struct mib_source){0});

    buf_printf(out,
               "# A module for snmp_exporter; docs/snmp.md says how to use it.\n"
               "# Generated by `cmake --build build --target docs`.\n"
               "ibwatch:\n  walk: [%s.%d]\n  metrics:\n",
               default_root(), MIB_OBJECTS);
    for (struct table_objects table = {0}; next_table(mib, &table);)
        if (table.schema != &storm_schema)
            put_exporter_metrics(&table, out);
    mib_free(mib);
}
