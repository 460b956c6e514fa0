#include "support/testing.h"

#include "base/pages.h"

static const size_t PAGE = LR_HUGE_PAGE;

static void returned_pages_are_split_and_joined(void **state) {
    (void)state;
    lr_spare_pages spares = {0};
    lr_open_spares(&spares);
    char *whole = lr_take_pages(&spares, 3 * PAGE);
    assert_non_null(whole);
    assert_int_equal((uintptr_t)whole % PAGE, 0);
    whole[3 * PAGE - 1] = 7;
    lr_return_pages(&spares, whole, 3 * PAGE);
    for (size_t page = 0; page < 3; page++)
        assert_ptr_equal(lr_take_pages(&spares, PAGE), whole + page * PAGE);
    assert_int_equal(spares.count, 0);
    lr_return_pages(&spares, whole, PAGE);
    lr_return_pages(&spares, whole + 2 * PAGE, PAGE);
    lr_return_pages(&spares, whole + PAGE, PAGE);
    assert_ptr_equal(lr_take_pages(&spares, 3 * PAGE), whole);
    assert_int_equal(whole[3 * PAGE - 1], 7);
    lr_close_spares(&spares);
    lr_return_pages(&spares, whole, 3 * PAGE);
    assert_int_equal(spares.count, 0);
}

static void spares_never_raise_the_peak(void **state) {
    (void)state;
    lr_spare_pages spares = {0};
    lr_open_spares(&spares);
    lr_return_pages(&spares, lr_take_pages(&spares, PAGE), PAGE);
    assert_int_equal(spares.count, 1);
    char *larger = lr_take_pages(&spares, 2 * PAGE);
    assert_non_null(larger);
    assert_int_equal(spares.count, 0);
    lr_return_pages(&spares, larger, 2 * PAGE);
    lr_close_spares(&spares);
    assert_int_equal(spares.count, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(returned_pages_are_split_and_joined),
        cmocka_unit_test(spares_never_raise_the_peak),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
