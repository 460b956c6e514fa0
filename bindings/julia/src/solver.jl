# What makes a plan a `Factorization`: `\`, `ldiv!`, adjoints and transposes.

"A subtype has a `handle`, a `size` and a method of `solve_views`."
abstract type Solver{T} <: Factorization{T} end

const Closable = Union{Resource,Solver}

"Frees a plan's or a context's memory now, rather than when it is collected."
Base.close(plan::Closable) = close(plan.handle)
Base.isopen(plan::Closable) = isopen(plan.handle)

"The [`Report`](@ref) of a plan's or a context's latest call."
report(plan::Closable) = report(plan.handle)
report(handle::Handle) = holding(_ -> Report(raw_report(handle)), handle)

state_of(plan::Closable) = isopen(plan) ? "open" : "closed"

Base.size(F::Solver, dimension::Integer) = dimension <= 2 ? size(F)[dimension] : 1

Base.show(io::IO, F::Solver) =
    print(io, size(F, 1), "×", size(F, 2), " ", typeof(F), isopen(F) ? "" : " (closed)")

function Base.show(io::IO, mime::MIME"text/plain", F::Solver)
    show(io, F)
    isopen(F) || return
    println(io)
    show(io, mime, report(F))
end

"The transpose, adjoint or conjugate of a solver, which shares its plan."
struct Transformed{T,S<:Solver{T}} <: Solver{T}
    parent::S
    handle::Handle
    is_transposed::Bool
    is_conjugated::Bool
end

Base.parent(F::Transformed) = F.parent
Base.size(F::Transformed) = F.is_transposed ? reverse(size(F.parent)) : size(F.parent)

function transformed(F::Solver{T}, transposes::Bool, conjugates::Bool) where {T}
    return Transformed{T,typeof(F)}(F, F.handle, transposes, conjugates && T <: Complex)
end

function transformed(F::Transformed, transposes::Bool, conjugates::Bool)
    result = transformed(F.parent, F.is_transposed ⊻ transposes, F.is_conjugated ⊻ conjugates)
    return result.is_transposed || result.is_conjugated ? result : F.parent
end

Base.adjoint(F::Solver) = transformed(F, true, true)
Base.transpose(F::Solver) = transformed(F, true, false)
Base.transpose(F::Solver{<:Real}) = transformed(F, true, false)

function solve_into!(X::AbstractVecOrMat, F::Solver{T}, B::AbstractVecOrMat,
                     operation::Int32 = PLAIN) where {T}
    T <: Real && eltype(X) === Complex{T} && return solve_parts!(X, F, B, operation)
    return with_views((b, x) -> solve_views(F, operation, b, x), T, B, X)
end

function solve_into!(X::AbstractVecOrMat, F::Transformed, B::AbstractVecOrMat)
    operation = F.is_conjugated ? CONJUGATE_TRANSPOSE : TRANSPOSE
    F.is_transposed && return solve_into!(X, F.parent, B, operation)
    return conj!(solve_into!(X, F.parent, conj(B)))
end

# A real plan takes real and imaginary parts as separate columns.
function solve_parts!(X::AbstractVecOrMat, F::Solver, B::AbstractVecOrMat, operation::Int32)
    parts = [real(X) imag(X)]
    columns = size(X, 2)
    try
        solve_into!(parts, F, [real(B) imag(B)], operation)
    finally
        copyto!(X, complex.(parts[:, 1:columns], parts[:, columns+1:end]))
    end
    return X
end

function LinearAlgebra.ldiv!(X::AbstractVecOrMat, F::Solver, B::AbstractVecOrMat)
    check_size("the right-hand side", B, size(F, 1), size(B, 2))
    check_size("the solution", X, size(F, 2), size(B, 2))
    return solve_into!(X, F, B)
end

LinearAlgebra.ldiv!(F::Solver, B::AbstractVecOrMat) = ldiv!(B, F, B)

function LinearAlgebra.rdiv!(B::AbstractMatrix, F::Solver)
    ldiv!(transpose(F), transpose(B))
    return B
end

"Zeros in the shape of the solution, in the plan's precision."
function solution_for(F::Solver{T}, B::AbstractVecOrMat) where {T}
    S = eltype(B) <: Complex ? complex(T) : T
    return B isa AbstractVector ? zeros(S, size(F, 2)) : zeros(S, size(F, 2), size(B, 2))
end

# To a real plan a complex column is two.
count_columns(A, B::AbstractVecOrMat) =
    size(B, 2) * (eltype(B) <: Complex && !(eltype(A) <: Complex) ? 2 : 1)

Base.:\(F::Solver, B::AbstractVecOrMat) = ldiv!(solution_for(F, B), F, B)

# The rest only settle ambiguities with LinearAlgebra's methods for any Factorization.
Base.:\(F::Solver{T}, B::VecOrMat{Complex{T}}) where {T<:Union{Float32,Float64}} =
    ldiv!(solution_for(F, B), F, B)

for Shape in (AbstractVector, AbstractMatrix)
    @eval LinearAlgebra.ldiv!(X::$Shape, F::Solver, B::$Shape) =
        @invoke ldiv!(X::AbstractVecOrMat, F::Solver, B::AbstractVecOrMat)
end

"A solver for a sparse matrix. A subtype has `n`, `pattern`, `analyze` and `set_values`."
abstract type SparseSolver{T} <: Solver{T} end

Base.size(F::SparseSolver) = (F.n, F.n)

"""
    refactor!(F, A)

Gives a direct, triangular or Krylov plan the values of `A`. It keeps its analysis if the pattern is
the same, and otherwise analyzes again. The size cannot change.
"""
refactor!(F::SparseSolver{T}, A::AbstractMatrix) where {T} = load!(F, sparse_view(T, A))

function load!(F::SparseSolver, matrix::SparseView)
    size(matrix) == size(F) || wrong_size("the matrix", size(matrix), size(F))
    pattern = Pattern(matrix)
    GC.@preserve matrix @lock F.handle.shared.lock begin
        empty!(F.handle.warned)
        if pattern == F.pattern
            set_values(F, matrix.raw.values)
        else
            F.pattern = NO_PATTERN
            analyze(F, matrix.raw)
            F.pattern = pattern
        end
    end
    return F
end

"""
    solve(A, b; check = true, options...) -> (; x, report)

Solves in one call, by substitution if `A` has a triangular wrapper and otherwise by
[`factorize`](@ref). Without `check`, an inaccurate solution is returned rather than thrown.
"""
function solve(A::AbstractMatrix, B::AbstractVecOrMat; check::Bool = true, options...)
    check_size("the right-hand side", B, size(A, 1), size(B, 2))
    expected_columns = count_columns(A, B)
    return closing(factorize(A; expected_columns, options...)) do F
        x = solution_for(F, B)
        attempt(() -> ldiv!(x, F, B), check)
        (; x, report = report(F))
    end
end
