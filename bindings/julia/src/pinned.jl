"An array in memory that a GPU copies at the link's full rate; see [`pinned`](@ref)."
struct PinnedArray{T,N} <: DenseArray{T,N}
    handle::Handle
    dims::Dims{N}
end

"""
    pinned(T, dims...; settings...)

An uninitialized array in pinned memory, or in plain memory where there is no GPU.
"""
function pinned(::Type{T}, dims::Integer...; settings...) where {T<:Scalar}
    all(>=(0), dims) || throw(ArgumentError("the dimensions $dims must not be negative"))
    bytes = foldl(Base.checked_mul, Int.(dims); init = sizeof(T))
    handle = in_context(; settings...) do parent
        create_child(parent, "pinned") do context, address
            @ccall library.linrail_allocate_pinned(context::Ptr{Cvoid}, bytes::Csize_t,
                                                   address::Ref{Ptr{Cvoid}})::Cint
        end
    end
    return PinnedArray{T,length(dims)}(handle, dims)
end

Base.size(A::PinnedArray) = A.dims
Base.IndexStyle(::Type{<:PinnedArray}) = IndexLinear()
Base.elsize(::Type{<:PinnedArray{T}}) where {T} = sizeof(T)
Base.dataids(A::PinnedArray) = (UInt(A.handle.pointer),)

function Base.unsafe_convert(::Type{Ptr{T}}, A::PinnedArray{T}) where {T}
    isopen(A.handle) || throw(ArgumentError("a pinned array does not survive serialization"))
    return Ptr{T}(A.handle.pointer)
end

function Base.getindex(A::PinnedArray, index::Int)
    @boundscheck checkbounds(A, index)
    return GC.@preserve A unsafe_load(pointer(A), index)
end

function Base.setindex!(A::PinnedArray, value, index::Int)
    @boundscheck checkbounds(A, index)
    GC.@preserve A unsafe_store!(pointer(A), value, index)
    return A
end
