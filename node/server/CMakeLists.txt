lapse_library(server commands scripting config replication)

add_executable(lapse-server main.c)
target_link_libraries(lapse-server PRIVATE server)
