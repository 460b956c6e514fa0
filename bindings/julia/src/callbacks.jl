# Julia's operators and preconditioners, as the Krylov methods call them.

"""
    Operator{T}(apply!, n)

An n x n operator on vectors of `T`, where `apply!(y, x)` writes its product with `x` to `y`.
"""
struct Operator{T}
    apply!::Any
    n::Int
end

Base.size(A::Operator) = (A.n, A.n)
Base.eltype(::Type{Operator{T}}) where {T} = T
LinearAlgebra.mul!(y::AbstractVector, A::Operator, x::AbstractVector) = A.apply!(y, x)

"""
Calls `apply!(y, target, x)`. The vectors are Julia's own, so a callback that keeps, changes or
resizes them cannot harm the library's memory.
"""
mutable struct LinearCallback
    const shared::Shared
    const apply!::Any
    const target::Any
    const x::Vector
    const y::Vector
end

LinearCallback(parent::Handle, apply!, target, ::Type{T}) where {T} =
    LinearCallback(parent.shared, apply!, target, T[], T[])

function on_apply(callback::LinearCallback, x::Ptr{CDense}, y::Ptr{CDense}, ::Ptr{Cvoid})::Cint
    return catching(callback.shared) do
        apply_to(callback, callback.x, callback.y, x, y)
    end
end

function apply_to(callback::LinearCallback, x::Vector{T}, y::Vector{T}, from::Ptr{CDense},
                  to::Ptr{CDense}) where {T}
    input, output = unsafe_load(from), unsafe_load(to)
    n = input.rows
    resize!(x, n)
    fill!(resize!(y, n), 0) # a preconditioner that iterates may start from it
    GC.@preserve x unsafe_copyto!(pointer(x), Ptr{T}(input.values), n)
    callback.apply!(y, callback.target, x)
    check_size("the callback's result", y, n, 1)
    GC.@preserve y unsafe_copyto!(Ptr{T}(output.values), pointer(y), n)
    return
end

apply_pointer() =
    @cfunction(on_apply, Cint, (Ref{LinearCallback}, Ptr{CDense}, Ptr{CDense}, Ptr{Cvoid}))
