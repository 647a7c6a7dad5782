folder_tests(diff_tests "${RAPIDCHECK}")
