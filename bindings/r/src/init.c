/* Registers the entry points. */
#include "entries.h"

#include <R_ext/Rdynload.h>
#include <R_ext/Visibility.h>

/* The cast passes through the one function type that compilers let stand for any other. */
typedef void (*any_function)(void);
#define ENTRY(name, arguments)                                                                     \
    { #name, (DL_FUNC)(any_function)(name), (arguments) }

static const R_CallMethodDef entries[] = {ENTRY(is_open, 1),
                                          ENTRY(close_handle, 1),
                                          ENTRY(open_device, 2),
                                          ENTRY(holds_gpu, 1),
                                          ENTRY(describe_device, 2),
                                          ENTRY(set_operator, 2),
                                          ENTRY(create_plan, 2),
                                          ENTRY(analyze, 2),
                                          ENTRY(set_values, 2),
                                          ENTRY(map_columns, 3),
                                          ENTRY(direct_determinant, 1),
                                          ENTRY(direct_permutation, 2),
                                          ENTRY(qr_factor, 3),
                                          ENTRY(qr_append, 3),
                                          ENTRY(qr_q, 2),
                                          ENTRY(qr_batch, 3),
                                          ENTRY(pca_fit, 2),
                                          ENTRY(pca_result, 1),
                                          ENTRY(pca_project, 2),
                                          ENTRY(knn_fit, 2),
                                          ENTRY(knn_search, 3),
                                          ENTRY(connect_neighbors, 3),
                                          ENTRY(cells_parameters, 1),
                                          ENTRY(cells_normalize, 2),
                                          ENTRY(cells_run, 3),
                                          ENTRY(cells_statistics, 1),
                                          ENTRY(cells_embedding, 1),
                                          ENTRY(cells_project, 2),
                                          {NULL, NULL, 0}};

attribute_visible void R_init_linrail(DllInfo *library) {
    note_loading_process();
    R_registerRoutines(library, NULL, entries, NULL, NULL);
    R_useDynamicSymbols(library, FALSE);
    R_forceSymbols(library, TRUE);
}
