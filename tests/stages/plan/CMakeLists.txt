folder_tests(plan_tests)
add_dependencies(plan_tests product)
