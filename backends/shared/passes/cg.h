/* Conjugate gradients: the residual r, z = M^-1 r, the direction p and q = A p. */

/* rho = r^H z, which starts as infinite so that the first beta is 0. */
ROW_FUNCTION void cg_take_rho(lr_standing *now, double rho) {
    if (!(fabs(rho) < INFINITY))
        now->halt = LR_NAN_APPEARED;
    else if (rho <= 0)
        now->halt = LR_PRECONDITIONER_INDEFINITE;
    now->beta.first = rho / now->rho.first;
    now->rho.first = rho;
}

ROW_FUNCTION void cg_weigh(const lr_pass *pass, const lr_standing *now, int64_t i, wide *sums) {
    (void)now;
    scalar r = AT(r);
    sums[0] = sums[0] + inner(r, pass->is_diagonal ? weighed(pass, i, r) : AT(z));
}

ROW_FUNCTION void after_cg_weigh(const lr_pass *pass, const wide *sums) {
    cg_take_rho(&pass->iteration->now, real_part(sums[0]));
}

/* x += alpha p, and p = z + beta p. */
ROW_FUNCTION void cg_direct(const lr_pass *pass, const lr_standing *now, int64_t i) {
    scalar z = pass->is_diagonal ? weighed(pass, i, AT(r)) : AT(z);
    scalar p = now->is_pending ? AT(p) : narrow(wide_of(0));
    advance(pass, now, i, p * (real)now->alpha.first);
    AT(p) = z + p * (real)now->beta.first;
}

/* r -= alpha q, with alpha = rho / p^H q. */
ROW_FUNCTION void cg_update(const lr_pass *pass, const lr_standing *now, int64_t i, wide *sums) {
    scalar r = AT(r) - AT(q) * (real)(now->rho.first / now->products[0].first);
    sums[0] = sums[0] + inner(r, r);
    sums[1] = sums[1] + inner(r, weighed(pass, i, r));
    AT(r) = r;
}

ROW_FUNCTION void after_cg_update(const lr_pass *pass, const wide *sums) {
    lr_standing *now = &pass->iteration->now;
    double curvature = now->products[0].first;
    if (!(curvature > 0 && curvature < INFINITY)) {
        abandon(now, curvature <= 0 ? LR_MATRIX_INDEFINITE : LR_NAN_APPEARED);
        return;
    }
    now->alpha.first = now->rho.first / curvature;
    end_iteration(pass->iteration, sqrt(real_part(sums[0])));
    if (pass->is_diagonal && !now->halt)
        cg_take_rho(now, real_part(sums[1]));
}
