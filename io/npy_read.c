#include <stdlib.h>

#include "decimal.h"
#include "npy.h"
#include "text.h"

enum {
    VERSION_OFFSET = sizeof LR_NPY_MAGIC - 1,
    LENGTH_OFFSET = VERSION_OFFSET + 2,
    LONGEST_HEADER = 1 << 15
};

typedef struct npy_array {
    char kind;     /* NumPy's letter: b, i, u, f or c */
    int part_size; /* bytes in a value, or in each half of a complex one */
    bool is_swapped;
    bool is_fortran;
    int dimensions;
    int64_t shape[2];
    const char *data;
    linrail_dense *matrix;
    int base;
} npy_array;

static int item_size(const npy_array *array) {
    return array->kind == 'c' ? 2 * array->part_size : array->part_size;
}

static linrail_status refuse_header(lr_task *task, const char *key) {
    return LR_REFUSE(task, LR_NO_LINE, "the .npy header has no valid '%s'; the file is damaged",
                     key);
}

/* The header is a Python dictionary. Gives the text of a key's value, or "" if it has none. */
static const char *find_value(const char *header, const char *key) {
    const char *found = strstr(header, key);
    if (!found)
        return "";
    found += strlen(key);
    return found + strspn(found, "'\" :");
}

static linrail_status read_type(lr_task *task, const char *header, npy_array *array) {
    static const char *const known[] = {"f8", "f4", "f2", "c16", "c8", "i8", "i4",
                                        "i2", "i1", "u8", "u4",  "u2", "u1", "b1"};
    const char *value = find_value(header, "descr");
    if (!*value)
        return refuse_header(task, "descr");
    if (*value == '[')
        return LR_REFUSE(task, LR_NO_LINE,
                         "the array has named fields; save a plain array of numbers");
    lr_span whole = {value, value + strcspn(value, "'\"")};
    lr_span name = {value + (strchr("<>|=", *value) != NULL), whole.end};
    for (size_t type = 0; type < LR_COUNT(known); type++) {
        if (*name.begin != *known[type] || !lr_span_is(name, known[type]))
            continue;
        array->kind = *name.begin;
        array->part_size = (int)strtol(known[type] + 1, NULL, 10) / (array->kind == 'c' ? 2 : 1);
        array->is_swapped = (*value == '<' || *value == '>') && *value != LR_NPY_NATIVE_ORDER;
        return LINRAIL_OK;
    }
    return LR_REFUSE(task, LR_NO_LINE,
                     "the array's dtype %s%s cannot be read; convert it with astype(float) or "
                     "astype(complex)",
                     lr_quote(whole).text, *name.begin == 'O' ? " (Python objects)" : "");
}

static linrail_status read_shape(lr_task *task, const char *header, npy_array *array) {
    const char *next = find_value(header, "shape");
    if (*next != '(')
        return refuse_header(task, "shape");
    array->shape[0] = array->shape[1] = 1;
    for (next = lr_skip_blanks(next + 1); lr_is_digit(*next); array->dimensions++) {
        char *end = NULL;
        int64_t extent = strtoll(next, &end, 10);
        if (extent > LR_LARGEST_DIMENSION)
            return LR_REFUSE(task, LR_NO_LINE,
                             "the array claims a dimension of %s; at most %d can be read",
                             lr_quote((lr_span){next, end}).text, LR_LARGEST_DIMENSION);
        if (array->dimensions < 2)
            array->shape[array->dimensions] = extent;
        next = end + strspn(end, "L, "); /* Python 2 wrote 3L */
    }
    if (*next != ')')
        return refuse_header(task, "shape");
    if (array->dimensions > 2)
        return LR_REFUSE(task, LR_NO_LINE,
                         "the array has %d dimensions; a matrix has at most 2, so reshape it",
                         array->dimensions);
    return LINRAIL_OK;
}

static linrail_status read_header(lr_task *task, lr_bytes *bytes, npy_array *array) {
    const unsigned char *start = (const unsigned char *)bytes->data;
    int version = bytes->size > VERSION_OFFSET ? start[VERSION_OFFSET] : 1;
    if (version < 1 || version > 3)
        return LR_REFUSE(task, LR_NO_LINE, "the .npy format is version %d; 1 to 3 can be read",
                         version);
    int64_t header_offset = LENGTH_OFFSET + (version == 1 ? 2 : 4);
    int64_t length = 0;
    for (int64_t byte = lr_min(header_offset, bytes->size) - 1; byte >= LENGTH_OFFSET; byte--)
        length = length << 8 | start[byte];
    if (length > LONGEST_HEADER)
        return LR_REFUSE(task, LR_NO_LINE,
                         "the .npy header claims %" PRId64 " bytes; at most %d can be read", length,
                         LONGEST_HEADER);
    if (length == 0 || header_offset + length > bytes->size)
        return LR_REFUSE(task, LR_NO_LINE, "the file is truncated within its .npy header");
    char *header = bytes->data + header_offset;
    header[length - 1] = '\0';
    array->data = header + length;
    const char *order = find_value(header, "fortran_order");
    array->is_fortran = strncmp(order, "True", strlen("True")) == 0;
    if (!array->is_fortran && strncmp(order, "False", strlen("False")) != 0)
        return refuse_header(task, "fortran_order");
    LR_TRY(read_type(task, header, array));
    return read_shape(task, header, array);
}

static inline uint64_t load_bits(const npy_array *array, int64_t part) {
    const char *source = array->data + part * array->part_size;
    union {
        uint16_t two;
        uint32_t four;
        uint64_t eight;
    } word;
    switch (array->part_size) {
    case 8:
        memcpy(&word, source, 8);
        return array->is_swapped ? __builtin_bswap64(word.eight) : word.eight;
    case 4:
        memcpy(&word, source, 4);
        return array->is_swapped ? __builtin_bswap32(word.four) : word.four;
    case 2:
        memcpy(&word, source, 2);
        return array->is_swapped ? __builtin_bswap16(word.two) : word.two;
    default:
        return (unsigned char)*source;
    }
}

static double half_value(uint64_t bits) {
    int exponent = (int)(bits >> 10 & 31);
    double fraction = (double)(bits & 1023);
    double size = exponent == 0 ? ldexp(fraction, -24) : ldexp(1024 + fraction, exponent - 25);
    if (exponent == 31)
        size = fraction == 0 ? INFINITY : NAN;
    return bits >> 15 ? -size : size;
}

static inline double load_part(const npy_array *array, int64_t part) {
    union {
        uint64_t bits;
        double value;
    } wide = {load_bits(array, part)};
    union {
        uint32_t bits;
        float value;
    } narrow = {(uint32_t)wide.bits};
    int unused_bits = 64 - 8 * array->part_size;
    switch (array->kind) {
    case 'b':
        return wide.bits != 0;
    case 'u':
        return (double)wide.bits;
    case 'i':
        return (double)((int64_t)(wide.bits << unused_bits) >> unused_bits);
    default:
        if (array->part_size == 2)
            return half_value(wide.bits);
        return array->part_size == 8 ? wide.value : narrow.value;
    }
}

static bool report_value(const npy_array *array, int64_t item, lr_value value, lr_fault *fault) {
    int64_t length = array->matrix->leading_dimension;
    bool by_rows = array->matrix->layout == LINRAIL_ROW_MAJOR;
    const char *cause = lr_misfit_cause(value);
    if (!lr_value_fits(value, LINRAIL_COMPLEX128))
        cause = isnan(value.real) || isnan(value.imaginary) ? "is not finite: it is NaN"
                                                            : "is not finite: it is infinity";
    return LR_FAULT(fault, LR_NO_LINE,
                    "the value in row %" PRId64 ", column %" PRId64 " (counting from %d) %s",
                    (by_rows ? item / length : item % length) + array->base,
                    (by_rows ? item % length : item / length) + array->base, array->base, cause);
}

static bool convert_items(void *data, lr_range *range) {
    const npy_array array = *(npy_array *)data;
    const linrail_dense matrix = *array.matrix;
    for (int64_t item = range->begin; item < range->end; item++) {
        lr_value value = {load_part(&array, array.kind == 'c' ? 2 * item : item), 0};
        if (array.kind == 'c')
            value.imaginary = load_part(&array, 2 * item + 1);
        if (!lr_value_fits(value, matrix.scalar))
            return report_value(data, item, value, &range->fault);
        lr_store_value(matrix.values, matrix.scalar, item, value);
    }
    return true;
}

linrail_status lr_measure_npy(lr_task *task, lr_bytes *head, int64_t *size) {
    npy_array array = {0};
    LR_TRY(read_header(task, head, &array));
    if (__builtin_mul_overflow(array.shape[0] * array.shape[1], item_size(&array), size) ||
        __builtin_add_overflow(*size, array.data - head->data, size))
        *size = INT64_MAX;
    return LINRAIL_OK;
}

linrail_status lr_read_npy(lr_task *task, lr_bytes *bytes, linrail_dense *matrix) {
    npy_array array = {.matrix = matrix, .base = !task->options.zero_based};
    LR_TRY(read_header(task, bytes, &array));
    int64_t count = array.shape[0] * array.shape[1];
    int64_t stored = (bytes->data + bytes->size - array.data) / item_size(&array);
    if (stored < count)
        return LR_REFUSE(task, LR_NO_LINE,
                         "the file is truncated: its header calls for %" PRId64 " x %" PRId64
                         " values, but it holds %" PRId64,
                         array.shape[0], array.shape[1], stored);
    LR_TRY(lr_check_shape(task, LR_NO_LINE, "the header", array.shape[0], array.shape[1], count));
    if (stored > count)
        lr_task_warn(task, "more data follows the array; only the first array is read");
    bool is_single = (array.kind == 'f' || array.kind == 'c') && array.part_size < 8;
    bool by_rows = array.dimensions == 2 && !array.is_fortran;
    LR_TRY(lr_new_dense(task, array.shape[0], array.shape[1],
                        lr_result_scalar(task, array.kind == 'c', is_single),
                        by_rows ? LINRAIL_ROW_MAJOR : LINRAIL_COLUMN_MAJOR, matrix));
    return lr_run_ranges(task, count, LR_POLL_INTERVAL, 0.8, convert_items, &array);
}
