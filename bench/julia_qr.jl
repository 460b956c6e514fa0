# R of a 400 x 16,000 ComplexF64 matrix through a plan, from Julia and from C, in alternate calls.
# Usage: julia --project=bindings/julia bench/julia_qr.jl [cpu|cuda] [PROGRAM]
# PROGRAM is a build of julia_qr.c; by default `cc` makes one. A wrong R or any allocation fails.

using LinearAlgebra
using Linrail
using Random

const ROWS, COLUMNS = 400, 16_000
const WARM_UPS, ROUNDS = 2, 15
const TARGET = 1.2

function compile_peer(folder::String)
    # The program asks for the library by its soname.
    library = joinpath(folder, "liblinrail.so.0")
    symlink(realpath(Linrail.library), library)
    source, headers = joinpath(@__DIR__, "julia_qr.c"), joinpath(@__DIR__, "..", "include")
    program = joinpath(folder, "julia_qr")
    run(`cc -O2 -I$headers $source $library -Wl,-rpath,$folder -o $program`)
    return program
end

function time_peer(peer::Base.Process, corner::Float64)
    println(peer)
    seconds, first_entry = parse.(Float64, split(readline(peer)))
    first_entry ≈ corner || error("the R from C is wrong")
    return seconds
end

median(times::Vector{Float64}) = sort(times)[cld(length(times), 2)]

function check(R::AbstractMatrix, A::AbstractMatrix)
    sample = 1:250:COLUMNS
    r, a = R[:, sample], A[:, sample]
    isapprox(r' * r, a' * a; rtol = 1e-13) || error("the R from Julia is wrong")
end

function compare(R::AbstractMatrix, plan::Linrail.QRPlan, A::AbstractMatrix, peer::Base.Process)
    corner = norm(A[:, 1])
    ours, theirs = Float64[], Float64[]
    for _ in 1:WARM_UPS+ROUNDS
        sleep(0.05) # lets the other process's threads stop spinning
        push!(theirs, time_peer(peer, corner))
        sleep(0.05)
        push!(ours, @elapsed Linrail.qr_r!(R, plan, A))
    end
    bytes = @allocated Linrail.qr_r!(R, plan, A)
    bytes == 0 || error("a call allocated $bytes bytes")
    check(R, A)
    return median(ours[WARM_UPS+1:end]), median(theirs[WARM_UPS+1:end])
end

function measure(device::Symbol, memory::String, values::Matrix, peer_command::Cmd)
    context = Linrail.Context(; device)
    allocate() =
        memory == "pinned" ? Linrail.pinned(ComplexF64, ROWS, COLUMNS; context) : similar(values)
    A, R = copyto!(allocate(), values), allocate()
    plan = Linrail.qr_plan(A; context)
    ours, theirs = open(peer -> compare(R, plan, A, peer), peer_command, "r+")
    println("$device, $memory: Julia $(round(1e3 * ours; digits = 2)) ms, ",
            "C $(round(1e3 * theirs; digits = 2)) ms, ratio $(round(ours / theirs; digits = 3)) ",
            "(target $TARGET), 0 bytes allocated")
end

function main(device::Symbol, folder::String)
    program = length(ARGS) > 1 ? ARGS[2] : compile_peer(folder)
    values = rand(Xoshiro(1), ComplexF64, ROWS, COLUMNS)
    file = joinpath(folder, "matrix")
    write(file, values)
    info = Linrail.device_info(device)
    println("Julia $VERSION; $(info.description); $(info.libraries)")
    for memory in (device === :cuda ? ["pageable", "pinned"] : ["pageable"])
        measure(device, memory, values, `$program $device $memory $ROWS $COLUMNS $file`)
    end
end

mktempdir(folder -> main(Symbol(get(ARGS, 1, "cpu")), folder))
