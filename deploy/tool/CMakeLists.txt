pkg_check_modules(hiredis REQUIRED IMPORTED_TARGET hiredis)
lapse_library(tool base store replication OpenSSL::SSL PkgConfig::hiredis)
set_source_files_properties(drill/drill.c PROPERTIES
    COMPILE_DEFINITIONS LAPSE_COMPOSE_FILE="${PROJECT_SOURCE_DIR}/deploy/compose.yaml")

add_executable(lapse main.c)
target_link_libraries(lapse PRIVATE tool)
