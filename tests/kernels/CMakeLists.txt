# For sanitize.py, which is run by hand.
find_package(CUDAToolkit REQUIRED)
if(TARGET CUDA::cupti)
    add_library(launch_log MODULE launch_log.c)
    target_link_libraries(launch_log PRIVATE CUDA::cupti)
    target_link_options(launch_log PRIVATE LINKER:--no-undefined)
    set_target_properties(launch_log PROPERTIES BUILD_RPATH $<TARGET_FILE_DIR:CUDA::cupti>
                          LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endif()
