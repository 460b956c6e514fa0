/* MINRES. The latest two Lanczos vectors are w and s, the latest two directions p and t; none is
 * normalized. z = M^-1 w and q = A z. The method's own norm is that of M^-1, so the residual r is
 * kept too, for its 2-norm. */

/* The diagonal entry of the tridiagonal matrix. */
ROW_FUNCTION double lanczos_alpha(const lr_standing *now) {
    return now->products[0].first / (now->lanczos.norm * now->lanczos.norm);
}

/* The pending step, the next Lanczos vector and the next direction. */
ROW_FUNCTION void minres_lanczos(const lr_pass *pass, const lr_standing *now, int64_t i) {
    const lr_lanczos *lanczos = &now->lanczos;
    double alpha = lanczos_alpha(now);
    double delta = lanczos->cosine * lanczos->delta_bar + lanczos->sine * alpha;
    real shrink = (real)(1 / lanczos->norm);
    scalar w = AT(w);
    scalar p = AT(p);
    scalar next_w =
        (AT(q) - w * (real)alpha) * shrink - AT(s) * (real)(lanczos->norm / lanczos->previous_norm);
    scalar next_p = AT(z) * shrink - p * (real)(delta * lanczos->inverse_gamma) -
                    AT(t) * (real)(lanczos->epsilon * lanczos->previous_inverse_gamma);
    advance(pass, now, i, p * (real)now->alpha.first);
    AT(s) = w;
    AT(w) = next_w;
    AT(t) = p;
    AT(p) = next_p;
}

ROW_FUNCTION void minres_weigh(const lr_pass *pass, const lr_standing *now, int64_t i, wide *sums) {
    (void)now;
    scalar w = AT(w);
    scalar z = pass->is_diagonal ? weighed(pass, i, w) : AT(z);
    sums[0] = sums[0] + inner(w, z);
    if (pass->is_diagonal)
        AT(z) = z;
}

/* Rotates the tridiagonal matrix's next column, whose last entry is `norm`. */
ROW_FUNCTION void minres_rotate(lr_standing *now, double norm) {
    lr_lanczos *lanczos = &now->lanczos;
    double gamma_bar = lanczos->sine * lanczos->delta_bar - lanczos->cosine * lanczos_alpha(now);
    double gamma = hypot(gamma_bar, norm);
    if (!(gamma > 0)) {
        abandon(now, LR_RECURRENCE_LOST);
        return;
    }
    lanczos->epsilon = lanczos->sine * norm;
    lanczos->delta_bar = -lanczos->cosine * norm;
    lanczos->cosine = gamma_bar / gamma;
    lanczos->sine = norm / gamma;
    lanczos->previous_inverse_gamma = lanczos->inverse_gamma;
    lanczos->inverse_gamma = 1 / gamma;
    now->alpha.first = lanczos->cosine * lanczos->phi_bar / gamma;
    lanczos->phi_bar *= lanczos->sine;
}

/* The norm starts as infinite, which marks the first vector and keeps s out of the second. */
ROW_FUNCTION void after_minres_weigh(const lr_pass *pass, const wide *sums) {
    lr_standing *now = &pass->iteration->now;
    double square = real_part(sums[0]);
    bool is_first = now->lanczos.norm == INFINITY;
    if (!(fabs(square) < INFINITY))
        abandon(now, LR_NAN_APPEARED);
    else if (square < 0 || (square == 0 && is_first))
        abandon(now, LR_PRECONDITIONER_INDEFINITE);
    else if (is_first)
        now->lanczos.phi_bar = sqrt(square);
    else
        minres_rotate(now, sqrt(square));
    now->lanczos.previous_norm = now->lanczos.norm;
    now->lanczos.norm = sqrt(square);
}

ROW_FUNCTION void minres_update(const lr_pass *pass, const lr_standing *now, int64_t i,
                                wide *sums) {
    double sine = now->lanczos.sine;
    scalar r = AT(r) * (real)(sine * sine) - AT(w) * (real)now->alpha.first;
    sums[0] = sums[0] + inner(r, r);
    AT(r) = r;
}

ROW_FUNCTION void after_minres_update(const lr_pass *pass, const wide *sums) {
    lr_standing *now = &pass->iteration->now;
    end_iteration(pass->iteration, sqrt(real_part(sums[0])));
    if (!now->halt && now->lanczos.norm == 0)
        now->halt = LR_RECURRENCE_LOST;
}
