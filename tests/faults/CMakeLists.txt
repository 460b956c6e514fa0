file(GLOB helpers CONFIGURE_DEPENDS *.c)
list(FILTER helpers EXCLUDE REGEX "/test_[^/]*$")
add_library(linrail_test_jobs STATIC ${helpers})
target_link_libraries(linrail_test_jobs PUBLIC linrail_test_support)

foreach(name device_errors endurance lesser_cards lost_gpu recordings sweeps threads)
    target_link_libraries(faults.${name} PRIVATE linrail_test_jobs)
endforeach()

# Sanitizers and coverage add writable data of their own.
if(NOT LINRAIL_SANITIZE AND NOT LINRAIL_COVERAGE)
    add_test(NAME faults.statics
             COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_statics.py ${CMAKE_NM}
                     $<TARGET_FILE:linrail_core>)
endif()
