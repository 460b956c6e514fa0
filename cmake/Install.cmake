# An installed tree can be moved: every path in it is relative to the file that holds it.
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Linrail)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})

set_property(TARGET linrail_command APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
set_target_properties(linrail PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS linrail EXPORT Linrail)
install(TARGETS linrail_command)
install(DIRECTORY include/linrail TYPE INCLUDE PATTERN mpi.h EXCLUDE)
install(FILES LICENSE TYPE DOC)
# The library looks for its plug-ins in its own folder only.
foreach(plugin linrail_cuda linrail_hdf5)
    if(TARGET ${plugin})
        install(TARGETS ${plugin} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
    endif()
endforeach()

install(EXPORT Linrail NAMESPACE Linrail:: FILE LinrailTargets.cmake DESTINATION ${package_folder})
install(FILES cmake/LinrailConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(LinrailConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/LinrailConfigVersion.cmake DESTINATION ${package_folder})

configure_file(cmake/linrail.pc.in linrail.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/linrail.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(TARGET linrail_mpi)
    set_property(TARGET linrail_mpi_command APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
    set_target_properties(linrail_mpi linrail_mpi_command PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
    install(TARGETS linrail_mpi EXPORT LinrailMpi)
    install(TARGETS linrail_mpi_command)
    install(FILES include/linrail/mpi.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/linrail)
    install(EXPORT LinrailMpi NAMESPACE Linrail:: FILE LinrailMpiTargets.cmake
            DESTINATION ${package_folder})
    configure_file(cmake/linrail-mpi.pc.in linrail-mpi.pc @ONLY)
    install(FILES ${PROJECT_BINARY_DIR}/linrail-mpi.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()
