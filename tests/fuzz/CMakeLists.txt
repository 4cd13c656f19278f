set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(targets requests link files rdb config)

list(TRANSFORM targets APPEND .c OUTPUT_VARIABLE sources)
add_library(fuzz_targets STATIC ${sources} input.c scratch.c stores.c)
target_link_libraries(fuzz_targets PUBLIC config rdb replication resp)

add_executable(corpus_test corpus_test.c)
target_link_libraries(corpus_test PRIVATE fuzz_targets)
target_compile_definitions(corpus_test PRIVATE CORPUS="${CMAKE_CURRENT_SOURCE_DIR}/corpus")
add_test(NAME fuzz/corpus COMMAND corpus_test)

# tests/fuzz/run asks for this, with clang. libFuzzer brings main().
if(CMAKE_C_FLAGS MATCHES "fuzzer-no-link")
    foreach(target ${targets})
        add_executable(fuzz-${target} ${target}.c)
        target_link_libraries(fuzz-${target} PRIVATE fuzz_targets)
        target_link_options(fuzz-${target} PRIVATE -fsanitize=fuzzer
                            LINKER:--defsym=LLVMFuzzerTestOneInput=fuzz_${target})
    endforeach()
endif()
