/* linrail analyze: what a direct solve would cost. */
#include "arguments/common.h"
#include "arguments/values.h"
#include "command.h"
#include "problem/direct.h"
#include "problem/inputs.h"

static const char *matrix_path;
static int32_t method;

static linrail_status prepare_analyze(void) {
    return direct_prepare(method);
}

static linrail_status run_analyze(job *work) {
    linrail_read_options reading = requested_reading();
    linrail_sparse a = {0};
    linrail_status status = read_square_matrix(work, matrix_path, &reading, &a);
    if (status == LINRAIL_OK)
        status = direct_analyze(work, &a);
    linrail_sparse_free(work->context, &a);
    return status;
}

static const option operands[] = {MATRIX_OPERAND(&matrix_path), {0}};

static const choice methods[] = {DIRECT_METHODS, {0}};

static const option options[] = {
    {.name = "--method",
     .help = "ldl needs a symmetric or Hermitian matrix, and\n"
             "cholesky a positive definite one; auto takes\nthe cheapest that works",
     .parse = parse_choice,
     .target = &method,
     .choices = methods},
    {0},
};

const command analyze_command = {
    .form = {.name = "analyze",
             .summary = "predict fill, flops and memory, without factoring",
             .usage = "A [OPTIONS]",
             .description =
                 "Orders A and reports the factor's nonzeros, the flops and the memory"
                 " that a\ndirect solve would take, and the device that it would run on.",
             .examples = "  linrail analyze A.mtx\n"
                         "  linrail analyze A.mtx --ordering natural --json",
             .operands = operands,
             .options = {options, input_options, analysis_options, common_options}},
    .prepare = prepare_analyze,
    .run = run_analyze,
};
