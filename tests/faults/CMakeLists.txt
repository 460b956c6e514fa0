file(GLOB helpers CONFIGURE_DEPENDS *.c)
list(FILTER helpers EXCLUDE REGEX "/test_[^/]*$")
add_library(linrail_test_jobs STATIC ${helpers})
target_link_libraries(linrail_test_jobs PUBLIC linrail_test_support)

foreach(name faults.device_errors faults.endurance faults.lost_gpu faults.sweeps faults.threads)
    target_link_libraries(${name} PRIVATE linrail_test_jobs)
endforeach()
