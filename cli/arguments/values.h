/* Parsers for the values of options. The comments give the type of the option's target. */
#ifndef CLI_VALUES_H
#define CLI_VALUES_H

#include "arguments/syntax.h"

value_parser parse_text;        /* const char * */
value_parser parse_input;       /* const char *: a file, which no output may then replace */
value_parser parse_choice;      /* int32_t */
value_parser parse_count;       /* int64_t, from 1 to `largest` */
value_parser parse_positive;    /* double */
value_parser parse_nonnegative; /* double */
value_parser parse_fraction;    /* double: above 0 and below 1 */
value_parser parse_bound;       /* double: positive, and infinite for "none" */
value_parser parse_size;        /* int64_t: bytes, from text such as 512M or 1.5GiB */

/* As parse_text, for a file name that must have the extension, in any letter case. */
linrail_status parse_name_ending(const option *self, const char *text, const char *extension);

/* Reads decimal digits alone, up to `largest`. */
bool read_whole_number(const char *text, int64_t largest, int64_t *number);

/* Fails, saying that the option takes `expected` rather than `text`. */
linrail_status refuse_value(const option *self, const char *text, const char *expected);

/* The names, as "auto|amd". */
const char *choice_names(const choice *choices);

#endif
