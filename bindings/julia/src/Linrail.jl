"""
Sparse direct, triangular and Krylov solves, dense QR, PCA and exact neighbors, on GPUs and CPUs.

Nothing is exported, since names such as `Linrail.lu` stand beside those of LinearAlgebra.
"""
module Linrail

using Libdl: Libdl
using LinearAlgebra: LinearAlgebra, Adjoint, Factorization, Hermitian, LowerTriangular, Symmetric,
    Transpose, UnitLowerTriangular, UnitUpperTriangular, UpperTriangular, ldiv!, mul!, tril, triu
using SparseArrays: SparseMatrixCSC, issparse, nnz, nonzeros, rowvals, sparse

include("library.jl")
include("structs.jl")
include("report.jl")
include("errors.jl")
include("handle.jl")
include("context.jl")
include("dense.jl")
include("pinned.jl")
include("sparse.jl")
include("rows.jl")
include("solver.jl")
include("direct.jl")
include("triangular.jl")
include("callbacks.jl")
include("krylov.jl")
include("qr.jl")
include("qr_factorization.jl")
include("pca.jl")
include("knn.jl")

function __init__()
    # A package that depends on this one can be precompiled before the core is built.
    is_precompiling = ccall(:jl_generating_output, Cint, ()) == 1
    path = library_path()
    is_precompiling && !isfile(path) && return
    open_library(path, pkgversion(@__MODULE__))
    global library = path
end

end
