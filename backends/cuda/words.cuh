/* The words of backends/shared/ for the type `scalar`. It is included within a template's struct,
 * before the shared files. */
using real = Real<scalar>;
using wide = Wide<scalar>;

ROW_FUNCTION wide widen(scalar value) {
    return convert<wide>(value);
}

ROW_FUNCTION scalar narrow(wide value) {
    return convert<scalar>(value);
}

ROW_FUNCTION wide wide_of(double value) {
    return convert<wide>(value);
}

ROW_FUNCTION lr_pair pack(wide value) {
    Complex<double> parts = convert<Complex<double>>(value);
    return {parts.re, parts.im};
}

ROW_FUNCTION wide unpack(lr_pair pair) {
    if constexpr (IS_COMPLEX<scalar>)
        return {pair.first, pair.second};
    else
        return pair.first;
}

ROW_FUNCTION wide conjugate_wide(wide value) {
    return conjugate(value);
}

ROW_FUNCTION wide inverse_of(wide value) {
    if constexpr (IS_COMPLEX<scalar>) {
        double shrink = 1 / (fabs(value.re) + fabs(value.im));
        return reciprocal(value * shrink) * shrink;
    } else {
        return 1 / value;
    }
}

ROW_FUNCTION wide team_sum_wide(row_team team, wide value) {
    if constexpr (IS_COMPLEX<scalar>)
        return {team_sum(team, value.re), team_sum(team, value.im)};
    else
        return team_sum(team, value);
}
