/* Flexible GMRES, preconditioned on the right. q = A z becomes the next basis vector by classical
 * Gram-Schmidt, which is repeated where it cancels much. `beta` is the norm of what is left. */

ROW_FUNCTION scalar *basis_vector(const lr_arnoldi *arnoldi, int32_t column) {
    return VALUES(arnoldi->basis) + column * arnoldi->stride;
}

ROW_FUNCTION lr_pair *triangle_column(const lr_arnoldi *arnoldi, int64_t column) {
    return arnoldi->triangle + column * (column + 1) / 2;
}

ROW_FUNCTION void gmres_normalize(const lr_pass *pass, const lr_standing *now, int64_t i) {
    bool is_first = pass->arnoldi.column == 0;
    double norm = is_first ? now->residual : now->beta.first;
    scalar unit = narrow(widen(is_first ? AT(r) : AT(q)) * (1 / norm));
    scalar z = weighed(pass, i, unit);
    basis_vector(&pass->arnoldi, pass->arnoldi.column)[i] = unit;
    if (pass->is_diagonal)
        AT(z) = z;
}

ROW_FUNCTION void gmres_project(const lr_pass *pass, const lr_standing *now, int64_t i,
                                wide *sums) {
    (void)now;
    const lr_arnoldi *arnoldi = &pass->arnoldi;
    scalar q = AT(q);
    for (int32_t sum = 0; sum < LR_MOST_SUMS; sum++)
        if (arnoldi->first + sum <= arnoldi->column)
            sums[sum] = sums[sum] + inner(basis_vector(arnoldi, arnoldi->first + sum)[i], q);
}

ROW_FUNCTION void after_gmres_project(const lr_pass *pass, const wide *sums) {
    const lr_arnoldi *arnoldi = &pass->arnoldi;
    lr_pair *column = triangle_column(arnoldi, arnoldi->column);
    for (int32_t sum = 0; sum < LR_MOST_SUMS; sum++) {
        int32_t row = arnoldi->first + sum;
        if (row > arnoldi->column)
            continue;
        arnoldi->projections[row] = pack(sums[sum]);
        column[row] = pack(arnoldi->is_second_round ? unpack(column[row]) + sums[sum] : sums[sum]);
    }
}

ROW_FUNCTION void gmres_subtract(const lr_pass *pass, const lr_standing *now, int64_t i,
                                 wide *sums) {
    (void)now;
    const lr_arnoldi *arnoldi = &pass->arnoldi;
    scalar q = AT(q);
    for (int32_t row = 0; row <= arnoldi->column; row++)
        q = q - basis_vector(arnoldi, row)[i] * coefficient(arnoldi->projections[row]);
    sums[0] = sums[0] + inner(q, q);
    AT(q) = q;
}

/* Applies the earlier rotations to the new column, and returns its diagonal entry. */
ROW_FUNCTION wide gmres_rotate_column(const lr_arnoldi *arnoldi) {
    lr_pair *column = triangle_column(arnoldi, arnoldi->column);
    wide upper = unpack(column[0]);
    for (int32_t row = 0; row < arnoldi->column; row++) {
        wide cosine = unpack(arnoldi->cosines[row]);
        wide lower = unpack(column[row + 1]);
        column[row] = pack(conjugate_wide(cosine) * upper + lower * arnoldi->sines[row]);
        upper = cosine * lower - upper * arnoldi->sines[row];
    }
    return upper;
}

/* Brings the new column, which ends in `norm`, into the triangle. */
ROW_FUNCTION void gmres_add_column(const lr_pass *pass, double norm) {
    const double least_share = sizeof(real) == sizeof(float) ? 0x1p-23 : 0x1p-52;
    const lr_arnoldi *arnoldi = &pass->arnoldi;
    lr_standing *now = &pass->iteration->now;
    int32_t last = arnoldi->column;
    wide upper = gmres_rotate_column(arnoldi);
    double diagonal = hypot(magnitude(upper), norm);
    if (!(diagonal > least_share * sqrt(now->products[1].first))) {
        now->halt = now->products[1].first < INFINITY ? LR_RECURRENCE_LOST : LR_NAN_APPEARED;
        return;
    }
    wide cosine = upper * (1 / diagonal);
    wide side = last == 0 ? wide_of(now->residual) : unpack(arnoldi->reduced_side[last]);
    arnoldi->cosines[last] = pack(cosine);
    arnoldi->sines[last] = norm / diagonal;
    triangle_column(arnoldi, last)[last] = pack(wide_of(diagonal));
    arnoldi->reduced_side[last] = pack(conjugate_wide(cosine) * side);
    arnoldi->reduced_side[last + 1] = pack(side * (-norm / diagonal));
    now->beta.first = norm;
    now->columns = last + 1;
    end_iteration(pass->iteration, magnitude(side) * (norm / diagonal));
    now->is_best = true; /* the residual never grows */
    if (!now->halt && now->columns == arnoldi->capacity)
        now->halt = LR_BASIS_IS_FULL;
}

ROW_FUNCTION void after_gmres_subtract(const lr_pass *pass, const wide *sums) {
    const double safe_share = 0.01; /* of the squared norm */
    lr_standing *now = &pass->iteration->now;
    double square = real_part(sums[0]);
    bool repeats = !pass->arnoldi.is_second_round && square < safe_share * now->products[1].first;
    now->skips_second_round = !repeats;
    if (!repeats)
        gmres_add_column(pass, sqrt(square));
}

/* A pass of one entry, which leaves the basis's coefficients in the reduced side. */
ROW_FUNCTION void gmres_back_substitute(const lr_pass *pass, const lr_standing *now, int64_t i) {
    (void)i;
    lr_pair *side = pass->arnoldi.reduced_side;
    for (int32_t last = now->columns - 1; last >= 0; last--) {
        const lr_pair *column = triangle_column(&pass->arnoldi, last);
        wide unknown = unpack(side[last]) * (1 / column[last].first);
        side[last] = pack(unknown);
        for (int32_t row = 0; row < last; row++)
            side[row] = pack(unpack(side[row]) - unpack(column[row]) * unknown);
    }
}

ROW_FUNCTION void gmres_settle(const lr_pass *pass, const lr_standing *now, int64_t i) {
    const lr_arnoldi *arnoldi = &pass->arnoldi;
    const scalar *vectors = VALUES(pass->is_diagonal ? arnoldi->basis : arnoldi->preconditioned);
    wide sum = wide_of(0);
    for (int32_t column = 0; column < now->columns; column++)
        sum = sum +
              widen(vectors[column * arnoldi->stride + i]) * unpack(arnoldi->reduced_side[column]);
    AT(x) = AT(x) + weighed(pass, i, narrow(sum));
}
