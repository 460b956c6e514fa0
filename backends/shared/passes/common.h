/* What the methods share: reading vectors, and judging each iteration. */

#define AT(vector) VALUES(pass->vector)[i]

ROW_FUNCTION scalar coefficient(lr_pair value) {
    return narrow(unpack(value));
}

ROW_FUNCTION wide inner(scalar left, scalar right) {
    return widen(conjugate(left)) * widen(right);
}

/* M^-1 value, for a diagonal M. */
ROW_FUNCTION scalar weighed(const lr_pass *pass, int64_t i, scalar value) {
    return pass->weights ? AT(weights) * value : value;
}

ROW_FUNCTION bool is_finite(wide value) {
    return magnitude(value) < INFINITY;
}

/* Takes the step that was put off. */
ROW_FUNCTION void advance(const lr_pass *pass, const lr_standing *now, int64_t i, scalar step) {
    if (!now->is_pending)
        return;
    scalar x = AT(x);
    if (now->saves_x)
        AT(best) = x;
    AT(x) = x + step;
}

/* Halts an iteration whose step cannot be trusted. */
ROW_FUNCTION void abandon(lr_standing *now, lr_halt why) {
    now->halt = why;
    now->is_pending = false;
}

/* Ends an iteration whose pending step leaves a residual of this norm. */
ROW_FUNCTION void end_iteration(lr_iteration *iteration, double residual) {
    lr_standing *now = &iteration->now;
    if (!(residual < INFINITY)) {
        abandon(now, LR_NAN_APPEARED);
        return;
    }
    bool improves = residual < now->best;
    now->is_pending = true;
    now->saves_x = now->is_best && !improves;
    now->is_best = improves;
    now->best = fmin(now->best, residual);
    now->residual = residual;
    now->iterations++;
    iteration->history[now->iterations % LR_HISTORY_RING] = residual;
    if (residual <= now->target)
        now->halt = LR_REACHED_TARGET;
    else if (now->iterations >= now->limit)
        now->halt = LR_REACHED_LIMIT;
}

/* r^H q and q^H q, for a product that the caller's operator made, or for a norm. */
ROW_FUNCTION void take_products(const lr_pass *pass, const lr_standing *now, int64_t i,
                                wide *sums) {
    (void)now;
    scalar q = AT(q);
    sums[0] = sums[0] + inner(AT(r), q);
    sums[1] = sums[1] + inner(q, q);
}

ROW_FUNCTION void after_take_products(const lr_pass *pass, const wide *sums) {
    pass->iteration->now.products[0] = pack(sums[0]);
    pass->iteration->now.products[1] = pack(sums[1]);
}

/* The last step of CG and of MINRES. */
ROW_FUNCTION void take_step(const lr_pass *pass, const lr_standing *now, int64_t i) {
    advance(pass, now, i, AT(p) * (real)now->alpha.first);
}
