/* From a file of counts to an h5ad for scanpy: cells INPUT OUTPUT.h5ad. */
#include <stdio.h>

#include <linrail/linrail.h>

static void print_summary(const linrail_cells *plan, const linrail_counts *counts) {
    linrail_cells_result result = {.struct_size = sizeof result};
    linrail_cells_get_result(plan, &result);
    for (int64_t gene = 0; gene < result.features; gene++)
        if (result.ranks[gene] == 0 && counts->feature_names)
            printf("%s varies most\n", counts->feature_names[gene]);
    printf("The first component holds %.1f%% of the variance\n", 100 * result.pca->ratios[0]);
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fprintf(stderr, "Usage: %s INPUT OUTPUT.h5ad\n", argv[0]);
        return 2;
    }
    linrail_cells_options options = {sizeof options, .recipe = LINRAIL_RECIPE_SCANPY};
    linrail_context *context = NULL;
    linrail_counts_file *file = NULL;
    linrail_cells *plan = NULL;

    linrail_status status = linrail_context_create(NULL, &context);
    if (status == LINRAIL_OK)
        status = linrail_counts_open(context, argv[1], NULL, &file);
    if (status == LINRAIL_OK)
        status = linrail_cells_create(context, &options, &plan);
    if (status == LINRAIL_OK)
        status = linrail_cells_run(plan, linrail_counts_of(file));
    if (status == LINRAIL_OK)
        status = linrail_write_h5ad(file, plan, NULL, argv[2]);
    if (status == LINRAIL_OK)
        print_summary(plan, linrail_counts_of(file));
    else
        fprintf(stderr, "%s\n", linrail_context_message(context));

    linrail_cells_destroy(plan);
    linrail_counts_close(file);
    linrail_context_destroy(context);
    return status;
}
