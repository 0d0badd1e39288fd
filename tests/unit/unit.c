#include "tests/unit/unit.h"

#include "collectors/base/log.h"
#include "collectors/base/mem.h"
#include "exporter/exposition.h"

/* Only so that a hang ends; no test is about time. */
enum { TIMEOUT_S = 120 };

static SRunner *runner;

void unit_add(const TTest *test, int times)
{
    static const char *file = "";
    static TCase *cases;

    if (!runner)
        runner = srunner_create(NULL);
    if (strcmp(file, test->file) != 0) {
        Suite *suite = suite_create(basename(test->file));

        file = test->file;
        cases = tcase_create("all");
        tcase_set_timeout(cases, TIMEOUT_S);
        suite_add_tcase(suite, cases);
        srunner_add_suite(runner, suite);
    }
    tcase_add_loop_test(cases, test, 0, times);
}

const char *render(const struct snapshot *snapshot)
{
    static struct buf text;

    text.length = 0;
    if (snapshot) {
        struct text_source *exposition = exposition_new(snapshot, FORMAT_TEXT);

        exposition->write(exposition, &text, SIZE_MAX);
        exposition->free(exposition);
    }
    return buf_str(&text);
}

int main(void)
{
    scratch_begin();
    log_set_level(LEVEL_ERROR);
    srunner_run_all(runner, CK_ENV);

    bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    scratch_end();
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
