cmake_minimum_required(VERSION 3.22)
project(Linrail VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Sparse and dense linear algebra on GPUs and CPUs")

set(LINRAIL_CUDA AUTO CACHE STRING "Build the CUDA plug-in: ON, OFF, or AUTO if nvcc is found")
option(LINRAIL_TESTS "Build the tests" OFF)
option(LINRAIL_WERROR "Treat warnings as errors" OFF)
option(LINRAIL_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
include(GNUInstallDirs)
include(cmake/Dependencies.cmake)

add_compile_definitions(_GNU_SOURCE)
add_compile_options("$<$<COMPILE_LANGUAGE:C>:-Wall;-Wextra;-Wshadow;-Wstrict-prototypes;-Wvla>")
if(LINRAIL_WERROR)
    add_compile_options($<$<COMPILE_LANGUAGE:C>:-Werror>)
endif()
if(LINRAIL_SANITIZE)
    set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_compile_options("$<$<COMPILE_LANGUAGE:C>:${sanitizers}>")
    add_link_options("$<$<LINK_LANGUAGE:C>:${sanitizers}>")
endif()

# What every source file of the library compiles with.
add_library(linrail_private INTERFACE)
target_include_directories(linrail_private INTERFACE include src)
target_compile_definitions(linrail_private INTERFACE LINRAIL_VERSION="${PROJECT_VERSION}")
target_compile_options(linrail_private INTERFACE -fno-semantic-interposition -fno-math-errno)
target_link_libraries(linrail_private INTERFACE OpenMP::OpenMP_C)

# Each folder adds its sources to this archive, from which the shared library is linked.
add_library(linrail_core STATIC)
target_link_libraries(linrail_core PUBLIC linrail_private PRIVATE
                      SuiteSparse::AMD LAPACK::LAPACK BLAS::BLAS ZLIB::ZLIB ${CMAKE_DL_LIBS} m)
add_subdirectory(src)
add_subdirectory(io)
add_subdirectory(backends/cpu)
if(LINRAIL_CUDA)
    add_subdirectory(backends/cuda)
endif()

function(linrail_shared_library name)
    add_library(${name} SHARED $<TARGET_OBJECTS:linrail_core>)
    target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                               $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    target_link_libraries(${name} PRIVATE linrail_core)
    target_link_options(${name} PRIVATE LINKER:-Bsymbolic LINKER:--no-undefined)
endfunction()

linrail_shared_library(linrail)
add_library(Linrail::linrail ALIAS linrail)
set_target_properties(linrail PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
target_link_options(linrail PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)

add_subdirectory(cli)
include(cmake/Install.cmake)

if(LINRAIL_TESTS)
    enable_testing()
    add_subdirectory(examples)
    add_subdirectory(tests)
endif()
