const SCALARS = (Float64, Float32, ComplexF64, ComplexF32)

"A positive definite chain."
chain(n) = spdiagm(-1 => fill(-1.0, n - 1), 0 => fill(2.5, n), 1 => fill(-1.0, n - 1))

"The five-point Laplacian on a square."
function grid(side)
    n = side^2
    beside = [row % side == 0 ? 0.0 : -1.0 for row in 1:n-1]
    above = fill(-1.0, n - side)
    A = spdiagm(-side => above, -1 => beside, 0 => fill(4.0, n), 1 => beside, side => above)
    return dropzeros!(A)
end

"A well-conditioned dense matrix with no symmetry, and with zeros."
function unsymmetric(T, n)
    dense = randn(T, n, n)
    for place in 1:3:n^2
        dense[place] = 0
    end
    for row in 1:n
        dense[row, row] += 2n
    end
    return dense
end

"Entry by entry, which spares compiling `norm` for each type. False for NaN."
function near(actual, expected, tolerance = 1e4 * eps(real(eltype(actual))))
    size(actual) == size(expected) || return false
    largest = 0.0
    worst = 0.0
    for (mine, theirs) in zip(actual, expected)
        largest = max(largest, abs(theirs))
        worst = max(worst, abs(mine - theirs))
    end
    return worst <= tolerance * largest
end

"LAPACK's R, with Linrail's signs."
function reference_r(A)
    R = qr(Matrix{ComplexF64}(A)).R
    return Diagonal(conj(sign.(diag(R)))) * R
end

reason_of(plan) = Linrail.report(plan).device_reason
