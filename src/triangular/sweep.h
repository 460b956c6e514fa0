/* The sweeps of a lower triangle and of the upper one that mirrors its pattern, built on their
 * device. */
#ifndef LR_TRIANGULAR_SWEEP_H
#define LR_TRIANGULAR_SWEEP_H

#include "sparse/builder.h"

/* Rows by level or by color. */
typedef struct lr_ranking {
    int32_t count;
    const int32_t *order;  /* NULL for levels on a device that takes rows in their own order */
    const int64_t *starts; /* of each color in the order */
} lr_ranking;

linrail_status lr_rank_rows(lr_builder *builder, lr_store *store, const lr_triangle *lower,
                            bool is_color, lr_ranking *ranking);

/* Gives a sweep the places that the lower triangle's ranking implies. The other sweep may share
 * them. With colors, the triangle must be numbered in the ranking's order. */
linrail_status lr_place_rows(lr_builder *builder, lr_store *store, const lr_ranking *ranking,
                             lr_sweep *sweep);

/* Makes room for the terms of a sweep that has its triangle and its places. */
linrail_status lr_plan_sweep(lr_builder *builder, lr_store *store, bool is_unit, lr_sweep *sweep);

/* Takes values that lie on the triangle's pattern, and optionally a diagonal apart from them. */
void lr_fill_sweep(const lr_builder *builder, const lr_sweep *sweep, const void *values,
                   const void *diagonal);

#endif
