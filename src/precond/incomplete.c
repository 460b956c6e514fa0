/* IC(0) and ILU(0), in the rows' own order or by color. */
#include "precond/factors.h"

static linrail_status refresh(lr_preconditioner *m) {
    bool is_definite =
        m->kind == LINRAIL_PRECONDITIONER_IC0 || m->kind == LINRAIL_PRECONDITIONER_IC0_COLOR;
    return lr_factor_incompletely(m, is_definite, m->state);
}

static linrail_status build(lr_preconditioner *m) {
    bool is_colored =
        m->kind == LINRAIL_PRECONDITIONER_IC0_COLOR || m->kind == LINRAIL_PRECONDITIONER_ILU0_COLOR;
    LR_TRY(lr_plan_factors(m, &m->system->layout.matrix, is_colored, m->state));
    return refresh(m);
}

static void apply(const lr_preconditioner *m, const void *r, void *z, const int32_t *halt) {
    lr_apply_factors(m, m->state, r, (lr_strided){z, 1, 0, NULL}, halt);
}

const lr_preconditioner_type lr_incomplete = {sizeof(lr_incomplete_factors), build, refresh, apply};
