/* What all preconditioners share: their names, their demands on the matrix, and their life. */
#include "precond/preconditioner.h"

#include <inttypes.h>
#include <string.h>

#include "backend/staging.h"

typedef enum demand {
    ANY_MATRIX,
    NONZERO_DIAGONAL,
    LIKE_DEFINITE /* Hermitian, with a positive diagonal */
} demand;

static const struct {
    const char *name;
    const lr_preconditioner_type *type;
    demand demand;
} KINDS[] = {
    [LINRAIL_PRECONDITIONER_AUTO] = {"auto", NULL, ANY_MATRIX},
    [LINRAIL_PRECONDITIONER_NONE] = {"none", NULL, ANY_MATRIX},
    [LINRAIL_PRECONDITIONER_JACOBI] = {"jacobi", &lr_jacobi, NONZERO_DIAGONAL},
    [LINRAIL_PRECONDITIONER_IC0] = {"ic0", &lr_incomplete, LIKE_DEFINITE},
    [LINRAIL_PRECONDITIONER_ILU0] = {"ilu0", &lr_incomplete, NONZERO_DIAGONAL},
    [LINRAIL_PRECONDITIONER_IC0_COLOR] = {"ic0-color", &lr_incomplete, LIKE_DEFINITE},
    [LINRAIL_PRECONDITIONER_ILU0_COLOR] = {"ilu0-color", &lr_incomplete, NONZERO_DIAGONAL},
    [LINRAIL_PRECONDITIONER_FSAI] = {"fsai", &lr_fsai, LIKE_DEFINITE},
    [LINRAIL_PRECONDITIONER_AMG] = {"amg", &lr_multigrid, NONZERO_DIAGONAL},
    [LINRAIL_PRECONDITIONER_ILU0_MATCHED] = {"ilu0-matched", &lr_matched, ANY_MATRIX},
    [LINRAIL_PRECONDITIONER_CALLBACK] = {"callback", NULL, ANY_MATRIX},
    [LINRAIL_PRECONDITIONER_DIRECT] = {"direct", NULL, ANY_MATRIX},
};

const char *linrail_preconditioner_name(linrail_preconditioner preconditioner) {
    return (size_t)preconditioner < LR_COUNT(KINDS) ? KINDS[preconditioner].name : NULL;
}

lr_effort lr_product_effort(const lr_builder *builder, const lr_csr *matrix, double vectors) {
    double size = (double)builder->value_size;
    double entries = (double)matrix->entries;
    double length = ((double)matrix->rows + matrix->columns) / 2;
    return (lr_effort){.flops = 2 * lr_flop_weight(builder->scalar) * entries,
                       .bytes = entries * (size + sizeof(int32_t)) + vectors * length * size,
                       .kernels = 1};
}

static linrail_status check_demand(const lr_system *system, linrail_preconditioner kind) {
    linrail_context *context = system->builder->device->context;
    const lr_traits *traits = &system->traits;
    const char *name = KINDS[kind].name;
    demand wanted = KINDS[kind].demand;
    if (wanted == LIKE_DEFINITE && !traits->is_hermitian)
        return LR_FAIL(context, LINRAIL_INVALID_INPUT,
                       "%s needs a symmetric or Hermitian matrix; use ilu0", name);
    /* Under `auto`, Jacobi fills in for zeros. */
    bool fills_in = kind == LINRAIL_PRECONDITIONER_JACOBI &&
                    system->options->preconditioner == LINRAIL_PRECONDITIONER_AUTO;
    if (wanted != ANY_MATRIX && traits->zero_row >= 0 && !fills_in)
        return LR_FAIL(context, LINRAIL_BREAKDOWN,
                       "the diagonal entry of row %" PRId64 " is zero or missing, and %s divides "
                       "by it; use the preconditioner auto",
                       traits->zero_row + system->index_base, name);
    if (wanted == LIKE_DEFINITE && traits->nonpositive_row >= 0)
        return LR_FAIL(context, LINRAIL_BREAKDOWN,
                       "the matrix is indefinite: the diagonal entry of row %" PRId64
                       " is negative, and %s needs positive ones; use the preconditioner auto",
                       traits->nonpositive_row + system->index_base, name);
    return LINRAIL_OK;
}

static const lr_preconditioner_type *type_of(const lr_preconditioner *m) {
    return m->system->layout.matrix.rows > 0 ? KINDS[m->kind].type : NULL;
}

static linrail_status build(lr_preconditioner *m) {
    const lr_preconditioner_type *type = type_of(m);
    lr_device *device = m->store.device;
    LR_TRY(check_demand(m->system, m->kind));
    if (!type)
        return LINRAIL_OK;
    m->state = lr_allocate(device->context, 1, type->state_size);
    if (!m->state)
        return LINRAIL_OUT_OF_MEMORY;
    memset(m->state, 0, type->state_size);
    LR_TRY(type->build(m));
    return lr_synchronize(device);
}

linrail_status lr_build_preconditioner(lr_preconditioner *m, const lr_system *system,
                                       linrail_preconditioner kind) {
    *m = (lr_preconditioner){.kind = kind,
                             .system = system,
                             .store.device = system->builder->device,
                             .shift = NAN,
                             .levels = -1,
                             .operator_complexity = NAN};
    linrail_status status = build(m);
    lr_store_release(&system->builder->scratch);
    if (status != LINRAIL_OK)
        lr_release_preconditioner(m);
    return status;
}

linrail_status lr_refresh_preconditioner(lr_preconditioner *m) {
    LR_TRY(check_demand(m->system, m->kind));
    LR_TRY(type_of(m) ? type_of(m)->refresh(m) : LINRAIL_OK);
    return lr_synchronize(m->store.device);
}

void lr_release_preconditioner(lr_preconditioner *m) {
    if (m->state)
        lr_free(m->store.device->context, m->state);
    lr_store_release(&m->store);
    *m = (lr_preconditioner){0};
}

void lr_apply_preconditioner(const lr_preconditioner *m, const void *r, void *z,
                             const int32_t *halt) {
    const lr_builder *builder = m->system->builder;
    int64_t bytes = m->system->layout.matrix.rows * (int64_t)builder->value_size;
    if (type_of(m))
        type_of(m)->apply(m, r, z, halt);
    else
        lr_copy(builder->device, z, builder->device, r, bytes);
}
