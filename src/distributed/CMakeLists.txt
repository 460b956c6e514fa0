file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(linrail_distributed STATIC ${sources})
target_link_libraries(linrail_distributed PUBLIC linrail_private MPI::MPI_C)

# The whole core and these sources, so that a program links it in place of liblinrail.
linrail_shared_library(linrail_mpi)
add_library(Linrail::mpi ALIAS linrail_mpi)
target_sources(linrail_mpi PRIVATE $<TARGET_OBJECTS:linrail_distributed>)
target_link_libraries(linrail_mpi PUBLIC MPI::MPI_C)
target_link_options(linrail_mpi PRIVATE
                    LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
set_target_properties(linrail_mpi PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0 EXPORT_NAME mpi)

# For `bench/run.py mpi`. It is not installed.
add_executable(mpi_direct ${PROJECT_SOURCE_DIR}/bench/mpi_direct.c)
target_link_libraries(mpi_direct PRIVATE Linrail::mpi m)
