#include <sys/mman.h>
#include <unistd.h>

#include "base/page.h"
#include "support/unit.h"

TEST(only_pages_that_allow_reading_are_readable)
{
    size_t size = (size_t)getpagesize();
    char *pages = mmap(NULL, 4 * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(pages, MAP_FAILED);
    pages[0] = 1;
    assert_int_equal(mprotect(pages + size, size, PROT_READ), 0);
    assert_int_equal(mprotect(pages + 2 * size, size, PROT_NONE), 0);
    assert_int_equal(munmap(pages + 3 * size, size), 0);
    for (size_t page = 0; page < 4; page++) {
        assert_int_equal(page_is_readable(pages + page * size), page < 2);
        assert_int_equal(page_is_readable(pages + (page + 1) * size - 1), page < 2);
    }
    assert_false(page_is_readable(NULL));
    assert_false(page_is_readable((void *)UINTPTR_MAX));
    munmap(pages, 3 * size);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_pages_that_allow_reading_are_readable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
