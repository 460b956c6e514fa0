# Puts liblinrail.so in deps/lib: a link to the one that LINRAIL_LIBRARY names, or a new build.

push!(LOAD_PATH, "@stdlib")
using Libdl: Libdl
using TOML: TOML

const PACKAGE = dirname(@__DIR__)
const PROJECT = TOML.parsefile(joinpath(PACKAGE, "Project.toml"))

include(joinpath(PACKAGE, "src", "library.jl"))
include("compile.jl")
include("origin.jl")

is_core(folder::String) = isfile(joinpath(folder, "include", "linrail", "linrail.h")) &&
                          isfile(joinpath(folder, "CMakeLists.txt"))

function build_into(folder::String)
    for core in (joinpath(@__DIR__, "core"), dirname(dirname(PACKAGE)))
        is_core(core) && return compile(core, folder)
    end
    mktempdir() do scratch
        compile(export_origin(scratch), folder)
    end
end

# An earlier library stays until the new one has loaded.
function main()
    installed = dirname(joinpath(PACKAGE, BUILT_LIBRARY))
    mktempdir(@__DIR__) do scratch
        staged = mkdir(joinpath(scratch, "lib"))
        path = joinpath(staged, basename(BUILT_LIBRARY))
        named = named_library()
        named === nothing ? build_into(staged) : symlink(named, path)
        open_library(something(named, path), VersionNumber(PROJECT["version"]))
        mv(staged, installed; force = true)
    end
end

main()
