# Builds the core with its own CMakeLists.txt.

const NEEDS = """
    Linrail's core needs a C compiler with OpenMP, CMake 3.22, OpenBLAS, SuiteSparse and zlib. On
    Debian and Ubuntu: apt-get install gcc libc6-dev cmake ninja-build libopenblas-dev \
    libsuitesparse-dev zlib1g-dev. Or set LINRAIL_LIBRARY to an installed liblinrail.so."""

function run_or_explain(command::Cmd)
    success(pipeline(command; stdout, stderr)) || error("$command failed; see above. $NEEDS")
    return
end

function configure(core::String, build::String)
    has_generator = isfile(joinpath(build, "CMakeCache.txt"))
    generator = has_generator || Sys.which("ninja") === nothing ? `` : `-G Ninja`
    flags = split(get(ENV, "LINRAIL_CMAKE_FLAGS", ""))
    run_or_explain(`cmake -S $core -B $build $generator -DCMAKE_BUILD_TYPE=Release
                    -DLINRAIL_HDF5=OFF -DLINRAIL_MPI=OFF $flags`)
end

"Builds the library, with its CUDA plug-in if there is a toolkit, and copies both to `folder`."
function compile(core::String, folder::String)
    Sys.which("cmake") === nothing && error("cmake was not found. $NEEDS")
    build = joinpath(core, "build", "julia")
    configure(core, build)
    has_cuda = occursin("linrail_cuda", read(`cmake --build $build --target help`, String))
    targets = has_cuda ? ["linrail", "linrail_cuda"] : ["linrail"]
    jobs = get(ENV, "CMAKE_BUILD_PARALLEL_LEVEL", string(Sys.CPU_THREADS))
    run_or_explain(`cmake --build $build --parallel $jobs --target $targets`)
    for target in targets
        name = "lib$target.so"
        cp(joinpath(build, "lib", name), joinpath(folder, name); follow_symlinks = true)
    end
end
