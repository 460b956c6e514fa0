#include "pca/tiles.h"

enum {
    TILE_ENTRIES = 1 << 22
};

lr_panel lr_take_panel(lr_store *store, int64_t rows, int64_t columns) {
    int64_t pitch = lr_round_up(columns, 2);
    return (lr_panel){LR_STORED(store, double, rows *pitch), rows, columns, pitch};
}

void lr_zero_panel(lr_device *device, lr_panel panel) {
    device->services->zero(device, panel.values,
                           (size_t)(panel.rows * panel.pitch) * sizeof(double));
}

linrail_status lr_pca_multiply(lr_pca *pca, lr_store *scratch, lr_panel_product product) {
    lr_device *device = pca->device;
    product.work = lr_store_take(scratch, device->pca->multiply_bytes(device, &product), 1);
    LR_TRY(lr_store_check(scratch));
    device->pca->multiply(device, &product);
    lr_store_drop(scratch, product.work);
    pca->flops += (product.is_upper ? 1 : 2) * (double)product.c.rows * (double)product.c.columns *
                  (double)product.b.rows;
    return LINRAIL_OK;
}

linrail_status lr_visit_tiles(const lr_pca *pca, const lr_slab *slab, bool aligns,
                              lr_store *scratch, lr_tile_visitor *visit, void *data) {
    int64_t tiles = lr_divide_up(slab->rows * slab->columns, TILE_ENTRIES);
    lr_panel room = lr_take_panel(scratch, lr_divide_up(slab->rows, tiles), slab->columns);
    LR_TRY(lr_store_check(scratch));
    room.pitch = aligns ? room.pitch : room.columns;
    for (int64_t first = 0; first < slab->rows; first += room.rows) {
        lr_densifying_job job = {lr_slab_part(slab, first, lr_min(room.rows, slab->rows - first)),
                                 pca->offsets_there, room};
        job.to.rows = job.slab.rows;
        lr_rows rows = lr_rows_of(&job.slab);
        rows.entries = job.slab.rows * slab->columns;
        pca->device->slab_programs->densify_row(pca->device, rows, &job);
        LR_TRY(visit(data, job.to, job.slab.first_row));
    }
    lr_store_drop(scratch, room.values);
    return LINRAIL_OK;
}
