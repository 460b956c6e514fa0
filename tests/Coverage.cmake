# Counts the lines that run in src/ and io/, for scripts/coverage.sh. The kernels stay as they are,
# since counters would slow them many times over. Counts are atomic because gcov derives some from
# others, so a lost one can make a line that never ran look as if it had.
file(GLOB_RECURSE measured CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/*.c
     ${PROJECT_SOURCE_DIR}/io/*.c)
set(folders ${PROJECT_SOURCE_DIR})
if(TARGET linrail_hdf5)
    list(APPEND folders ${PROJECT_SOURCE_DIR}/io/hdf5)
endif()
if(TARGET linrail_mpi)
    list(APPEND folders ${PROJECT_SOURCE_DIR}/src/distributed)
endif()
set_property(SOURCE ${measured} DIRECTORY ${folders} APPEND PROPERTY COMPILE_OPTIONS
             --coverage -fprofile-update=atomic -Og)
