/* Exact conversion between decimal text and binary floating point, whatever the locale. */
#ifndef LR_IO_DECIMAL_H
#define LR_IO_DECIMAL_H

#include "value.h"

enum {
    LR_REAL_TEXT_CAPACITY = 24, /* -1.2345678901234567e-308 */
    LR_VALUE_TEXT_CAPACITY = 2 * LR_REAL_TEXT_CAPACITY + 1,
    LR_INDEX_TEXT_CAPACITY = 10
};

static inline bool lr_is_digit(char character) {
    return character >= '0' && character <= '9';
}

static inline bool lr_is_sign(char character) {
    return character == '+' || character == '-';
}

/* Reads the number at `text`, correctly rounded, and returns its end, or NULL if there is none.
 * `mark` is the decimal point or comma. Overflow gives infinity. The text must end in a character
 * that cannot continue a number. */
const char *lr_parse_real(const char *text, char mark, double *value);

/* These write no terminator, and return the end of what they wrote. A real has the fewest digits
 * from 15 to 17 (6 to 9 if `is_single`) that read back exactly, less its trailing zeros.
 * `with_point` gives 1.0 in place of 1. */
char *lr_format_count(char *text, uint64_t count);
char *lr_format_real(char *text, double value, bool is_single, bool with_point);

/* The same for any scalar type, a complex value being 1.5-2j. */
char *lr_format_value(char *text, lr_value value, linrail_scalar scalar, bool with_point);

/* The double nearest to digits * 10^exponent. */
double lr_decimal_value(uint64_t digits, int64_t exponent);

/* mantissa * 2^exponent, with the mantissa's top bit set. */
typedef struct lr_wide_float {
    uint64_t mantissa;
    int exponent;
} lr_wide_float;

enum {
    LR_LARGEST_POWER = 350
};

/* digits * 10^power, for nonzero digits and |power| <= LR_LARGEST_POWER. The mantissa is too small
 * by less than 3 units and never too large. */
lr_wide_float lr_times_power_of_ten(uint64_t digits, int power);

#endif
