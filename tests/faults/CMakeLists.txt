file(GLOB helpers CONFIGURE_DEPENDS *.c)
list(FILTER helpers EXCLUDE REGEX "/test_[^/]*$")
add_library(linrail_test_jobs STATIC ${helpers})
target_link_libraries(linrail_test_jobs PUBLIC linrail_test_support)

foreach(name device_errors endurance lesser_cards lost_gpu sweeps threads)
    target_link_libraries(faults.${name} PRIVATE linrail_test_jobs)
endforeach()
