folder_tests(tracer_tests)
add_dependencies(tracer_tests product)
