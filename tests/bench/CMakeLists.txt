add_executable(bench-load EXCLUDE_FROM_ALL load/main.c load/caller.c load/script.c)
target_link_libraries(bench-load PRIVATE base OpenSSL::SSL m)
