folder_tests(advice_tests)
add_dependencies(advice_tests product)
