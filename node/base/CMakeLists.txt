lapse_library(base Threads::Threads m)

# The sanitizers bring their own allocator.
if(NOT LAPSE_SANITIZE)
    target_compile_definitions(base PRIVATE LAPSE_JEMALLOC)
    target_link_libraries(base PUBLIC PkgConfig::jemalloc)
endif()
