# Cholesky, L D L^T and LU.

const DIRECT_METHODS = [:auto, :cholesky, :ldl, :lu]
const ORDERINGS = [:auto, :natural, :given, :amd, :nd]
const PIVOTINGS = [:auto, :static, :delayed]
const PRECISIONS = [:auto, :double, :single]

"A sparse Cholesky, L D L^T or LU factorization; see [`factorize`](@ref)."
mutable struct DirectFactorization{T<:Scalar} <: SparseSolver{T}
    const handle::Handle
    const n::Int
    const method::Symbol
    const given_order::Vector{Int}
    const order_buffer::Vector{Int64} # each analysis reads it, in that matrix's index type
    has_wide_indices::Bool
    pattern::Pattern
    is_factored::Bool
end

"""
    factorize(A; method = :auto, ordering = :auto, perm = nothing, pivoting = :auto,
              factor_precision = :auto, max_backward_error = 0, refine = true,
              check_residual = true, condition = true, inertia = false, check = true,
              expected_columns = 1, settings...)

Factors a square sparse matrix by `:cholesky`, `:ldl` or `:lu`, or by the first that can work.
Without `check`, a singular or indefinite matrix shows in `issuccess` rather than being thrown.
The device is chosen for `expected_columns` right-hand sides in all.
"""
function factorize(A::AbstractMatrix; method::Symbol = :auto, ordering::Symbol = :auto,
                   perm::Union{AbstractVector{<:Integer},Nothing} = nothing,
                   pivoting::Symbol = :auto, factor_precision::Symbol = :auto,
                   max_backward_error::Real = 0.0, refine::Bool = true, check_residual::Bool = true,
                   condition::Bool = true, inertia::Bool = false, check::Bool = true,
                   expected_columns::Integer = 1, settings...)
    T, n = scalar_for(eltype(A)), square_size(A)
    perm === nothing || check_size("perm", perm, n, 1)
    order = perm === nothing ? Int[] : collect(Int, perm)
    buffer = zeros(Int64, length(order))
    options = CDirectOptions(sizeof(CDirectOptions), option_code("method", method, DIRECT_METHODS),
                             option_code("ordering", ordering, ORDERINGS),
                             isempty(buffer) ? C_NULL : pointer(buffer), max_backward_error,
                             !refine, !check_residual, !condition, inertia,
                             option_code("pivoting", pivoting, PIVOTINGS),
                             option_code("factor_precision", factor_precision, PRECISIONS),
                             expected_columns)
    handle = in_context(parent -> create_plan(parent, "direct", options); settings...)
    handle.retained = buffer
    F = DirectFactorization{T}(handle, n, method, order, buffer, true, NO_PATTERN, false)
    return preparing(() -> refactor!(F, A; check), F)
end

"[`factorize`](@ref) as L L^H, for a Hermitian positive definite matrix."
cholesky(A::AbstractMatrix; options...) = direct(A, :cholesky; options...)

"[`factorize`](@ref) as L D L^H, or as L D L^T if the matrix is complex symmetric."
ldlt(A::AbstractMatrix; options...) = direct(A, :ldl; options...)

"[`factorize`](@ref) as L U."
lu(A::AbstractMatrix; options...) = direct(A, :lu; options...)

# This passes over the method for triangular wrappers.
direct(A::AbstractMatrix, method::Symbol; options...) =
    @invoke factorize(A::AbstractMatrix; options..., method)

function refactor!(F::DirectFactorization{T}, A::AbstractMatrix; check::Bool = true) where {T}
    matrix = sparse_view(T, A)
    attempt(() -> load!(F, matrix), check)
    return F
end

for (name, method) in (:cholesky! => :cholesky, :ldlt! => :ldl, :lu! => :lu)
    @eval function LinearAlgebra.$name(F::DirectFactorization, A::AbstractMatrix;
                                       check::Bool = true)
        F.method in (:auto, $(QuoteNode(method))) ||
            throw(ArgumentError("this factorization's method is :$(F.method)"))
        return refactor!(F, A; check)
    end
end

function analyze(F::DirectFactorization, matrix::CSparse)
    call(F.handle) do plan
        F.is_factored = false
        F.has_wide_indices = matrix.index_type == 1
        write_order!(F.order_buffer, F.given_order, F.has_wide_indices)
        @ccall library.linrail_direct_analyze(plan::Ptr{Cvoid}, matrix::Ref{CSparse})::Cint
    end
    set_values(F, matrix.values)
end

function write_order!(buffer::Vector{Int64}, order::Vector{Int}, is_wide::Bool)
    isempty(order) && return
    isperm(order) || throw(ArgumentError("perm is not a permutation of 1:$(length(order))"))
    is_wide ? copyto!(buffer, order) : copyto!(reinterpret(Int32, buffer), order)
    return
end

function set_values(F::DirectFactorization, values::Ptr{Cvoid})
    call(F.handle) do plan
        status = @ccall library.linrail_direct_factor(plan::Ptr{Cvoid}, values::Ptr{Cvoid},
                                                      HOST_MEMORY::Cint)::Cint
        F.is_factored = status == 0
        status
    end
end

function solve_views(F::DirectFactorization, operation::Int32, b::CDense, x::CDense)
    call(F.handle) do plan
        @ccall library.linrail_direct_solve(plan::Ptr{Cvoid}, operation::Cint, b::Ref{CDense},
                                            x::Ref{CDense})::Cint
    end
end

LinearAlgebra.issuccess(F::DirectFactorization) = F.is_factored
LinearAlgebra.issuccess(F::Transformed{T,DirectFactorization{T}}) where {T} = F.parent.is_factored

"The order in which a factorization eliminates the rows."
function permutation(F::DirectFactorization)
    @lock F.handle.shared.lock begin
        order = F.has_wide_indices ? Vector{Int64}(undef, F.n) : Vector{Int32}(undef, F.n)
        call(F.handle) do plan
            @ccall library.linrail_direct_get_permutation(plan::Ptr{Cvoid}, order::Ptr{Cvoid})::Cint
        end
        return convert(Vector{Int}, order)
    end
end

function LinearAlgebra.logabsdet(F::DirectFactorization{T}) where {T}
    figures = report(F)
    magnitude, sign = figures.log_determinant, figures.determinant_sign
    if magnitude === nothing || sign === nothing
        figures.status === :singular && return (real(T)(-Inf), zero(T))
        F.is_factored || throw(ArgumentError("the matrix has not been factored"))
        throw(InaccurateError("perturbed pivots have spoiled the determinant; factor with " *
                              "`pivoting = :delayed`", figures))
    end
    unit = T <: Real ? sign.real : complex(sign.real, sign.imaginary)
    return (real(T)(magnitude::Float64), T(unit)::T)
end

function LinearAlgebra.logabsdet(F::Transformed{T,DirectFactorization{T}}) where {T}
    magnitude, sign = LinearAlgebra.logabsdet(F.parent)
    return (magnitude, F.is_conjugated ? conj(sign) : sign)
end

"""
    order(A; ordering = :auto, settings...) -> (; perm, report)

A permutation that keeps the fill of `A[perm, perm]`'s factors low, for this solver or any other.
"""
function order(A::AbstractMatrix; ordering::Symbol = :auto, settings...)
    matrix = sparse_view(scalar_for(eltype(A)), A)
    code = option_code("ordering", ordering, ORDERINGS)
    perm = similar(matrix.stored.colptr, square_size(A))
    return in_context(; settings...) do handle
        GC.@preserve matrix call(handle) do context
            @ccall library.linrail_order(context::Ptr{Cvoid}, matrix.raw::Ref{CSparse}, code::Cint,
                                         perm::Ptr{Cvoid}, C_NULL::Ptr{Cvoid})::Cint
        end
        (; perm, report = report(handle))
    end
end
