#include "problem/system.h"

#include "problem/inputs.h"
#include "problem/scalars.h"
#include "problem/sides.h"
#include "process/arena.h"
#include "process/failure.h"
#include "process/outputs.h"
#include "report/units.h"

system_settings requested_system;

const option system_options[] = {
    {.name = "--output",
     .alias = "-o",
     .placeholder = "X",
     .help = "write the solution as .npy, .mtx, .csv, .tsv or\na table with spaces, by its name",
     .parse = parse_text,
     .target = &requested_system.output},
    {.name = "--transpose",
     .help = "solve with the transpose, without conjugating",
     .target = &requested_system.transpose},
    {0},
};

linrail_status system_prepare(void) {
    outputs_let_replace(requested_system.output, requested_system.sides);
    return outputs_declare(requested_system.output);
}

static const char *ones_product(void) {
    return requested_system.transpose ? "A^T*ones" : "A*ones";
}

const char *system_sides_description(void) {
    return requested_system.sides ? requested_system.sides
                                  : arena_format("%s, since no B was given", ones_product());
}

static linrail_status read_without_sides(job *work, linear_system *system) {
    linrail_read_options options = requested_reading();
    const linrail_sparse *a = &system->a;
    TRY(read_square_matrix(work, requested_system.matrix, &options, &system->a));
    system->b = sides_for_ones(a, system->operation);
    if (a->rows > 0 && sides_are_zero(&system->b))
        account_add_warning(&work->account,
                            arena_format("%s, the default right-hand side, is zero, so A is "
                                         "singular and x = 0 shows nothing; give a B",
                                         ones_product()));
    int64_t row = sides_first_not_finite(&system->b);
    if (row < 0)
        return LINRAIL_OK;
    return FAIL(LINRAIL_INVALID_INPUT,
                "%s, the default right-hand side, overflows %s in row %s; give a B, or scale A",
                ones_product(), linrail_scalar_name(a->scalar), count_text(row + a->index_base));
}

static linrail_status refuse_sides(const linrail_dense *given, int64_t rows) {
    return FAIL(LINRAIL_INVALID_INPUT, "%s has %s rows, but %s has %s; %s", requested_system.sides,
                count_text(given->rows), requested_system.matrix, count_text(rows),
                given->columns == rows ? "store each right-hand side as a column"
                                       : "the two must match");
}

/* B comes first: if it is in double precision, A must be too, or B would be rounded unasked. */
static linrail_status read_with_sides(job *work, const system_solver *solver, linrail_dense *given,
                                      linear_system *system) {
    linrail_context *context = work->context;
    linrail_read_options options = requested_reading();
    TRY(checked(context, linrail_read_dense(context, requested_system.sides, &options, given)));
    if (!scalar_is_single(given->scalar))
        options.precision = LINRAIL_PRECISION_DOUBLE;
    options.as_complex = solver->needs_one_type && scalar_is_complex(given->scalar);
    TRY(read_square_matrix(work, requested_system.matrix, &options, &system->a));
    if (given->rows != system->a.rows)
        return refuse_sides(given, system->a.rows);
    system->b = sides_suited_to(given, system->a.scalar);
    return LINRAIL_OK;
}

linrail_status system_run(job *work, const system_solver *solver, linrail_dense *x) {
    linear_system system = {.operation =
                                requested_system.transpose ? LINRAIL_TRANSPOSE : LINRAIL_PLAIN};
    linrail_dense given = {.struct_size = sizeof given};
    linrail_status status = requested_system.sides ? read_with_sides(work, solver, &given, &system)
                                                   : read_without_sides(work, &system);
    if (status == LINRAIL_OK) {
        system.x = sides_like(&system.b);
        status = solver->solve(work, &system);
    }
    linrail_sparse_free(work->context, &system.a);
    linrail_dense_free(work->context, &given);
    TRY(status);
    *x = system.x;
    return job_write_dense(work, requested_system.output, x);
}
