# Runs the files that are named as arguments, or all of them, on every device that it finds.

using LinearAlgebra
using Linrail
using Random
using Serialization
using SparseArrays
using Test

include("problems.jl")

const FILES = ["direct", "triangular", "krylov", "qr", "rows", "safety", "allocation", "manual"]

function devices()
    wanted = get(ENV, "LINRAIL_TEST_DEVICE", "")
    wanted == "" || return [Symbol(wanted)]
    needs_gpu = get(ENV, "LINRAIL_REQUIRE_CUDA", "0") == "1"
    return needs_gpu || Linrail.has_cuda() ? [:cpu, :cuda] : [:cpu]
end

const DEVICES = devices()

@testset verbose = true "Linrail on $(join(DEVICES, " and "))" begin
    for name in (isempty(ARGS) ? FILES : ARGS)
        Random.seed!(1)
        @testset "$name" include("$name.jl")
    end
end
