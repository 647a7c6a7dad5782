folder_tests(launch_tests)
add_dependencies(launch_tests product)
