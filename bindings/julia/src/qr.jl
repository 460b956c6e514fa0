# The R of a dense QR, or the L of an LQ.

const QR_METHODS = [:auto, :householder, :wide, :cholesky_qr2, :tsqr]

"A plan for the R of matrices of one shape and type; see [`qr_plan`](@ref)."
struct QRPlan{T<:Scalar} <: Resource
    handle::Handle
    rows::Int
    columns::Int
    is_lq::Bool
end

"""
    qr_plan(T, rows, columns; method = :auto, lq = false, expected_calls = 1, settings...)
    qr_plan(A; options...)

A plan for [`qr_r!`](@ref), [`qr_append!`](@ref) and [`qr_batch!`](@ref). With `lq` it gives the L
of A = L Q. The automatic choice of a device spreads a GPU's start over `expected_calls`.
"""
qr_plan(::Type{T}, rows::Integer, columns::Integer; options...) where {T} =
    create_qr_plan(scalar_for(T), Int(rows), Int(columns), false; options...)

qr_plan(A::AbstractMatrix; options...) = qr_plan(eltype(A), size(A)...; options...)

function create_qr_plan(::Type{T}, rows::Int, columns::Int, keeps_q::Bool; method::Symbol = :auto,
                        lq::Bool = false, expected_calls::Integer = 1, settings...) where {T}
    options = CQrOptions(sizeof(CQrOptions), option_code("method", method, QR_METHODS), lq, keeps_q,
                         0, expected_calls)
    create = qr_creator(options, rows, columns, scalar_code(T))
    return QRPlan{T}(in_context(create; settings...), rows, columns, lq)
end

function qr_creator(options::CQrOptions, rows::Int, columns::Int, scalar::Int32)
    create(context, address) =
        @ccall library.linrail_qr_create(context::Ptr{Cvoid}, options::Ref{CQrOptions}, rows::Int64,
                                         columns::Int64, scalar::Cint,
                                         address::Ref{Ptr{Cvoid}})::Cint
    return parent -> create_child(create, parent, "qr")
end

Base.size(plan::QRPlan) = (plan.rows, plan.columns)

Base.show(io::IO, plan::QRPlan) =
    print(io, plan.rows, "×", plan.columns, " ", typeof(plan), " (", state_of(plan), ")")

thin_rank(plan::QRPlan) = min(plan.rows, plan.columns)
r_size(plan::QRPlan) = plan.is_lq ? (plan.rows, thin_rank(plan)) : (thin_rank(plan), plan.columns)
q_size(plan::QRPlan) = plan.is_lq ? (thin_rank(plan), plan.columns) : (plan.rows, thin_rank(plan))

check_r_size(plan::QRPlan, actual::Dims{2}) =
    actual == size(plan) || actual == r_size(plan) || wrong_size("the factor", actual, r_size(plan))

"""
    qr_r!(R, plan, A) -> R

Writes the R of `A`, whose diagonal is real and not negative. `R` has min(m, n) rows or A's size,
and may be `A`. With strided arrays of the plan's type, a repeated call allocates nothing. `A` may
also be [`Chunks`](@ref) of a tall matrix.
"""
function qr_r!(R::AbstractMatrix, plan::QRPlan{T}, A::AbstractMatrix) where {T}
    check_size("the matrix", A, plan.rows, plan.columns)
    check_r_size(plan, size(R))
    return with_views((a, r) -> factor_views(plan.handle, a, r), T, A, R)
end

function factor_views(handle::Handle, a::CDense, r::CDense)
    call(handle) do plan
        @ccall library.linrail_qr_factor(plan::Ptr{Cvoid}, a::Ref{CDense}, r::Ref{CDense})::Cint
    end
end

function qr_r!(R::AbstractMatrix, plan::QRPlan{T}, A::Chunks) where {T}
    size(A) == size(plan) || wrong_size("the matrix", size(A), size(plan))
    check_size("the factor", R, plan.columns, plan.columns)
    reader = RowReader(plan.handle, T)
    source = source!(reader, A)
    return GC.@preserve reader with_views(T, R, R) do _, r
        call(plan.handle) do address
            @ccall library.linrail_qr_factor_source(address::Ptr{Cvoid}, source::Ptr{CSource},
                                                    r::Ref{CDense})::Cint
        end
    end
end

"""
    qr_r(A; options...) -> (; R, report)

R in one call, with the options of [`qr_plan`](@ref).
"""
function qr_r(A::AbstractMatrix; options...)
    return closing(qr_plan(A; options...)) do plan
        R = Matrix{scalar_for(eltype(A))}(undef, r_size(plan))
        (; R = qr_r!(R, plan, A), report = report(plan))
    end
end

"""
    qr_append!(R, plan, A) -> R

Replaces the square `R`, which may start as zeros, by the R of itself with the rows `A` below it.
"""
function qr_append!(R::AbstractMatrix, plan::QRPlan{T}, A::AbstractMatrix) where {T}
    order = plan.is_lq ? plan.rows : plan.columns
    check_size("the matrix", A, plan.rows, plan.columns)
    check_size("the factor", R, order, order)
    return with_views(T, A, R) do a, r
        call(plan.handle) do address
            @ccall library.linrail_qr_append(address::Ptr{Cvoid}, a::Ref{CDense},
                                             r::Ref{CDense})::Cint
        end
    end
end

const Stack{T} = Union{Array{T,3},PinnedArray{T,3}}

first_of_stack(A::Stack{T}) where {T} =
    CDense(sizeof(CDense), size(A, 1), size(A, 2), pointer(A), 0, scalar_code(T), COLUMN_MAJOR,
           HOST_MEMORY, 0)

function check_stack(name::String, ::Type{T}, X::AbstractArray, wanted::Dims{3}) where {T}
    X isa Stack{T} || throw(ArgumentError("$name must be an Array{$T, 3}, not a $(typeof(X))"))
    size(X) == wanted || wrong_size(name, size(X), wanted)
    return
end

"""
    qr_batch!(R, plan, A; Q = nothing) -> R

Writes the R of each `A[:, :, i]` to `R[:, :, i]`, and its thin Q to `Q[:, :, i]` if that is given.
"""
function qr_batch!(R::AbstractArray{<:Any,3}, plan::QRPlan{T}, A::AbstractArray{<:Any,3};
                   Q::Union{AbstractArray{<:Any,3},Nothing} = nothing) where {T}
    count = size(A, 3)
    input = A isa Stack{T} ? A : dense_copy(T, A)
    check_stack("A", T, input, (size(plan)..., count))
    check_r_size(plan, (size(R, 1), size(R, 2)))
    check_stack("R", T, R, (size(R, 1), size(R, 2), count))
    Q === nothing || check_stack("Q", T, Q, (q_size(plan)..., count))
    a, r = first_of_stack(input), first_of_stack(R)
    q = Q === nothing ? C_NULL : Ref(first_of_stack(Q))
    GC.@preserve input R Q call(plan.handle) do address
        @ccall library.linrail_qr_factor_batch(address::Ptr{Cvoid}, count::Int64, a::Ref{CDense},
                                               r::Ref{CDense}, q::Ptr{CDense})::Cint
    end
    return R
end
