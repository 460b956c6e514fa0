/* BiCGStab, preconditioned on the right: the residual r and its shadow w, the direction p, and
 * s = M^-1 p, q = A s, z = M^-1 r, t = A z. */

ROW_FUNCTION void bicgstab_begin(const lr_pass *pass, const lr_standing *now, int64_t i,
                                 wide *sums) {
    (void)now;
    scalar r = AT(r);
    sums[0] = sums[0] + inner(r, r);
    AT(w) = r;
}

ROW_FUNCTION void after_bicgstab_begin(const lr_pass *pass, const wide *sums) {
    pass->iteration->now.rho = pack(sums[0]);
}

/* x += alpha s + omega z. A half iteration has no z. */
ROW_FUNCTION void bicgstab_settle(const lr_pass *pass, const lr_standing *now, int64_t i) {
    scalar step = AT(s) * coefficient(now->alpha);
    if (now->omega.first != 0 || now->omega.second != 0)
        step = step + AT(z) * coefficient(now->omega);
    advance(pass, now, i, step);
}

/* The pending step, and p = r + beta (p - omega q). */
ROW_FUNCTION void bicgstab_direct(const lr_pass *pass, const lr_standing *now, int64_t i) {
    scalar p = AT(r);
    if (now->is_pending)
        p = p + (AT(p) - AT(q) * coefficient(now->omega)) * coefficient(now->beta);
    scalar s = weighed(pass, i, p);
    bicgstab_settle(pass, now, i);
    AT(p) = p;
    if (pass->is_diagonal)
        AT(s) = s;
}

ROW_FUNCTION wide bicgstab_alpha(const lr_standing *now) {
    return unpack(now->rho) * inverse_of(unpack(now->products[0]));
}

ROW_FUNCTION void bicgstab_half(const lr_pass *pass, const lr_standing *now, int64_t i,
                                wide *sums) {
    scalar r = AT(r) - AT(q) * narrow(bicgstab_alpha(now));
    scalar z = weighed(pass, i, r);
    sums[0] = sums[0] + inner(r, r);
    AT(r) = r;
    if (pass->is_diagonal)
        AT(z) = z;
}

ROW_FUNCTION void after_bicgstab_half(const lr_pass *pass, const wide *sums) {
    const double runaway = 1e12;
    lr_standing *now = &pass->iteration->now;
    double residual = sqrt(real_part(sums[0]));
    now->alpha = pack(bicgstab_alpha(now));
    now->omega = pack(wide_of(0));
    if (!is_finite(unpack(now->products[0])))
        abandon(now, LR_NAN_APPEARED);
    else if (!(residual < runaway * now->best))
        abandon(now, LR_RECURRENCE_LOST);
    else if (residual <= now->target)
        end_iteration(pass->iteration, residual);
}

/* The omega that minimizes |r - omega t|. */
ROW_FUNCTION wide bicgstab_omega(const lr_standing *now) {
    double square = now->products[1].first;
    return conjugate_wide(unpack(now->products[0])) * (square == 0 ? 0 : 1 / square);
}

ROW_FUNCTION void bicgstab_full(const lr_pass *pass, const lr_standing *now, int64_t i,
                                wide *sums) {
    scalar r = AT(r) - AT(t) * narrow(bicgstab_omega(now));
    sums[0] = sums[0] + inner(r, r);
    sums[1] = sums[1] + inner(AT(w), r);
    AT(r) = r;
}

ROW_FUNCTION void after_bicgstab_full(const lr_pass *pass, const wide *sums) {
    lr_standing *now = &pass->iteration->now;
    wide omega = bicgstab_omega(now);
    wide beta = sums[1] * inverse_of(unpack(now->rho)) * unpack(now->alpha) * inverse_of(omega);
    now->omega = pack(omega);
    now->beta = pack(beta);
    now->rho = pack(sums[1]);
    end_iteration(pass->iteration, sqrt(real_part(sums[0])));
    if (!now->halt && !(magnitude(beta) > 0 && is_finite(widen(narrow(beta)))))
        now->halt = LR_RECURRENCE_LOST;
}
