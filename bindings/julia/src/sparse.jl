# Sparse matrices as the library's views, with their one-based indices as they are.

"The library's view of a matrix, with the arrays that it points to."
struct SparseView
    raw::CSparse
    stored::SparseMatrixCSC
end

const Index = Union{Int32,Int64}

function check_arrays(A::SparseMatrixCSC)
    is_whole = length(A.colptr) == size(A, 2) + 1 && first(A.colptr) == 1 && issorted(A.colptr) &&
               nnz(A) <= min(length(rowvals(A)), length(nonzeros(A)))
    is_whole || throw(ArgumentError("the sparse matrix's `colptr` does not fit its arrays"))
    return
end

function SparseView(A::SparseMatrixCSC{T,I}, format::Int32, symmetry::Int32) where {T,I<:Index}
    check_arrays(A)
    rows, columns = format == CSC ? size(A) : reverse(size(A))
    width = Int32(I === Int64)
    raw = CSparse(sizeof(CSparse), rows, columns, pointer(A.colptr), pointer(rowvals(A)),
                  pointer(nonzeros(A)), scalar_code(T), format, symmetry, 1, width, width,
                  HOST_MEMORY, HOST_MEMORY)
    return SparseView(raw, A)
end

Base.size(view::SparseView) = (view.raw.rows, view.raw.columns)

"`A` as a sparse matrix of `T` with indices that the library takes, copied only if it is not one."
compressed(::Type{T}, A::SparseMatrixCSC{T,<:Index}) where {T} = A

function compressed(::Type{T}, A::AbstractMatrix) where {T}
    check_convertible(T, A)
    A isa SparseMatrixCSC && check_arrays(A)
    return convert(SparseMatrixCSC{T,Int}, A isa SparseMatrixCSC ? A : sparse(A))
end

sparse_view(::Type{T}, A::AbstractMatrix) where {T} = SparseView(compressed(T, A), CSC, GENERAL)

# The columns of the parent are the rows of its transpose.
sparse_view(::Type{T}, A::Flipped{SparseMatrixCSC}) where {T} =
    SparseView(compressed(T, parent(A)), CSR, GENERAL)

# The library takes a matrix with entries in both triangles as it is stored, so the triangle that
# the wrapper ignores must go. So must the imaginary parts of a Hermitian diagonal.
function sparse_view(::Type{T}, A::Union{Symmetric,Hermitian}) where {T}
    stored = compressed(T, parent(A))
    check_arrays(stored)
    is_upper, is_hermitian = A.uplo == 'U', A isa Hermitian
    if has_ignored_parts(stored, is_upper, is_hermitian)
        stored = is_upper ? triu(stored) : tril(stored)
        is_hermitian && make_diagonal_real!(stored)
    end
    return SparseView(stored, CSC, is_hermitian ? HERMITIAN : SYMMETRIC)
end

function has_ignored_parts(A::SparseMatrixCSC, is_upper::Bool, is_hermitian::Bool)
    for column in axes(A, 2), entry in A.colptr[column]:A.colptr[column+1]-1
        row = rowvals(A)[entry]
        (is_upper ? row > column : row < column) && return true
        is_hermitian && row == column && !isreal(nonzeros(A)[entry]) && return true
    end
    return false
end

function make_diagonal_real!(A::SparseMatrixCSC)
    for column in axes(A, 2), entry in A.colptr[column]:A.colptr[column+1]-1
        rowvals(A)[entry] == column && (nonzeros(A)[entry] = real(nonzeros(A)[entry]))
    end
end

"Tells whether new values fit an analysis, without keeping a copy of the indices."
struct Pattern
    entries::Int
    digest::UInt
end

const NO_PATTERN = Pattern(-1, 0)

Pattern(view::SparseView) =
    Pattern(view.stored, hash(view.raw.format, hash(view.raw.symmetry)))::Pattern

# Base's hash of a long array skips most of it.
function Pattern(A::SparseMatrixCSC, digest::UInt)
    for offset in A.colptr
        digest = hash(Int(offset), digest)
    end
    for entry in 1:nnz(A)
        digest = hash(Int(rowvals(A)[entry]), digest)
    end
    return Pattern(nnz(A), digest)
end

function square_size(A)
    rows, columns = size(A)
    rows == columns ||
        throw(DimensionMismatch("the matrix is $rows x $columns, and must be square"))
    return Int(rows)
end
