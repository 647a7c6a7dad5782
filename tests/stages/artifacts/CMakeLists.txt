folder_tests(symbols_tests)
add_dependencies(symbols_tests product)
