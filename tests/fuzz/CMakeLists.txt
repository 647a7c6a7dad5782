folder_tests(fuzz_tests)

# Only the `sanitize` preset can link this.
add_executable(fuzzer EXCLUDE_FROM_ALL driver/fuzzer.cpp targets.cpp)
target_link_libraries(fuzzer PRIVATE stages)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
target_precompile_headers(fuzzer REUSE_FROM common_headers)
