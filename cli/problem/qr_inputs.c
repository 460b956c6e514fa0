#include "problem/qr_inputs.h"

#include "problem/inputs.h"
#include "problem/scalars.h"
#include "problem/sides.h"
#include "process/arena.h"
#include "process/failure.h"
#include "report/units.h"

static const char *shape_text(const linrail_dense *matrix) {
    return arena_format("%s x %s", count_text(matrix->rows), count_text(matrix->columns));
}

static linrail_status read_input(job *work, qr_input *input) {
    if (!input->path)
        return LINRAIL_OK;
    linrail_read_options options = requested_reading();
    input->file.struct_size = sizeof input->file;
    return checked(work->context,
                   linrail_read_dense(work->context, input->path, &options, &input->file));
}

static bool needs_double(const qr_input *input) {
    return input->path && !scalar_is_single(input->file.scalar);
}

static bool is_complex(const qr_input *input) {
    return input->path && scalar_is_complex(input->file.scalar);
}

static linrail_scalar factor_scalar(const qr_inputs *inputs) {
    bool is_double = needs_double(&inputs->a) || needs_double(&inputs->earlier) ||
                     needs_double(&inputs->solved) || needs_double(&inputs->applied);
    return scalar_type(is_complex(&inputs->a) || is_complex(&inputs->earlier), !is_double);
}

static linrail_status suit_sides(qr_input *sides, const qr_input *a, int64_t rows) {
    if (!sides->path)
        return LINRAIL_OK;
    if (sides->file.rows != rows)
        return FAIL(LINRAIL_INVALID_INPUT, "%s is %s, but needs %s rows, since %s is %s",
                    sides->path, shape_text(&sides->file), count_text(rows), a->path,
                    shape_text(&a->file));
    sides->matrix = sides_suited_to(&sides->file, a->matrix.scalar);
    return LINRAIL_OK;
}

/* The library would ignore the other triangle, and so hide a wrong file. */
static linrail_status require_triangle(const qr_input *factor, bool is_lower) {
    for (int64_t row = 0; row < factor->file.rows; row++) {
        for (int64_t column = 0; column < factor->file.columns; column++) {
            bool is_outside = is_lower ? column > row : column < row;
            if (is_outside && sides_entry(&factor->file, row, column) != 0)
                return FAIL(LINRAIL_INVALID_INPUT,
                            "%s is not %s triangular; --append takes an earlier run's -o",
                            factor->path, is_lower ? "lower" : "upper");
        }
    }
    return LINRAIL_OK;
}

static linrail_status suit_earlier(qr_input *earlier, const qr_input *a, bool is_lq) {
    if (!earlier->path)
        return LINRAIL_OK;
    const linrail_dense *file = &earlier->file;
    int64_t size = is_lq ? a->file.rows : a->file.columns;
    if ((is_lq ? file->rows : file->columns) != size || file->rows > size || file->columns > size)
        return FAIL(LINRAIL_INVALID_INPUT,
                    "%s is %s, but needs %s %s and no more %s, since %s is %s", earlier->path,
                    shape_text(file), count_text(size), is_lq ? "rows" : "columns",
                    is_lq ? "columns" : "rows", a->path, shape_text(&a->file));
    TRY(require_triangle(earlier, is_lq));
    earlier->matrix = sides_shaped(&a->matrix, size, size);
    sides_assign(&earlier->matrix, file);
    return LINRAIL_OK;
}

linrail_status qr_inputs_read(job *work, bool is_lq, qr_inputs *inputs) {
    qr_input *a = &inputs->a;
    TRY(read_input(work, a));
    TRY(read_input(work, &inputs->earlier));
    TRY(read_input(work, &inputs->solved));
    TRY(read_input(work, &inputs->applied));
    linrail_scalar scalar = factor_scalar(inputs);
    a->matrix = sides_suited_to(&a->file, scalar);
    work->account.title =
        arena_format("%s: %s, %s", a->path, shape_text(&a->file), linrail_scalar_name(scalar));
    int64_t rows = a->file.rows;
    int64_t q_rows = is_lq && a->file.columns < rows ? a->file.columns : rows;
    TRY(suit_sides(&inputs->solved, a, rows));
    TRY(suit_sides(&inputs->applied, a, q_rows));
    return suit_earlier(&inputs->earlier, a, is_lq);
}

void qr_inputs_free(job *work, qr_inputs *inputs) {
    linrail_dense_free(work->context, &inputs->a.file);
    linrail_dense_free(work->context, &inputs->earlier.file);
    linrail_dense_free(work->context, &inputs->solved.file);
    linrail_dense_free(work->context, &inputs->applied.file);
}
