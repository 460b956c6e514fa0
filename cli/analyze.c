/* linrail analyze: what a direct solve would cost. */
#include "arguments/common.h"
#include "arguments/values.h"
#include "command.h"
#include "problem/direct.h"

static const char *matrix_path;

static linrail_status run_analyze(job *work) {
    direct_problem problem = {.work = work};
    linrail_status status = direct_read(&problem, matrix_path, common.precision);
    if (status == LINRAIL_OK)
        status = direct_analyze(&problem);
    direct_close(&problem);
    return status;
}

static const option operands[] = {DIRECT_MATRIX_OPERAND(&matrix_path), {0}};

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
             .options = {analysis_options, common_options}},
    .prepare = direct_prepare,
    .run = run_analyze,
};
