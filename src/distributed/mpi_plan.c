/* An MPI plan's life, and the one-call solve. */
#include "distributed/mpi_plan.h"

#include "sparse/operands.h"

/* A given order is for rank 0 to declare. */
static int32_t named_ordering(const linrail_direct_options *options) {
    return options->ordering == LINRAIL_ORDERING_GIVEN ? LINRAIL_ORDERING_AUTO : options->ordering;
}

static linrail_status compare_options(linrail_context *context, const linrail_direct_options *ours,
                                      const linrail_direct_options *roots) {
    const struct {
        const char *name;
        bool differs;
    } fields[] = {
        {"method", ours->method != roots->method},
        {"ordering", named_ordering(ours) != named_ordering(roots)},
        {"permutation", ours->permutation && !roots->permutation},
        {"max_backward_error", ours->max_backward_error != roots->max_backward_error},
        {"skip_refinement", !ours->skip_refinement != !roots->skip_refinement},
        {"skip_check", !ours->skip_check != !roots->skip_check},
        {"skip_condition", !ours->skip_condition != !roots->skip_condition},
        {"want_inertia", !ours->want_inertia != !roots->want_inertia},
        {"pivoting", ours->pivoting != roots->pivoting},
        {"factor_precision", ours->factor_precision != roots->factor_precision},
    };
    for (size_t field = 0; field < LR_COUNT(fields); field++)
        if (fields[field].differs)
            return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                           "options.%s differs from rank 0's; give all ranks the same options",
                           fields[field].name);
    return LINRAIL_OK;
}

/* Rank 0's own options are checked by its plan. */
static linrail_status check_options(const lr_team *team, const linrail_direct_options *theirs,
                                    linrail_direct_options *ours) {
    linrail_status status = lr_import_struct(team->context, "options", theirs, ours, sizeof *ours);
    ours->struct_size = sizeof *ours;
    linrail_direct_options roots = *ours;
    MPI_Bcast(&roots, sizeof roots, MPI_BYTE, 0, team->communicator);
    LR_TRY(status);
    return team->rank == 0 ? LINRAIL_OK : compare_options(team->context, ours, &roots);
}

static linrail_status build(const lr_team *team, const linrail_direct_options *options,
                            linrail_mpi_direct **built) {
    linrail_context *context = team->context;
    linrail_mpi_direct *plan = lr_allocate(context, 1, sizeof *plan);
    if (!plan)
        return LINRAIL_OUT_OF_MEMORY;
    *built = plan;
    *plan = (linrail_mpi_direct){
        .team = *team, .method = options->method, .pool = {.context = context}};
    plan->requests = LR_NEW(&plan->pool, lr_call_request, team->size);
    plan->transfers = LR_NEW(&plan->pool, MPI_Request, team->size);
    plan->blocks = LR_ZEROS(&plan->pool, lr_row_block, team->size);
    plan->row_order = LR_NEW(&plan->pool, int64_t, team->size);
    lr_shared_report_allocate(&plan->report, &plan->pool, team->size);
    if (plan->pool.failed)
        return LINRAIL_OUT_OF_MEMORY;
    if (lr_is_root(plan))
        LR_TRY(linrail_direct_create(context, options, &plan->direct));
    return team->size > 1 ? lr_crew_create(&plan->team, plan->direct, &plan->crew) : LINRAIL_OK;
}

static void dismantle(linrail_mpi_direct *plan) {
    if (!plan)
        return;
    linrail_direct_destroy(plan->direct);
    if (plan->crew)
        lr_crew_destroy(plan->crew);
    lr_buffer_release(&plan->values);
    lr_buffer_release(&plan->vectors);
    lr_buffer_release(&plan->packed_on_gpu);
    lr_pool_release(&plan->pool);
    lr_free(plan->team.context, plan);
}

/* `status` tells of this rank's arguments so far. */
static linrail_status create(linrail_context *context, MPI_Comm communicator,
                             const linrail_direct_options *options, linrail_status status,
                             linrail_mpi_direct **created) {
    LR_TRY(lr_check_communicator(context, communicator));
    MPI_Comm duplicate = MPI_COMM_NULL;
    MPI_Comm_dup(communicator, &duplicate);
    MPI_Comm_set_errhandler(duplicate, MPI_ERRORS_ARE_FATAL);
    lr_team team = lr_team_of(context, duplicate);
    linrail_direct_options ours;
    linrail_status of_options = check_options(&team, options, &ours);
    if (status == LINRAIL_OK)
        status = of_options;
    linrail_mpi_direct *plan = NULL;
    if (status == LINRAIL_OK)
        status = build(&team, &ours, &plan);
    status = lr_team_agree(&team, status);
    if (status == LINRAIL_OK && plan) {
        *created = plan;
        return lr_end_call(plan, status);
    }
    dismantle(plan);
    MPI_Comm_free(&duplicate);
    return status;
}

/* A rank without a context takes part through a stand-in, so that the others do not wait. */
static linrail_status refuse_null_context(MPI_Comm communicator) {
    linrail_context stand_in = {0};
    linrail_status status = LR_FAIL(&stand_in, LINRAIL_INVALID_INPUT, "the context is NULL");
    linrail_mpi_direct *plan = NULL;
    return create(&stand_in, communicator, NULL, status, &plan);
}

linrail_status linrail_mpi_direct_create(linrail_context *context, MPI_Comm communicator,
                                         const linrail_direct_options *options,
                                         linrail_mpi_direct **created) {
    linrail_mpi_direct *plan = NULL;
    linrail_status status =
        context ? create(context, communicator, options, lr_begin_creating(context, created), &plan)
                : refuse_null_context(communicator);
    if (created)
        *created = plan;
    return status;
}

void linrail_mpi_direct_destroy(linrail_mpi_direct *plan) {
    if (!plan)
        return;
    MPI_Comm duplicate = plan->team.communicator;
    dismantle(plan);
    int has_ended = 0;
    MPI_Finalized(&has_ended);
    if (!has_ended)
        MPI_Comm_free(&duplicate);
}

static linrail_status solve_once(linrail_mpi_direct *plan, const linrail_sparse *a,
                                 int64_t first_row, const linrail_dense *b, const linrail_dense *x,
                                 linrail_direct_result *result) {
    linrail_context *context = plan->team.context;
    linrail_sparse view = {0};
    linrail_status status = lr_import_block(context, a, first_row, &view);
    if (result && linrail_mpi_direct_get_result(plan, result) != LINRAIL_OK)
        status = LR_FAIL(context, LINRAIL_INVALID_INPUT, "result has no struct_size");
    LR_TRY(lr_team_agree(&plan->team, status));
    LR_TRY(linrail_mpi_direct_analyze(plan, a, first_row));
    LR_TRY(linrail_mpi_direct_factor(plan, view.values, view.value_memory));
    return linrail_mpi_direct_solve(plan, LINRAIL_PLAIN, b, x);
}

linrail_status linrail_mpi_solve(linrail_context *context, MPI_Comm communicator,
                                 const linrail_direct_options *options, const linrail_sparse *a,
                                 int64_t first_row, const linrail_dense *b, const linrail_dense *x,
                                 linrail_direct_result *result) {
    linrail_mpi_direct *plan = NULL;
    if (context)
        lr_drop_passing_warnings(&context->ledger);
    linrail_status status = linrail_mpi_direct_create(context, communicator, options, &plan);
    if (!plan)
        return status;
    if (plan->direct)
        plan->direct->options.expected_columns = lr_columns_claimed(b);
    status = solve_once(plan, a, first_row, b, x, result);
    linrail_mpi_direct_get_result(plan, result);
    lr_pass_warnings(&context->ledger, &plan->report.flat.ledger);
    linrail_mpi_direct_destroy(plan);
    return status;
}
