# Open MPI reads these, so that tests may run as root and on fewer cores than ranks. It also keeps
# memory until the process ends, which would count as leaks.
set(mpi_environment OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
                    OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_hwloc_base_binding_policy=none
                    OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_pml=ob1
                    OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1 ASAN_OPTIONS=detect_leaks=0)
set(mpi_environment ${mpi_environment} PARENT_SCOPE)

file(GLOB helpers CONFIGURE_DEPENDS *.c)
list(FILTER helpers EXCLUDE REGEX "/test_[^/]*$")
set(libraries linrail_distributed linrail_test_support)
if(helpers)
    add_library(linrail_mpi_test_support STATIC ${helpers})
    target_link_libraries(linrail_mpi_test_support PUBLIC ${libraries})
    set(libraries linrail_mpi_test_support)
endif()

# Each test_NAME.c is one program, and the test distributed.NAME. It runs on four ranks unless
# this says otherwise, and may make smaller communicators of them.
set(ranks_of_distributed.device_errors 3)
set(ranks_of_distributed.engine 5)
set(ranks_of_distributed.mapping 1)
file(GLOB programs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.c)
foreach(source ${programs})
    string(REGEX REPLACE "test_(.*)\\.c" "distributed.\\1" name ${source})
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE ${libraries})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    if(NOT ranks_of_${name})
        set(ranks_of_${name} 4)
    endif()
    add_test(NAME ${name} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks_of_${name}}
                                  ${MPIEXEC_PREFLAGS} $<TARGET_FILE:${name}>)
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "${mpi_environment}" TIMEOUT 600)
endforeach()
target_link_libraries(distributed.device_errors PRIVATE linrail_test_jobs)

add_test(NAME example.mpi COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3
                                  ${MPIEXEC_PREFLAGS} $<TARGET_FILE:example_mpi>)
set_tests_properties(example.mpi PROPERTIES ENVIRONMENT "${mpi_environment}"
                     PASS_REGULAR_EXPRESSION "1000 of 1000 rows are right")

# Again with a device that has memory of its own.
foreach(name distributed.solve distributed.failures distributed.engine distributed.engine_devices
             distributed.lifetime distributed.device_errors)
    add_test(NAME mock_gpu.${name} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG}
                                           ${ranks_of_${name}}
                                           ${MPIEXEC_PREFLAGS} $<TARGET_FILE:${name}>)
    set_tests_properties(mock_gpu.${name} PROPERTIES TIMEOUT 600
                         ENVIRONMENT "${mpi_environment};${mock_gpu_environment}")
endforeach()
