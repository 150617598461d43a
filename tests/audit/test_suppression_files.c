/* Whatever a suppression file holds, it is read, or refused by the line. */
#include "analysis/audit/suppressions.h"
#include "base/file.h"
#include "support/unit.h"

static void random_files_are_read_or_refused_by_line(void **state)
{
    (void)state;
    static const char *const words[] = {
        "race", "all",  "unchecked", "*",  ":",       "::", "\n",
        "\r",   " ",    "#",         "\"", "'",       "^",  "$",
        "\xc2", "\xa0", ",",         "x",  "\nrace:", "\t", "\xef\xbb\xbf"};
    char folder[PATH_MAX], path[PATH_MAX];
    struct error error;
    scratch_folder(folder);
    assert_ok(path_format(path, &error, "%s/known", folder), &error);
    unsigned accepted = 0;
    for (uint64_t round = 0, seed = 1; round < 3000; round++) {
        struct buffer text = {0};
        for (uint64_t count = random_next(&seed) % 8; count > 0; count--)
            buffer_printf(&text, "%s", words[random_next(&seed) % COUNT_OF(words)]);
        assert_ok(file_write(path, buffer_bytes(&text), &error), &error);
        struct suppressions suppressions = {0};
        if (!suppressions_read(path, &suppressions, &error))
            assert_contains(error.message, "known: line ");
        array_each (suppression, &suppressions.list)
            assert_true(suppression->checks && *suppression->pattern && ++accepted);
        suppressions_free(&suppressions);
        buffer_free(&text);
    }
    assert_true(accepted > 20);
    assert_ok(folder_remove(folder, &error), &error);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_files_are_read_or_refused_by_line)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
