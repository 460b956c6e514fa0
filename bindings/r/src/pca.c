/* Principal components. */
#include "entries.h"
#include "values.h"

SEXP pca_model(const linrail_pca_result *model) {
    record fields = begin_record(6);
    SEXP matrix = add(&fields, "loadings", new_matrix(REALSXP, model->columns, model->components));
    double *loadings = REAL(matrix);
    for (int64_t component = 0; component < model->components; component++)
        for (int64_t column = 0; column < model->columns; column++)
            *loadings++ = model->loadings[column * model->components + component];
    add(&fields, "variances", copy_numbers(model->variances, model->components));
    add(&fields, "ratios", copy_numbers(model->ratios, model->components));
    add(&fields, "centers", copy_numbers(model->centers, model->columns));
    add(&fields, "scales", copy_numbers(model->scales, model->columns));
    add(&fields, "ceilings", copy_numbers(model->ceilings, model->columns));
    return end_record(&fields);
}

static linrail_pca_result model_of(const handle *plan) {
    linrail_pca_result model = {.struct_size = sizeof model};
    linrail_pca_get_result(plan->pca, &model);
    return model;
}

SEXP pca_fit(SEXP owner, SEXP matrix) {
    handle *plan = handle_of(owner, PCA);
    const linrail_rows *x = rows_view(matrix);
    begin_call(plan);
    linrail_status status = linrail_pca_fit(plan->pca, x);
    end_call(plan);
    return conclude(plan, status, R_NilValue);
}

SEXP pca_result(SEXP owner) {
    handle *plan = handle_of(owner, PCA);
    linrail_pca_result model = model_of(plan);
    linrail_dense scores;
    record fields = begin_record(2);
    add(&fields, "scores", new_output(model.rows, model.components, LINRAIL_FLOAT64, &scores));
    add(&fields, "model", pca_model(&model));
    begin_call(plan);
    linrail_status status = linrail_pca_get_scores(plan->pca, &scores);
    end_call(plan);
    return conclude(plan, status, end_record(&fields));
}

SEXP pca_project(SEXP owner, SEXP matrix) {
    handle *plan = handle_of(owner, PCA);
    const linrail_rows *x = rows_view(matrix);
    int64_t rows = INTEGER_ELT(element(matrix, "dim"), 0);
    linrail_dense scores;
    SEXP result = PROTECT(new_output(rows, model_of(plan).components, LINRAIL_FLOAT64, &scores));
    begin_call(plan);
    linrail_status status = linrail_pca_project(plan->pca, x, &scores);
    end_call(plan);
    UNPROTECT(1);
    return conclude(plan, status, result);
}
