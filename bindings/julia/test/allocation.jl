# These need Julia's optimizer, so they are not for -O0 or --compile=min.

function bytes_of_repeat(work::F, output, plan, input) where {F}
    work(output, plan, input)
    fill!(output, NaN)
    return @allocated work(output, plan, input)
end

@testset "repeated calls on $device" for device in DEVICES
    A = randn(ComplexF64, 8, 200)
    plan, R, exact = Linrail.qr_plan(A; device), similar(A), reference_r(A)
    @test bytes_of_repeat(Linrail.qr_r!, R, plan, A) == 0
    @test near(R, exact)
    pinned = Linrail.pinned(ComplexF64, 8, 200; device)
    @test bytes_of_repeat(Linrail.qr_r!, pinned, plan, view([A; A], 1:8, :)) == 0
    @test near(pinned, exact)
    F, x, b = Linrail.cholesky(sparse([2.0 1.0; 1.0 2.0]); device), zeros(2), [3.0, 3.0]
    @test bytes_of_repeat(ldiv!, x, F, b) == 0
    @test near(x, ones(2))
end
