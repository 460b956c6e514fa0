/* Recipes, and defaults that shrink to fit the data. */
#include "cells/plan.h"

static const linrail_cells_options RECIPES[] = {
    {.gene_score = LINRAIL_SCORE_VST,
     .scaling = LINRAIL_SCALING_UNIT,
     .clip = 10,
     .components = 50},
    {.gene_score = LINRAIL_SCORE_BINNED, .scaling = LINRAIL_SCALING_NONE, .components = 50},
    {.gene_score = LINRAIL_SCORE_DISPERSION, .scaling = LINRAIL_SCALING_UNIT, .components = 30}};

enum {
    DEFAULT_GENES = 2000,
    DEFAULT_NEIGHBORS = 15,
    DEFAULT_TARGET_SUM = 10000
};

const char *linrail_recipe_name(linrail_recipe recipe) {
    static const char *const names[] = {"seurat", "scanpy", "cudacell"};
    return (size_t)recipe < LR_COUNT(names) ? names[recipe] : NULL;
}

const char *linrail_gene_score_name(linrail_gene_score score) {
    static const char *const names[] = {NULL, "vst", "seurat", "dispersion"};
    return (size_t)score < LR_COUNT(names) ? names[score] : NULL;
}

linrail_status lr_check_cells_options(linrail_context *context,
                                      const linrail_cells_options *asked) {
    const char *name = "options";
    LR_TRY(lr_check_range(context, name, "recipe", asked->recipe, LINRAIL_RECIPE_CUDACELL));
    LR_TRY(
        lr_check_range(context, name, "gene_score", asked->gene_score, LINRAIL_SCORE_DISPERSION));
    LR_TRY(lr_check_range(context, name, "scaling", asked->scaling, LINRAIL_SCALING_UNIT));
    LR_TRY(lr_check_range(context, name, "reserved", asked->reserved, 0));
    LR_TRY(lr_check_range(context, name, "genes", asked->genes, INT32_MAX));
    LR_TRY(lr_check_range(context, name, "k", asked->k, INT32_MAX));
    if (asked->target_sum != 0 && !(asked->target_sum >= 1e-30 && asked->target_sum <= 1e30))
        return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                       "options.target_sum is %g; it must be from 1e-30 to 1e30",
                       asked->target_sum);
    if (!(asked->minimum_mean >= 0 && asked->minimum_mean < INFINITY))
        return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                       "options.minimum_mean is %g; it must be finite and not negative",
                       asked->minimum_mean);
    linrail_pca_options pca = {.components = asked->components, .clip = asked->clip};
    return lr_check_pca_options(context, &pca);
}

void lr_apply_recipe(const linrail_cells_options *asked, linrail_cells_options *applied) {
    const linrail_cells_options *recipe = &RECIPES[asked->recipe];
    *applied = *asked;
    applied->struct_size = sizeof *applied;
    applied->gene_score = asked->gene_score ? asked->gene_score : recipe->gene_score;
    applied->scaling = asked->scaling ? asked->scaling : recipe->scaling;
    applied->genes = asked->genes ? asked->genes : DEFAULT_GENES;
    applied->components = asked->components ? asked->components : recipe->components;
    applied->k = asked->k ? asked->k : DEFAULT_NEIGHBORS;
    applied->target_sum = asked->target_sum > 0 ? asked->target_sum : DEFAULT_TARGET_SUM;
    bool clips = applied->scaling == LINRAIL_SCALING_UNIT && recipe->clip > 0;
    if (asked->clip == 0)
        applied->clip = clips ? recipe->clip : INFINITY;
}

linrail_status lr_fit_sizes(linrail_cells *plan, int64_t selected_genes) {
    linrail_context *context = plan->journal.context;
    linrail_cells_options *applied = &plan->applied;
    int64_t cells = plan->result.cells;
    if (plan->asked.components == 0)
        applied->components = lr_min(applied->components, lr_min(cells - 1, selected_genes));
    if (plan->asked.k == 0)
        applied->k = lr_min(applied->k, cells - 1);
    LR_TRY(lr_count_components(context, applied->components, cells, "cells", selected_genes,
                               "selected genes", &applied->components));
    LR_TRY(lr_check_neighbor_count(context, applied->k, cells, "cells", true));
    return lr_check_graph_size(context, cells, applied->k);
}
