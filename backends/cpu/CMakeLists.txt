file(GLOB sources CONFIGURE_DEPENDS *.c slab/*.c pca/*.c knn/*.c)
target_sources(linrail_core PRIVATE ${sources})
target_include_directories(linrail_core PRIVATE . ..)
# Distances have the same bits on every device only if no product is fused with its sum.
set_source_files_properties(knn/exact.c TARGET_DIRECTORY linrail_core
                            PROPERTIES COMPILE_OPTIONS -ffp-contract=off)

# The files in typed/ are compiled once for each linrail_scalar.
file(GLOB typed_sources CONFIGURE_DEPENDS typed/*.c)
foreach(scalar RANGE 3)
    add_library(linrail_cpu_${scalar} OBJECT ${typed_sources})
    target_compile_definitions(linrail_cpu_${scalar} PRIVATE LR_SCALAR=${scalar})
    target_include_directories(linrail_cpu_${scalar} PRIVATE . ..)
    # Plain complex products: the C standard's recovery of infinities would stop vectorization.
    target_compile_options(linrail_cpu_${scalar} PRIVATE $<$<C_COMPILER_ID:GNU>:-fcx-limited-range>)
    target_link_libraries(linrail_cpu_${scalar} PRIVATE linrail_private)
    target_sources(linrail_core PRIVATE $<TARGET_OBJECTS:linrail_cpu_${scalar}>)
endforeach()
