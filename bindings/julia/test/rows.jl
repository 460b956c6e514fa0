@testset "PCA on $device" for device in DEVICES
    X = randn(30, 6) * Diagonal(1.0:6)
    centered = X .- sum(X; dims = 1) / 30
    exact = svd(centered)
    plan = Linrail.pca_plan(; components = 2, device)
    @test_throws ArgumentError Linrail.project(plan, X)
    model = Linrail.fit!(plan, X)
    @test near(model.variances, exact.S[1:2] .^ 2 / 29)
    @test near(abs.(model.loadings), abs.(exact.V[:, 1:2]), 1e-9)
    @test near(model.scores, centered * model.loadings, 1e-9)
    @test near(Linrail.project(plan, X[3:4, :]), model.scores[3:4, :], 1e-9)
    @test_throws DimensionMismatch Linrail.project(plan, X[:, 1:5])
    chunks = Linrail.Chunks(row -> X[row:min(row + 6, 30), :], 30, 6)
    for form in (sparse(X), sparse(permutedims(X))', Float32.(X), chunks)
        @test near(Linrail.fit!(plan, form).scores, model.scores, 1e-5)
    end
    scaled = Linrail.pca(X; scale = true, clip = 1, method = :operator, components = 2, device)
    deviations = sqrt.(vec(sum(centered .^ 2; dims = 1)) / 29)
    @test near(scaled.ceilings, model.centers + deviations) && scaled.report.method == "operator"
    @test_logs (:warn, r"constant") Linrail.pca([X ones(30)]; scale = true, device)
    @test_throws ArgumentError Linrail.pca(complex(X); device)
    @test_throws EOFError Linrail.pca(Linrail.Chunks(_ -> throw(EOFError()), 30, 6); device)
    @test_throws ArgumentError Linrail.pca(Linrail.Chunks(_ -> ones(2, 5), 30, 6); device)
end

@testset "neighbors on $device" for device in DEVICES
    X = randn(25, 3)
    gaps = [norm(X[i, :] - X[j, :]) for i in 1:25, j in 1:25]
    nearest = stack(sortperm(gaps[:, j]) for j in 1:25)
    plan = Linrail.knn_plan(X; device)
    found = Linrail.knn(plan, 4)
    @test found.indices == nearest[2:5, :]
    @test near(found.distances, [gaps[nearest[i, j], j] for i in 2:5, j in 1:25])
    @test Linrail.knn(plan, 3; queries = sparse(X[7:8, :])).indices == nearest[1:3, 7:8]
    angles = Linrail.knn([1.0 0.0; 9.0 0.0; 0.0 1.0], 2; metric = :cosine, device)
    @test near(angles.distances[:, 1], [0.0, 1.0])
    @test_throws ArgumentError Linrail.knn(plan, 25)
    @test_throws DimensionMismatch Linrail.knn(plan, 2; queries = ones(2, 4))
    graph = Matrix(Linrail.connectivities(found; device).graph)
    @test issymmetric(graph) && all(graph[found.indices[1, j], j] ≈ 1 for j in 1:25)
    linked = [i in found.indices[:, j] || j in found.indices[:, i] for i in 1:25, j in 1:25]
    @test (graph .> 0) == linked
end

@testset "one call expects its own queries" begin
    X = randn(40, 3)
    reason = Linrail.knn(X, 2; queries = X[1:5, :]).report.device_reason
    @test reason == reason_of(Linrail.knn_plan(X; expected_queries = 5))
    @test reason != reason_of(Linrail.knn_plan(X))
end
