add_test(NAME package.example COMMAND example_solve)
set_tests_properties(package.example PROPERTIES PASS_REGULAR_EXPRESSION "^x = 1 2 3\n$")

# A sanitized library links only into sanitized programs, and is not meant to be installed.
if(LINRAIL_SANITIZE)
    return()
endif()

set(parts)
foreach(part cuda hdf5 mpi)
    if(TARGET linrail_${part})
        string(APPEND parts " ${part}")
    endif()
endforeach()
set(environment LINRAIL_BUILD=${PROJECT_BINARY_DIR} "LINRAIL_PARTS=${parts}" CMAKE=${CMAKE_COMMAND}
                CPACK=${CMAKE_CPACK_COMMAND} CC=${CMAKE_C_COMPILER} MPICC=${MPI_C_COMPILER}
                ${mpi_environment})

function(add_package_test name)
    add_test(NAME package.${name} COMMAND Python3::Interpreter -B ${ARGN}
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_property(TEST package.${name} PROPERTY ENVIRONMENT ${environment})
endfunction()

add_package_test(installed test_installed.py)
if(LINRAIL_PACKAGING)
    add_package_test(archives test_archives.py)
endif()

add_package_test(abi_check test_abi_check.py)
if(TARGET linrail_mpi)
    set(mpi_library --mpi-library $<TARGET_FILE:linrail_mpi>)
endif()
add_package_test(abi ${PROJECT_SOURCE_DIR}/scripts/abi/check_abi.py ${PROJECT_SOURCE_DIR}/include
                 abi.txt --library $<TARGET_FILE:linrail> ${mpi_library})
