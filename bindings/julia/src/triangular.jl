# Sparse triangular solves.

const TRIANGLES = [:auto, :lower, :upper]
const Lower = Union{LowerTriangular,UnitLowerTriangular}
const Unit = Union{UnitLowerTriangular,UnitUpperTriangular}
const Triangle = Union{Lower,UpperTriangular,UnitUpperTriangular}

"A sparse triangular matrix, scheduled for solves; see [`triangular`](@ref)."
mutable struct TriangularFactorization{T<:Scalar} <: SparseSolver{T}
    const handle::Handle
    const n::Int
    const triangle::Symbol
    const has_unit_diagonal::Bool
    pattern::Pattern
end

triangle_of(A::AbstractMatrix) = A isa Lower ? :lower : A isa Triangle ? :upper : :auto

"""
    triangular(A; expected_columns = 1, settings...)

Prepares solves with a sparse triangular matrix, its transpose and its adjoint. A wrapper such as
`UnitLowerTriangular` says which entries count. A matrix without one must be triangular.
The device is chosen for `expected_columns` right-hand sides in all.
"""
function triangular(A::AbstractMatrix; expected_columns::Integer = 1, settings...)
    T, n, triangle = scalar_for(eltype(A)), square_size(A), triangle_of(A)
    options = CTriangularOptions(sizeof(CTriangularOptions),
                                 option_code("triangle", triangle, TRIANGLES), A isa Unit, 0, 0,
                                 expected_columns)
    handle = in_context(parent -> create_plan(parent, "triangular", options); settings...)
    F = TriangularFactorization{T}(handle, n, triangle, A isa Unit, NO_PATTERN)
    return preparing(() -> refactor!(F, A), F)
end

factorize(A::Triangle; settings...) = triangular(A; settings...)

function refactor!(F::TriangularFactorization{T}, A::AbstractMatrix) where {T}
    (triangle_of(A), A isa Unit) == (F.triangle, F.has_unit_diagonal) ||
        throw(ArgumentError("the matrix must have the same triangular wrapper as the plan's first"))
    return load!(F, sparse_view(T, without_symmetry(A isa Triangle ? parent(A) : A)))
end

# The library would see only the stored half of a symmetric matrix.
without_symmetry(A::AbstractMatrix) = A isa Union{Symmetric,Hermitian} ? sparse(A) : A

function analyze(F::TriangularFactorization, matrix::CSparse)
    call(F.handle) do plan
        @ccall library.linrail_triangular_analyze(plan::Ptr{Cvoid}, matrix::Ref{CSparse})::Cint
    end
end

function set_values(F::TriangularFactorization, values::Ptr{Cvoid})
    call(F.handle) do plan
        @ccall library.linrail_triangular_set_values(plan::Ptr{Cvoid}, values::Ptr{Cvoid},
                                                     HOST_MEMORY::Cint)::Cint
    end
end

function solve_views(F::TriangularFactorization, operation::Int32, b::CDense, x::CDense)
    call(F.handle) do plan
        @ccall library.linrail_triangular_solve(plan::Ptr{Cvoid}, operation::Cint, b::Ref{CDense},
                                                x::Ref{CDense})::Cint
    end
end
