#include "tests/unit/unit.h"

#include "collectors/base/log.h"
#include "collectors/base/mem.h"
#include "exporter/exposition.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

/* Only so that a hang ends; no test is about time. */
enum { TIMEOUT_S = 120 };

static SRunner *runner;
static char scratch_root[] = "/tmp/ibwatch-unit-XXXXXX";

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

/* Each test has a process of its own. */
const char *scratch_folder(void)
{
    static char path[64];

    if (!*path) {
        snprintf(path, sizeof(path), "%s/XXXXXX", scratch_root);
        ck_assert_ptr_nonnull(mkdtemp(path));
    }
    return path;
}

const char *scratch_write(const char *name, const char *contents)
{
    static char path[PATH_MAX];

    snprintf(path, sizeof(path), "%s/%s", scratch_folder(), name);
    for (char *slash = path + strlen(scratch_folder()); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }

    FILE *file = fopen(path, "we");
    ck_assert_ptr_nonnull(file);
    fputs(contents, file);
    fclose(file);
    return path;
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

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

int main(void)
{
    if (!mkdtemp(scratch_root))
        return EXIT_FAILURE;
    log_set_level(LEVEL_ERROR);
    srunner_run_all(runner, CK_ENV);

    bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    nftw(scratch_root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
