# The core finds its plug-ins beside itself, so a copy of it lies here with the mock, and a test
# that has this folder on its library path runs on that.
set(folder ${PROJECT_BINARY_DIR}/mock_gpu)
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(linrail_mock_gpu MODULE ${sources})
target_link_libraries(linrail_mock_gpu PRIVATE linrail_unveiled linrail_private)
set_target_properties(linrail_mock_gpu PROPERTIES OUTPUT_NAME linrail_cuda
                      LIBRARY_OUTPUT_DIRECTORY ${folder})
add_custom_command(TARGET linrail_mock_gpu POST_BUILD COMMAND ${CMAKE_COMMAND} -E copy
                   $<TARGET_FILE:linrail_unveiled> ${folder})
if(TARGET linrail_hdf5)
    add_custom_command(TARGET linrail_mock_gpu POST_BUILD COMMAND ${CMAKE_COMMAND} -E
                       create_symlink $<TARGET_FILE:linrail_hdf5> ${folder}/liblinrail_hdf5.so)
endif()

set(mock_gpu_environment LD_LIBRARY_PATH=${folder} LINRAIL_TEST_DEVICE=cuda OMP_WAIT_POLICY=passive
                         OPENBLAS_NUM_THREADS=1)
set(mock_gpu_environment ${mock_gpu_environment} PARENT_SCOPE)

# The tests that are quick, and that reach what the core does for a GPU alone.
set(names base.choice base.memory
          cells.bad_input
          direct.bad_calls direct.hybrid direct.interruptions direct.plans
          faults.device_errors faults.endurance faults.lesser_cards faults.lost_gpu faults.sweeps
          faults.threads
          knn.graph
          krylov.callbacks krylov.preconditioners
          qr.bad_input
          slab.tidy
          triangular.solves)
if(LINRAIL_COVERAGE)
    list(APPEND names direct.bad_values direct.processes krylov.bad_input krylov.solves pca.storage
                      qr.operations slab.moments)
endif()
foreach(name ${names})
    add_test(NAME mock_gpu.${name} COMMAND ${name})
    set_tests_properties(mock_gpu.${name} PROPERTIES ENVIRONMENT "${mock_gpu_environment}")
endforeach()
