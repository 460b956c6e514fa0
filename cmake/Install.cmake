# An installed tree can be moved: every path in it is relative to the file that holds it.
# Its components are core, hdf5, cuda and mpi.
include(CMakePackageConfigHelpers)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME core)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Linrail)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})

set_property(TARGET linrail_command APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${bin_to_lib}")

install(TARGETS linrail EXPORT Linrail)
install(TARGETS linrail_command)
install(DIRECTORY include/linrail TYPE INCLUDE PATTERN mpi.h EXCLUDE)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/linrail)
# The library looks for its plug-ins in its own folder only.
foreach(plugin cuda hdf5)
    if(TARGET linrail_${plugin})
        install(TARGETS linrail_${plugin} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}
                COMPONENT ${plugin})
    endif()
endforeach()

install(EXPORT Linrail NAMESPACE Linrail:: FILE LinrailTargets.cmake DESTINATION ${package_folder})
install(FILES cmake/LinrailConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(LinrailConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/LinrailConfigVersion.cmake DESTINATION ${package_folder})

configure_file(cmake/linrail.pc.in linrail.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/linrail.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(TARGET linrail_mpi)
    set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME mpi)
    set_property(TARGET linrail_mpi_command APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
    install(TARGETS linrail_mpi EXPORT LinrailMpi)
    install(TARGETS linrail_mpi_command)
    install(FILES include/linrail/mpi.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/linrail)
    install(EXPORT LinrailMpi NAMESPACE Linrail:: FILE LinrailMpiTargets.cmake
            DESTINATION ${package_folder})
    configure_file(cmake/linrail-mpi.pc.in linrail-mpi.pc @ONLY)
    install(FILES ${PROJECT_BINARY_DIR}/linrail-mpi.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()

# A tree for this machine remembers where its dependencies were found. One for other machines leaves
# that to their loader, and to the usual place of the CUDA toolkit.
foreach(target linrail linrail_hdf5 linrail_mpi linrail_mpi_command)
    if(TARGET ${target} AND NOT LINRAIL_PACKAGING)
        set_target_properties(${target} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
    endif()
endforeach()
if(LINRAIL_PACKAGING AND TARGET linrail_cuda)
    set_target_properties(linrail_cuda PROPERTIES INSTALL_RPATH /usr/local/cuda/lib64)
endif()
