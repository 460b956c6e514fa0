# One tarball of everything, and a .deb for each component, so that the core needs no HDF5 or MPI.
set(CPACK_GENERATOR TGZ)
find_program(DPKG_SHLIBDEPS dpkg-shlibdeps)
if(DPKG_SHLIBDEPS)
    list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_PACKAGE_NAME linrail)
set(CPACK_PACKAGE_VENDOR "The Linrail developers")
set(CPACK_PACKAGE_CONTACT "The Linrail developers <linrail@example.org>")
set(CPACK_PACKAGE_FILE_NAME linrail-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_CORE_PACKAGE_NAME linrail)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION math)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_ENABLE_COMPONENT_DEPENDS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_CORE_PACKAGE_SUGGESTS "linrail-cuda, linrail-hdf5, linrail-mpi")
set(CPACK_DEBIAN_MPI_PACKAGE_RECOMMENDS "mpi-default-bin, mpi-default-dev")
include(CPack)

cpack_add_component(core DESCRIPTION "The library, its headers, and the command linrail.")
cpack_add_component(hdf5 DEPENDS core DESCRIPTION "The plug-in for 10x HDF5 and h5ad files.")
# The driver and the toolkit come under many names, and often from outside any package.
cpack_add_component(cuda DEPENDS core DESCRIPTION
                    "The plug-in for GPUs. It loads NVIDIA's driver, cuBLAS and cuSOLVER as needed.")
cpack_add_component(mpi DEPENDS core DESCRIPTION
                    "Direct solves over MPI: a library, and the command linrail-mpi.")
