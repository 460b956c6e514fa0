# Part of Linrail's build, and also a project of its own that uses an installed Linrail.
cmake_minimum_required(VERSION 3.22)
project(LinrailExamples C)

if(NOT TARGET Linrail::linrail)
    find_package(Linrail REQUIRED OPTIONAL_COMPONENTS mpi)
endif()

add_executable(example_solve solve.c)
target_link_libraries(example_solve PRIVATE Linrail::linrail)

add_executable(example_iterate iterate.c)
target_link_libraries(example_iterate PRIVATE Linrail::linrail)
add_test(NAME example.iterate COMMAND example_iterate)
set_tests_properties(example.iterate PROPERTIES PASS_REGULAR_EXPRESSION "^x = 1 2 3\n$")

add_executable(example_pcg pcg.c)
target_link_libraries(example_pcg PRIVATE Linrail::linrail m)
add_test(NAME example.pcg COMMAND example_pcg)

add_executable(example_qr qr.c)
target_link_libraries(example_qr PRIVATE Linrail::linrail m)
add_test(NAME example.qr COMMAND example_qr)
set_tests_properties(example.qr PROPERTIES PASS_REGULAR_EXPRESSION "^R.* = 4\nR.* = 8\nR.* = 12\n$")

add_executable(example_cells cells.c)
target_link_libraries(example_cells PRIVATE Linrail::linrail)
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/counts.csv "gene,a,b,c\nACTB,5,6,5\nCD3E,9,0,0\nLYZ,1,2,2\n")
if(TARGET linrail_hdf5)
    add_test(NAME example.cells COMMAND example_cells counts.csv cells.h5ad)
    set_tests_properties(example.cells PROPERTIES PASS_REGULAR_EXPRESSION "varies most\nThe first")
endif()

if(TARGET Linrail::mpi)
    add_executable(example_mpi mpi.c)
    target_link_libraries(example_mpi PRIVATE Linrail::mpi m)
endif()

# On its own, the project builds this one if it is given a CMAKE_CUDA_COMPILER. A sanitized library
# links only into sanitized programs, which a CUDA program is not.
if((TARGET linrail_cuda AND NOT LINRAIL_SANITIZE) OR (PROJECT_IS_TOP_LEVEL AND CMAKE_CUDA_COMPILER))
    enable_language(CUDA)
    add_executable(example_pcg_gpu pcg_gpu.cu)
    set_target_properties(example_pcg_gpu PROPERTIES CUDA_STANDARD 17)
    target_link_libraries(example_pcg_gpu PRIVATE Linrail::linrail)
    add_test(NAME example.pcg_gpu COMMAND example_pcg_gpu)
    set_tests_properties(example.pcg_gpu PROPERTIES SKIP_RETURN_CODE 77)
endif()
