# CG, MINRES, GMRES and BiCGStab, and their preconditioners.

const KRYLOV_METHODS = [:auto, :cg, :minres, :gmres, :bicgstab]
const PRECONDITIONERS =
    [:auto, :none, :jacobi, :ic0, :ilu0, :ic0_color, :ilu0_color, :fsai, :amg, :ilu0_matched]
const SMOOTHERS = [:chebyshev, :l1_jacobi]

"A matrix and its preconditioner, set up for iterative solves; see [`krylov`](@ref)."
mutable struct KrylovSolver{T<:Scalar} <: SparseSolver{T}
    const handle::Handle
    const n::Int
    pattern::Pattern
end

"""
    krylov(A; method = :auto, preconditioner = :auto, rtol = 0, atol = 0, maxiter = 0, restart = 0,
           warm_start = false, smoother = :chebyshev, smoother_degree = 0, block_size = 0,
           near_null_space = nothing, expected_columns = 1, settings...)

Sets up iterative solves, where 0 means the library's default. `A` is a matrix, or anything with
`size`, `eltype` and `mul!`. `preconditioner` is a name, or anything with `ldiv!`. With
`warm_start`, `ldiv!(x, S, b)` starts from `x`. The device is chosen for `expected_columns`
right-hand sides in all.
"""
function krylov(A; method::Symbol = :auto, preconditioner = :auto, rtol::Real = 0.0,
                atol::Real = 0.0, maxiter::Integer = 0, restart::Integer = 0,
                warm_start::Bool = false, smoother::Symbol = :chebyshev,
                smoother_degree::Integer = 0, block_size::Integer = 0,
                near_null_space::Union{AbstractVecOrMat,Nothing} = nothing,
                expected_columns::Integer = 1, settings...)
    T, n = scalar_for(eltype(A)), square_size(A)
    modes = near_null_space === nothing ? nothing : dense_copy(T, near_null_space)
    modes === nothing || check_size("near_null_space", modes, n, size(modes, 2))
    modes_view = modes === nothing ? nothing : Ref(CDense(modes))
    is_direct = preconditioner isa DirectFactorization{T} && isempty(settings)
    function create(parent::Handle)
        choice = PreconditionerChoice(parent, preconditioner, T, is_direct)
        options = CKrylovOptions(sizeof(CKrylovOptions),
                                 option_code("method", method, KRYLOV_METHODS), choice.code, rtol,
                                 atol, maxiter, restart, warm_start, choice.apply, choice.direct,
                                 choice.data, HOST_MEMORY,
                                 option_code("smoother", smoother, SMOOTHERS), smoother_degree,
                                 block_size, modes === nothing ? C_NULL : address_of(modes_view),
                                 expected_columns)
        retained = Any[choice, modes, modes_view]
        handle = create_plan(parent, "krylov", options)
        handle.retained = retained
        return handle
    end
    handle = is_direct ? create(preconditioner.handle) : in_context(create; settings...)
    S = KrylovSolver{T}(handle, n, NO_PATTERN)
    return preparing(() -> A isa AbstractMatrix ? refactor!(S, A) : set_operator(S, A), S)
end

"The fields of the options that name a preconditioner."
struct PreconditionerChoice
    code::Int32
    direct::Ptr{Cvoid}
    apply::Ptr{Cvoid}
    data::Ptr{Cvoid}
    callback::Union{LinearCallback,Nothing}
end

function PreconditionerChoice(parent::Handle, @nospecialize(P), T::DataType, is_direct::Bool)
    is_direct && return PreconditionerChoice(0, parent.pointer, C_NULL, C_NULL, nothing)
    if P isa Union{Symbol,AbstractString}
        code = option_code("preconditioner", Symbol(P), PRECONDITIONERS)
        return PreconditionerChoice(code, C_NULL, C_NULL, C_NULL, nothing)
    end
    callback = LinearCallback(parent, P isa Operator ? mul! : ldiv!, P, T)
    return PreconditionerChoice(0, C_NULL, apply_pointer(), pointer_from_objref(callback), callback)
end

function set_operator(S::KrylovSolver{T}, @nospecialize(A)) where {T}
    callback = LinearCallback(S.handle, mul!, A, T)
    push!(S.handle.retained, callback)
    data = pointer_from_objref(callback)
    call(S.handle) do plan
        @ccall library.linrail_krylov_setup_operator(plan::Ptr{Cvoid}, S.n::Int64,
                                                     scalar_code(T)::Cint,
                                                     apply_pointer()::Ptr{Cvoid},
                                                     data::Ptr{Cvoid})::Cint
    end
end

function analyze(S::KrylovSolver, matrix::CSparse)
    call(S.handle) do plan
        @ccall library.linrail_krylov_setup(plan::Ptr{Cvoid}, matrix::Ref{CSparse})::Cint
    end
end

function set_values(S::KrylovSolver, values::Ptr{Cvoid})
    call(S.handle) do plan
        @ccall library.linrail_krylov_set_values(plan::Ptr{Cvoid}, values::Ptr{Cvoid},
                                                 HOST_MEMORY::Cint)::Cint
    end
end

function check_plain(operation::Int32)
    operation == PLAIN ||
        throw(ArgumentError("a Krylov plan has no transpose; set one up for `transpose(A)`"))
    return
end

function solve_views(S::KrylovSolver, operation::Int32, b::CDense, x::CDense)
    check_plain(operation)
    call(S.handle) do plan
        @ccall library.linrail_krylov_solve(plan::Ptr{Cvoid}, b::Ref{CDense}, x::Ref{CDense})::Cint
    end
end

"The relative residual of the latest solve, at its start and after each iteration."
function history(S::KrylovSolver)
    filled = blank(CKrylovResult)
    return holding(S.handle) do plan
        @ccall library.linrail_krylov_get_result(plan::Ptr{Cvoid}, filled::Ref{CKrylovResult})::Cint
        copy_values(filled[].history, max(filled[].history_length, 0))
    end
end

function iterate_once(A, B::AbstractVecOrMat, method::Symbol;
                      x0::Union{AbstractVecOrMat,Nothing} = nothing, check::Bool = true, options...)
    check_size("the right-hand side", B, size(A)[1], size(B, 2))
    x0 === nothing || check_size("x0", x0, size(B, 1), size(B, 2))
    expected_columns, warm_start = count_columns(A, B), x0 !== nothing
    return closing(krylov(A; expected_columns, options..., method, warm_start)) do S
        x = solution_for(S, B)
        x0 === nothing || copyto!(x, x0)
        attempt(() -> ldiv!(x, S, B), check)
        (; x, report = report(S), history = history(S))
    end
end

for method in KRYLOV_METHODS[2:end]
    manual = """
        $method(A, b; x0 = nothing, check = true, options...) -> (; x, report, history)

    Solves in one call, with the options of [`krylov`](@ref). Without `check`, a solve that does not
    converge returns its best iterate.
    """
    @eval @doc $manual $method(A, B::AbstractVecOrMat; options...) =
        iterate_once(A, B, $(QuoteNode(method)); options...)
end

"An approximation M of a matrix, where `ldiv!` and `\\` apply M's inverse."
struct Preconditioner{T} <: Solver{T}
    solver::KrylovSolver{T}
    handle::Handle
end

"""
    preconditioner(A, kind; options...)
    preconditioner(S::KrylovSolver)

A [`Preconditioner`](@ref) such as `:amg` or `:ilu0` for an iteration of your own; or the one that
`S` uses, which shares its plan.
"""
preconditioner(S::KrylovSolver) = Preconditioner(S, S.handle)

# Of the methods for any matrix, BiCGStab keeps the fewest vectors.
preconditioner(A::AbstractMatrix, kind::Symbol; options...) =
    preconditioner(krylov(A; method = :bicgstab, options..., preconditioner = kind))

Base.size(P::Preconditioner) = size(P.solver)

function refactor!(P::Preconditioner, A::AbstractMatrix)
    refactor!(P.solver, A)
    return P
end

function solve_views(P::Preconditioner, operation::Int32, r::CDense, z::CDense)
    check_plain(operation)
    call(P.handle) do plan
        @ccall library.linrail_krylov_precondition(plan::Ptr{Cvoid}, r::Ref{CDense},
                                                   z::Ref{CDense})::Cint
    end
end
