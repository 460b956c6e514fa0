# The core finds its plug-in beside itself, so a copy of it lies here with the mock, and a test that
# has this folder on its library path runs on that.
set(folder ${PROJECT_BINARY_DIR}/mock_gpu)
add_library(linrail_mock_gpu MODULE plugin.c)
target_link_libraries(linrail_mock_gpu PRIVATE linrail_unveiled linrail_private)
set_target_properties(linrail_mock_gpu PROPERTIES OUTPUT_NAME linrail_cuda
                      LIBRARY_OUTPUT_DIRECTORY ${folder})
add_custom_command(TARGET linrail_mock_gpu POST_BUILD COMMAND ${CMAKE_COMMAND} -E copy
                   $<TARGET_FILE:linrail_unveiled> ${folder})

set(mock_gpu_environment LD_LIBRARY_PATH=${folder} LINRAIL_TEST_DEVICE=cuda OMP_WAIT_POLICY=passive)
set(mock_gpu_environment ${mock_gpu_environment} PARENT_SCOPE)
foreach(name base.choice direct.hybrid direct.plans direct.interruptions)
    add_test(NAME mock_gpu.${name} COMMAND ${name})
    set_tests_properties(mock_gpu.${name} PROPERTIES ENVIRONMENT "${mock_gpu_environment}")
endforeach()
