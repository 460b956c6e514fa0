find_package(Threads REQUIRED)

# The folders alone/ and mpi/ each complete the shared sources to a program.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/cli/(alone|mpi)/[^/]*$")
add_library(linrail_cli STATIC ${sources})
target_include_directories(linrail_cli PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(linrail_cli PUBLIC Threads::Threads ${CMAKE_DL_LIBS} m)
target_compile_definitions(linrail_cli PRIVATE
                           LINRAIL_BUILD="$<CONFIG>, ${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}")

add_executable(linrail_command alone/main.c alone/plan.c)
set_target_properties(linrail_command PROPERTIES OUTPUT_NAME linrail)
target_link_libraries(linrail_command PRIVATE linrail_cli Linrail::linrail)

if(TARGET linrail_mpi)
    add_executable(linrail_mpi_command mpi/main.c mpi/orders.c mpi/plan.c)
    set_target_properties(linrail_mpi_command PROPERTIES OUTPUT_NAME linrail-mpi)
    target_link_libraries(linrail_mpi_command PRIVATE linrail_cli Linrail::mpi)
endif()

# Fused multiply-adds would make a generated matrix depend on the processor.
set_source_files_properties(problem/models.c PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
