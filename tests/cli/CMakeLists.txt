set(LINRAIL_TEST_PYTHON ${Python3_EXECUTABLE} CACHE FILEPATH
    "Runs the command's tests, which skip if it lacks their packages")

file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
# These spend their time in their references, where sanitizers find nothing.
set(slow_scripts "_(svd|scanpy)\\.py$")
if(LINRAIL_SANITIZE)
    list(FILTER scripts EXCLUDE REGEX ${slow_scripts})
endif()
if(NOT TARGET linrail_mpi)
    list(REMOVE_ITEM scripts test_mpi.py)
endif()

# Each test_NAME.py is the test cli.NAME.
foreach(script ${scripts})
    string(REGEX REPLACE "test_(.*)\\.py" "cli.\\1" name ${script})
    add_test(NAME ${name} COMMAND ${LINRAIL_TEST_PYTHON} -m unittest discover -v -p ${script}
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set(environment LINRAIL_PROGRAM=$<TARGET_FILE:linrail_command> PYTHONDONTWRITEBYTECODE=
                    PYTHONPYCACHEPREFIX=${CMAKE_CURRENT_BINARY_DIR}/bytecode)
    # Tests run side by side, and a spinning thread takes the core from the one that it waits for.
    if(name MATCHES "^cli.(pca|knn|cells|counts)")
        list(APPEND environment OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1)
    elseif(name STREQUAL "cli.mpi")
        list(APPEND environment ${mpi_environment} LINRAIL_MPIEXEC=${MPIEXEC_EXECUTABLE})
    endif()
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}"
                         SKIP_REGULAR_EXPRESSION "skipped .this file needs the package")
    if(script MATCHES ${slow_scripts})
        set_tests_properties(${name} PROPERTIES COST 30) # so that they start early
    endif()
endforeach()
