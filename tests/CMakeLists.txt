find_path(CMOCKA_INCLUDE_DIR cmocka.h REQUIRED)
find_library(CMOCKA_LIBRARY cmocka REQUIRED)

if(LINRAIL_COVERAGE)
    include(Coverage.cmake)
endif()

# The library with its internal names exported too.
linrail_shared_library(linrail_unveiled)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(linrail_test_support STATIC ${support_sources})
target_include_directories(linrail_test_support PUBLIC . ${CMOCKA_INCLUDE_DIR})
target_compile_definitions(linrail_test_support PRIVATE
                           DEFAULT_TEST_DATA="${PROJECT_SOURCE_DIR}/../shared/data")
target_link_libraries(linrail_test_support PUBLIC
                      linrail_unveiled linrail_private ${CMOCKA_LIBRARY} LAPACK::LAPACK BLAS::BLAS ZLIB::ZLIB m)

# Each AREA/test_NAME.c is one program, and the test AREA.NAME.
file(GLOB programs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.c)
list(FILTER programs EXCLUDE REGEX "^distributed/")
# Under sanitizers these two take a minute each, for kernels that smaller problems reach too.
if(LINRAIL_SANITIZE)
    list(REMOVE_ITEM programs direct/test_collection.c krylov/test_collection.c)
endif()
foreach(source ${programs})
    string(REGEX REPLACE "(.*)/test_(.*)\\.c" "\\1.\\2" name ${source})
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE linrail_test_support)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    add_test(NAME ${name} COMMAND ${name})
    # Tests run side by side, and a spinning thread takes the core from the one that it waits for.
    if(name MATCHES "^krylov")
        set_tests_properties(${name} PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)
    elseif(name MATCHES "^(faults|qr|eigen|slab|pca|knn|cells)")
        set_tests_properties(${name} PROPERTIES ENVIRONMENT
                             "OMP_WAIT_POLICY=passive;OPENBLAS_NUM_THREADS=1")
    endif()
endforeach()

if(TARGET linrail_cuda)
    # It watches a GPU's free memory.
    set_tests_properties(faults.endurance PROPERTIES RUN_SERIAL ON)
    add_subdirectory(kernels)
endif()

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
add_subdirectory(faults)
add_subdirectory(mock_gpu)
if(TARGET linrail_mpi)
    add_subdirectory(distributed)
endif()
add_subdirectory(fuzz)
add_subdirectory(cli)
add_subdirectory(package)
