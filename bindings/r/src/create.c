/* Plans from lists of options, whose choices R has already turned into the library's numbers. */
#include <string.h>

#include "entries.h"
#include "values.h"

typedef struct application {
    handle *plan;
    const char *function; /* a variable of the plan, which checks the type and length of y */
    const linrail_dense *x;
    const linrail_dense *y;
} application;

static SEXP apply_function(void *data) {
    const application *job = data;
    linrail_scalar scalar = job->plan->scalar;
    linrail_dense copy;
    SEXP x = PROTECT(new_output(job->x->rows, 1, scalar, &copy));
    memcpy(copy.values, job->x->values, (size_t)copy.rows * linrail_scalar_size(scalar));
    widen(x, scalar);
    Rf_setAttrib(x, R_DimSymbol, R_NilValue);
    SEXP call = PROTECT(Rf_lang2(Rf_install(job->function), x));
    SEXP y = PROTECT(Rf_eval(call, job->plan->owner));
    if (TYPEOF(y) != TYPEOF(x) || XLENGTH(y) != job->y->rows)
        refuse("the %s must return %d %s numbers", job->function, (int)job->y->rows,
               TYPEOF(x) == CPLXSXP ? "complex" : "real");
    narrow(y, scalar, job->y->values);
    UNPROTECT(3);
    return R_NilValue;
}

static int apply_operator(void *plan, const linrail_dense *x, const linrail_dense *y,
                          void *stream) {
    (void)stream;
    return !run_guarded(plan, apply_function, &(application){plan, "operator", x, y});
}

static int apply_preconditioner(void *plan, const linrail_dense *x, const linrail_dense *y,
                                void *stream) {
    (void)stream;
    return !run_guarded(plan, apply_function, &(application){plan, "preconditioner", x, y});
}

SEXP set_operator(SEXP owner, SEXP rows) {
    handle *plan = handle_of(owner, KRYLOV);
    int count = Rf_asInteger(rows);
    begin_call(plan);
    linrail_status status =
        linrail_krylov_setup_operator(plan->krylov, count, plan->scalar, apply_operator, plan);
    end_call(plan);
    return conclude(plan, status, R_NilValue);
}

/* The plan's environment keeps `given`, and so the permutation. */
static linrail_status create_direct(handle *plan, SEXP given) {
    SEXP permutation = element(given, "permutation");
    linrail_direct_options options = {
        .struct_size = sizeof options,
        .method = code_in(given, "method"),
        .ordering = code_in(given, "ordering"),
        .permutation = permutation == R_NilValue ? NULL : INTEGER_RO(permutation),
        .max_backward_error = number_in(given, "max_backward_error"),
        .skip_refinement = code_in(given, "skip_refinement"),
        .skip_check = code_in(given, "skip_check"),
        .skip_condition = code_in(given, "skip_condition"),
        .want_inertia = code_in(given, "want_inertia"),
        .pivoting = code_in(given, "pivoting"),
        .factor_precision = code_in(given, "factor_precision"),
        .expected_columns = count_in(given, "expected_columns")};
    return linrail_direct_create(plan->context, &options, &plan->direct);
}

static linrail_status create_triangular(handle *plan, SEXP given) {
    linrail_triangular_options options = {.struct_size = sizeof options,
                                          .triangle = code_in(given, "triangle"),
                                          .unit_diagonal = code_in(given, "unit_diagonal"),
                                          .expected_columns = count_in(given, "expected_columns")};
    return linrail_triangular_create(plan->context, &options, &plan->triangular);
}

static linrail_status create_krylov(handle *plan, SEXP given) {
    linrail_krylov_options options = {.struct_size = sizeof options,
                                      .method = code_in(given, "method"),
                                      .preconditioner = code_in(given, "preconditioner"),
                                      .relative_tolerance = number_in(given, "rtol"),
                                      .absolute_tolerance = number_in(given, "atol"),
                                      .max_iterations = count_in(given, "maxiter"),
                                      .restart = code_in(given, "restart"),
                                      .use_initial_guess = true,
                                      .preconditioner_data = plan,
                                      .smoother = code_in(given, "smoother"),
                                      .smoother_degree = code_in(given, "smoother_degree"),
                                      .block_size = code_in(given, "block_size"),
                                      .expected_columns = count_in(given, "expected_columns")};
    if (code_in(given, "has_callback"))
        options.apply_preconditioner = apply_preconditioner;
    if (element(given, "factors") != R_NilValue) {
        plan->preconditioner = handle_of(element(given, "factors"), DIRECT);
        plan->preconditioner->users++;
        options.direct_preconditioner = plan->preconditioner->direct;
    }
    if (element(given, "near_null_space") != R_NilValue) {
        plan->null_space = dense_view(element(given, "near_null_space"), plan->scalar);
        options.near_null_space = &plan->null_space;
    }
    return linrail_krylov_create(plan->context, &options, &plan->krylov);
}

static linrail_status create_qr(handle *plan, SEXP given) {
    linrail_qr_options options = {.struct_size = sizeof options,
                                  .method = code_in(given, "method"),
                                  .lq = code_in(given, "lq"),
                                  .keep_q = code_in(given, "keep_q"),
                                  .expected_calls = count_in(given, "expected_calls")};
    return linrail_qr_create(plan->context, &options, count_in(given, "rows"),
                             count_in(given, "columns"), plan->scalar, &plan->qr);
}

static linrail_status create_pca(handle *plan, SEXP given) {
    linrail_pca_options options = {.struct_size = sizeof options,
                                   .components = count_in(given, "components"),
                                   .scale = code_in(given, "scale"),
                                   .method = code_in(given, "method"),
                                   .clip = number_in(given, "clip"),
                                   .tolerance = number_in(given, "tolerance")};
    return linrail_pca_create(plan->context, &options, &plan->pca);
}

static linrail_status create_knn(handle *plan, SEXP given) {
    linrail_knn_options options = {.struct_size = sizeof options,
                                   .metric = code_in(given, "metric"),
                                   .skip_screening = code_in(given, "skip_screening"),
                                   .expected_queries = count_in(given, "expected_queries")};
    return linrail_knn_create(plan->context, &options, &plan->knn);
}

static linrail_status create_cells(handle *plan, SEXP given) {
    linrail_cells_options options = {.struct_size = sizeof options,
                                     .recipe = code_in(given, "recipe"),
                                     .gene_score = code_in(given, "gene_score"),
                                     .scaling = code_in(given, "scaling"),
                                     .skip_log = code_in(given, "skip_log"),
                                     .skip_screening = code_in(given, "skip_screening"),
                                     .genes = count_in(given, "genes"),
                                     .components = count_in(given, "components"),
                                     .k = count_in(given, "k"),
                                     .target_sum = number_in(given, "target_sum"),
                                     .clip = number_in(given, "clip"),
                                     .minimum_mean = number_in(given, "minimum_mean")};
    return linrail_cells_create(plan->context, &options, &plan->cells);
}

SEXP create_plan(SEXP owner, SEXP kind) {
    static linrail_status (*const creators[DEVICE])(handle *, SEXP) = {
        [DIRECT] = create_direct, [TRIANGULAR] = create_triangular,
        [KRYLOV] = create_krylov, [QR] = create_qr,
        [PCA] = create_pca,       [KNN] = create_knn,
        [CELLS] = create_cells};
    handle *device = handle_of(field_of(owner, "device"), DEVICE);
    handle *plan = new_handle(owner, Rf_asInteger(kind), device);
    plan->scalar = Rf_asInteger(field_of(owner, "scalar"));
    if (plan->kind == GRAPH)
        return R_NilValue;
    linrail_status status = creators[plan->kind](plan, field_of(owner, "options"));
    return conclude(plan, status, R_NilValue);
}
