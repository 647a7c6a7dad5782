folder_tests(system_tests)
