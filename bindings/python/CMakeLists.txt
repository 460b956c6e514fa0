# The wheel's compiled parts: the core, built as a project of its own, and the module `_native`.
cmake_minimum_required(VERSION 3.22)
project(LinrailPython LANGUAGES C)

get_filename_component(root ../.. ABSOLUTE)
set(core ${root}/build/python)

find_package(Python COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
    message(FATAL_ERROR "Python's headers are missing. On Debian or Ubuntu, install python3-dev.")
endif()

# An earlier cache may hold other options, and tools from an environment that pip has removed.
file(REMOVE ${core}/CMakeCache.txt)
separate_arguments(flags UNIX_COMMAND "$ENV{LINRAIL_CMAKE_FLAGS}")
execute_process(COMMAND ${CMAKE_COMMAND} -S ${root} -B ${core} -G ${CMAKE_GENERATOR}
                        -DCMAKE_MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM} -DCMAKE_BUILD_TYPE=Release
                        -DLINRAIL_HDF5=OFF -DLINRAIL_MPI=OFF ${flags}
                RESULT_VARIABLE failed)
if(failed)
    message(FATAL_ERROR "Linrail's core could not be configured. It needs OpenMP, a BLAS with "
            "LAPACK, SuiteSparse's AMD and CAMD, and zlib. On Debian or Ubuntu, install:\n"
            " gcc libc6-dev libopenblas-dev libsuitesparse-dev zlib1g-dev")
endif()

set(targets linrail)
file(STRINGS ${core}/CMakeFiles/TargetDirectories.txt has_cuda REGEX "/linrail_cuda\\.dir$")
if(has_cuda)
    list(APPEND targets linrail_cuda)
    install(FILES ${core}/lib/liblinrail_cuda.so DESTINATION linrail/lib)
endif()

# A wheel holds no links, so the library goes in as one file.
cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
if(DEFINED ENV{CMAKE_BUILD_PARALLEL_LEVEL})
    set(cores $ENV{CMAKE_BUILD_PARALLEL_LEVEL})
endif()
add_custom_target(core ALL USES_TERMINAL VERBATIM
                  COMMAND ${CMAKE_COMMAND} --build ${core} --parallel ${cores} --target ${targets}
                  COMMAND ${CMAKE_COMMAND} -E copy ${core}/lib/liblinrail.so liblinrail.so)
install(FILES ${PROJECT_BINARY_DIR}/liblinrail.so DESTINATION linrail/lib)

Python_add_library(_native MODULE native.c snapshot.c)
set_target_properties(_native PROPERTIES SUFFIX .abi3.so C_STANDARD 11)
target_include_directories(_native PRIVATE ${root}/include)
target_compile_options(_native PRIVATE -Wall -Wextra)
install(TARGETS _native DESTINATION linrail)
