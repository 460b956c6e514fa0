# For sanitize.py, which is run by hand.
enable_language(CUDA)
find_package(CUDAToolkit REQUIRED)
if(TARGET CUDA::cupti)
    add_library(launch_log MODULE launch_log.cu)
    target_link_libraries(launch_log PRIVATE CUDA::cupti)
    set_target_properties(launch_log PROPERTIES CUDA_RUNTIME_LIBRARY None
                          BUILD_RPATH $<TARGET_FILE_DIR:CUDA::cupti>
                          LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endif()
