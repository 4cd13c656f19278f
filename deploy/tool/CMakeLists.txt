pkg_check_modules(hiredis REQUIRED IMPORTED_TARGET hiredis)
lapse_library(tool base store replication OpenSSL::SSL PkgConfig::hiredis)

add_executable(lapse main.c)
target_link_libraries(lapse PRIVATE tool)
