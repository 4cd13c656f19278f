find_program(PROTOC_C protoc-c REQUIRED)
file(GLOB schemas CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} *.proto)
foreach(schema ${schemas})
    string(REGEX REPLACE "\\.proto$" ".pb-c" generated ${PROJECT_BINARY_DIR}/${schema})
    add_custom_command(OUTPUT ${generated}.c ${generated}.h
                       COMMAND ${PROTOC_C} --c_out=${PROJECT_BINARY_DIR} ${schema}
                       WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
                       DEPENDS ${PROJECT_SOURCE_DIR}/${schema})
    list(APPEND sources ${generated}.c)
endforeach()

add_library(proto STATIC ${sources})
target_include_directories(proto SYSTEM PUBLIC ${PROJECT_BINARY_DIR})
target_link_libraries(proto PUBLIC PkgConfig::protobuf_c)
