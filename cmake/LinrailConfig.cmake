# Gives Linrail::linrail, and with the component "mpi" also Linrail::mpi. The shared libraries bring
# their own dependencies, except for MPI, which the caller compiles against too.
include(${CMAKE_CURRENT_LIST_DIR}/LinrailTargets.cmake)

set(Linrail_mpi_FOUND FALSE)
if("mpi" IN_LIST Linrail_FIND_COMPONENTS AND EXISTS ${CMAKE_CURRENT_LIST_DIR}/LinrailMpiTargets.cmake)
    find_package(MPI QUIET COMPONENTS C)
    if(MPI_C_FOUND)
        include(${CMAKE_CURRENT_LIST_DIR}/LinrailMpiTargets.cmake)
        set(Linrail_mpi_FOUND TRUE)
    endif()
endif()
if(Linrail_FIND_REQUIRED_mpi AND NOT Linrail_mpi_FOUND)
    set(Linrail_FOUND FALSE)
    set(Linrail_NOT_FOUND_MESSAGE "Linrail was built without MPI, or MPI for C was not found")
endif()
