/* Panels, and a slab's rows as dense tiles that are centered explicitly, so that nothing cancels.
 */
#ifndef LR_PCA_TILES_H
#define LR_PCA_TILES_H

#include "pca/model.h"

/* Uninitialized; the store is to be checked. */
lr_panel lr_take_panel(lr_store *store, int64_t rows, int64_t columns);
void lr_zero_panel(lr_device *device, lr_panel panel);

static inline lr_panel lr_panel_rows(lr_panel panel, int64_t first, int64_t rows) {
    return (lr_panel){panel.values + first * panel.pitch, rows, panel.columns, panel.pitch};
}

/* Multiplies with work from `scratch`, and counts the flops. */
linrail_status lr_pca_multiply(lr_pca *pca, lr_store *scratch, lr_panel_product product);

/* `first_row` counts in the whole matrix. Tiles that need not be aligned have no gaps. */
typedef linrail_status lr_tile_visitor(void *data, lr_panel tile, int64_t first_row);

linrail_status lr_visit_tiles(const lr_pca *pca, const lr_slab *slab, bool aligns,
                              lr_store *scratch, lr_tile_visitor *visit, void *data);

#endif
