/* What the kernels for bands share with those for whole fronts. */
#ifndef LR_CPU_TYPED_BANDS_H
#define LR_CPU_TYPED_BANDS_H

#include "typed/assemble.h"

#define lr_eliminate_tile TYPED(lr_eliminate_tile)
#define lr_cpu_bands TYPED(lr_cpu_bands)
#define lr_cpu_solve_band TYPED(lr_cpu_solve_band)

extern const lr_band_kernels lr_cpu_bands;

/* Subtracts the products of the tiles to the left from an assembled tile, and finishes it. `done`
 * counts each row's finished tiles, or is NULL if one thread does all tiles in order. */
void lr_eliminate_tile(const open_front *open, int32_t row, int32_t column, int32_t *done);

void lr_cpu_solve_band(lr_device *device, const lr_factors *factors, const lr_band *band,
                       const lr_front_solve *asked);

static inline int32_t tile_columns_of(const lr_band *band) {
    return (band->columns + TILE - 1) / TILE;
}

#endif
