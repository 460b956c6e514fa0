# Gives Linrail::linrail, and with the component "mpi" also Linrail::mpi. The shared libraries bring
# their own dependencies, except for MPI, which the caller compiles against too.

# Found through the link /lib, a tree in /usr would look for its headers in /include.
get_filename_component(_linrail_folder ${CMAKE_CURRENT_LIST_DIR} REALPATH)
include(${_linrail_folder}/LinrailTargets.cmake)

set(Linrail_mpi_FOUND FALSE)
if("mpi" IN_LIST Linrail_FIND_COMPONENTS AND EXISTS ${_linrail_folder}/LinrailMpiTargets.cmake)
    find_package(MPI QUIET COMPONENTS C)
    if(MPI_C_FOUND)
        include(${_linrail_folder}/LinrailMpiTargets.cmake)
        set(Linrail_mpi_FOUND TRUE)
    endif()
endif()
if(Linrail_FIND_REQUIRED_mpi AND NOT Linrail_mpi_FOUND)
    set(Linrail_FOUND FALSE)
    set(Linrail_NOT_FOUND_MESSAGE "Linrail was built without MPI, or MPI for C was not found")
endif()
