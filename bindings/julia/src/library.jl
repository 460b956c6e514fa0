# Finds, opens and checks liblinrail.so. The build script includes this file too.

const BUILT_LIBRARY = joinpath("deps", "lib", "liblinrail.so")

library::String = ""

"The library that LINRAIL_LIBRARY names, by its file or its folder; or `nothing`."
function named_library()
    path = get(ENV, "LINRAIL_LIBRARY", "")
    isempty(path) && return nothing
    return abspath(isdir(path) ? joinpath(path, "liblinrail.so") : path)
end

library_path() = something(named_library(), joinpath(dirname(@__DIR__), BUILT_LIBRARY))

function open_library(path::String, wanted::VersionNumber)
    isfile(path) || error("there is no $path; run `import Pkg; Pkg.build(\"Linrail\")`, " *
                          "or set LINRAIL_LIBRARY to an installed liblinrail.so")
    # Deep binding sends `dgemm_` to the library's own BLAS, and never to Julia's trampoline, which
    # has nothing behind the names for 32-bit integers.
    opened = Libdl.dlopen(path, Libdl.RTLD_NOW | Libdl.RTLD_LOCAL | Libdl.RTLD_DEEPBIND)
    found = VersionNumber(text_from(opened, :linrail_version))
    is_compatible(found, wanted) ||
        error("$path is Linrail $found, but this package needs $wanted or a later patch of it")
    check_blas(opened)
    return opened
end

text_from(opened::Ptr{Cvoid}, name::Symbol) =
    unsafe_string(ccall(Libdl.dlsym(opened, name), Cstring, ()))

is_compatible(found::VersionNumber, wanted::VersionNumber) =
    found.major == wanted.major && found.minor == wanted.minor && found.patch >= wanted.patch

# The loader reuses any library of the same soname that the process already holds.
function check_blas(opened::Ptr{Cvoid})
    Libdl.dlsym(opened, :openblas_get_config; throw_error = false) === nothing && return
    blas = text_from(opened, :openblas_get_config)
    occursin("USE64BITINT", blas) &&
        error("Linrail needs a BLAS with 32-bit integers, but the process has loaded $blas")
    return
end
