/* The V-cycle. It smooths alike before and after, so it is as Hermitian and definite as A is. */
#include "precond/amg/hierarchy.h"

/* The weighted matrix has its eigenvalues in (0, 1]. A Chebyshev polynomial that is small on the
 * upper part of that is a product of damped Jacobi sweeps, one for each root. Off the real axis it
 * would amplify. */
void lr_choose_smoother(const lr_system *system, int32_t depth, lr_level *level) {
    int32_t degree = system->options->smoother_degree;
    bool is_chebyshev =
        system->options->smoother == LINRAIL_SMOOTHER_CHEBYSHEV && system->traits.is_hermitian;
    level->degree = degree > 0 ? degree : 1 + (depth > 0); /* the finest sweeps cost the most */
    double lowest = 0.25 / level->degree;
    for (int32_t sweep = 0; sweep < level->degree; sweep++) {
        double node = cos(M_PI * (sweep + 0.5) / level->degree);
        double root = (1 + lowest) / 2 + node * (1 - lowest) / 2;
        level->factors[sweep] = is_chebyshev ? 1 / root : 1;
    }
}

static bool is_inverted(const lr_hierarchy *hierarchy, int32_t depth) {
    return depth == hierarchy->count - 1 && hierarchy->coarsest.inverse.values;
}

lr_effort lr_cycle_effort(const lr_builder *builder, const lr_hierarchy *hierarchy) {
    lr_effort effort = {.kernels = 1};
    for (int32_t depth = 0; depth < hierarchy->count; depth++) {
        const lr_level *level = &hierarchy->levels[depth];
        double products = is_inverted(hierarchy, depth) ? 1 : 2 * level->degree;
        lr_add_effort(&effort, products, lr_product_effort(builder, &level->layout.matrix, 5));
        if (depth + 1 < hierarchy->count)
            lr_add_effort(&effort, 2, lr_product_effort(builder, &level->down.p.product, 4));
    }
    return effort;
}

typedef struct visit {
    const lr_builder *builder;
    const lr_hierarchy *hierarchy;
    const int32_t *halt;
    int32_t depth;
    const void *b;
    void *x;
    void *other;
} visit;

/* Each sweep leaves its result in the other vector. */
static void smooth(visit *at, int32_t first_sweep) {
    const lr_level *level = &at->hierarchy->levels[at->depth];
    for (int32_t sweep = first_sweep; sweep < level->degree; sweep++) {
        lr_multiply(at->builder, &level->layout,
                    (lr_product){at->x, at->other, at->b, .subtracts = true, .smooths = true,
                                 .weights = level->weighing.weights,
                                 .factor = level->factors[sweep], .halt = at->halt});
        void *smoothed = at->other;
        at->other = at->x;
        at->x = smoothed;
    }
}

static void run_cycle(visit at);

/* The restriction also makes the next level's first sweep, which starts from zero. */
static void correct(const visit *at) {
    const lr_level *level = &at->hierarchy->levels[at->depth];
    const lr_level *next = level + 1;
    const int32_t *halt = at->halt;
    lr_multiply(at->builder, &level->layout,
                (lr_product){at->x, at->other, at->b, .subtracts = true, .halt = halt});
    lr_multiply(at->builder, &level->down.restrictor,
                (lr_product){at->other, next->b, .weights = next->weighing.weights,
                             .factor = next->factors[0], .guess = next->spare, .halt = halt});
    run_cycle(
        (visit){at->builder, at->hierarchy, halt, at->depth + 1, next->b, next->spare, next->x});
    lr_multiply(at->builder, &level->down.prolongator,
                (lr_product){next->x, at->x, at->x, .halt = halt});
}

/* `x` holds the first sweep. An odd number of sweeps follows, so the result is in `other`. */
static void run_cycle(visit at) {
    if (is_inverted(at.hierarchy, at.depth)) {
        lr_layout inverse = {.matrix = at.hierarchy->coarsest.inverse};
        lr_multiply(at.builder, &inverse, (lr_product){at.b, at.other, .halt = at.halt});
        return;
    }
    smooth(&at, 1);
    if (at.depth + 1 < at.hierarchy->count)
        correct(&at);
    smooth(&at, 0);
}

void lr_apply_cycle(const lr_preconditioner *m, const void *r, void *z, const int32_t *halt) {
    const lr_builder *builder = m->system->builder;
    const lr_hierarchy *hierarchy = m->state;
    const lr_level *finest = &hierarchy->levels[0];
    lr_scaling_job first = {finest->weighing.weights, finest->factors[0], r, finest->spare};
    builder->values->scale_entry(builder->device, lr_each(finest->layout.matrix.rows), &first);
    run_cycle((visit){builder, hierarchy, halt, 0, r, finest->spare, z});
}
