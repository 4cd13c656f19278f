pkg_check_modules(hiredis REQUIRED IMPORTED_TARGET hiredis)
lapse_library(tool base store replication OpenSSL::SSL PkgConfig::hiredis)

# A drill looks for the Compose file from the program's own folder, so no absolute path is compiled in.
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/deploy/compose.yaml ${PROJECT_BINARY_DIR}/lapse-compose.yaml SYMBOLIC)
file(RELATIVE_PATH to_data ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR})
set_source_files_properties(drill/stack.c PROPERTIES COMPILE_DEFINITIONS LAPSE_DATA_FOLDER="${to_data}/lapse")

add_executable(lapse main.c)
target_link_libraries(lapse PRIVATE tool)
