find_package(Threads REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_executable(linrail_command ${sources})
set_target_properties(linrail_command PROPERTIES OUTPUT_NAME linrail)
target_include_directories(linrail_command PRIVATE .)
target_link_libraries(linrail_command PRIVATE Linrail::linrail Threads::Threads m)
target_compile_definitions(linrail_command PRIVATE
                           LINRAIL_BUILD="$<CONFIG>, ${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}")

# Fused multiply-adds would make a generated matrix depend on the processor.
set_source_files_properties(problem/models.c PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
