file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/src/distributed/[^/]*$")
target_sources(linrail_core PRIVATE ${sources})
