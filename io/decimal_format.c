#include "decimal.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/scalar.h"

enum {
    WORKING_DIGITS = 18,
    /* Values whose first digit has a power of ten in this range are written without exponent. */
    SMALLEST_PLAIN_POWER = -4,
    LARGEST_PLAIN_POWER = 15
};

/* digits * 10^exponent */
typedef struct decimal {
    uint64_t digits;
    int exponent;
} decimal;

char *lr_format_count(char *text, uint64_t count) {
    char *end = text + 1;
    for (uint64_t rest = count / 10; rest > 0; rest /= 10)
        end++;
    for (char *digit = end; digit > text; count /= 10)
        *--digit = (char)('0' + count % 10);
    return end;
}

/* The first WORKING_DIGITS digits of a positive value. */
static decimal leading_digits(double value) {
    const double log10_of_2 = 0.30102999566398120;
    const uint64_t too_many = 1000000000000000000;
    int binary_exponent = 0;
    uint64_t mantissa = (uint64_t)(frexp(value, &binary_exponent) * 0x1p53);
    int exponent = (int)floor((binary_exponent - 1) * log10_of_2) - (WORKING_DIGITS - 1);
    lr_wide_float scaled = lr_times_power_of_ten(mantissa, -exponent);
    uint64_t digits = scaled.mantissa >> (DBL_MANT_DIG - binary_exponent - scaled.exponent);
    return digits < too_many ? (decimal){digits, exponent} : (decimal){digits / 10, exponent + 1};
}

static decimal round_to(decimal leading, int count) {
    uint64_t unit = 1;
    for (int dropped = count; dropped < WORKING_DIGITS; dropped++)
        unit *= 10;
    return (decimal){(leading.digits + unit / 2) / unit, leading.exponent + WORKING_DIGITS - count};
}

static bool reads_back(decimal number, double value, bool is_single) {
    double read = lr_decimal_value(number.digits, number.exponent);
    if (!is_single)
        return read == value;
    /* With a margin, readers that round once agree with those that round through double. */
    return (float)(read * (1 - DBL_EPSILON)) == value && (float)(read * (1 + DBL_EPSILON)) == value;
}

static decimal shortest_decimal(double value, bool is_single) {
    decimal leading = leading_digits(value);
    int count = is_single ? FLT_DIG : DBL_DIG;
    int always_enough = is_single ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG;
    decimal number = round_to(leading, count);
    while (count < always_enough && !reads_back(number, value, is_single))
        number = round_to(leading, ++count);
    for (; number.digits % 10 == 0; number.exponent++)
        number.digits /= 10;
    return number;
}

/* Writes `count` digits with the point after `whole` of them, padding either side with zeros. */
static char *place_point(char *text, const char *digits, int count, int whole, bool with_point) {
    int first = whole > 0 ? 0 : whole - 1;
    int end = count > whole ? count : whole + with_point;
    for (int place = first; place < end; place++) {
        if (place == whole)
            *text++ = '.';
        *text++ = (char)(place >= 0 && place < count ? digits[place] : '0');
    }
    return text;
}

char *lr_format_real(char *text, double value, bool is_single, bool with_point) {
    if (signbit(value))
        *text++ = '-';
    if (!isfinite(value))
        return mempcpy(text, isnan(value) ? "nan" : "inf", 3);
    double size = fabs(value);
    if (size < 1e6 && size == (int)size) {
        text = lr_format_count(text, (uint64_t)size);
        return with_point ? mempcpy(text, ".0", 2) : text;
    }
    decimal number = shortest_decimal(size, is_single);
    char digits[WORKING_DIGITS];
    int count = (int)(lr_format_count(digits, number.digits) - digits);
    int power = number.exponent + count - 1;
    if (power >= SMALLEST_PLAIN_POWER && power <= LARGEST_PLAIN_POWER)
        return place_point(text, digits, count, power + 1, with_point);
    text = place_point(text, digits, count, 1, with_point);
    text = mempcpy(text, power < 0 ? "e-" : "e+", 2);
    return lr_format_count(text, (uint64_t)abs(power));
}

char *lr_format_value(char *text, lr_value value, linrail_scalar scalar, bool with_point) {
    text = lr_format_real(text, value.real, lr_is_single(scalar), with_point);
    if (!lr_is_complex(scalar))
        return text;
    if (!signbit(value.imaginary))
        *text++ = '+';
    text = lr_format_real(text, value.imaginary, lr_is_single(scalar), with_point);
    *text++ = 'j';
    return text;
}
