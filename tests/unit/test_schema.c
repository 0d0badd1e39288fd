#include "collectors/base/mem.h"
#include "collectors/base/names.h"
#include "collectors/schema/schema.h"
#include "tests/unit/unit.h"

TEST(names_are_distinct_and_help_needs_no_escaping)
{
    struct names names = {0};

    for (const struct table_schema *const *schema = all_schemas; *schema; schema++) {
        for (unsigned i = 0; i < (*schema)->column_count; i++) {
            const struct column *column = &(*schema)->columns[i];
            char *name = mem_format("%s%s", (*schema)->prefix, column->name);

            ck_assert_msg(column->help && !strpbrk(column->help, "\"\\\n|"), "help of %s", name);
            ck_assert_msg(!names_contain(&names, name), "%s stands twice", name);
            names_add(&names, name, 0);
            free(name);
        }
    }
    names_fini(&names);
}
