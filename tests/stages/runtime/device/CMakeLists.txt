add_library(cpu_harness STATIC support/harness.cpp)
target_link_libraries(cpu_harness PUBLIC stages_cpu_device test_support)
folder_tests(cpu_device_tests cpu_harness "${RAPIDCHECK}")
add_dependencies(cpu_device_tests product)
