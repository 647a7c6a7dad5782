folder_tests(listing_tests)
