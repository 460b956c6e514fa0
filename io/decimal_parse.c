/* Three ways to the nearest double, each tried if the one before cannot be sure: one exact
 * floating-point operation, a 64-bit product with a known error, and strtod. */
#include "decimal.h"

#include <stdlib.h>
#include <string.h>

#include "base/integers.h"

typedef unsigned __int128 uint128;

enum {
    WORD_DIGITS = 19,      /* as many as always fit 64 bits */
    DECISIVE_DIGITS = 770, /* a midpoint between doubles has no more */
    SPARE_BITS = 11,       /* of a 64-bit mantissa, below a double's */
    DOUBT = 32             /* bounds the product's error, 3, plus 19 for digits left out */
};

static const int64_t largest_exponent = INT64_MAX / 100;

static lr_wide_float powers_of_ten[2 * LR_LARGEST_POWER + 1]; /* constant once loaded */

/* Steps in 128 bits, so that the error built up stays far below the 64 that are kept. */
static void tabulate_powers(int step) {
    uint128 mantissa = (uint128)1 << 127;
    int exponent = -127;
    for (int power = 0; abs(power) <= LR_LARGEST_POWER; power += step) {
        powers_of_ten[LR_LARGEST_POWER + power] =
            (lr_wide_float){(uint64_t)(mantissa >> 64), exponent + 64};
        mantissa = step > 0 ? (mantissa >> 4) * 10 : mantissa / 10;
        exponent += step > 0 ? 4 : 0;
        for (; !(mantissa >> 127); exponent--)
            mantissa <<= 1;
    }
}

__attribute__((constructor)) static void tabulate_all_powers(void) {
    tabulate_powers(1);
    tabulate_powers(-1);
}

lr_wide_float lr_times_power_of_ten(uint64_t digits, int power) {
    lr_wide_float factor = powers_of_ten[LR_LARGEST_POWER + power];
    int shift = __builtin_clzll(digits);
    uint128 product = (uint128)(digits << shift) * factor.mantissa;
    int dropped = product >> 127 ? 64 : 63;
    return (lr_wide_float){(uint64_t)(product >> dropped), factor.exponent - shift + dropped};
}

/* False if the result is near a midpoint, subnormal or near overflow. */
static bool round_product(uint64_t digits, int64_t exponent, double *value) {
    if (llabs(exponent) > LR_LARGEST_POWER)
        return false;
    lr_wide_float product = lr_times_power_of_ten(digits, (int)exponent);
    uint64_t midpoint = 1 << (SPARE_BITS - 1);
    uint64_t rest = product.mantissa % (2 * midpoint);
    int biased_exponent = product.exponent + 63 + 1023;
    if ((rest + DOUBT >= midpoint && rest <= midpoint) || biased_exponent < 1 ||
        biased_exponent > 2045)
        return false;
    /* The leading bit, and a carry out of the rounding, add to the exponent field. */
    uint64_t bits = ((uint64_t)(biased_exponent - 1) << 52) + (product.mantissa >> SPARE_BITS) +
                    (rest > midpoint);
    memcpy(value, &bits, sizeof bits);
    return true;
}

/* Appends the exponent to the digits from `digits` to `end`. With no decimal point in the text,
 * the locale has no say. */
static double round_text(const char *digits, char *end, int64_t exponent) {
    *end++ = 'e';
    *end++ = exponent < 0 ? '-' : '+';
    *lr_format_count(end, (uint64_t)llabs(exponent)) = '\0';
    return strtod(digits, NULL);
}

double lr_decimal_value(uint64_t digits, int64_t exponent) {
    static const double exact[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                   1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                   1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    if (digits == 0)
        return 0;
    if (digits >> 53 == 0 && llabs(exponent) < (int64_t)LR_COUNT(exact))
        return exponent < 0 ? (double)digits / exact[-exponent] : (double)digits * exact[exponent];
    double value = 0;
    if (round_product(digits, exponent, &value))
        return value;
    char text[64];
    return round_text(text, lr_format_count(text, digits), exponent);
}

static const char *read_digits(const char *text, uint64_t *digits) {
    uint64_t sum = *digits;
    for (; lr_is_digit(*text); text++)
        sum = sum * 10 + (uint64_t)(*text - '0');
    *digits = sum;
    return text;
}

/* The digits in [begin, end), around a possible decimal mark, times 10^exponent. */
static double long_decimal_value(const char *begin, const char *end, int64_t exponent) {
    char kept[DECISIVE_DIGITS + 32];
    int count = 0;
    uint64_t leading = 0;
    for (; begin < end; begin++) {
        if (!lr_is_digit(*begin) || (count == 0 && *begin == '0'))
            continue;
        if (count < WORD_DIGITS)
            leading = leading * 10 + (uint64_t)(*begin - '0');
        if (count <= DECISIVE_DIGITS) {
            kept[count++] = *begin;
            continue;
        }
        exponent++;
        if (*begin != '0')
            kept[DECISIVE_DIGITS] = '1'; /* only whether anything follows can matter */
    }
    if (count <= WORD_DIGITS)
        return lr_decimal_value(leading, exponent);
    double value = 0;
    if (round_product(leading, exponent + count - WORD_DIGITS, &value))
        return value;
    return round_text(kept, kept + count, exponent);
}

/* Fortran drops the letter from a long exponent: 1.5-100. That is not how 1.5-100i goes on. */
static bool is_bare_exponent(const char *text, char mark) {
    if (!lr_is_sign(*text))
        return false;
    uint64_t unused = 0;
    const char *end = read_digits(text + 1, &unused);
    char lower_case = (char)(*end | ' ');
    return end - text > 2 && *end != mark && !(lower_case >= 'a' && lower_case <= 'z');
}

/* Julia writes a float's exponent with f. Returns `text` if no exponent stands there. */
static const char *read_exponent(const char *text, bool has_mark, char mark, int64_t *exponent) {
    bool has_letter = *text == 'e' || *text == 'E' || *text == 'D' || *text == 'd' || *text == 'f';
    if (!has_letter && !(has_mark && is_bare_exponent(text, mark)))
        return text;
    const char *sign = text + has_letter;
    const char *digit = sign + lr_is_sign(*sign);
    if (!lr_is_digit(*digit))
        return text;
    int64_t size = 0;
    for (; lr_is_digit(*digit); digit++)
        size = lr_min(size * 10 + (*digit - '0'), largest_exponent);
    *exponent = *sign == '-' ? -size : size;
    return digit;
}

const char *lr_parse_real(const char *text, char mark, double *value) {
    const char *first = text + lr_is_sign(*text);
    uint64_t digits = 0;
    const char *whole_end = read_digits(first, &digits);
    /* "5." is a number, but "5," is a number and a separator. */
    bool has_mark = *whole_end == mark && (mark == '.' || lr_is_digit(whole_end[1]));
    const char *last = has_mark ? read_digits(whole_end + 1, &digits) : whole_end;
    int64_t count = last - first - has_mark;
    if (count == 0)
        return NULL;
    int64_t exponent = 0;
    const char *end = read_exponent(last, has_mark, mark, &exponent);
    exponent -= last - whole_end - has_mark;
    double size = count <= WORD_DIGITS ? lr_decimal_value(digits, exponent)
                                       : long_decimal_value(first, last, exponent);
    *value = *text == '-' ? -size : size;
    return end;
}
