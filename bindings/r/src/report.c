/* Reports as lists. */
#include "values.h"

static void fetch_report(handle *plan, linrail_report *report) {
    switch (plan->kind) {
    case DIRECT:
        linrail_direct_report(plan->direct, report);
        break;
    case TRIANGULAR:
        linrail_triangular_report(plan->triangular, report);
        break;
    case KRYLOV:
        linrail_krylov_report(plan->krylov, report);
        break;
    case QR:
        linrail_qr_report(plan->qr, report);
        break;
    case PCA:
        linrail_pca_report(plan->pca, report);
        break;
    case KNN:
        linrail_knn_report(plan->knn, report);
        break;
    case CELLS:
        linrail_cells_report(plan->cells, report);
        break;
    case GRAPH:
    case DEVICE:
        linrail_context_report(plan->context, report);
        break;
    }
}

static SEXP figure_list(const linrail_figure *const *figures, int count);

static SEXP figure_value(const linrail_figure *figure) {
    switch (figure->kind) {
    case LINRAIL_FIGURE_TEXT:
        return text_or_na(figure->text);
    case LINRAIL_FIGURE_INTEGER:
        return Rf_ScalarReal((double)figure->integer);
    case LINRAIL_FIGURE_REAL:
        return Rf_ScalarReal(figure->real);
    case LINRAIL_FIGURE_GROUP:
        return figure_list(figure->members, figure->member_count);
    default:
        return Rf_ScalarLogical(NA_LOGICAL);
    }
}

static SEXP figure_list(const linrail_figure *const *figures, int count) {
    record fields = begin_record(count);
    for (int figure = 0; figure < count; figure++)
        add(&fields, figures[figure]->name, figure_value(figures[figure]));
    return end_record(&fields);
}

static SEXP with_class(SEXP value, const char *name) {
    PROTECT(value);
    Rf_setAttrib(value, R_ClassSymbol, PROTECT(Rf_mkString(name)));
    UNPROTECT(2);
    return value;
}

static SEXP stage_table(const linrail_report *report) {
    int count = report->stage_count;
    record columns = begin_record(6);
    SEXP names = add(&columns, "name", Rf_allocVector(STRSXP, count));
    SEXP devices = add(&columns, "device", Rf_allocVector(STRSXP, count));
    double *seconds = REAL(add(&columns, "seconds", new_vector(REALSXP, count)));
    double *flops = REAL(add(&columns, "flops", new_vector(REALSXP, count)));
    double *sent = REAL(add(&columns, "bytes_to_device", new_vector(REALSXP, count)));
    double *fetched = REAL(add(&columns, "bytes_to_host", new_vector(REALSXP, count)));
    SEXP row_names = PROTECT(new_vector(INTSXP, count));
    for (int row = 0; row < count; row++) {
        const linrail_stage *stage = report->stages[row];
        SET_STRING_ELT(names, row, Rf_mkChar(stage->name));
        SET_STRING_ELT(devices, row, stage->device ? Rf_mkChar(stage->device) : NA_STRING);
        seconds[row] = stage->seconds;
        flops[row] = stage->flops;
        sent[row] = (double)stage->bytes_to_device;
        fetched[row] = (double)stage->bytes_to_host;
        INTEGER(row_names)[row] = row + 1;
    }
    Rf_setAttrib(columns.list, R_RowNamesSymbol, row_names);
    UNPROTECT(1);
    return with_class(end_record(&columns), "data.frame");
}

static SEXP krylov_history(const handle *plan) {
    linrail_krylov_result result = {.struct_size = sizeof result};
    linrail_krylov_get_result(plan->krylov, &result);
    return copy_numbers(result.history, result.history_length > 0 ? result.history_length : 0);
}

SEXP report_of(handle *plan, linrail_status status) {
    linrail_report report = {.struct_size = sizeof report};
    const char *message = status == LINRAIL_OK ? "" : linrail_context_message(plan->context);
    record fields = begin_record(11);
    add(&fields, "status", Rf_mkString(linrail_status_name(status)));
    add(&fields, "message", Rf_mkString(message));
    fetch_report(plan, &report);
    SEXP warnings = add(&fields, "warnings", Rf_allocVector(STRSXP, report.warning_count));
    for (int warning = 0; warning < report.warning_count; warning++)
        SET_STRING_ELT(warnings, warning, Rf_mkChar(report.warnings[warning]));
    add(&fields, "device", text_or_na(report.device));
    add(&fields, "device_reason", text_or_na(report.device_reason));
    add(&fields, "precision", text_or_na(report.precision));
    add(&fields, "stages", stage_table(&report));
    add(&fields, "result", figure_list(report.figures, report.figure_count));
    add_number(&fields, "peak_host_bytes", (double)report.peak_host_bytes);
    add_number(&fields, "peak_device_bytes", (double)report.peak_device_bytes);
    if (plan->kind == KRYLOV)
        add(&fields, "history", krylov_history(plan));
    return with_class(end_record(&fields), "linrail_report");
}
