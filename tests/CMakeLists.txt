find_package(GTest CONFIG REQUIRED)
find_library(RAPIDCHECK rapidcheck REQUIRED)
include(GoogleTest)
precompile(test_headers GTest::gmock <gmock/gmock.h>)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
target_link_libraries(test_support PUBLIC stages GTest::gmock)
target_precompile_headers(test_support REUSE_FROM test_headers)
set_source_files_properties(support/workspace.cpp PROPERTIES COMPILE_DEFINITIONS
  "SOURCE_ROOT=\"${PROJECT_SOURCE_DIR}\";BUILD_ROOT=\"${PROJECT_BINARY_DIR}\"")

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS quick.txt)
file(STRINGS quick.txt quick REGEX "^[^#]")
list(JOIN quick ":" quick)

# folder_tests(NAME DEPENDENCY...): the current folder's sources, as one GoogleTest program.
function(folder_tests name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE ${ARGN} test_support GTest::gmock_main)
  target_precompile_headers(${name} REUSE_FROM test_headers)
  unity_groups(${name})
  # Data files are found from the program's own folder, which must lie beside share/.
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
  set(discovery DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
  gtest_discover_tests(${name} ${discovery} TEST_FILTER "${quick}" PROPERTIES LABELS quick)
  gtest_discover_tests(${name} ${discovery} TEST_FILTER "-${quick}")
endfunction()

file(GLOB_RECURSE folders CONFIGURE_DEPENDS */CMakeLists.txt)
list(FILTER folders EXCLUDE REGEX "/data/")
foreach(folder IN LISTS folders)
  cmake_path(GET folder PARENT_PATH folder)
  add_subdirectory("${folder}")
endforeach()
