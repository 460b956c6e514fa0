const TRIANGLES = (LowerTriangular, UpperTriangular, UnitLowerTriangular, UnitUpperTriangular)

@testset "$wrapper on $device" for device in DEVICES, wrapper in TRIANGLES
    dense, B = unsymmetric(ComplexF64, 7), randn(ComplexF64, 7, 2)
    whole = Matrix(wrapper(dense))
    F = Linrail.factorize(wrapper(sparse(dense)); device)
    @test F isa Linrail.TriangularFactorization{ComplexF64}
    @test near(F \ B, whole \ B)
    @test near(F' \ B, copy(whole') \ B)
    @test near(transpose(F) \ B, permutedims(whole) \ B)
    @test near(Linrail.refactor!(F, wrapper(sparse(2dense))) \ B, Matrix(wrapper(2dense)) \ B)
    @test_throws ArgumentError Linrail.refactor!(F, sparse(whole))
end

@testset "other forms on $device" for device in DEVICES
    dense, b = unsymmetric(Float64, 7), randn(7)
    A = sparse(dense)
    @test near(Linrail.solve(LowerTriangular(A)', b; device).x, permutedims(tril(dense)) \ b)
    @test near(Linrail.triangular(triu(A); device) \ b, triu(dense) \ b)
    @test_throws ArgumentError Linrail.triangular(A; device)
    @test_throws Linrail.SingularError Linrail.triangular(triu(A, 1); device)
end
