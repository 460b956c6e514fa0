/* The host as a device. */
#include <stdio.h>
#include <string.h>

#include "backend/delayed_kernels.h"
#include "backend/dense_kernels.h"
#include "backend/devices.h"
#include "backend/direct_kernels.h"
#include "backend/slab_programs.h"
#include "base/machine.h"
#include "blas.h"

/* An area's four tables, in the order of linrail_scalar, each after a `prefix`. */
#define FOR_EACH_TYPE(prefix, name)                                                                \
    prefix name##_float64, prefix name##_float32, prefix name##_complex128, prefix name##_complex64

extern const lr_triangular_kernels FOR_EACH_TYPE(, lr_cpu_triangular);
extern const lr_vector_kernels FOR_EACH_TYPE(, lr_cpu_vector);
extern const lr_sparse_kernels FOR_EACH_TYPE(, lr_cpu_sparse);
extern const lr_direct_kernels FOR_EACH_TYPE(, lr_cpu_direct);
extern const lr_direct_kernels FOR_EACH_TYPE(, lr_cpu_pivoted);
extern const lr_inverse_tile_kernels FOR_EACH_TYPE(, lr_cpu_inverse_tile);
extern const lr_delayed_kernels FOR_EACH_TYPE(, lr_cpu_delayed);
extern const lr_algebra_kernels FOR_EACH_TYPE(, lr_cpu_algebra);
extern const lr_product_kernels FOR_EACH_TYPE(, lr_cpu_product);
extern const lr_krylov_kernels FOR_EACH_TYPE(, lr_cpu_krylov);
extern const lr_value_programs FOR_EACH_TYPE(, lr_cpu_value_programs);
extern const lr_dense_kernels FOR_EACH_TYPE(, lr_cpu_dense);
extern const lr_integer_kernels lr_cpu_integer;
extern const lr_graph_programs lr_cpu_graph_programs;
extern const lr_slab_programs lr_cpu_slab_programs;
extern const struct lr_slab_kernels lr_cpu_slab;
extern const struct lr_pca_kernels lr_cpu_pca;
extern const struct lr_knn_kernels lr_cpu_knn;

static int64_t free_bytes(lr_device *device) {
    (void)device;
    return lr_machine_free_memory();
}

static void zero(lr_device *device, void *memory, size_t bytes) {
    (void)device;
    memset(memory, 0, bytes);
}

static const char *synchronize(lr_device *device) {
    (void)device;
    return NULL;
}

void lr_cpu_open(linrail_context *context, lr_device *device) {
    static const lr_device_services services = {
        .free_bytes = free_bytes, .zero = zero, .synchronize = synchronize};
    double flops = lr_machine_core_flops() * lr_threads(context);
    *device = (lr_device){
        .context = context,
        .is_host = true,
        .name = "cpu",
        .units = lr_threads(context),
        .memory_bytes = lr_machine_memory(),
        .rates = {.double_flops = flops, .single_flops = 2 * flops},
        .services = &services,
        .triangular = {FOR_EACH_TYPE(&, lr_cpu_triangular)},
        .vector = {FOR_EACH_TYPE(&, lr_cpu_vector)},
        .sparse = {FOR_EACH_TYPE(&, lr_cpu_sparse)},
        .direct = {FOR_EACH_TYPE(&, lr_cpu_direct)},
        .pivoted = {FOR_EACH_TYPE(&, lr_cpu_pivoted)},
        .delayed = {FOR_EACH_TYPE(&, lr_cpu_delayed)},
        .inverse_tile = {FOR_EACH_TYPE(&, lr_cpu_inverse_tile)},
        .algebra = {FOR_EACH_TYPE(&, lr_cpu_algebra)},
        .product = {FOR_EACH_TYPE(&, lr_cpu_product)},
        .krylov = {FOR_EACH_TYPE(&, lr_cpu_krylov)},
        .value_programs = {FOR_EACH_TYPE(&, lr_cpu_value_programs)},
        .dense = {FOR_EACH_TYPE(&, lr_cpu_dense)},
        .integer = &lr_cpu_integer,
        .graph_programs = &lr_cpu_graph_programs,
        .slab_programs = &lr_cpu_slab_programs,
        .slab = &lr_cpu_slab,
        .pca = &lr_cpu_pca,
        .knn = &lr_cpu_knn,
    };
    snprintf(device->libraries, sizeof device->libraries, "%s", lr_blas_description());
    context->devices->blas_share_of_peak = lr_blas_share_of_peak();
    lr_machine_model(device->description, sizeof device->description);
}
