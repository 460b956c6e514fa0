add_test(NAME package.example COMMAND example_solve)
set_tests_properties(package.example PROPERTIES PASS_REGULAR_EXPRESSION "^x = 1 2 3\n$")

# A sanitized library links only into sanitized programs, and is not meant to be installed.
if(NOT LINRAIL_SANITIZE)
    add_test(NAME package.installed
             COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_installed.py)
    set_property(TEST package.installed PROPERTY ENVIRONMENT
                 LINRAIL_BUILD=${PROJECT_BINARY_DIR} LINRAIL_HAS_PLUGIN=$<TARGET_EXISTS:linrail_cuda>
                 LINRAIL_HAS_HDF5=$<TARGET_EXISTS:linrail_hdf5>
                 LINRAIL_HAS_MPI=$<TARGET_EXISTS:linrail_mpi>
                 CMAKE=${CMAKE_COMMAND} CC=${CMAKE_C_COMPILER} MPICC=${MPI_C_COMPILER} ${mpi_environment})
endif()
