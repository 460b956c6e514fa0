file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
target_sources(linrail_core PRIVATE ${sources})
