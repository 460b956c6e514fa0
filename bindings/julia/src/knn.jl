# Exact nearest neighbors, and their graph.

const METRICS = [:euclidean, :cosine]

"Points that are held for searches; see [`knn_plan`](@ref)."
struct KNNPlan <: Resource
    handle::Handle
    points::Int
    columns::Int
end

"""
    knn_plan(points; metric = :euclidean, screening = true, expected_queries = 0, settings...)

A plan for [`knn`](@ref) that holds the rows of `points`: dense, sparse or [`Chunks`](@ref).
The device is chosen for `expected_queries` in all searches together; 0 means the points themselves.
"""
function knn_plan(points::Rows; metric::Symbol = :euclidean, screening::Bool = true,
                  expected_queries::Integer = 0, settings...)
    options = CKnnOptions(sizeof(CKnnOptions), option_code("metric", metric, METRICS), !screening,
                          expected_queries)
    handle = in_context(parent -> create_plan(parent, "knn", options); settings...)
    return preparing(KNNPlan(handle, size(points)...)) do
        call_with_rows(handle, points) do plan, rows
            @ccall library.linrail_knn_fit(plan::Ptr{Cvoid}, rows::Ref{CRows})::Cint
        end
    end
end

Base.show(io::IO, plan::KNNPlan) =
    print(io, "Linrail.KNNPlan(", plan.points, " points, ", state_of(plan), ")")

CNeighbors(indices::Matrix{Int32}, distances::Matrix{Float64}) =
    CNeighbors(sizeof(CNeighbors), size(indices, 2), size(indices, 1), pointer(indices),
               pointer(distances), HOST_MEMORY, 0)

"""
    knn(plan, k; queries = nothing) -> (; indices, distances, report)
    knn(points, k; queries = nothing, options...)

Column `i` of `indices` holds the row numbers of the `k` points that are nearest to row `i` of
`queries`. Without queries they are the points' own neighbors, and no point is its own.
"""
function knn(plan::KNNPlan, k::Integer; queries::Union{Rows,Nothing} = nothing)
    most = plan.points - (queries === nothing)
    1 <= k <= most || throw(ArgumentError("k is $k; it must be from 1 to $most"))
    count = queries === nothing ? plan.points : size(queries, 1)
    indices, distances = Matrix{Int32}(undef, k, count), Matrix{Float64}(undef, k, count)
    GC.@preserve indices distances @lock plan.handle.shared.lock begin
        search(plan, queries, CNeighbors(indices, distances))
        return (; indices = shift!(indices, 1), distances, report = report(plan))
    end
end

function knn(points::Rows, k::Integer; queries::Union{Rows,Nothing} = nothing, options...)
    expected_queries = queries === nothing ? 0 : max(1, size(queries, 1))
    return closing(plan -> knn(plan, k; queries), knn_plan(points; expected_queries, options...))
end

function search(plan::KNNPlan, ::Nothing, neighbors::CNeighbors)
    call(plan.handle) do address
        @ccall library.linrail_knn_search(address::Ptr{Cvoid}, C_NULL::Ptr{CRows},
                                          neighbors::Ref{CNeighbors})::Cint
    end
end

function search(plan::KNNPlan, queries::Rows, neighbors::CNeighbors)
    size(queries, 2) == plan.columns ||
        wrong_size("the matrix of queries", size(queries), (size(queries, 1), plan.columns))
    call_with_rows(plan.handle, queries) do address, rows
        @ccall library.linrail_knn_search(address::Ptr{Cvoid}, rows::Ref{CRows},
                                          neighbors::Ref{CNeighbors})::Cint
    end
end

function shift!(indices::Array{I}, step::Int) where {I<:Index}
    for place in eachindex(indices)
        indices[place] += step % I
    end
    return indices
end

"""
    connectivities(neighbors; settings...) -> (; graph, report)

UMAP's symmetric weights as a sparse matrix, from the points' own neighbors by [`knn`](@ref).
"""
function connectivities(neighbors; settings...)
    indices = shift!(Matrix{Int32}(neighbors.indices), -1)
    distances = convert(Matrix{Float64}, neighbors.distances)
    check_size("distances", distances, size(indices)...)
    lists = CNeighbors(indices, distances)
    return GC.@preserve indices distances in_context(; settings...) do handle
        (; graph = make_graph(handle, lists), report = report(handle))
    end
end

function make_graph(handle::Handle, lists::CNeighbors)
    filled = blank(CSparse)
    @lock handle.shared.lock try
        call(handle) do context
            @ccall library.linrail_connectivities(context::Ptr{Cvoid}, lists::Ref{CNeighbors},
                                                  filled::Ref{CSparse})::Cint
        end
        return copy_graph(filled[])
    finally
        context = handle.pointer
        context == C_NULL ||
            @ccall library.linrail_sparse_free(context::Ptr{Cvoid}, filled::Ref{CSparse})::Cvoid
    end
end

# The graph is symmetric, so its rows serve as columns. Its entries fit 32-bit offsets.
function copy_graph(raw::CSparse)
    offsets = Vector{Int32}(copy_values(Ptr{Int64}(raw.offsets), raw.rows + 1))
    entries = last(offsets)
    rows = shift!(copy_values(Ptr{Int32}(raw.indices), entries), 1)
    weights = copy_values(Ptr{Float64}(raw.values), entries)
    return SparseMatrixCSC(raw.rows, raw.columns, shift!(offsets, 1), rows, weights)
end
