# Dense arrays as the library's views. What it cannot take as it is goes through a copy.

"The type in which values of type `T` are computed."
scalar_for(::Type{T}) where {T<:Scalar} = T
scalar_for(::Type{<:Union{Integer,Rational}}) = Float64
scalar_for(::Type{Float16}) = Float32
scalar_for(::Type{ComplexF16}) = ComplexF32
scalar_for(::Type{<:Complex{<:Union{Integer,Rational}}}) = ComplexF64
scalar_for(::Type{T}) where {T} =
    throw(ArgumentError("Linrail computes in Float64, Float32 and their complex types, not in $T"))

const Flipped{P} = Union{Transpose{<:Number,<:P},Adjoint{<:Real,<:P}}

"The steps from row to row and from column to column; zeros if there are no such steps."
steps(::AbstractVecOrMat) = (0, 0)
steps(A::StridedVector) = (stride(A, 1), 1)
steps(A::StridedMatrix) = (stride(A, 1), stride(A, 2))
steps(A::Flipped{StridedVecOrMat}) = reverse(steps(parent(A)))

"The layout and the leading dimension, which is 0 if the library has no such layout."
function layout_of(A::AbstractVecOrMat)
    down, across = steps(A)
    rows, columns = size(A, 1), size(A, 2)
    down == 1 && columns == 1 && return (COLUMN_MAJOR, max(rows, 1))
    down == 1 && across >= max(rows, 1) && return (COLUMN_MAJOR, across)
    down >= max(columns, 1) && (across == 1 || columns == 1) && return (ROW_MAJOR, down)
    return (COLUMN_MAJOR, 0)
end

is_viewable(::Type{T}, A::AbstractVecOrMat) where {T} = eltype(A) === T && layout_of(A)[2] > 0

first_address(A::StridedVecOrMat) = Ptr{Cvoid}(pointer(A))
first_address(A::Flipped{StridedVecOrMat}) = first_address(parent(A))

"The view of a viewable array, which the caller must keep alive."
function CDense(A::AbstractVecOrMat{T}) where {T<:Scalar}
    layout, leading = layout_of(A)
    return CDense(sizeof(CDense), size(A, 1), size(A, 2), first_address(A), leading,
                  scalar_code(T), layout, HOST_MEMORY, 0)
end

"`A` if the library can read it as values of type `T`, and otherwise a copy."
readable(::Type{T}, A::AbstractVecOrMat) where {T} = is_viewable(T, A) ? A : dense_copy(T, A)

function check_convertible(::Type{T}, A::AbstractArray) where {T}
    Base.require_one_based_indexing(A)
    eltype(A) <: (T <: Real ? Real : Number) ||
        throw(ArgumentError("an array of $(eltype(A)) cannot be used with a plan for $T"))
    return
end

function dense_copy(::Type{T}, A::AbstractArray) where {T}
    check_convertible(T, A)
    return copyto!(Array{T}(undef, size(A)), A)
end

function check_output(::Type{T}, X::AbstractArray) where {T}
    Base.require_one_based_indexing(X)
    eltype(X) === T || throw(ArgumentError("the output holds $(eltype(X)), and must hold $T"))
    return
end

function starts_alike(a::CDense, b::CDense)
    return a.values == b.values && a.layout == b.layout &&
           a.leading_dimension == b.leading_dimension
end

"""
Calls `work(input, output)` with views of `B` and `X`. They are the same memory if `X` is `B` or its
leading part, and otherwise apart. An `X` that has no view is written through a copy.
"""
function with_views(work::F, ::Type{T}, B::AbstractVecOrMat, X::AbstractVecOrMat) where {F,T}
    check_output(T, X)
    is_viewable(T, X) || return through_copy(work, B, X, dense_copy(T, X))
    if is_viewable(T, B) && (!Base.mightalias(B, X) || starts_alike(CDense(B), CDense(X)))
        GC.@preserve B X work(CDense(B), CDense(X))
    else
        input = dense_copy(T, B)
        GC.@preserve input X work(CDense(input), CDense(X))
    end
    return X
end

# A numerical failure leaves the best solution that was found.
function through_copy(work::F, B::AbstractVecOrMat, X::AbstractVecOrMat, copy::Array{T}) where {F,T}
    input = readable(T, B)
    try
        GC.@preserve input copy work(CDense(input), CDense(copy))
    catch failure
        failure isa NumericalFailure && copyto!(X, copy)
        rethrow()
    end
    return copyto!(X, copy)
end

"A vector of Julia's own with `count` values from the library's memory."
function copy_values(start::Ptr{T}, count::Integer) where {T}
    values = Vector{T}(undef, count)
    GC.@preserve values unsafe_copyto!(pointer(values), start, count)
    return values
end
