add_executable(bench-load EXCLUDE_FROM_ALL load.c)
target_link_libraries(bench-load PRIVATE base)
