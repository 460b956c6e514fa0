# QR and LQ with Q kept, for products and least squares.

"A dense QR with the properties `Q` and `R`, or an LQ with `L` and `Q`; see [`qr`](@ref)."
struct QRFactorization{T<:Scalar} <: Solver{T}
    plan::QRPlan{T}
    handle::Handle
    factor::Matrix{T}
end

"""
    qr(A; method = :auto, expected_calls = 1, settings...)

A = Q R with the thin Q. For a tall or square `A`, `F \\ b` is the solution of least squares.
"""
function qr(A::AbstractMatrix; options...)
    T = scalar_for(eltype(A))
    plan = create_qr_plan(T, size(A, 1), size(A, 2), true; options...)
    F = QRFactorization{T}(plan, plan.handle, Matrix{T}(undef, r_size(plan)))
    return preparing(() -> refactor!(F, A), F)
end

"A = L Q, like [`qr`](@ref). For a wide or square `A`, `F \\ b` is the solution of least norm."
lq(A::AbstractMatrix; options...) = qr(A; options..., lq = true)

function refactor!(F::QRFactorization, A::AbstractMatrix)
    qr_r!(F.factor, F.plan, A)
    return F
end

Base.size(F::QRFactorization) = size(F.plan)
Base.propertynames(F::QRFactorization) = F.plan.is_lq ? (:L, :Q) : (:Q, :R)

function Base.getproperty(F::QRFactorization, name::Symbol)
    plan = getfield(F, :plan)
    name === :Q && return ThinQ(plan, PLAIN)
    name === (plan.is_lq ? :L : :R) && return getfield(F, :factor)
    return getfield(F, name)
end

Base.iterate(F::QRFactorization, place::Int = 1) =
    place > 2 ? nothing : (getproperty(F, propertynames(F)[place]), place + 1)

function solve_views(F::QRFactorization, operation::Int32, b::CDense, x::CDense)
    operation == PLAIN ||
        throw(ArgumentError("a QR plan has no transposed solve; take the `lq` of the transpose"))
    call(F.handle) do plan
        @ccall library.linrail_qr_solve(plan::Ptr{Cvoid}, b::Ref{CDense}, x::Ref{CDense})::Cint
    end
end

# As in LinearAlgebra, the solution of a tall system replaces the first rows of `B`.
function LinearAlgebra.ldiv!(F::QRFactorization, B::AbstractVecOrMat)
    size(B, 1) >= size(F, 2) || wrong_size("the solution", size(B), (size(F, 2), size(B, 2)))
    ldiv!(view(B, 1:size(F, 2), :), F, B)
    return B
end

"The Q that a plan keeps on its device. It has `*`, `mul!`, `'`, `transpose` and `Matrix`."
struct ThinQ{T}
    plan::QRPlan{T}
    operation::Int32
end

Base.eltype(::Type{ThinQ{T}}) where {T} = T
Base.size(Q::ThinQ) = Q.operation == PLAIN ? q_size(Q.plan) : reverse(q_size(Q.plan))
Base.size(Q::ThinQ, dimension::Integer) = dimension <= 2 ? size(Q)[dimension] : 1
Base.show(io::IO, Q::ThinQ) = print(io, size(Q, 1), "×", size(Q, 2), " ", typeof(Q))
Base.adjoint(Q::ThinQ) = flipped(Q, CONJUGATE_TRANSPOSE)
Base.transpose(Q::ThinQ{T}) where {T} = flipped(Q, T <: Real ? CONJUGATE_TRANSPOSE : TRANSPOSE)

function flipped(Q::ThinQ, operation::Int32)
    Q.operation == PLAIN && return ThinQ(Q.plan, operation)
    Q.operation == operation && return ThinQ(Q.plan, PLAIN)
    throw(ArgumentError("Q has no conjugate; take `conj(Matrix(Q))`"))
end

function LinearAlgebra.mul!(Y::AbstractVecOrMat, Q::ThinQ{T}, B::AbstractVecOrMat) where {T}
    check_size("the operand", B, size(Q, 2), size(B, 2))
    check_size("the product", Y, size(Q, 1), size(B, 2))
    return with_views(T, B, Y) do b, y
        call(Q.plan.handle) do plan
            @ccall library.linrail_qr_apply(plan::Ptr{Cvoid}, Q.operation::Cint, b::Ref{CDense},
                                            y::Ref{CDense})::Cint
        end
    end
end

Base.:*(Q::ThinQ{T}, B::AbstractVecOrMat) where {T} =
    mul!(Array{T}(undef, size(Q, 1), Base.tail(size(B))...), Q, B)

function Base.Matrix(Q::ThinQ{T}) where {T}
    whole = Matrix{T}(undef, q_size(Q.plan))
    q = CDense(whole)
    GC.@preserve whole call(Q.plan.handle) do plan
        @ccall library.linrail_qr_get_q(plan::Ptr{Cvoid}, q::Ref{CDense})::Cint
    end
    Q.operation == PLAIN && return whole
    return Q.operation == TRANSPOSE ? permutedims(whole) : copy(whole')
end
