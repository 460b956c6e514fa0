# Principal components.

const PCA_METHODS = [:auto, :dense_gram, :sparse_gram, :operator]

"A plan that finds principal components, and projects on them; see [`pca_plan`](@ref)."
struct PCAPlan <: Resource
    handle::Handle
end

"""
    pca_plan(; components = 0, scale = false, clip = 0, method = :auto, tolerance = 0, settings...)

A plan for [`fit!`](@ref) and [`project`](@ref), where 0 means the library's default. Columns are
centered, scaled to unit variance with `scale`, and clipped at `clip` deviations above their mean.
"""
function pca_plan(; components::Integer = 0, scale::Bool = false, clip::Real = 0.0,
                  method::Symbol = :auto, tolerance::Real = 0.0, settings...)
    options = CPcaOptions(sizeof(CPcaOptions), components, scale,
                          option_code("method", method, PCA_METHODS), clip, tolerance)
    return PCAPlan(in_context(parent -> create_plan(parent, "pca", options); settings...))
end

Base.show(io::IO, plan::PCAPlan) = print(io, "Linrail.PCAPlan(", state_of(plan), ")")

"Its pointers last while the caller keeps the context's lock."
function pca_result(plan::PCAPlan)
    filled = blank(CPcaResult)
    holding(plan.handle) do address
        @ccall library.linrail_pca_get_result(address::Ptr{Cvoid}, filled::Ref{CPcaResult})::Cint
    end
    return filled[]
end

"""
    fit!(plan, X) -> (; scores, loadings, variances, ratios, centers, scales, ceilings, report)

The components of the rows of `X`, which is dense, sparse or [`Chunks`](@ref).
"""
function fit!(plan::PCAPlan, X::Rows)
    @lock plan.handle.shared.lock begin
        call_with_rows(plan.handle, X) do address, rows
            @ccall library.linrail_pca_fit(address::Ptr{Cvoid}, rows::Ref{CRows})::Cint
        end
        return fitted_model(plan)
    end
end

function fitted_model(plan::PCAPlan)
    raw = pca_result(plan)
    columns, components = raw.columns, raw.components
    by_row = reshape(copy_values(raw.loadings, columns * components), components, columns)
    return (; scores = fitted_scores(plan, raw), loadings = permutedims(by_row),
            variances = copy_values(raw.variances, components),
            ratios = copy_values(raw.ratios, components),
            centers = copy_values(raw.centers, columns), scales = copy_values(raw.scales, columns),
            ceilings = copy_values(raw.ceilings, columns), report = report(plan))
end

function fitted_scores(plan::PCAPlan, raw::CPcaResult)
    scores = Matrix{Float64}(undef, raw.rows, raw.components)
    output = CDense(scores)
    GC.@preserve scores call(plan.handle) do address
        @ccall library.linrail_pca_get_scores(address::Ptr{Cvoid}, output::Ref{CDense})::Cint
    end
    return scores
end

"The scores of other rows, on the components of the plan's latest fit."
function project(plan::PCAPlan, X::Rows)
    @lock plan.handle.shared.lock begin
        raw = pca_result(plan)
        raw.columns > 0 || throw(ArgumentError("the plan has no components; call `fit!` first"))
        size(X, 2) == raw.columns || wrong_size("the matrix", size(X), (size(X, 1), raw.columns))
        scores = Matrix{Float64}(undef, size(X, 1), raw.components)
        output = CDense(scores)
        GC.@preserve scores call_with_rows(plan.handle, X) do address, rows
            @ccall library.linrail_pca_project(address::Ptr{Cvoid}, rows::Ref{CRows},
                                               output::Ref{CDense})::Cint
        end
        return scores
    end
end

"[`fit!`](@ref) in one call, with the options of [`pca_plan`](@ref)."
pca(X::Rows; options...) = closing(plan -> fit!(plan, X), pca_plan(; options...))
