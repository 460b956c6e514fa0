include(CheckLanguage)

if(NOT DEFINED CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
    find_program(nvcc nvcc PATHS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES bin NO_CACHE)
    if(nvcc)
        set(CMAKE_CUDA_COMPILER ${nvcc} CACHE FILEPATH "The CUDA compiler")
    endif()
endif()
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER AND LINRAIL_CUDA STREQUAL "AUTO")
    message(STATUS "No CUDA toolkit was found: building for the CPU alone")
    return()
endif()

execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE banner)
if(banner MATCHES "release ([0-9.]+)" AND CMAKE_MATCH_1 VERSION_LESS 12.0)
    if(NOT LINRAIL_CUDA STREQUAL "AUTO")
        message(FATAL_ERROR "The plug-in needs CUDA 12 or later, not ${CMAKE_MATCH_1}")
    endif()
    message(WARNING "CUDA ${CMAKE_MATCH_1} is older than 12: building for the CPU alone")
    return()
endif()

# Code for sm_80 also runs on sm_86 and sm_89, and newer cards compile the PTX of sm_90.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90 CACHE STRING "GPU architectures")
endif()
enable_language(CUDA)

file(GLOB sources CONFIGURE_DEPENDS *.cu)
add_library(linrail_cuda MODULE ${sources})
target_include_directories(linrail_cuda PRIVATE ${PROJECT_SOURCE_DIR}/include
                           ${PROJECT_SOURCE_DIR}/src ..)
set_target_properties(linrail_cuda PROPERTIES CUDA_STANDARD 17 CUDA_RUNTIME_LIBRARY Static)
target_compile_options(linrail_cuda PRIVATE -Xcompiler=-Wall,-Wextra)
if(NOT LINRAIL_PACKAGING)
    target_compile_options(linrail_cuda PRIVATE -lineinfo) # holds the sources' full paths
endif()
target_link_options(linrail_cuda PRIVATE
                    LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
# cuBLAS and cuSOLVER are opened at run time, from the toolkit that built this if from nowhere else.
find_package(CUDAToolkit REQUIRED)
target_link_libraries(linrail_cuda PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(linrail_cuda PROPERTIES BUILD_RPATH ${CUDAToolkit_LIBRARY_DIR}
                      INSTALL_RPATH ${CUDAToolkit_LIBRARY_DIR})
if(LINRAIL_WERROR)
    target_compile_options(linrail_cuda PRIVATE -Werror=all-warnings)
endif()
