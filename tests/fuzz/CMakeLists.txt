# The test fuzz.NAME replays seeds/NAME, which holds the reproducers too, without libFuzzer.
add_library(linrail_fuzz_support STATIC replay.c support/reading.c support/scratch.c)
target_include_directories(linrail_fuzz_support PUBLIC ${PROJECT_SOURCE_DIR}/io)
target_link_libraries(linrail_fuzz_support PUBLIC linrail_unveiled linrail_private ZLIB::ZLIB m)

set(names market npy table folder)
if(TARGET linrail_hdf5)
    list(APPEND names lzf hdf5)
endif()
foreach(name ${names})
    add_executable(fuzz.${name} fuzz_${name}.c)
    target_link_libraries(fuzz.${name} PRIVATE linrail_fuzz_support)
    set_target_properties(fuzz.${name} PROPERTIES
                          RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    file(GLOB seeds CONFIGURE_DEPENDS seeds/${name}/*)
    add_test(NAME fuzz.${name} COMMAND fuzz.${name} ${seeds})
endforeach()

# These two call the plug-in's filters directly.
if(TARGET linrail_hdf5)
    # Imported targets are known only where they are found.
    find_package(HDF5 QUIET REQUIRED COMPONENTS C)
    find_package(Threads REQUIRED)
    target_sources(fuzz.hdf5 PRIVATE h5/datasets.c h5/elements.c h5/layouts.c)
    foreach(name lzf hdf5)
        target_sources(fuzz.${name} PRIVATE $<TARGET_OBJECTS:linrail_hdf5>)
        target_link_libraries(fuzz.${name} PRIVATE $<TARGET_PROPERTY:linrail_hdf5,LINK_LIBRARIES>)
    endforeach()
endif()
