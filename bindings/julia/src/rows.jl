# Observations as rows, whole or in chunks.

"""
    Chunks(read, rows, columns)

A matrix that is too large to hold. `read(first_row)` returns a matrix of as many rows as it likes,
from that one on. Each pass starts at row 1 and goes in order.
"""
struct Chunks
    read::Any
    rows::Int
    columns::Int
end

Base.size(X::Chunks) = (X.rows, X.columns)
Base.size(X::Chunks, dimension::Integer) = size(X)[dimension]

const Rows = Union{AbstractMatrix,Chunks}

"Keeps a matrix, or a source's latest chunk, and the structs that point to it."
mutable struct RowReader
    const shared::Shared
    const scalar::Union{DataType,Nothing} # for QR, which takes only dense chunks of its own type
    const dense::Base.RefValue{CDense}
    const sparse::Base.RefValue{CSparse}
    const source::Base.RefValue{CSource}
    read::Any
    held::Any
end

RowReader(handle::Handle, scalar::Union{DataType,Nothing} = nothing) =
    RowReader(handle.shared, scalar, Ref{CDense}(), Ref{CSparse}(), Ref{CSource}(), nothing,
              nothing)

address_of(box::Base.RefValue{T}) where {T} = Base.unsafe_convert(Ptr{T}, box)

function hold!(reader::RowReader, X::AbstractMatrix)
    T = reader.scalar === nothing ? scalar_for(eltype(X)) : reader.scalar
    if reader.scalar === nothing && issparse(X)
        reader.held = sparse_view(T, X)
        reader.sparse[] = reader.held.raw
        return CChunk(sizeof(CChunk), C_NULL, address_of(reader.sparse))
    end
    reader.held = readable(T, X)
    reader.dense[] = CDense(reader.held)
    return CChunk(sizeof(CChunk), address_of(reader.dense), C_NULL)
end

function on_read(reader::RowReader, first_row::Int64, chunk::Ptr{CChunk})::Cint
    return catching(reader.shared) do
        rows = reader.read(first_row + 1)
        rows isa AbstractMatrix ||
            throw(ArgumentError("a chunk must be a matrix, not a $(typeof(rows))"))
        unsafe_store!(chunk, hold!(reader, rows)::CChunk)
    end
end

function source!(reader::RowReader, X::Chunks)
    reader.read = X.read
    callback = @cfunction(on_read, Cint, (Ref{RowReader}, Int64, Ptr{CChunk}))
    reader.source[] = CSource(sizeof(CSource), callback, pointer_from_objref(reader))
    return address_of(reader.source)
end

rows!(reader::RowReader, X::Chunks) =
    CRows(sizeof(CRows), C_NULL, C_NULL, source!(reader, X), X.rows, X.columns)

function rows!(reader::RowReader, X::AbstractMatrix)
    whole = hold!(reader, X)
    return CRows(sizeof(CRows), whole.sparse, whole.dense, C_NULL, 0, 0)
end

"Like `call`, for `work(plan, rows)`."
function call_with_rows(work::F, handle::Handle, X::Rows) where {F}
    reader = RowReader(handle)
    rows = rows!(reader, X)::CRows
    GC.@preserve reader call(plan -> work(plan, rows), handle)
end
