/* The text of IBWATCH-MIB. */
#include "collectors/base/text.h"
#include "collectors/schema/port.h"
#include "docs/generate/generate.h"

/* Objects that are only an index are never on the wire, so their numbers need no list. */
enum { FIRST_INDEX_COLUMN = 201, WIDTH = 68 };

static const char preamble[] =
    "-- Generated from collectors/schema by the docs target of CMake.\n\n"
    "IBWATCH-MIB DEFINITIONS ::= BEGIN\n\n"
    "IMPORTS\n"
    "    MODULE-IDENTITY, OBJECT-TYPE, NOTIFICATION-TYPE, Counter64, Gauge32,\n"
    "    Integer32, Unsigned32, enterprises\n"
    "        FROM SNMPv2-SMI\n"
    "    TEXTUAL-CONVENTION, TimeStamp\n"
    "        FROM SNMPv2-TC\n"
    "    MODULE-COMPLIANCE, OBJECT-GROUP, NOTIFICATION-GROUP\n"
    "        FROM SNMPv2-CONF;\n\n"
    "ibwatchMIB MODULE-IDENTITY\n"
    "    LAST-UPDATED \"202612260000Z\"\n"
    "    ORGANIZATION \"The ibwatch project\"\n"
    "    CONTACT-INFO \"See the README that comes with ibwatch.\"\n"
    "    DESCRIPTION\n"
    "        \"The InfiniBand and RoCE ports of a host, the fabric that it is\n"
    "        attached to, and the alerts that ibwatch raises about them.\n\n"
    "        Everything is read-only. A value that could not be read has no\n"
    "        instance. Counters have the hardware's own values: a narrow counter\n"
    "        stops at its maximum, and clearing a counter sets it back to 0.\n\n"
    "        The root is provisional, in the space that net-snmp sets aside for\n"
    "        experiments. The root must equal ibwatch's snmp.root-oid.\"\n"
    "    REVISION \"202612260000Z\"\n"
    "    DESCRIPTION \"Adds underused links, nodes that no LID reaches, the roles\n"
    "        of ports, more bond and PCIe objects, and TCP buffer limits.\"\n"
    "    REVISION \"202612250000Z\"\n"
    "    DESCRIPTION \"The first version.\"\n";

static const struct {
    const char *name;
    const char *hint;
    const char *syntax;
    const char *help;
} conventions[] = {
    {"IbwText", "255t", "OCTET STRING (SIZE (0..255))",
     "Text in UTF-8. A byte that is not printable is written as a backslash, x and two hexadecimal "
     "digits. A GUID is 0x and 16 such digits."},
    {"IbwName", "63t", "OCTET STRING (SIZE (0..63))", "A name in an index."},
    {"IbwGuid", "1x:", "OCTET STRING (SIZE (8))",
     "64 bits in an index, the most significant byte first."},
    {"IbwLogicalState", NULL,
     "INTEGER { down(1), init(2), armed(3), active(4), activeDeferred(5) }",
     "The logical state of a port. A port that stays in init(2) has no subnet manager."},
    {"IbwPhysicalState", NULL,
     "INTEGER {\n        unknown(0), sleep(1), polling(2), disabled(3), training(4), linkUp(5),\n"
     "        linkErrorRecovery(6), phyTest(7) }",
     "The physical state of a port."},
    {"IbwManagerState", NULL, "INTEGER { inactive(0), discovering(1), standby(2), master(3) }",
     "The state of a subnet manager."},
};

/* `more` may be NULL. */
static void put_description(const char *text, const char *more, struct buf *out)
{
    struct buf whole = {0};

    buf_printf(&whole, "\"%s%s%s\"", text, more ? " " : "", more ? more : "");
    buf_put_str(out, "    STATUS current\n    DESCRIPTION\n");
    text_put_wrapped(out, buf_str(&whole), 8, 8 + WIDTH);
    buf_fini(&whole);
}

static void put_conventions(struct buf *out)
{
    for (size_t i = 0; i < COUNT_OF(conventions); i++) {
        buf_printf(out, "\n%s ::= TEXTUAL-CONVENTION\n", conventions[i].name);
        if (conventions[i].hint)
            buf_printf(out, "    DISPLAY-HINT \"%s\"\n", conventions[i].hint);
        put_description(conventions[i].help, NULL, out);
        buf_printf(out, "    SYNTAX %s\n", conventions[i].syntax);
    }
}

static const char *index_syntax(const struct label *label)
{
    return label->numeric ? "Unsigned32" : label->is_guid ? "IbwGuid" : "IbwName";
}

static void put_entry(const struct table_objects *table, struct buf *out)
{
    const struct table_schema *schema = table->schema;
    const char *name = schema->snmp_name;

    buf_printf(out,
               "\nibw%sTable OBJECT-TYPE\n    SYNTAX SEQUENCE OF Ibw%sEntry\n    MAX-ACCESS "
               "not-accessible\n",
               name, name);
    buf_printf(out, "    STATUS current\n    DESCRIPTION\n        \"%s.\"\n", schema->title);
    buf_printf(out, "    ::= { ibwObjects %u }\n", schema->snmp_table);
    buf_printf(out,
               "\nibw%sEntry OBJECT-TYPE\n    SYNTAX Ibw%sEntry\n    MAX-ACCESS not-accessible\n",
               name, name);
    put_description(schema->snmp_row, NULL, out);
    for (unsigned i = 0; i < schema->key_count; i++)
        if (!schema->labels[i].unindexed)
            buf_printf(out, "%s%s", i ? ", " : "    INDEX { ", name_of_index(schema, i).text);
    buf_printf(out, " }\n    ::= { ibw%sTable %d }\n\nIbw%sEntry ::= SEQUENCE {", name, MIB_ENTRY,
               name);
    for (const struct mib_object *object = table->items; object < table->items + table->count;
         object++)
        buf_printf(out, "%s\n    %s %s", object > table->items ? "," : "",
                   name_of_object(object).text, object->form->syntax);
    for (unsigned i = 0; i < schema->key_count; i++)
        if (!schema->labels[i].unindexed)
            buf_printf(out, ",\n    %s %s", name_of_index(schema, i).text,
                       index_syntax(&schema->labels[i]));
    buf_put_str(out, "\n}\n");
}

static void put_object(const struct mib_object *object, struct buf *out)
{
    const struct table_schema *schema = object->schema;
    const struct form *form = object->form;
    bool is_port_counter = form->type == MIB_COUNTER64 && schema->columns == port_schema.columns;

    buf_printf(out, "\n%s OBJECT-TYPE\n    SYNTAX %s\n", name_of_object(object).text, form->syntax);
    if (form->units)
        buf_printf(out, "    UNITS \"%s\"\n", form->units);
    buf_printf(out, "    MAX-ACCESS %s\n",
               schema == &storm_schema ? "accessible-for-notify" : "read-only");
    put_description(help_of_object(object),
                    is_port_counter ? "Clearing the counter changes the row's discontinuity time."
                                    : form->remark,
                    out);
    buf_printf(out, "    ::= { ibw%s%s %u }\n", schema->snmp_name, schema->key_count ? "Entry" : "",
               object->number);
}

static void put_table(const struct table_objects *table, struct buf *out)
{
    const struct table_schema *schema = table->schema;

    buf_printf(out, "\n-- %s\n", schema->title);
    if (schema->key_count)
        put_entry(table, out);
    else
        buf_printf(out, "\nibw%s OBJECT IDENTIFIER ::= { ibwObjects %u }\n", schema->snmp_name,
                   schema->snmp_table);
    for (size_t i = 0; i < table->count; i++)
        put_object(&table->items[i], out);
    for (unsigned i = 0; i < schema->key_count; i++) {
        const struct label *label = &schema->labels[i];

        if (label->unindexed)
            continue;
        buf_printf(out, "\n%s OBJECT-TYPE\n    SYNTAX %s%s\n    MAX-ACCESS not-accessible\n",
                   name_of_index(schema, i).text, index_syntax(label),
                   label->numeric ? " (0..255)" : "");
        put_description(label->help, NULL, out);
        buf_printf(out, "    ::= { ibw%sEntry %u }\n", schema->snmp_name, FIRST_INDEX_COLUMN + i);
    }
}

/* Frees `names`, each of which comes after ", ". */
static void put_names(const char *clause, struct buf *names, struct buf *out)
{
    buf_printf(out, "    %s {\n", clause);
    text_put_wrapped(out, buf_str(names) + strlen(", "), 8, 8 + WIDTH);
    buf_put_str(out, "    }\n");
    buf_fini(names);
}

static void put_notifications(const struct mib *mib, struct buf *out)
{
    size_t count;
    const struct mib_object *objects = mib_objects(mib, &count);
    struct buf all = {0};

    buf_put_str(out, "\n-- Notifications\n");
    for (const struct notification_kind *kind = all_notifications;
         kind < all_notifications + NOTIFICATION_KINDS; kind++) {
        struct buf names = {0};

        for (size_t i = 0; i < count; i++)
            if (notification_carries(kind, &objects[i]))
                buf_printf(&names, ", %s", name_of_object(&objects[i]).text);
        buf_printf(out, "\n%s NOTIFICATION-TYPE\n", kind->name);
        put_names("OBJECTS", &names, out);
        put_description(kind->help, NULL, out);
        buf_printf(out, "    ::= { ibwNotifications %u }\n", kind->number);
        buf_printf(&all, ", %s", kind->name);
    }
    buf_put_str(out, "\n-- Conformance\n\nibwNotificationGroup NOTIFICATION-GROUP\n");
    put_names("NOTIFICATIONS", &all, out);
    put_description("Notifications that alerts have fired or resolved.", NULL, out);
    buf_put_str(out, "    ::= { ibwConformance 3 }\n");
}

static void put_conformance(const struct mib *mib, struct buf *out)
{
    struct buf groups = {0};
    struct buf optional = {0};

    for (struct table_objects table = {0}; next_table(mib, &table);) {
        struct buf names = {0};

        for (size_t i = 0; i < table.count; i++)
            buf_printf(&names, ", %s", name_of_object(&table.items[i]).text);
        buf_printf(out, "\nibw%sGroup OBJECT-GROUP\n", table.schema->snmp_name);
        put_names("OBJECTS", &names, out);
        put_description(table.schema->snmp_row, NULL, out);
        buf_printf(out, "    ::= { ibwGroups %u }\n", table.schema->snmp_table);
        if (table.schema->snmp_is_long)
            buf_printf(&optional,
                       "    GROUP ibw%sGroup\n    DESCRIPTION \"Only with snmp.fabric-ports.\"\n",
                       table.schema->snmp_name);
        else
            buf_printf(&groups, ", ibw%sGroup", table.schema->snmp_name);
    }
    buf_put_str(&groups, ", ibwNotificationGroup");
    buf_put_str(out, "\nibwCompliance MODULE-COMPLIANCE\n");
    put_description(
        "What ibwatch implements. The tables of a collector that is turned off have no rows.", NULL,
        out);
    buf_put_str(out, "    MODULE\n");
    put_names("MANDATORY-GROUPS", &groups, out);
    buf_printf(out, "%s    ::= { ibwConformance 1 }\n", buf_str(&optional));
    buf_fini(&optional);
}

static void put_root(struct buf *out)
{
    buf_put_str(out, "    ::= { enterprises ");
    for (const char *at = text_after(default_root(), "1.3.6.1.4.1."); *at; at++)
        buf_put_char(out, (char)(*at == '.' ? ' ' : *at));
    buf_printf(out,
               " }\n\n"
               "ibwNotifications OBJECT IDENTIFIER ::= { ibwatchMIB %d }\n"
               "ibwObjects OBJECT IDENTIFIER ::= { ibwatchMIB %d }\n"
               "ibwConformance OBJECT IDENTIFIER ::= { ibwatchMIB 2 }\n"
               "ibwGroups OBJECT IDENTIFIER ::= { ibwConformance 2 }\n",
               MIB_NOTIFICATIONS, MIB_OBJECTS);
}

void write_mib(struct buf *out)
{
    struct mib *mib = ibwatch_mib_new((struct mib_source){0});

    buf_put_str(out, preamble);
    put_root(out);
    put_conventions(out);
    for (struct table_objects table = {0}; next_table(mib, &table);)
        put_table(&table, out);
    put_notifications(mib, out);
    put_conformance(mib, out);
    buf_put_str(out, "\nEND\n");
    mib_free(mib);
}
