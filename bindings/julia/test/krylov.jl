@testset "methods on $device" for device in DEVICES
    A, b = grid(6), randn(36)
    exact = Matrix(A) \ b
    for method in (Linrail.cg, Linrail.minres, Linrail.gmres, Linrail.bicgstab)
        x, report, history = method(A, b; rtol = 1e-12, device)
        @test near(x, exact, 1e-9)
        @test report.method == string(nameof(method))
        @test length(history) == report.iterations + 1
    end
    for preconditioner in Linrail.PRECONDITIONERS[2:end]
        x, report = Linrail.gmres(A, b; preconditioner, device)
        @test near(x, exact, 1e-6)
        @test report.preconditioner == replace(string(preconditioner), "_" => "-")
    end
    @test Linrail.cg(A, b; x0 = exact, device).report.iterations == 0
    @test Linrail.cg(A, b; atol = 1e3, device).report.iterations == 0
    @test_throws Linrail.NotConvergedError Linrail.cg(A, b; maxiter = 2, device)
    x, report = Linrail.cg(A, b; maxiter = 2, check = false, device)
    @test report.status === :not_converged && report.relative_residual ≈ norm(b - A * x) / norm(b)
    @test_throws Linrail.BreakdownError Linrail.cg(-A, b; preconditioner = :none, device)
end

@testset "plans for $T on $device" for device in DEVICES, T in SCALARS
    dense, B = unsymmetric(T, 12), randn(T, 12, 2)
    S = Linrail.krylov(sparse(dense); device)
    @test Linrail.report(S).method == "gmres"
    exact = ComplexF64.(dense) \ ComplexF64.(B)
    @test near(S \ B, exact, 1e-4)
    @test near(Linrail.refactor!(S, sparse(2dense)) \ B, exact / 2, 1e-4)
    @test_throws ArgumentError S' \ B
end

@testset "preconditioners on $device" for device in DEVICES
    A, b = chain(20), randn(20)
    exact = Matrix(A) \ b
    @test near(Linrail.preconditioner(A, :jacobi; device) \ b, b / 2.5)
    P = Linrail.preconditioner(A, :ic0; device) # exact, since a chain has no fill
    @test near(ldiv!(P, copy(b)), exact)
    @test near(Linrail.refactor!(P, 2A) \ b, exact / 2)
    @test Linrail.cg(A, b; preconditioner = P, device).report.iterations == 1
    F = Linrail.cholesky(A; device)
    S = Linrail.krylov(A; preconditioner = F)
    close(F)
    @test near(S \ b, exact) && Linrail.report(S).preconditioner == "direct"
    multigrid = (; preconditioner = :amg, smoother = :l1_jacobi, smoother_degree = 2, device)
    @test near(Linrail.cg(A, b; near_null_space = ones(20), multigrid...).x, exact, 1e-6)
    @test_throws ArgumentError Linrail.cg(A, b; near_null_space = ones(20, 9), multigrid...)
end

@testset "operators on $device" for device in DEVICES
    A, b = chain(20), randn(20)
    S = Linrail.krylov(Linrail.Operator{Float64}((y, x) -> mul!(y, A, x), 20); device)
    GC.gc(false)
    @test near(S \ b, Matrix(A) \ b, 1e-6)
    failing = Linrail.Operator{Float64}((y, x) -> throw(DomainError(0)), 20)
    @test_throws DomainError Linrail.cg(failing, b; device)
    shrinking = Linrail.Operator{Float64}((y, x) -> empty!(y), 20)
    @test_throws DimensionMismatch Linrail.cg(shrinking, b; device)
    own = Ref{Any}()
    own[] = Linrail.krylov(Linrail.Operator{Float64}((y, x) -> ldiv!(y, own[], x), 20); device)
    @test_throws "the plan that called it" own[] \ b
    closer = Linrail.Operator{Float64}(20) do y, x
        close(own[])
        mul!(y, A, x)
    end
    own[] = Linrail.krylov(closer; device)
    @test near(own[] \ b, Matrix(A) \ b, 1e-6) && !isopen(own[])
end
