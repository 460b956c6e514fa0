find_package(OpenMP REQUIRED COMPONENTS C)
find_package(ZLIB REQUIRED)

if(NOT DEFINED BLA_VENDOR)
    set(BLA_VENDOR OpenBLAS)
endif()
find_package(BLAS REQUIRED)
find_package(LAPACK REQUIRED)

# SuiteSparse before version 7 installs no CMake package.
find_path(AMD_INCLUDE_DIR amd.h PATH_SUFFIXES suitesparse REQUIRED)
find_library(AMD_LIBRARY amd REQUIRED)
find_library(CAMD_LIBRARY camd REQUIRED)
add_library(SuiteSparse::AMD INTERFACE IMPORTED)
target_include_directories(SuiteSparse::AMD INTERFACE ${AMD_INCLUDE_DIR})
target_link_libraries(SuiteSparse::AMD INTERFACE ${AMD_LIBRARY} ${CAMD_LIBRARY})
