pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
# The linker can wrap only the calls that it sees.
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION_RELEASE OFF)

# All of replication, but for the files that do I/O. The files here take their place, and libevent's.
get_target_property(product replication SOURCES)
list(FILTER product EXCLUDE REGEX "/replication/(machine|dialer|resolver|tls[a-z_]*|disk|disk/.*)\\.c$")
file(GLOB simulator CONFIGURE_DEPENDS *.c)

add_library(simulated OBJECT ${product} ${PROJECT_SOURCE_DIR}/replication/disk/clock_anchor.c)
target_link_libraries(simulated PUBLIC proto PkgConfig::xxhash)
# clang-tidy would read each of these twice, and it misjudges va_list the second time.
set_target_properties(simulated PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

add_executable(sim_test ${simulator})
target_link_libraries(sim_test PRIVATE simulated proto PkgConfig::xxhash PkgConfig::cmocka OpenSSL::Crypto Threads::Threads)
target_link_options(sim_test PRIVATE LINKER:--wrap=fence_decide,--wrap=takeover_next,--wrap=group_clock_lead)
add_test(NAME sim COMMAND sim_test)
