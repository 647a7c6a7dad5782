folder_tests(build_tests)
add_dependencies(build_tests product)
