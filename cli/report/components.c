#include "report/components.h"

#include <math.h>

#include "process/arena.h"
#include "report/units.h"

enum {
    MOST_POINTS = 5000, /* of a series */
    NAMED_GENES = 12
};

static const char BLUE[] = "#3b6ea5";

static series new_series(const char *id, const char *color, double radius, int64_t capacity) {
    return (series){id, color, radius, arena_allocate(capacity, sizeof(point)), 0};
}

/* Keeps so many first points, and others at even steps. */
static void thin(series *dots, int64_t kept) {
    if (dots->count <= MOST_POINTS)
        return;
    for (int64_t slot = 0; slot < MOST_POINTS - kept; slot++)
        dots->points[kept + slot] =
            dots->points[kept + slot * (dots->count - kept) / (MOST_POINTS - kept)];
    dots->count = MOST_POINTS;
}

static panel variance_panel(const linrail_pca_result *result) {
    series dots = new_series("variances", BLUE, 3.5, result->components);
    double explained = 0;
    for (int64_t component = 0; component < result->components; component++) {
        dots.points[dots.count++] =
            (point){.x = (double)component + 1, .y = result->variances[component]};
        explained += result->ratios[component];
    }
    return (panel){.title = arena_format("Variances: %s of the total", percent_text(explained, 1)),
                   .x_label = "component",
                   .y_label = "variance",
                   .has_whole_x = true,
                   .shows_zero_y = true,
                   .layers = {dots}};
}

static const char *component_label(const linrail_pca_result *result, int component) {
    return arena_format("component %d (%s)", component + 1,
                        percent_text(result->ratios[component], 1));
}

/* A lone component is drawn against the position. */
static panel score_panel(const linrail_pca_result *result, const linrail_dense *scores,
                         const char *rows_name) {
    bool has_second = scores->columns > 1;
    series dots = new_series("scores", BLUE, scores->rows > 200 ? 1.5 : 3, scores->rows);
    for (int64_t row = 0; row < scores->rows; row++) {
        const double *values = (const double *)scores->values + row * scores->columns;
        dots.points[dots.count++] =
            (point){.x = values[0], .y = has_second ? values[1] : (double)row};
    }
    thin(&dots, 0);
    const char *share =
        dots.count < scores->rows ? arena_format("%s of ", count_text(dots.count)) : "";
    return (panel){
        .title = arena_format("Scores of %s%s %s", share, count_text(scores->rows), rows_name),
        .x_label = component_label(result, 0),
        .y_label = has_second ? component_label(result, 1) : "position",
        .layers = {dots}};
}

static const int32_t *genes_by_rank(const linrail_cells_result *result) {
    int32_t *order = arena_allocate(result->genes, sizeof *order);
    for (int32_t feature = 0; feature < result->features; feature++)
        if (result->ranks[feature] >= 0)
            order[result->ranks[feature]] = feature;
    return order;
}

static const bool *selection_mask(const linrail_cells_result *result) {
    bool *is_selected = arena_allocate(result->features, sizeof *is_selected);
    for (int64_t column = 0; column < result->selected_genes; column++)
        is_selected[result->selected[column]] = true;
    return is_selected;
}

/* A gene without counts has no place on the logarithmic axis. */
static panel gene_panel(const linrail_cells_result *result, const char *const *names) {
    series others = new_series("other-genes", "#a0a0a0", 1.5, result->genes);
    series selected = new_series("selected-genes", "#c0392b", 1.5, result->selected_genes);
    const int32_t *order = genes_by_rank(result);
    const bool *is_selected = selection_mask(result);
    for (int64_t rank = 0; rank < result->genes; rank++) {
        int32_t gene = order[rank];
        if (result->means[gene] <= 0)
            continue;
        series *dots = is_selected[gene] ? &selected : &others;
        bool is_named = names && is_selected[gene] && dots->count < NAMED_GENES;
        dots->points[dots->count++] = (point){log10(result->means[gene]), result->scores[gene],
                                              is_named ? arena_copy(names[gene]) : NULL};
    }
    thin(&others, 0);
    thin(&selected, NAMED_GENES);
    return (panel){
        .title = arena_format("Genes: %s of %s selected, in red",
                              count_text(result->selected_genes), count_text(result->genes)),
        .x_label = "log10 of the mean",
        .y_label = arena_format("%s score", linrail_gene_score_name(result->options->gene_score)),
        .layers = {others, selected}};
}

const chart *chart_of_components(const linrail_pca_result *result, const linrail_dense *scores) {
    chart *whole = arena_allocate(1, sizeof *whole);
    *whole = (chart){.title = "Principal components",
                     .panels = {variance_panel(result), score_panel(result, scores, "rows")},
                     .panel_count = 2};
    return whole;
}

const chart *chart_of_cells(const linrail_cells_result *result, const char *const *names,
                            const linrail_dense *scores) {
    chart *whole = arena_allocate(1, sizeof *whole);
    *whole = (chart){
        .title = arena_format("The %s recipe", linrail_recipe_name(result->options->recipe)),
        .panels = {gene_panel(result, names), variance_panel(result->pca),
                   score_panel(result->pca, scores, "cells")},
        .panel_count = 3};
    return whole;
}
