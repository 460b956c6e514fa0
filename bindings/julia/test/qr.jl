@testset "R of $T on $device" for device in DEVICES, T in SCALARS
    for shape in ((4, 30), (30, 4), (6, 6))
        A = randn(T, shape)
        R, report = Linrail.qr_r(A; device)
        @test eltype(R) === T && near(R, reference_r(A))
        @test startswith(report.device, string(device))
    end
end

@testset "plans on $device" for device in DEVICES
    A = randn(ComplexF64, 20, 4)
    kept, R = copy(A), reference_r(A)
    plan = Linrail.qr_plan(A; method = :tsqr, device)
    @test near(Linrail.qr_r!(zeros(ComplexF64, 4, 4), plan, transpose(permutedims(A))), R)
    @test Linrail.report(plan).method == "tsqr"
    overwritten = copy(A)
    @test near(Linrail.qr_r!(overwritten, plan, overwritten), [R; zeros(ComplexF64, 16, 4)])
    chunks = Linrail.Chunks(row -> A[row:min(row + 6, 20), :], 20, 4)
    @test near(Linrail.qr_r!(zeros(ComplexF64, 4, 4), plan, chunks), R)
    @test near(Linrail.qr_append!(copy(R), plan, A), reference_r([A; A]))
    @test A == kept
    @test_throws DimensionMismatch Linrail.qr_r!(zeros(ComplexF64, 5, 4), plan, A)
    @test_throws DimensionMismatch Linrail.qr_r!(copy(R), plan, A[1:19, :])
    @test_throws ArgumentError Linrail.qr_r!(zeros(4, 4), plan, A)
    @test_throws ArgumentError Linrail.qr_r!(copy(R), plan, A * NaN)
end

@testset "batches on $device" for device in DEVICES
    A, R, Q = randn(5, 3, 4), zeros(3, 3, 4), zeros(5, 3, 4)
    plan = Linrail.qr_plan(Float64, 5, 3; device)
    Linrail.qr_batch!(R, plan, A; Q)
    @test near(R[:, :, 4], reference_r(A[:, :, 4]))
    @test near(Q[:, :, 4] * R[:, :, 4], A[:, :, 4])
    @test Linrail.qr_batch!(zeros(3, 3, 4), plan, A) ≈ R
    @test_throws DimensionMismatch Linrail.qr_batch!(zeros(3, 3, 3), plan, A)
end

@testset "Q and least squares on $device" for device in DEVICES
    A, b = randn(ComplexF64, 9, 3), randn(ComplexF64, 9)
    F = Linrail.qr(A; device)
    Q, R = F
    whole = Matrix(Q)
    @test near(whole * R, A) && near(Q * R, A)
    @test near(Q' * b, copy(whole') * b) && near(transpose(Q) * b, permutedims(whole) * b)
    @test near(F \ b, qr(A) \ b)
    @test near(ldiv!(F, copy(b))[1:3], qr(A) \ b)
    wide = permutedims(A)
    G = Linrail.lq(wide; device)
    @test near(G.L * Matrix(G.Q), wide)
    @test near(G \ b[1:3], copy(wide') * ((wide * copy(wide')) \ b[1:3]))
    @test_throws Linrail.SingularError Linrail.qr(ones(5, 2); device) \ ones(5)
end
