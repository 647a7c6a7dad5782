folder_tests(project_tests)
add_dependencies(project_tests product)
