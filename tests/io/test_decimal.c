/* Decimal conversion against the C library's, which is exact. */
#include <float.h>

#include "../../io/decimal.h"
#include "io/files.h"

enum {
    TRIALS = 100000
};

static void assert_parses_exactly(const char *text) {
    double value = 0;
    assert_ptr_equal(lr_parse_real(text, '.', &value), text + strlen(text));
    double expected = strtod(text, NULL);
    if (value != expected || signbit(value) != signbit(expected))
        fail_msg("%s gave %a, not %a", text, value, expected);
}

static void hard_cases_round_correctly(NO_STATE) {
    static const char *const cases[] = {"-0",
                                        "0e999999999999999999999",
                                        "1e-999999999999999999999",
                                        "1e999999999999999999999",
                                        "9007199254740993",
                                        "9007199254740993.00000000000000000000000001",
                                        "1e23",
                                        "18446744073709551616",
                                        "0.000000000000000000000000000001",
                                        "2.2250738585072011e-308",
                                        "2.4703282292062327e-324",
                                        "2.4703282292062328e-324",
                                        "1.7976931348623158e308",
                                        "1.7976931348623159e308"};
    for (size_t text = 0; text < LR_COUNT(cases); text++)
        assert_parses_exactly(cases[text]);
}

static void random_digits_round_correctly(NO_STATE) {
    uint64_t seed = 2;
    for (int trial = 0; trial < TRIALS; trial++) {
        char text[64];
        int length = 2 + (int)(random_bits(&seed) % 24);
        for (int digit = 0; digit < length; digit++)
            text[digit] = (char)('0' + random_bits(&seed) % 10);
        text[random_bits(&seed) % (uint64_t)length] = '.';
        int range = trial % 2 ? 30 : 345;
        snprintf(text + length, 8, "e%d",
                 (int)(random_bits(&seed) % (2 * (uint64_t)range)) - range);
        assert_parses_exactly(text);
    }
}

/* Exact midpoints, their roundings to fewer digits, and midpoints with a 1 far beyond their end. */
static void values_near_a_midpoint_round_correctly(NO_STATE) {
    double *values = random_values(TRIALS / 10, 3);
    for (int trial = 0; trial < TRIALS / 10; trial++) {
        long double midpoint = ((long double)values[trial] + nextafter(values[trial], 0)) / 2;
        char text[1024];
        snprintf(text, sizeof text, "%.*Le", trial % 4 ? 16 + trial % 9 : 900, midpoint);
        assert_parses_exactly(text);
        strchr(text, 'e')[-1] = '1';
        assert_parses_exactly(text);
    }
    free(values);
}

static const char *formatted(double value, bool is_single, bool with_point) {
    static char text[LR_REAL_TEXT_CAPACITY + 1];
    *lr_format_real(text, value, is_single, with_point) = '\0';
    return text;
}

static void written_numbers_are_short(NO_STATE) {
    assert_string_equal(formatted(-0.0, false, false), "-0");
    assert_string_equal(formatted(0.1, false, false), "0.1");
    assert_string_equal(formatted(0.1F, true, false), "0.1");
    assert_string_equal(formatted(0.1 + 0.2, false, false), "0.30000000000000004");
    assert_string_equal(formatted(-0.00025, false, false), "-0.00025");
    assert_string_equal(formatted(12e6, false, true), "12000000.0");
    assert_string_equal(formatted(1e23, false, false), "1e+23");
    assert_string_equal(formatted(1e-7, false, true), "1.0e-7");
    assert_string_equal(formatted(-DBL_MIN, false, false), "-2.2250738585072014e-308");
    assert_string_equal(formatted(-INFINITY, false, false), "-inf");
}

static void assert_reads_back(double value) {
    const char *text = formatted(value, false, false);
    if (strtod(text, NULL) != value)
        fail_msg("%a was written as %s", value, text);
}

static void written_numbers_read_back_elsewhere(NO_STATE) {
    double *doubles = random_values(TRIALS, 4);
    float *floats = random_values(TRIALS, 5);
    for (int trial = 0; trial < TRIALS; trial++) {
        assert_reads_back(doubles[trial]);
        assert_true(strtof(formatted(floats[trial], true, false), NULL) == floats[trial]);
    }
    for (int power = -1074; power < 1024; power++) {
        assert_reads_back(ldexp(1, power));
        assert_reads_back(nextafter(ldexp(1, power), 0));
        assert_reads_back(nextafter(pow(10, power % 309), 0));
    }
    assert_reads_back(DBL_MAX);
    free(doubles);
    free(floats);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hard_cases_round_correctly),
        cmocka_unit_test(random_digits_round_correctly),
        cmocka_unit_test(values_near_a_midpoint_round_correctly),
        cmocka_unit_test(written_numbers_are_short),
        cmocka_unit_test(written_numbers_read_back_elsewhere),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
