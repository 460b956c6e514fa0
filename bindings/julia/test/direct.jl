@testset "$T on $device" for device in DEVICES, T in SCALARS
    dense, B = unsymmetric(T, 12), randn(T, 12, 2)
    A = SparseMatrixCSC{T,T <: Real ? Int64 : Int32}(dense)
    F = Linrail.factorize(A; device)
    exact, right = ComplexF64.(dense), ComplexF64.(B)
    @test F isa Factorization{T} && size(F) == (12, 12) && issuccess(F)
    @test near(F \ B, exact \ right)
    @test near(F' \ B, copy(exact') \ right)
    @test near(transpose(F) \ B, permutedims(exact) \ right)
    @test det(F) ≈ det(exact) rtol = 1e-4
    @test Linrail.report(F).method == "lu"
    @test startswith(Linrail.report(F).device, string(device))
    @test Matrix(A) == dense
end

@testset "wrappers on $device" for device in DEVICES
    dense, b = unsymmetric(ComplexF64, 12), randn(ComplexF64, 12)
    A = sparse(dense)
    for wrapper in (Hermitian, Symmetric), side in (:U, :L)
        x, report = Linrail.solve(wrapper(A, side), b; device)
        @test near(x, Matrix(wrapper(dense, side)) \ b)
        @test report.method == (wrapper === Hermitian ? "cholesky" : "ldl")
    end
    @test Matrix(A) == dense
    @test near(Linrail.solve(transpose(A), b; device).x, permutedims(dense) \ b)
    @test near(Linrail.solve(A', b; device).x, copy(dense') \ b)
    F = Linrail.lu(A; device)
    @test near(transpose(F') \ b, conj(dense) \ b)
    @test near(rdiv!(copy(dense), F), Matrix(1.0I, 12, 12))
    @test F'' === F
    @test logdet(F') ≈ logdet(copy(dense'))
end

@testset "refactoring on $device" for device in DEVICES
    A, b = chain(9), randn(9)
    F = Linrail.cholesky(A; device)
    analysis = first(Linrail.report(F).stages)
    @test cholesky!(F, 2A) === F
    @test near(F \ b, Matrix(2A) \ b)
    @test first(Linrail.report(F).stages).start_seconds == analysis.start_seconds
    @test logdet(F) ≈ logdet(Matrix(2A))
    shuffled = A[[2:9; 1], [2:9; 1]] # as many entries, in other places
    @test near(Linrail.refactor!(F, shuffled) \ b, Matrix(shuffled) \ b)
    @test_throws Linrail.NotPositiveDefiniteError cholesky!(F, -A)
    @test_throws "not positive definite" cholesky!(F, -A)
    @test !issuccess(cholesky!(F, -A; check = false))
    @test_throws ArgumentError F \ b
    @test issuccess(cholesky!(F, A))
    @test_throws DimensionMismatch cholesky!(F, chain(8))
    @test_throws ArgumentError lu!(F, A)
end

@testset "right-hand sides on $device" for device in DEVICES
    A, B = chain(6), randn(6, 6)
    F, X = Linrail.ldlt(A; device), Matrix(A) \ B
    @test near(ldiv!(F, copy(B)), X)
    @test near(F \ view(B, 2, :), Matrix(A) \ B[2, :])
    @test near(F \ B', Matrix(A) \ permutedims(B))
    @test near(F \ (1:6), Matrix(A) \ collect(1.0:6))
    @test near(F \ complex.(B, 2B), complex.(X, 2X))
    for rows in (2:7, 1:2:11, 6:-1:1)
        frame = zeros(12, 6)
        ldiv!(view(frame, rows, :), F, B)
        @test near(frame[rows, :], X) && count(!iszero, frame) == 36
    end
    overlapping = [B[:, 1]; 0.0]
    ldiv!(view(overlapping, 2:7), F, view(overlapping, 1:6))
    @test near(overlapping[2:7], X[:, 1])
    @test_throws DimensionMismatch F \ ones(5)
    @test_throws DimensionMismatch ldiv!(zeros(6), F, B)
    @test_throws ArgumentError ldiv!(zeros(Float32, 6), F, ones(6))
    @test_throws ArgumentError F \ fill(NaN, 6)
    @test_throws CanonicalIndexError ldiv!(F, 1.0:6.0)
end

@testset "options on $device" for device in DEVICES
    A, b = grid(5), randn(25)
    for perm in (collect(25:-1:1), Linrail.order(A; ordering = :nd).perm), Ti in (Int32, Int64)
        F = Linrail.cholesky(SparseMatrixCSC{Float64,Ti}(A); perm, device)
        @test isperm(Linrail.permutation(F))
        upper = triu(cholesky(Matrix(A)[perm, perm]).factors)
        @test Linrail.report(F).factor_nonzeros == count(!iszero, upper)
    end
    shifted = Matrix(A) - 3.1I
    x, report = Linrail.solve(sparse(shifted), b; inertia = true, pivoting = :delayed, device)
    @test near(x, shifted \ b) && report.pivoting == "delayed"
    @test report.inertia.negative == count(<(0), eigvals(Symmetric(shifted)))
    mixed = Linrail.solve(A, b; factor_precision = :single, device).report
    @test mixed.factor_precision == "single"
    @test mixed.result.memory == "resident" && :result in propertynames(mixed)
    bare = Linrail.solve(A, b; check_residual = false, condition = false, device).report
    @test bare.backward_error === nothing && bare.condition_estimate === nothing
    @test_throws Linrail.InaccurateError Linrail.solve(A, b; max_backward_error = 1e-30, device)
end

@testset "hybrid memory on $device" for device in DEVICES ∩ [:cuda]
    A, b = grid(150), randn(150^2)
    predicted = Linrail.report(Linrail.cholesky(A; ordering = :nd, device)).predicted_bytes
    x, report = Linrail.solve(A, b; ordering = :nd, device, device_memory_limit = predicted - 1)
    @test near(A * x, b, 1e-10)
    @test report.memory == "hybrid" && report.predicted_host_bytes > 0
    @test report.solve_route in ("host", "streamed")
end

@testset "failures on $device" for device in DEVICES
    singular = sparse([1.0 1.0; 0.0 0.0])
    @test_throws Linrail.SingularError Linrail.lu(singular; device)
    @test det(Linrail.lu(singular; check = false, device)) == 0
    nearly = sparse([1.0 1.0; 1.0 1.0+1e-15])
    @test_logs (:warn, r"singular") Linrail.solve(nearly, [1.0, 1.0]; device)
    @test_throws DimensionMismatch Linrail.lu(sparse(ones(2, 3)); device)
    @test_throws "one of :auto" Linrail.factorize(chain(3); method = :svd)
    @test_throws ArgumentError Linrail.lu(ones(BigFloat, 2, 2))
    @test_throws ArgumentError Linrail.cholesky(chain(3); perm = [1, 1, 2], device)
    short = chain(4)
    pop!(short.nzval)
    @test_throws ArgumentError Linrail.lu(short; device)
    disordered = chain(4)
    disordered.colptr[2] = 99
    @test_throws ArgumentError Linrail.lu(Symmetric(disordered); device)
end

@testset "determinants after a failure on $device" for device in DEVICES
    F = Linrail.cholesky(-chain(3); check = false, device)
    @test !issuccess(F) && !issuccess(F')
    @test_throws "has not been factored" logdet(F)
    cholesky!(F, chain(3))
    @test issuccess(F') && logdet(F') ≈ logdet(Matrix(chain(3)))
    @test_throws ArgumentError cholesky!(F, NaN * chain(3))
    @test_throws "has not been factored" det(F)
end

@testset "one call expects its own columns" begin
    A, B = sparse(unsymmetric(Float64, 7)), randn(7, 4)
    gmres_plan(matrix; options...) = Linrail.krylov(matrix; method = :gmres, options...)
    for (matrix, once, plan) in ((A, Linrail.solve, Linrail.factorize),
                                 (LowerTriangular(A), Linrail.solve, Linrail.triangular),
                                 (A, Linrail.gmres, gmres_plan))
        reason = once(matrix, B).report.device_reason
        @test reason == reason_of(plan(matrix; expected_columns = 4))
        @test reason == once(matrix, im * B[:, 1:2]).report.device_reason
        @test reason != reason_of(plan(matrix))
        @test_throws ArgumentError plan(matrix; expected_columns = -1)
    end
end
