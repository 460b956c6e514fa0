/* Which factorization the values call for, and what to try when it fails. */
#include <inttypes.h>

#include "direct/plan.h"

/* With a unit diagonal, no entry of a definite matrix is above 1, and a diagonal whose entries are
 * within the second factor of all others makes good pivots without a matching. */
static const double LARGEST_IF_DEFINITE = 1.001;
static const double LARGEST_IF_STRONG = 10;

static lr_route route_of_kind(const linrail_direct *plan, lr_factor_kind kind) {
    bool was_delayed = plan->has_factored && plan->route.is_delayed;
    bool wants_narrow = plan->options.factor_precision == LINRAIL_PRECISION_SINGLE &&
                        !lr_is_single(plan->view.scalar);
    lr_route route = {.kind = kind};
    route.is_delayed =
        kind != LR_CHOLESKY && (was_delayed || plan->options.pivoting == LINRAIL_PIVOTING_DELAYED);
    route.is_narrow =
        !route.is_delayed && (plan->has_factored ? plan->route.is_narrow : wants_narrow);
    route.is_matched = plan->route.is_matched && kind != LR_CHOLESKY &&
                       (kind == LR_LU) == (plan->route.kind == LR_LU);
    return route;
}

lr_route lr_first_route(const linrail_direct *plan) {
    int32_t method = plan->options.method;
    bool is_symmetric =
        lr_is_complex(plan->view.scalar) && plan->view.symmetry == LINRAIL_SYMMETRIC;
    if (method == LINRAIL_DIRECT_LU)
        return route_of_kind(plan, LR_LU);
    if (method != LINRAIL_DIRECT_CHOLESKY && is_symmetric)
        return route_of_kind(plan, LR_LDL_SYMMETRIC);
    return route_of_kind(plan, method == LINRAIL_DIRECT_LDL ? LR_LDL_HERMITIAN : LR_CHOLESKY);
}

static void take_route(linrail_direct *plan, lr_route route) {
    lr_route former = plan->route;
    if (former.is_matched && !route.is_matched && plan->matching.moves_rows)
        lr_plan_drop_order(plan);
    if (route.kind != former.kind || route.is_narrow != former.is_narrow ||
        route.is_delayed != former.is_delayed)
        lr_plan_drop_shape(plan);
    plan->route = route;
}

typedef struct position {
    int64_t row;
    int64_t column;
} position;

/* In the caller's numbering. */
static position marked_position(const linrail_direct *plan, double mark) {
    const lr_graph *graph = &plan->pattern.graph;
    int64_t entry = plan->pattern.entries - (int64_t)mark;
    int64_t base = plan->view.index_base;
    return (position){lr_row_of_entry(graph, entry) + base, graph->neighbors[entry] + base};
}

static linrail_status refuse_asymmetry(linrail_direct *plan, const lr_survey *survey) {
    position at = marked_position(plan, survey->most[LR_UNHERMITIAN_MARK]);
    bool is_complex = lr_is_complex(plan->view.scalar);
    const char *need = is_complex ? "Cholesky needs a Hermitian" : "Cholesky needs a symmetric";
    if (plan->options.method == LINRAIL_DIRECT_LDL)
        need = is_complex ? "LDL needs a symmetric or Hermitian" : "LDL needs a symmetric";
    if (at.row == at.column)
        return LR_FAIL(plan->context, LINRAIL_INVALID_INPUT,
                       "%s matrix, but the diagonal is not real in row %" PRId64, need, at.row);
    return LR_FAIL(plan->context, LINRAIL_INVALID_INPUT,
                   "%s matrix, but the entry in row %" PRId64 ", column %" PRId64
                   " is not %s the one in row %" PRId64 ", column %" PRId64 "; use LU%s",
                   need, at.row, at.column, is_complex ? "the conjugate of" : "equal to", at.column,
                   at.row,
                   plan->view.symmetry == LINRAIL_GENERAL
                       ? ", or if only one triangle is stored, declare the symmetry"
                       : "");
}

static bool suits(lr_factor_kind kind, const lr_survey *survey) {
    const double *most = survey->most;
    if (kind == LR_CHOLESKY)
        return most[LR_UNHERMITIAN_MARK] == 0 && most[LR_HAS_NONPOSITIVE_DIAGONAL] == 0 &&
               most[LR_HAS_ZERO_DIAGONAL] == 0 && most[LR_LARGEST_SCALED] <= LARGEST_IF_DEFINITE;
    if (kind == LR_LU)
        return true;
    return most[kind == LR_LDL_HERMITIAN ? LR_UNHERMITIAN_MARK : LR_UNSYMMETRIC_MARK] == 0;
}

/* The kinds are numbered from the cheapest. */
static lr_factor_kind choose_kind(const linrail_direct *plan, const lr_survey *survey) {
    int32_t method = plan->options.method;
    if (method == LINRAIL_DIRECT_CHOLESKY || method == LINRAIL_DIRECT_LU)
        return method == LINRAIL_DIRECT_LU ? LR_LU : LR_CHOLESKY;
    lr_factor_kind kind = plan->route.kind;
    bool hides_inertia =
        plan->options.want_inertia && kind > LR_LDL_HERMITIAN && suits(LR_LDL_HERMITIAN, survey);
    if (plan->has_factored && suits(kind, survey) && !hides_inertia)
        return kind;
    kind = method == LINRAIL_DIRECT_LDL || plan->has_factored ? LR_LDL_HERMITIAN : LR_CHOLESKY;
    while (!suits(kind, survey))
        kind++;
    return kind;
}

static linrail_status take_kind(linrail_direct *plan, lr_factor_kind kind,
                                const lr_resident *resident) {
    const double *most = resident->survey.most;
    take_route(plan, route_of_kind(plan, kind));
    bool is_weak = most[LR_HAS_ZERO_DIAGONAL] > 0 || most[LR_LARGEST_SCALED] > LARGEST_IF_STRONG;
    bool is_new = false;
    if (kind != LR_CHOLESKY && is_weak && !plan->route.is_matched)
        return lr_plan_match(plan, resident, &is_new);
    return LINRAIL_OK;
}

linrail_status lr_follow_values(linrail_direct *plan, const lr_resident *resident) {
    const lr_survey *survey = &resident->survey;
    plan->matching.is_current = false;
    LR_TRY(lr_resident_check_finite(resident, plan->view.index_base));
    lr_factor_kind kind = choose_kind(plan, survey);
    if ((kind == LR_CHOLESKY && !suits(LR_LDL_HERMITIAN, survey)) ||
        (kind == LR_LU && plan->options.method == LINRAIL_DIRECT_LDL))
        return refuse_asymmetry(plan, survey);
    return take_kind(plan, kind, resident);
}

linrail_status lr_abandon_cholesky(linrail_direct *plan) {
    return take_kind(plan, LR_LDL_HERMITIAN, &plan->resident);
}

linrail_status lr_strengthen_route(linrail_direct *plan, bool may_delay, bool *is_stronger) {
    lr_route route = plan->route;
    *is_stronger = route.is_narrow;
    if (route.is_narrow) {
        lr_warn(&plan->journal.ledger,
                "single-precision factors were not accurate enough, so the matrix "
                "was factored again in double precision");
        route.is_narrow = false;
        take_route(plan, route);
        return LINRAIL_OK;
    }
    if (route.kind == LR_CHOLESKY)
        return LINRAIL_OK;
    if (!plan->matching.is_current || !route.is_matched)
        LR_TRY(lr_plan_match(plan, &plan->resident, is_stronger));
    if (*is_stronger && route.is_matched)
        lr_warn(&plan->journal.ledger,
                "the new values defeated the old matching, so they were matched "
                "again");
    if (*is_stronger || !may_delay || route.is_delayed ||
        plan->options.pivoting == LINRAIL_PIVOTING_STATIC)
        return LINRAIL_OK;
    route.is_delayed = true;
    take_route(plan, route);
    *is_stronger = true;
    return LINRAIL_OK;
}
