folder_tests(ptx_tests)
